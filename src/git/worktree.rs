//! Adding, filling and removing worktrees.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Git, fields, joined, path};
use crate::error::Result;
use crate::files;
use crate::names::CommitId;

/// What a new worktree checks out.
#[derive(Clone, Copy)]
pub enum Checkout<'a> {
    /// A new branch at a commit, or at `HEAD`.
    NewBranch(&'a str, Option<&'a CommitId>),
}

/// The folder where git keeps a linked worktree's `HEAD` and index, once the worktree is registered.
///
/// Without one, git run in `worktree` would walk up and act on some other repository.
pub fn admin_folder(worktree: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    let folder = worktree.join(link.strip_prefix("gitdir: ")?.strip_suffix('\n')?);
    folder.join("commondir").metadata().is_ok_and(|written| written.len() > 0).then_some(folder)
}

impl Git<'_> {
    /// Adds a worktree, and drops `guard` as soon as git has registered it.
    ///
    /// Only the registration is unsafe beside another one. The checkout, which takes the time, is not.
    pub fn add_worktree(&self, folder: &Path, checkout: Checkout, guard: impl Send) -> Result<()> {
        let command = self.command(["worktree", "add"]);
        let command = match checkout {
            Checkout::NewBranch(branch, start) => command.args(["-b", branch]).arg(folder).args(start),
        };
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout)
                    && admin_folder(folder).is_none()
                {}
                drop(guard);
            });
            let _running = running;
            self.must("create the git worktree", command).map(drop)
        })
    }

    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        let remove = |force: &[&str]| self.command(["worktree", "remove"]).args(force).arg(folder);
        if self.cx.run(remove(&["-f"]))?.ok() || !files::exists(folder) {
            return Ok(());
        }
        // An add that was killed leaves its worktree locked.
        self.must("remove the git worktree", remove(&["-f", "-f"])).map(drop)
    }

    pub fn has_submodules(&self) -> bool {
        self.folder.join(".gitmodules").is_file()
    }

    /// Copies the submodules' addresses into the settings that all worktrees share.
    pub fn register_submodules(&self) -> Result<()> {
        self.must("register the submodules", self.command(["submodule", "init"])).map(drop)
    }

    pub fn check_out_submodules(&self) -> Result<()> {
        let command = self.command(["submodule", "update", "--init", "--recursive"]);
        self.must("check out the submodules", command).map(drop)
    }

    /// The ignored files that the gitignore-style `patterns` file matches.
    pub fn ignored_files_matching(&self, patterns: &Path) -> Result<Vec<PathBuf>> {
        let action = "list the files to include";
        let command =
            self.command(["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(patterns);
        let matched = self.must(action, command)?;
        // The prefix keeps a name that starts with a colon from being read as a pathspec.
        let matched = joined(fields(&matched.stdout).map(|file| Path::new(".").join(path(file))));
        let ignored = self.cx.run(self.command(["check-ignore", "-z", "--stdin"]).input(matched))?;
        let ignored = if ignored.code == 1 { ignored } else { ignored.or_fail(action)? };
        Ok(fields(&ignored.stdout).map(|file| path(file).iter().skip(1).collect()).collect())
    }
}
