//! The stash, which all worktrees of a repository share.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Git, admin_folder};
use crate::error::Result;
use crate::exec::Command;
use crate::files;
use crate::names::CommitId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StashEntry {
    pub commit: CommitId,
    pub subject: String,
}

impl StashEntry {
    pub fn branch(&self) -> Option<&str> {
        let rest = self.subject.strip_prefix("WIP on ").or(self.subject.strip_prefix("On "))?;
        Some(rest.split_once(": ")?.0)
    }
}

impl Git<'_> {
    /// Most repositories have none, and a look at the git folder spares them a command.
    pub fn stash(&self, git_dir: &Path) -> Result<Vec<StashEntry>> {
        if !["logs/refs/stash", "reftable"].iter().any(|name| git_dir.join(name).exists()) {
            return Ok(Vec::new());
        }
        self.entries(self.command(["log", "--walk-reflogs", "--ignore-missing", "refs/stash"]))
    }

    /// The entries made since a time, those that have been popped among them, while git keeps them loose.
    pub fn stashed_since(&self, git_dir: &Path, time: SystemTime) -> Result<Vec<StashEntry>> {
        let is_new =
            |path: &Path| path.metadata().and_then(|found| found.modified()).is_ok_and(|at| at >= time);
        let mut names = String::new();
        for folder in files::list(&git_dir.join("objects"))?.iter().filter(|folder| is_new(folder)) {
            let Some(start) = folder.file_name().filter(|name| name.len() == 2) else { continue };
            for object in files::list(folder)?.iter().filter(|object| is_new(object)) {
                names +=
                    &format!("{}{}\n", start.display(), object.file_name().unwrap_or_default().display());
            }
        }
        self.entries(
            self.command(["log", "--no-walk", "--merges", "--ignore-missing", "--stdin"]).input(names),
        )
    }

    /// Stashing resets a worktree, as making it did once, and the reflog shows that.
    pub fn may_have_stashed(&self) -> bool {
        let log = admin_folder(&self.folder).and_then(|admin| files::read(&admin.join("logs/HEAD")).ok()?);
        log.is_some_and(|log| log.matches("\treset: moving to HEAD\n").count() > 1)
    }

    fn entries(&self, log: Command) -> Result<Vec<StashEntry>> {
        let listed =
            self.must("read the stash", log.args(["--no-show-signature", "--format=%H %s", "--"]))?.text();
        let entry = |line: &str| {
            let (commit, subject) = line.split_once(' ')?;
            Some(StashEntry { commit: commit.to_owned().try_into().ok()?, subject: subject.to_owned() })
        };
        Ok(listed.lines().filter_map(entry).collect())
    }
}
