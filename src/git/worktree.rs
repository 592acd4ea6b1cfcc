//! Adding, filling and removing worktrees.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Git, fields, path};
use crate::error::Result;
use crate::exec::Command;
use crate::files;
use crate::names::CommitId;

/// Carries what `-c` would, and leaves the command line as the launch's tests fix it.
const SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

/// What a new worktree checks out.
#[derive(Clone, Copy)]
pub enum Checkout<'a> {
    /// A new branch at a commit, or at `HEAD`.
    NewBranch(&'a str, Option<&'a CommitId>),
    Branch(&'a str),
    Detached(&'a CommitId),
    /// As `Detached`, with no files and no index.
    Empty(&'a CommitId),
}

/// The folder where git keeps a linked worktree's `HEAD` and index, once the worktree is registered.
///
/// Without one, git run in `worktree` would walk up and act on some other repository.
pub fn admin_folder(worktree: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    let folder = worktree.join(link.strip_prefix("gitdir: ")?.strip_suffix('\n')?);
    let way_back = std::fs::read_to_string(folder.join("gitdir")).ok()?;
    let is_ours = folder.join(way_back.trim_end_matches('\n')).canonicalize().ok()?
        == worktree.join(".git").canonicalize().ok()?;
    (is_ours && folder.join("commondir").metadata().ok()?.len() > 0).then_some(folder)
}

/// Whether the worktree is registered and its first checkout ran to the end.
pub fn is_checked_out(worktree: &Path) -> bool {
    admin_folder(worktree).is_some_and(|folder| folder.join("index").exists())
}

/// An entry in git's list of worktrees. Its folder may be gone.
#[derive(Debug, Default, PartialEq)]
pub struct Registered {
    pub folder: PathBuf,
    pub head: Option<CommitId>,
    pub branch: Option<String>,
}

/// Reads `worktree list --porcelain -z`.
fn parse_worktrees(output: &[u8]) -> Vec<Registered> {
    let mut all = Vec::new();
    for field in fields(output) {
        let text = String::from_utf8_lossy(field);
        if let Some(folder) = field.strip_prefix(b"worktree ") {
            all.push(Registered { folder: path(folder), ..Registered::default() });
        } else if let (Some(last), Some(head)) = (all.last_mut(), text.strip_prefix("HEAD ")) {
            last.head =
                CommitId::try_from(head.to_owned()).ok().filter(|head| head.contains(|digit| digit != '0'));
        } else if let (Some(last), Some(branch)) = (all.last_mut(), text.strip_prefix("branch refs/heads/")) {
            last.branch = Some(branch.to_owned());
        }
    }
    all
}

impl Git<'_> {
    /// Adds a worktree, and drops `guard` as soon as git has registered it.
    ///
    /// Only the registration is unsafe beside another one. The checkout, which takes the time, is not.
    pub fn add_worktree(&self, folder: &Path, checkout: Checkout, guard: impl Send) -> Result<()> {
        let command = self.command(["worktree", "add"]);
        let command = match checkout {
            Checkout::NewBranch(branch, start) => command.args(["-b", branch]).arg(folder).args(start),
            Checkout::Branch(branch) => command.arg(folder).arg(branch),
            Checkout::Detached(commit) => command.arg("--detach").arg(folder).arg(commit),
            Checkout::Empty(commit) => command.args(["--detach", "--no-checkout"]).arg(folder).arg(commit),
        };
        let command = if self.is_alone { self.on_every_processor(command) } else { command };
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout)
                    && admin_folder(folder).is_none()
                {}
                drop(guard);
            });
            let _running = running;
            let added = self.cx.run(command)?;
            // git runs that hook last, and gives its status as its own.
            if !added.ok() && is_checked_out(folder) {
                self.cx
                    .notice(format!("Your post-checkout hook failed in a new worktree: {}", added.words()));
                return Ok(());
            }
            added.or_fail("create the git worktree").map(drop)
        })
    }

    /// For a checkout with the machine to itself. Beside others, git's workers cost more than they gain.
    pub fn alone(self, is_alone: bool) -> Self {
        Self { is_alone, ..self }
    }

    fn on_every_processor<'c>(&self, command: Command<'c>) -> Command<'c> {
        let ours = "'checkout.workers=0' 'checkout.thresholdForParallelism=1000'";
        let callers = self.cx.host.var(SETTINGS_VARIABLE).unwrap_or("");
        command.env(SETTINGS_VARIABLE, format!("{ours} {callers}").trim_end())
    }

    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        let remove = |force: &[&str]| self.command(["worktree", "remove"]).args(force).arg(folder);
        if self.cx.run(remove(&["-f"]))?.ok() || !files::exists(folder) {
            return Ok(());
        }
        // An add that was killed leaves its worktree locked.
        self.must("remove the git worktree", remove(&["-f", "-f"])).map(drop)
    }

    pub fn worktrees(&self) -> Result<Vec<Registered>> {
        let listed =
            self.must("list the worktrees", self.command(["worktree", "list", "--porcelain", "-z"]))?;
        Ok(parse_worktrees(&listed.stdout))
    }

    pub fn registered(&self, folder: &Path) -> Result<Option<Registered>> {
        // git has the path as it was when the worktree was added; a link may stand there since.
        let folder = files::resolved(folder);
        Ok(self.worktrees()?.into_iter().find(|entry| files::resolved(&entry.folder) == folder))
    }

    /// Drops the entry of a worktree whose folder is gone. `worktree prune` would drop the user's too.
    pub fn forget_worktree(&self, folder: &Path) -> Result<()> {
        if let Some(Registered { folder, .. }) = self.registered(folder)? {
            self.must(
                "remove the git worktree",
                self.command(["worktree", "remove", "-f", "-f"]).arg(folder),
            )?;
        }
        Ok(())
    }

    /// Makes the folder a repository of its own, with nothing in it.
    pub fn init(&self) -> Result<()> {
        self.must("make a repository", self.command(["init", "--quiet", "--template="])).map(drop)
    }

    /// Points the worktrees at this repository again, after it has been moved.
    pub fn repair_worktrees(&self) -> Result<()> {
        self.ask(["worktree", "repair"]).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worktree_with_no_commit_has_no_head() {
        let hash = "a".repeat(40);
        let zeros = "0".repeat(40);
        let output = format!(
            "worktree /a b\0HEAD {hash}\0branch refs/heads/x/y\0\0worktree /c\0HEAD {zeros}\0detached\0\0"
        );
        assert_eq!(
            parse_worktrees(output.as_bytes()),
            [
                Registered { folder: "/a b".into(), head: hash.try_into().ok(), branch: Some("x/y".into()) },
                Registered { folder: "/c".into(), head: None, branch: None },
            ]
        );
    }
}
