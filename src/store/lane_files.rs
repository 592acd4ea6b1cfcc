//! The files that a lane has outside its worktree. The starter and the bridge are told these paths,
//! so no name is written twice. Stored runs have these files, so none may be renamed.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub struct LaneFiles(pub(super) PathBuf);

macro_rules! lane_files {
    ($($(#[$doc:meta])* $method:ident = $name:literal;)*) => {
        impl LaneFiles {
            $($(#[$doc])* pub fn $method(&self) -> PathBuf { self.0.join($name) })*
        }
    };
}

lane_files! {
    /// The script that the lane's window runs.
    starter = "start";
    /// What the starter needs, the environment included.
    start_file = "start-file";
    /// What set-up prints, where there is no window.
    log = "set-up.log";
    /// The starter's log of how far it has come.
    phase = "phase";
    /// There once set-up has succeeded, so that it runs once for each worktree.
    set_up = "set-up";
    /// Tells the starter to go no further, and us that an end was asked for.
    stopped = "stopped";
    /// If that end came in the middle of a turn, the tokens that it had used.
    cut_short = "cut-short";
    /// The arguments of a call to opencode that the starter makes before it starts the agent.
    go_ahead = "go-ahead";

    /// The paths that were copied into the worktree.
    copied = "copied";
    /// The rules by which the agent's git ignores those.
    ignore_rules = "ignore";
    /// The untracked paths that earlier runs of set-up made.
    made = "made";
    /// The tracked files that earlier runs of set-up edited, and nobody since.
    edited = "edited";
    /// git's status as the latest set-up began.
    before_set_up = "before-set-up";
    /// git's status as it ended.
    after_set_up = "after-set-up";
    /// Build output and virtualenvs that lanes would otherwise share. It holds no work.
    built = "built";

    /// The last that is known of the agent.
    report = "report.json";
    /// Its last answer, whole.
    answer = "answer.md";
    /// Its answer before the first revision. That one describes the work, and later ones only what was mended.
    first_answer = "first-answer.md";
    /// The id of its conversation in opencode 2.
    conversation = "conversation";
    /// What the bridge or the relay is told.
    brief = "brief.json";
    /// The process that the bridge speaks for, or the relay's.
    owner = "owner";
    /// The follow-ups that the bridge has yet to deliver.
    inbox = "inbox";
    /// The answer to a permission or a question, for the bridge to pass on.
    reply = "reply.json";
    /// The answers so far, where it has asked several questions at once.
    answered = "answered.json";
    /// What the lane has used of its caps, and which it has met.
    meter = "meter.json";
    /// The tmux program, its socket and the lane's pane, a line each.
    window = "window";
    /// Where it was brought in as commits, their message.
    message = "message";
    /// The names of the tests whose failures the agent has been sent.
    shown_tests = "shown-tests.json";
    /// The scripts that run a command, and a shell, in the sandbox; and the git folder that they see.
    sandbox = "sandbox";

    /// A cleaned worktree, whole, where there was no repository to snapshot it into.
    kept_worktree = "folder";
    /// git's notes on a merge or a rebase that was under way in a cleaned worktree.
    kept_operation = "operation";
    /// A cleaned worktree's own folder.
    remains = "remains";
    /// Its index, sparse-checkout patterns and submodules.
    kept_git_state = "git";
    /// Where that folder was not kept, the files that may be work and that no snapshot holds.
    kept_files = "files";
    /// The contents of its large files, as git-lfs lays them out.
    kept_large_files = "large-files";
    /// The commits that were made in it, since its reflog goes with it.
    own_commits = "own-commits";
    /// A worktree on its way out.
    trash = "trash";
}

impl LaneFiles {
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The start file that one attempt to start offers.
    pub fn start_file_for(&self, attempt: &str) -> PathBuf {
        let mut path = self.start_file().into_os_string();
        path.push(format!("-{attempt}"));
        path.into()
    }
}
