//! Merges a change into the user's checkout: planned in git's objects, then written all at once.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::lane::Provided;
use crate::names::{CommitId, TreeId};
use crate::store::{Lock, Run, Store};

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
}

pub(super) struct Merge<'a> {
    run: &'a Run,
    pub before: TreeId,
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
        // A picked .gitignore may uncover the secrets that lanes were given copies of.
        let secrets = run.each_lane().flat_map(|lane| Provided::of(lane).copied).collect();
        let git = Git::new(cx, run.checkout()).leaving_out(secrets);
        let lock = Store::of(&cx.host)?.lock_checkouts(cx)?;
        let mut may_adopt = with_markers;
        let mut reversals = Vec::new();
        for &pick in &change.replaces {
            let (without, paths) = reversal(&git, pick)?;
            change.adopted.extend(paths);
            reversals.push((pick, without));
        }
        loop {
            let before = git.snapshot_including(&change.adopted)?.tree;
            let mut yours = before.clone();
            for (pick, without) in &reversals {
                let reversed = git.merge(pick, [("yours", &yours), ("before-the-pick", without)])?;
                if reversed.conflicts.is_empty() {
                    yours = reversed.tree;
                }
            }
            let merged = git.merge(change.from, [("yours", &yours), (change.name, change.to)])?;
            let edits = git.edits(&before, &merged.tree, &[])?;
            let obstacles = git.obstacles(&edits);
            if obstacles.is_empty() {
                if !merged.conflicts.is_empty() && !with_markers {
                    return Err(Error::Conflicts(merged.conflicts));
                }
                let files = edits.into_iter().map(|edit| edit.path).collect();
                return Ok(Self {
                    run,
                    before,
                    after: merged.tree,
                    files,
                    conflicts: merged.conflicts,
                    _lock: lock,
                });
            }
            // Taken as the user's side of the merge, an ignored file gets markers like any other.
            if !std::mem::take(&mut may_adopt) {
                return Err(Error::InTheWay(obstacles));
            }
            change.adopted.extend(obstacles);
        }
    }

    /// Keeps the checkout as it is and as it will be, as a commit and its parent.
    pub fn keep(&self, cx: &Context, what: &str) -> Result<CommitId> {
        let git = Git::new(cx, self.run.checkout());
        let before = git.commit_tree(&self.before, [], &format!("The checkout before {what}"))?;
        let after = git.commit_tree(&self.after, [&before], &format!("The checkout after {what}"))?;
        super::keep(&git, self.run, &after).map(|()| after)
    }

    /// Once begun, it is not cancelled.
    pub fn write(&self, cx: &Context) -> Result<()> {
        Git::new(&cx.uncancellable(), self.run.checkout()).rewrite_files(&self.before, &self.after)
    }
}

/// The checkout as it was before a pick, and the paths that the pick changed.
pub(super) fn reversal(git: &Git, pick: &CommitId) -> Result<(TreeId, Vec<PathBuf>)> {
    let before = git.tree_of(&format!("{pick}^"))?;
    let paths = git.edits(pick, &before, &[])?.into_iter().map(|edit| edit.path).collect();
    Ok((before, paths))
}
