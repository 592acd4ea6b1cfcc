//! Telling a check that cannot run from one that fails.

use crate::error::Error;
use crate::evidence::TestRun;
use crate::runners::Ending;
use crate::text::{excerpt, last_lines};

const PROGRAM: &str = "A program that it runs is missing.";
const PACKAGE: &str = "A package that it needs is missing.";
const PATH: &str = "A path that it names is not there.";
const TRUST: &str = "A tool distrusts the folder that checks run in.";

const SIGNS: [(&str, &str); 20] = [
    ("are not trusted", TRUST),
    ("No version is set for", PROGRAM),
    ("failed to read `", PATH),
    ("replacement directory", PATH),
    ("[exit status 127]", PROGRAM),
    ("[exit status 126]", PROGRAM),
    ("No module named", PACKAGE),
    ("Cannot find module", PACKAGE),
    ("Cannot find package", PACKAGE),
    ("could not determine executable", PACKAGE),
    ("npm error code E", PACKAGE),
    ("file or directory not found", PATH),
    ("No such file or directory", PATH),
    ("can't cd to", PATH),
    ("cannot open", PATH),
    ("Could not find '", PATH),
    ("could not find `Cargo.toml`", PATH),
    ("Missing script", PATH),
    ("No rule to make target", PATH),
    ("No test files found", PATH),
];

/// Whether it failed with nothing to show that any test can pass here.
pub fn failed_outright(run: &TestRun) -> bool {
    run.ending == Ending::Failed && !run.results.has_pass()
}

/// For the log of a check that passed no test anywhere. `None` if it may just have failed.
pub fn cannot_run(log: &str, has_setup: bool) -> Option<Error> {
    let printed = log.split_once('\n').map_or(log, |(_, printed)| printed);
    let (sign, cause) = SIGNS.iter().find(|(sign, _)| printed.contains(sign))?;
    let remedy = match *cause {
        TRUST => "Have it trust ~/multi-model-checks.",
        PATH => {
            "Correct the check. Checks run in a copy of the repository, so nothing beside it is there; if git ignores the file, list it in .worktreeinclude."
        }
        _ if has_setup => "Install it, or have `setup` in the settings install it.",
        _ => {
            "Checks run in a fresh worktree: install it, or set `setup` in the settings to a command that does."
        }
    };
    // A stack trace may have pushed the line that names the cause out of the log's end.
    let mut shown = last_lines(log);
    if let Some(line) = printed.lines().find(|line| line.contains(sign))
        && !shown.contains(sign)
    {
        shown = last_lines(line);
    }
    Some(Error::CheckCannotRun { log: shown, remedy: format!("{cause} {remedy}") })
}

/// For the log of a check that ran out of time on the base.
pub fn hangs_as_a_watcher(log: &str) -> Option<Error> {
    const SIGNS: [&str; 5] =
        ["--watch", "watch usage", "for file changes", "watch mode", "waiting for changes"];
    let remedy =
        "It waits for files to change, and so never ends. Give a check that runs the tests once.".into();
    let lower = log.to_lowercase();
    SIGNS
        .iter()
        .any(|sign| lower.contains(sign))
        .then(|| Error::CheckCannotRun { log: last_lines(log), remedy })
}

/// The part of a log's end that says why a check failed, where no test did.
pub(super) fn complaint(end: &str) -> String {
    // node:test's totals say nothing of what failed after it.
    let printed: Vec<_> = end.lines().filter(|line| !line.starts_with(['#', 'ℹ'])).collect();
    let named = printed.iter().position(|line| line.to_lowercase().contains("error"));
    excerpt(&printed[named.unwrap_or(printed.len().saturating_sub(2))..].join(" "), 240)
}
