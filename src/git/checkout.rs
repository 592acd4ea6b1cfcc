//! Changing the files of a checkout from one tree to another: the user's, and scratch ones.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::trees::Edit;
use super::{Git, fields, joined, path};
use crate::error::{Error, Result};
use crate::files::{self, fold_case};
use crate::names::{CommitId, TreeId};

impl Git<'_> {
    /// What is on disk where `edits` would create a file, and is in no snapshot: ignored files,
    /// and repositories inside this one. git itself would write over the first kind.
    pub fn obstacles(&self, edits: &[Edit]) -> Vec<PathBuf> {
        let leaving: HashSet<_> =
            edits.iter().filter(|edit| edit.is_removal()).map(|edit| &*edit.path).collect();
        let mut found = BTreeSet::new();
        let aliases =
            files::aliases(&self.folder, &Vec::from_iter(edits.iter().map(|edit| edit.path.clone())));
        for edit in edits.iter().filter(|edit| edit.claims_a_place() && !aliases.contains(&edit.path)) {
            let is_not_a_folder =
                |part: &&Path| self.folder.join(part).symlink_metadata().is_ok_and(|found| !found.is_dir());
            let mut parts: Vec<_> = edit.path.ancestors().filter(|part| *part != "").collect();
            parts.reverse();
            let obstacle = parts.into_iter().find(is_not_a_folder).unwrap_or(&edit.path);
            if self.holds_more_than(obstacle, &leaving) {
                found.insert(obstacle.to_owned());
            }
        }
        found.into_iter().collect()
    }

    fn holds_more_than(&self, inside: &Path, leaving: &HashSet<&Path>) -> bool {
        match self.folder.join(inside).symlink_metadata() {
            Ok(found) if found.is_dir() => files::list(&self.folder.join(inside)).map_or(true, |entries| {
                let mut names = entries.iter().filter_map(|entry| entry.file_name());
                names.any(|name| self.holds_more_than(&inside.join(name), leaving))
            }),
            found => found.is_ok() && !leaving.contains(inside),
        }
    }

    /// Makes all of the edits between two trees, or none. The index stays as it is.
    pub fn rewrite_files(&self, from: &TreeId, to: &TreeId) -> Result<()> {
        let edits = self.edits(from, to, &[])?;
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.clone()).collect();
        let touched: HashSet<_> = paths.iter().map(PathBuf::as_path).collect();
        let (now, index) = self.snapshot_with(&paths)?;
        if let Some(edit) =
            self.edits(from, &now.tree, &[])?.iter().find(|edit| touched.contains(&*edit.path))
        {
            return Err(Error::EditedMeanwhile(edit.path.clone()));
        }
        let original = index.duplicate()?;
        let aliases = files::aliases(&self.folder, &paths);
        let (present, absent): (Vec<_>, Vec<_>) =
            paths.iter().partition(|file| self.has_on_disk(file) && !aliases.contains(file));
        let written = index.git.switch_files("-m", from, to).and_then(|()| self.require_removed(&edits));
        written.map_err(|cause| match original.git.put_back(&present, &absent) {
            Ok(()) => cause,
            Err(_) => Error::HalfWritten { cause: cause.into(), before: from.to_string() },
        })
    }

    /// Undoes a write from the index as it was before. This stores nothing, since the disk may be full.
    fn put_back(&self, present: &[&PathBuf], absent: &[&PathBuf]) -> Result<()> {
        for file in absent.iter().filter(|file| self.has_on_disk(file)) {
            files::remove(&self.folder.join(file))?;
            for folder in file.ancestors().skip(1).filter(|folder| *folder != "") {
                if std::fs::remove_dir(self.folder.join(folder)).is_err() {
                    break;
                }
            }
        }
        let write = || {
            let command = self.command(["checkout-index", "--force", "-z", "--stdin"]).input(joined(present));
            self.must("put the files back", command).map(drop)
        };
        // The room for one file may come only from shrinking a later one.
        write().or_else(|_| write())
    }

    /// git only warns about a file that it could not delete. One that was renamed in letter case alone
    /// may still answer to its old name.
    fn require_removed(&self, edits: &[Edit]) -> Result<()> {
        let written: HashSet<_> =
            edits.iter().filter(|edit| !edit.is_removal()).map(|edit| fold_case(&edit.path)).collect();
        let is_left = |file: &&PathBuf| {
            self.has_on_disk(file) && !file.ancestors().any(|part| written.contains(&fold_case(part)))
        };
        match edits.iter().filter(|edit| edit.is_removal()).map(|edit| &edit.path).find(is_left) {
            Some(file) => {
                let words = format!("{} could not be deleted", file.display());
                Err(Error::Command { action: "write the files".into(), words })
            }
            None => Ok(()),
        }
    }

    /// Puts a scratch worktree at a commit of `tree` on top of `base`, with `files` as its tracked files.
    pub fn reset_to(&self, tree: &TreeId, files: &TreeId, base: &CommitId) -> Result<()> {
        let command = self.command(["read-tree", "--reset", "-u", "--no-recurse-submodules", files]);
        self.must("write the files", command)?;
        let is_base = *tree == self.tree_of(base)?;
        let head =
            if is_base { base.clone() } else { self.commit_tree(tree, [base], "The code under test")? };
        self.must("move HEAD", self.command(["update-ref", "--no-deref", "HEAD", &head])).map(drop)
    }

    /// Everything that is not tracked, ignored or not. A folder with nothing tracked in it is one entry.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        let listed =
            self.must("list the files", self.command(["ls-files", "-z", "--others", "--directory"]))?;
        Ok(fields(&listed.stdout).map(|name| path(name).components().collect()).collect())
    }
}
