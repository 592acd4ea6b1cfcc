//! Telling a check that cannot run from one that fails.

use crate::error::Error;
use crate::text::last_lines;

const PROGRAM: &str = "A program that it runs is missing.";
const PACKAGE: &str = "A package that it needs is missing.";
const PATH: &str = "A path that it names is not there.";
const SIGNS: [(&str, &str); 15] = [
    ("[exit status 127]", PROGRAM),
    ("[exit status 126]", PROGRAM),
    ("No module named", PACKAGE),
    ("Cannot find module", PACKAGE),
    ("Cannot find package", PACKAGE),
    ("could not determine executable", PACKAGE),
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

/// For the log of a check that passed no test anywhere. `None` if it may just have failed.
pub fn cannot_run(log: &str, has_setup: bool) -> Option<Error> {
    let printed = log.split_once('\n').map_or(log, |(_, printed)| printed);
    let (_, cause) = SIGNS.iter().find(|(sign, _)| printed.contains(sign))?;
    let remedy = match *cause {
        PATH => "Correct the check; if git ignores the file, list it in .worktreeinclude.",
        _ if has_setup => "Install it, or have `setup` in the settings install it.",
        _ => {
            "Checks run in a fresh worktree: install it, or set `setup` in the settings, for example to \"auto\"."
        }
    };
    Some(Error::CheckCannotRun { log: last_lines(log), remedy: format!("{cause} {remedy}") })
}
