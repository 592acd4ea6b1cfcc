//! Merges a change into the user's checkout: planned in git's objects, then written all at once.

use std::path::PathBuf;

use super::rewrite::{Rewrite, Trees, Undone};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, Folder, PathSet};
use crate::git::{Git, Merged};
use crate::lane::Provided;
use crate::names::{CommitId, TreeId};
use crate::store::{self, Lock, Run, Store};

/// A change, as the way from a commit to a tree.
pub(super) struct Change<'a> {
    /// Labels its side of a conflict.
    pub name: &'a str,
    pub from: &'a CommitId,
    pub to: &'a TreeId,
    /// The paths that count as the checkout's even where it ignores them.
    pub adopted: Vec<PathBuf>,
    /// Earlier picks that this one supersedes, newest first.
    pub replaces: Vec<&'a CommitId>,
    /// The one of those that must come out. Any other stays where it conflicts with the user's edits.
    pub instead_of: Option<&'a CommitId>,
}

impl Change<'_> {
    /// `tree` less the picks that this supersedes, and that with the change.
    pub fn onto(&self, git: &Git, tree: &TreeId) -> Result<(TreeId, Merged)> {
        let mut yours = tree.clone();
        let mut conflicts = Vec::new();
        for &pick in &self.replaces {
            let reversed =
                git.merge(pick, [("yours", &yours), ("before-the-pick", &without(git, pick)?.0)])?;
            if reversed.conflicts.is_empty() || self.instead_of == Some(pick) {
                yours = reversed.tree;
                conflicts.extend(reversed.conflicts);
            }
        }
        let merged = git.merge_by_lines(self.from, [("yours", &yours), (self.name, self.to)])?;
        conflicts.extend(merged.conflicts);
        conflicts.sort();
        conflicts.dedup();
        Ok((yours, Merged { tree: merged.tree, conflicts }))
    }
}

/// The checkout before that pick may hold yet another, which it replaced and which must not come back.
pub(super) fn without(git: &Git, pick: &CommitId) -> Result<(TreeId, Vec<PathBuf>)> {
    reversal(git, pick, if git.commit(&format!("{pick}^2"))?.is_some() { 2 } else { 1 })
}

pub(super) struct Merge<'a> {
    run: &'a Run,
    pub before: TreeId,
    /// `before`, less the picks that the change supersedes.
    bare: TreeId,
    pub after: TreeId,
    pub files: Vec<PathBuf>,
    pub conflicts: Vec<PathBuf>,
    _lock: Lock,
}

impl<'a> Merge<'a> {
    /// Changes nothing. Unless `with_markers`, a conflict is an error.
    pub fn plan(cx: &Context, run: &'a Run, mut change: Change, with_markers: bool) -> Result<Self> {
        if !files::exists(&run.checkout().join(".git")) {
            return Err(Error::NoRepository(run.checkout().to_owned()));
        }
        cx.progress("Merging");
        let git = Git::new(cx, run.checkout()).leaving_out(secrets_of(run));
        let lock = Store::of(&cx.host)?.lock_checkouts(cx)?;
        let mut may_adopt = with_markers;
        for pick in change.replaces.clone() {
            change.adopted.extend(without(&git, pick)?.1);
        }
        loop {
            let before = git.snapshot_including(&change.adopted)?.tree;
            let (yours, Merged { tree: after, conflicts }) = change.onto(&git, &before)?;
            let edits = git.edits(&before, &after, &[])?;
            let obstacles = git.obstacles(&edits);
            if obstacles.is_empty() {
                if !conflicts.is_empty() && !with_markers {
                    return Err(Error::Conflicts(conflicts));
                }
                let files = edits.into_iter().map(|edit| edit.path).collect();
                return Ok(Self { run, before, bare: yours, after, files, conflicts, _lock: lock });
            }
            // Taken as the user's side of the merge, an ignored file gets markers like any other.
            if !std::mem::take(&mut may_adopt) {
                return Err(Error::InTheWay(obstacles));
            }
            change.adopted.extend(obstacles);
        }
    }

