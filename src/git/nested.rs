//! Repositories inside a worktree. No snapshot can hold their work, so it must be found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::keep::IndexEntry;
use super::snapshot::Snapshot;
use super::trees::SUBMODULE;
use super::{Git, fields, path};
use crate::error::Result;
use crate::files;
use crate::names::{CommitId, TreeId};

const ACTION: &str = "look for work in a submodule";

impl Git<'_> {
    /// The snapshot, and every repository inside this one whose work it lacks.
    pub fn snapshot_and_gaps(&self, base: &CommitId) -> Result<(TreeId, Vec<PathBuf>)> {
        let (Snapshot { tree, mut nested }, temp) = self.snapshot_with(&[])?;
        nested.extend(temp.git.tracked_repositories_with_work(base)?);
        Ok((tree, nested))
    }

    /// Submodules that hold something found nowhere else, and repositories begun in a tracked folder,
    /// of which git says nothing.
    fn tracked_repositories_with_work(&self, base: &CommitId) -> Result<Vec<PathBuf>> {
        let listed = self.must("read the index", self.command(["ls-files", "-z", "--stage"]))?.stdout;
        let mut found = Vec::new();
        let mut folders = BTreeSet::new();
        for entry in fields(&listed).filter_map(IndexEntry::parse) {
            let name = path(entry.name);
            for folder in name.ancestors().skip(1).filter(|folder| *folder != "") {
                if !folders.insert(folder.as_os_str().to_owned()) {
                    break;
                }
                if files::exists(&self.folder.join(folder).join(".git")) {
                    found.push(folder.to_owned());
                }
            }
            if entry.object.starts_with(SUBMODULE.as_bytes()) && self.submodule_has_work(&name, base)? {
                found.push(name);
            }
        }
        Ok(found)
    }

    fn submodule_has_work(&self, name: &Path, base: &CommitId) -> Result<bool> {
        let inner = Git::new(self.cx, self.folder.join(name));
        if !inner.folder.join(".git").is_file() {
            return Ok(!files::list(&inner.folder)?.is_empty());
        }
        let pinned = self.ask(["rev-parse", "-q", "--verify", &format!("{base}:{}", name.display())])?;
        let pinned = pinned.answer(ACTION)?.map(CommitId::try_from).transpose()?;
        let edits =
            inner.command(["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]);
        Ok(!inner.must(ACTION, edits)?.stdout.is_empty()
            || inner.has_own_commits(pinned.as_ref())?
            || !pinned
                .map_or(Ok(Vec::new()), |pinned| inner.tracked_repositories_with_work(&pinned))?
                .is_empty())
    }

    /// Whether it has commits that its remotes and `pinned` lack.
    fn has_own_commits(&self, pinned: Option<&CommitId>) -> Result<bool> {
        let command = self.command(["rev-list", "-1", "--ignore-missing", "--exclude=refs/tags/*"]);
        let command = command.args(["--all", "--reflog", "--not", "--remotes"]).args(pinned);
        Ok(!self.must(ACTION, command)?.stdout.is_empty())
    }
}
