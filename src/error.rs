//! Every way an operation can be refused or fail: a stable code, a cause, and what to do next.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The session name {0:?} has no letters or digits.")]
    EmptyName(String),
    #[error("No models were named.")]
    NoModels,
    #[error("These models are named more than once: {}.", .0.join(", "))]
    DuplicateModels(Vec<String>),
    #[error("{0}")]
    InvalidModels(String),
    #[error("{}", .0.join("\n"))]
    Unable(Vec<String>),
    #[error("{what} is past the limit of {limit}.")]
    Limit { what: String, limit: &'static str },
    #[error("{what} {problem}.")]
    BadArgument { what: &'static str, problem: String, hint: &'static str },
    #[error("There is no {kind} {name:?}.{}", did_you_mean(.close))]
    Unknown { kind: Kind, name: String, close: Vec<String> },
    #[error("{}:{line}:{column}: {problem}", .file.display())]
    Settings { file: PathBuf, line: usize, column: usize, problem: String },

    #[error("{} is not in the work tree of a git repository.{}", .cwd.display(), quoted(.words))]
    NotARepository { cwd: PathBuf, words: String },
    #[error("This repository has no commits for the lanes to start from.")]
    NoCommits,
    #[error("{0:?} is not a commit in this repository.")]
    BadRevision(String),
    #[error("`{0}` was not found on PATH.")]
    MissingProgram(String),
    #[error("This folder is inside a lane of the run {0}, and a lane may not start or steer runs.")]
    InsideLane(String),

    #[error("A tmux session named {0} already exists.")]
    SessionExists(String),
    #[error("A run named {0} already exists.")]
    RunExists(String),
    #[error("The name {name} is taken by a run in the repository {}.", .repository.display())]
    NameTaken { name: String, repository: PathBuf, has_session: bool },
    #[error("This repository has no run.")]
    NoRun,
    #[error("More than one run could be meant:\n{}", .0.join("\n"))]
    SeveralRuns(Vec<String>),
    #[error("No lane was named. The lanes are {}.", .0.join(", "))]
    NoLane(Vec<String>),
    #[error("The worktree path {} already exists.", .0.display())]
    PathExists(PathBuf),
    #[error("The branch {0} already exists.")]
    BranchExists(String),
    #[error("git cannot create the branch {branch} while the branch {obstacle} exists.")]
    BranchInTheWay { branch: String, obstacle: String },
    #[error("git-crypt cannot find its key from a new worktree.\n{0}")]
    GitCrypt(String),
    #[error("The tmux window closed as soon as it opened ({0}).")]
    WindowVanished(String),
    #[error("The lane did not start: {0}.")]
    NotStarted(&'static str),
    #[error("No range of ten free ports is left.")]
    NoPorts,

    #[error("The lane {0} has no worktree.")]
    NoWorktree(String),
    #[error("The lane {0} has been cleaned.")]
    LaneCleaned(String),
    #[error("The run {0} has been cleaned.")]
    RunCleaned(String),
    #[error("The run {0} has been stopped.")]
    RunStopped(String),
    #[error("There is no dispute {0}.")]
    NoDispute(usize),
    #[error("The lane has no running agent.")]
    NotRunning,
    #[error("Set-up failed with status {status}.{}", quoted(.log))]
    SetupFailed { status: i32, log: String },
    #[error("{0}")]
    Agent(String),
    #[error("It has met its cap of {cap}, and its work so far is kept.")]
    CapMet { cap: String, flag: &'static str },
    #[error("{agent} is not signed in.")]
    NotSignedIn { agent: &'static str, command: &'static str },
    #[error("{what} does not apply to the run's base, in {}.", listed(.files))]
    DoesNotApply { what: String, files: Vec<PathBuf> },
    #[error("The lane holds work that was brought in, and has no agent.")]
    NoAgent,
    #[error("There is no price for {}, so a cap on cost could not hold.", .0.join(", "))]
    Unpriced(Vec<String>),
    #[error("There can be no sandbox here: {0}.")]
    NoSandbox(String),
    #[error("The lane is not asking anything.")]
    NotAsking,
    #[error("No lane was named, and {why}. The lanes are {}.", .lanes.join(", "))]
    NoWinner { why: &'static str, lanes: Vec<String> },
    #[error("{cause}\nThe lanes of {run} are kept, and any that are at work go on.")]
    RaceLeft { run: String, cause: Box<Error> },
    #[error("Lanes were still at work after {0} s.")]
    WaitTimedOut(f64),
    #[error("Something is still writing in the lane: {} has just changed.", .0.display())]
    StillWriting(PathBuf),
    #[error("The run's repository, {}, is gone.", .0.display())]
    NoRepository(PathBuf),
    #[error("The lane {0} has changed nothing.")]
    NothingToPick(String),
    #[error("The lane has changed nothing that matches {0:?}.")]
    NothingMatches(String),
    #[error("The run {0} has no pick to take back.")]
    NothingToUndo(String),
    #[error("Nothing of yours was stored for the run {0}, since its lanes are confined.")]
    NothingToRecover(String),
    #[error("{} asks for what you have not allowed yet:\n{asked}", .file.display())]
    NotAllowed { file: PathBuf, asked: String },
    #[error("Nothing was changed, because your checkout conflicts in {}.", listed(.0))]
    Conflicts(Vec<PathBuf>),
    #[error("Nothing was changed, because files that git does not track are in the way: {}.", listed(.0))]
    InTheWay(Vec<PathBuf>),
    #[error("Nothing was changed, because {} was edited at the same moment.", .0.display())]
    EditedMeanwhile(PathBuf),
    #[error("{cause}\nSome files were changed, and could not be put back.")]
    HalfWritten { cause: Box<Error>, before: PathBuf },
    #[error("Nothing was changed, because part of the lane's work is in {}, which a pick cannot carry.", listed(.0))]
    WorkLeftOut(Vec<PathBuf>),
    #[error("The lane's work builds on your uncommitted work in {}, which its commit must not hold.", listed(.0))]
    NeedsUncommitted(Vec<PathBuf>),
    #[error("git made no commit.{}", quoted(.0))]
    NotCommitted(String),
    #[error("its commit was taken back, because a hook put your own edits of {} in it.", listed(.0))]
    HookTookEdits(Vec<PathBuf>),
    #[error("Set-up failed on the base, so nothing was checked.\n{0}")]
    CheckSetupFailed(String),
    #[error("The check cannot run.\n{log}")]
    CheckCannotRun { log: String, remedy: String },
    #[error("No usual check is known for this project.")]
    NoUsualCheck,
    #[error("No command is known that serves this project.")]
    NoPreview,
    #[error("The server {how}.{}", quoted(.log))]
    ServerFailed { how: String, log: String },
    #[error("Screenshots need Chrome, Chromium or Edge, and none was found.")]
    NoBrowser,
    #[error("Its reply could not be read: {0:?}")]
    NoRanking(String),
    #[error("It failed in every lane.")]
    EveryLaneFailed,

    #[error("opencode reports the version {0:?}; this release works with opencode 1 and 2.")]
    UnsupportedOpencode(String),
    #[error("opencode's service did not answer: {0}")]
    Service(String),
    #[error("opencode's background service is turned off, and lanes run in it.")]
    ServiceDisabled,

    #[error("The record {} cannot be read: {problem}.", .file.display())]
    DamagedRecord { file: PathBuf, problem: String },
    #[error("The record {} has format {version}, from a newer release.", .file.display())]
    NewerRecord { file: PathBuf, version: u64 },
    #[error("Another command is still working on {0}.")]
    Busy(String),

    #[error("Failed to {action}: {words}")]
    Command { action: String, words: String },
    #[error("`{line}` did not finish within {seconds} s.")]
    TimedOut { line: String, seconds: u64 },
    #[error("Failed to {action} {}: {source}.", .path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("Cancelled.")]
    Cancelled,
    #[error("The script has no answer for `{0}`.")]
    Unscripted(String),
    #[error("Internal error: {0}")]
    Internal(String),
}

/// What a name that matched nothing was meant to name.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Kind {
    #[error("preset")]
    Preset,
    #[error("run")]
    Run,
    #[error("lane")]
    Lane,
}

impl Error {
    /// The code that programs match on, and the next step for a person.
    fn advice(&self) -> (&'static str, Option<String>) {
        use Error::*;
        let (code, hint): (_, &str) = match self {
            EmptyName(_) => ("invalid-name", "Give the run a name such as fix-login."),
            NoModels => {
                ("no-models", "Name at least one model, or add a preset called \"default\" to the settings.")
            }
            DuplicateModels(_) => {
                ("duplicate-models", "Name each model once; `samples` runs each several times.")
            }
            InvalidModels(_) => ("invalid-models", "`opencode models` lists the ids that you can use."),
            Unable(_) => ("invalid-models", "Ask for what it can do, or choose another model."),
            Limit { .. } => ("limit", "Stay within the limit and try again."),
            BadArgument { hint, .. } => ("bad-argument", hint),
            Unknown { kind: Kind::Preset, .. } => {
                ("unknown-preset", "Presets are defined in .opencode/multi-model.jsonc.")
            }
            Settings { .. } => ("bad-settings", "Correct the file and try again."),
            NotARepository { .. } => ("not-a-repository", "Run this inside a git checkout."),
            NoCommits => ("no-commits", "Make a first commit, then launch again."),
            BadRevision(_) => ("bad-revision", "Name a branch, a tag or a commit."),
            MissingProgram(name) if name == "tmux" => {
                ("missing-program", "Install it, or on opencode 2 launch with --no-windows (noWindows).")
            }
            MissingProgram(name) if name == "opencode" => (
                "missing-program",
                "Install it, or add its folder to PATH. Other agents' models are written claude:MODEL or codex:MODEL.",
            ),
            MissingProgram(_) => ("missing-program", "Install it, or add its folder to PATH."),
            InsideLane(_) => ("inside-lane", "Do the task yourself, in this folder."),
            Unknown { kind: Kind::Run, .. } | NoRun => ("unknown-run", "`multi-model list` shows the runs."),
            Unknown { kind: Kind::Lane, .. } => ("unknown-lane", "`multi-model status RUN` shows the lanes."),
            SessionExists(name) => (
                "session-exists",
                &format!(
                    "Choose another name. If it is a run, `multi-model attach {name}` opens it and `multi-model clean {name}` frees the name."
                ),
            ),
            RunExists(name) => (
                "run-exists",
                &format!(
                    "`multi-model resume {name}` reopens it, and `multi-model clean {name}` frees the name."
                ),
            ),
            NameTaken { has_session, .. } => (
                if *has_session { "session-exists" } else { "run-exists" },
                "Choose another name, or finish that run first.",
            ),
            SeveralRuns(_) => {
                ("ambiguous-run", "Give its name or its id; `multi-model list` shows them all.")
            }
            NoLane(_) => ("no-lane", "Name one of them."),
            PathExists(_) => (
                "path-exists",
                "Choose another name or move that folder away; if a run made it, `multi-model clean` that run.",
            ),
            BranchExists(_) => (
                "branch-exists",
                "Choose another name or rename that branch; if a run made it, `multi-model clean` that run.",
            ),
            NoWorktree(_) => {
                ("no-worktree", "`multi-model resume` makes it again; `multi-model clean` gives the run up.")
            }
            LaneCleaned(_) | RunCleaned(_) => ("cleaned", "`multi-model restore` brings it back."),
            RunStopped(run) => (
                "stopped",
                &format!(
                    "The work is kept. `multi-model resume {run}` starts the agents again, and `multi-model compare {run}` compares it as it is."
                ),
            ),
            NoDispute(_) => ("unknown-dispute", "`multi-model compare` lists the disputes."),
            NotRunning => ("not-running", "`multi-model resume` starts it."),
            SetupFailed { log, .. } if !log.is_empty() => {
                ("setup-failed", "Mend the cause; `multi-model resume` tries again.")
            }
            SetupFailed { .. } => {
                ("setup-failed", "Its output is in the lane's window; `multi-model resume` tries again.")
            }
            Agent(_) => ("agent-failed", "Mend the cause; `multi-model resume` then tries again."),
            CapMet { flag, .. } => {
                ("cap-met", &format!("`multi-model resume {flag} N` raises the cap and goes on."))
            }
            NotSignedIn { command, .. } => ("not-signed-in", &format!("Run `{command}`, then try again.")),
            DoesNotApply { .. } => (
                "does-not-apply",
                "Rebase it onto the base, which `multi-model status --json` names, and add it again.",
            ),
            NoAgent => ("no-agent", "`multi-model add --from LANE -m MODEL` has a model work on it."),
            Unpriced(_) => (
                "unpriced",
                "Give --max-minutes too. A model of opencode's can be given a `cost` in its settings.",
            ),
            NoSandbox(_) => (
                "no-sandbox",
                "On Linux, install bubblewrap; where AppArmor blocks it, as on Ubuntu 24.04, enable the profile bwrap-userns-restrict. Or launch without --sandbox.",
            ),
            NotAsking => (
                "not-asking",
                "`multi-model status` shows what each lane is doing; `send` gives it a follow-up.",
            ),
            NoWinner { .. } => (
                "no-lane",
                "Name one of them, or let `multi-model compare` decide with --check, --test or --judge.",
            ),
            RaceLeft { run, cause } => {
                let (code, hint) = cause.advice();
                let way_back = format!("To come back: multi-model race --continue {run}");
                return (code, Some(hint.map_or(way_back.clone(), |hint| format!("{hint}\n{way_back}"))));
            }
            WaitTimedOut(_) => ("timeout", "They go on working; wait again."),
            StillWriting(_) => ("cannot-keep", "End that program, then clean again."),
            NoRepository(_) => (
                "no-repository",
                "If it has moved, run this from inside it; otherwise `multi-model clean` the run.",
            ),
            NothingToPick(_) => {
                ("nothing-to-pick", "`multi-model compare RUN` shows what each lane has done.")
            }
            NothingMatches(_) => ("nothing-to-pick", "`multi-model diff RUN LANE --stat` lists its files."),
            NothingToRecover(_) => ("nothing-to-recover", "`multi-model undo` takes a pick back."),
            NotAllowed { .. } => {
                ("not-allowed", "If that is what you want, run `multi-model allow`, then try again.")
            }
            NothingToUndo(_) => ("nothing-to-undo", "Check the run's name with `multi-model list`."),
            Conflicts(_) => (
                "conflict",
                "Repeat it with --conflicts, and no --commit, to get markers in those files. To replace an earlier pick, give `pick` --instead.",
            ),
            InTheWay(_) => ("in-the-way", "Move them away and try again."),
            WorkLeftOut(paths) => (
                "work-left-out",
                &format!(
                    "Bring that over from the lane's folder yourself. To pick the rest, add: -- {}",
                    excluding(paths)
                ),
            ),
            NeedsUncommitted(_) => {
                ("conflict", "Commit your work first, or pick without --commit and --branch.")
            }
            EditedMeanwhile(_) => ("edited-meanwhile", "Try again."),
            HalfWritten { before, .. } => (
                "half-written",
                &format!(
                    "Mend the cause, then undo. The files are kept as they were in {}.",
                    before.display()
                ),
            ),
            NotCommitted(_) => ("not-committed", "Mend what it says, then repeat the pick."),
            HookTookEdits(_) => {
                ("not-committed", "Commit by hand, or undo, stash your edits and pick again.")
            }
            CheckSetupFailed(_) => ("setup-failed", "Correct `setup` in the settings, then compare again."),
            CheckCannotRun { remedy, .. } => ("check-cannot-run", remedy),
            NoUsualCheck => ("no-check", "Give --check COMMAND, or set `check` in the settings."),
            NoPreview => ("no-preview", "Set `preview` in the settings to a command that listens on $PORT."),
            ServerFailed { .. } => {
                ("server-failed", "If the command is at fault, set `preview` in the settings.")
            }
            NoBrowser => ("no-browser", "Install one, or name it in CHROME_PATH, or leave --screenshot out."),
            NoRanking(_) => ("no-ranking", "Compare again, or choose another judge."),
            EveryLaneFailed => ("every-lane-failed", ""),
            BranchInTheWay { obstacle, .. } => {
                ("branch-in-the-way", &format!("Rename it with `git branch -m {obstacle} NEW-NAME`."))
            }
            GitCrypt(_) => (
                "command-failed",
                "Tell it where to look: `for f in smudge clean; do git config filter.git-crypt.$f \
                 \"GIT_DIR=\\$(git rev-parse --git-common-dir) git-crypt $f\"; done`.",
            ),
            WindowVanished(_) => (
                "window-vanished",
                "Lanes need destroy-unattached off, and a default-command and shell start-up files that do not exit.",
            ),
            NotStarted(_) => ("not-started", "Check that a new tmux window can run /bin/sh, then try again."),
            NoPorts => ("no-ports", "Clean the runs that you have finished with."),
            UnsupportedOpencode(_) => {
                ("unsupported-opencode", "Update opencode-multi-model, or put opencode 1 or 2 first on PATH.")
            }
            Service(_) => ("service", "Run `opencode service restart`, then try again."),
            ServiceDisabled => ("service", "Turn it on with `opencode service set disabled false`."),
            DamagedRecord { .. } => (
                "damaged-record",
                "Repair the file, or move the run's folder away; the lanes are ordinary git worktrees.",
            ),
            NewerRecord { .. } => ("newer-record", "Update opencode-multi-model."),
            Busy(_) => ("busy", "Try again when it has finished."),
            Command { .. } => ("command-failed", ""),
            TimedOut { .. } => ("timed-out", "Run that command by hand to see what it waits for."),
            Io { source, .. } if source.kind() == io::ErrorKind::InvalidData => ("io", "Save it as UTF-8."),
            Io { source, .. } if source.kind() == io::ErrorKind::NotFound => ("io", "Check the path."),
            Io { .. } => ("io", "Check the path, its permissions and the free space on its disk."),
            Cancelled => ("cancelled", ""),
            Unscripted(_) => ("unscripted-command", "Add a key that is a prefix of that line to `script`."),
            Internal(_) => ("internal", "This is a bug in opencode-multi-model; please report it."),
        };
        (code, (!hint.is_empty()).then(|| hint.to_owned()))
    }
}

/// An error as data: what results carry and records store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Problem {
    pub code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub hint: Option<String>,
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let (code, hint) = error.advice();
        Self { code: code.to_owned(), message: error.to_string(), hint }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::from(&error)
    }
}

/// Names the action and the path in a failed file operation.
pub trait At<T> {
    fn at(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.as_ref().to_owned(), source: source.into() })
    }
}

/// A sentence to append to a message, or nothing when no name comes close.
pub fn did_you_mean(close: &[String]) -> String {
    match close {
        [] => String::new(),
        [only] => format!(" Did you mean {only}?"),
        [most @ .., last] => format!(" Did you mean {} or {last}?", most.join(", ")),
    }
}

fn quoted(words: &str) -> String {
    if words.is_empty() { String::new() } else { format!("\n{words}") }
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn excluding(paths: &[PathBuf]) -> String {
    let pathspec =
        |path: &PathBuf| format!("':(exclude,top){}'", path.display().to_string().replace('\'', r"'\''"));
    paths.iter().map(pathspec).collect::<Vec<_>>().join(" ")
}
