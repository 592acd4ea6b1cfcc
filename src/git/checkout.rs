//! Between trees and files on disk: the user's, and those of scratch worktrees.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::trees::Edit;
use super::{Git, fields, joined, path};
use crate::error::Result;
use crate::files;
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

    /// Writes those of `paths` that `tree` has into `folder`, through the checkout's filters.
    pub fn export(&self, tree: &TreeId, paths: &[PathBuf], folder: &Path) -> Result<()> {
        files::create_private_folder(folder)?;
        let present: HashSet<_> = self.files_of(tree)?.into_iter().collect();
        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(folder.join(""));
        let command = index.git.command(["checkout-index", "--force", "-z", "--stdin"]).arg(prefix);
        let wanted = joined(paths.iter().filter(|file| present.contains(*file)));
        self.must("write the files", command.input(wanted)).map(drop)
    }

    /// The hash that git would store these bytes under, were they in `file`.
    pub fn hash_as(&self, file: &Path, bytes: Vec<u8>) -> Result<String> {
        let command =
            self.command(["-c", "core.safecrlf=false", "hash-object", "--stdin", "--path"]).arg(file);
        Ok(self.must("read a file", command.input(bytes))?.text())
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