    /// Keeps the checkout as it is and as it will be: as a commit and its parent, and the files that
    /// change byte for byte too. `undone` is the pick that this merge takes back.
    pub fn keep(&self, cx: &Context, what: &str, undone: Option<&CommitId>) -> Result<CommitId> {
        let git = Git::new(cx, self.run.checkout());
        let before = git.commit_tree(&self.before, [], &format!("The checkout before {what}"))?;
        // Two picks in one second may look the same to git, and differ in their bytes.
        let message = format!("The checkout after {what}\n\n{}", store::random_id());
        let mut parents = vec![before];
        if self.bare != self.before {
            parents.push(git.commit_tree(
                &self.bare,
                [],
                "The checkout without the picks that were replaced",
            )?);
        }
        let after = git.commit_tree(&self.after, &parents, &message)?;

        let trees = Trees { before: &self.before, after: &self.after, files: &self.files };
        let undone = undone.map(|pick| Undone::of(&git, self.run, pick, &self.after)).transpose()?;
        Rewrite::of(self.run, &after).prepare(&git, &self.checkout(), &trees, undone.as_ref())?;
        // The merge was planned a moment before those files were set aside.
        let now = git.clone().leaving_out(secrets_of(self.run)).snapshot_including(&self.files)?.tree;
        let edits = git.edits(&self.before, &now, &[])?;
        if let Some(edit) = edits.into_iter().find(|edit| self.files.contains(&edit.path)) {
            return Err(Error::EditedMeanwhile(edit.path));
        }
        git.retain(self.run, [&after])?;
        Ok(after)
    }

    /// `kept` is what [`Merge::keep`] returned. Once begun, this is not cancelled.
    pub fn write(&self, kept: &CommitId) -> Result<()> {
        Rewrite::of(self.run, kept).write(&self.checkout(), &self.files)
    }

    /// In place of `kept`, where a hook has changed the picked files, or others that it put in the commit `made`.
    pub fn keep_after_hooks(
        &self,
        cx: &Context,
        kept: &CommitId,
        planned: &TreeId,
        made: Option<&CommitId>,
    ) -> Result<CommitId> {
        let git = Git::new(cx, self.run.checkout()).leaving_out(secrets_of(self.run));
        let tree = match made {
            Some(made) => {
                let planned = git.commit_tree(planned, [], "Planned")?;
                git.merge(&planned, [("picked", &self.after), ("hook", &git.tree_of(made)?)])?.tree
            }
            None => {
                let own = git.changed_paths(&self.bare, &self.after)?;
                git.overlay(&self.after, &git.snapshot_including(&self.files)?.tree, |file| {
                    own.contains(file)
                })?
            }
        };
        if tree == self.after {
            return Ok(kept.clone());
        }
        let parents = [1, 2].map(|number| git.commit(&format!("{kept}^{number}")).ok().flatten());
        let after = git.commit_tree(&tree, parents.iter().flatten(), &format!("{kept}, after the hooks"))?;
        git.retain(self.run, [&after])?;
        Rewrite::of(self.run, kept).copy_to(&Rewrite::of(self.run, &after)).map(|()| after)
    }

    fn checkout(&self) -> Folder {
        Folder(self.run.checkout().to_owned())
    }
}

/// A picked .gitignore may uncover the files that lanes were given copies of.
fn secrets_of(run: &Run) -> PathSet {
    run.each_lane().flat_map(|lane| Provided::of(lane).copied).collect()
}

/// The checkout as one of a pick's parents has it, and the paths in which the pick differs.
pub(super) fn reversal(git: &Git, pick: &CommitId, parent: u8) -> Result<(TreeId, Vec<PathBuf>)> {
    let before = git.tree_of(&format!("{pick}^{parent}"))?;
    let paths = Vec::from_iter(git.changed_paths(pick, &before)?);
    Ok((before, paths))
}
