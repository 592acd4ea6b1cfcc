//! The commit that a pick makes: on the user's branch, or at the tip of a new one.

use std::path::Path;

use super::merge::{Change, without};
use super::message::message;
use crate::agent::AgentReport;
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::{Checkout, Git};
use crate::lane::{Provided, ScratchFolder, Work, Worktree};
use crate::names::{CommitId, TreeId};
use crate::store::{Lane, Store};
use crate::text::some_paths;

/// The user's hooks run their tools from these.
const TOOLS: [&str; 2] = ["node_modules", ".venv"];

/// A commit of the lane's work alone, worked out before anything is changed.
pub(super) struct Planned {
    pub parent: CommitId,
    pub tree: TreeId,
}

impl Planned {
    /// On the commit that the user is at.
    pub fn on_head(cx: &Context, lane: Lane, change: &Change) -> Result<Self> {
        let git = Git::new(cx, lane.run.checkout());
        let parent = git.head_at_rest()?.ok_or(Error::BadArgument {
            what: "Your checkout",
            problem: "is in the middle of a merge or a rebase, or has no commit".into(),
            hint: "Finish that first, or leave out --commit.",
        })?;
        let merged = change.onto(&git, &git.tree_of(&parent)?)?.1;
        match merged.conflicts[..] {
            [] => Ok(Self { parent, tree: merged.tree }),
            _ if lane.run.includes_changes => Err(Error::NeedsUncommitted(merged.conflicts)),
            _ => Err(Error::Conflicts(merged.conflicts)),
        }
    }

    /// The whole of a lane keeps the lane's own commits, with one more for what they lack, unless `is_one` commit
    /// is wanted, or one of those holds a provided file or the user's uncommitted work.
    pub fn for_branch(cx: &Context, lane: Lane, work: &Work, tree: &TreeId, is_one: bool) -> Result<Self> {
        let git = Git::of(cx, lane.run)?;
        let holds_users_work =
            lane.run.includes_changes && git.is_ancestor(&lane.run.repo()?.base, &work.fork)?;
        let (parent, tree) = if holds_users_work {
            without_users_work(&git, lane, work, tree)?
        } else if *tree == work.to && !is_one && lane.parent.is_none() && lane.model.has_agent() {
            (last_publishable(&git.at(lane.path()), lane, work)?, tree.clone())
        } else {
            (work.fork.clone(), tree.clone())
        };
        Ok(Self { parent, tree })
    }

    /// In a worktree of its own, where the hooks find its files and the branch's name.
    pub fn commit_aside(
        &self,
        cx: &Context,
        scratch: ScratchFolder,
        branch: &str,
        message: &str,
    ) -> Result<CommitId> {
        let git = Git::of(cx, &scratch.run)?;
        let Self { parent, tree } = self;
        if git.tree_of(parent)? == *tree {
            return Ok(parent.clone());
        }
        let top = scratch.make_room("commit")?;
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        git.add_worktree(&top, Checkout::Detached(parent), lock)?;
        let git = git.at(&top);
        git.reset_to(&git.tree_of(parent)?, tree, parent)?;
        scratch.worktree("commit").prepare(cx, |_| Ok(()))?;
        for (own, users) in TOOLS.map(|name| (top.join(name), scratch.run.checkout().join(name))) {
            if users.is_dir() && !files::exists(&own) {
                std::os::unix::fs::symlink(users, &own).at("link", &own)?;
            }
        }
        scratch.lend_branch(&git, branch, parent)?;
        let commit = |tree| git.commit_as_user(tree, parent, message, |_, _| Ok(()));
        if let Err(refusal) = commit(tree) {
            // A formatter mends the files and refuses, so that its user commits them again.
            let own = git.changed_paths(parent, tree)?;
            let mended = git.overlay(tree, &git.snapshot()?.tree, |file| own.contains(file))?;
            if mended == *tree { Err(refusal) } else { commit(&mended) }?;
        }
        git.commit("HEAD")?.ok_or(Error::NoCommits)
    }

    /// Commits in the checkout, which is `checkout` as a tree. A hook that stages files may take in what the user
    /// has not committed, and then there is no commit.
    pub fn commit_here(&self, git: &Git, checkout: &TreeId, message: &str) -> Result<CommitId> {
        git.commit_as_user(&self.tree, &self.parent, message, |git, made| {
            let committed = git.tree_of(made)?;
            let users = git.changed_paths(&self.tree, checkout)?;
            let mut both = git.changed_paths(&self.tree, &committed)?;
            both.retain(|file| users.contains(file));
            if !both.is_empty() {
                let planned = git.commit_tree(&self.tree, [], "Planned")?;
                let merged = git.merge(&planned, [("hook", &committed), ("yours", checkout)])?;
                let still_theirs = git.changed_paths(&committed, &merged.tree)?;
                both.retain(|file| merged.conflicts.contains(file) || !still_theirs.contains(file));
            }
            if both.is_empty() { Ok(()) } else { Err(Error::HookTookEdits(Vec::from_iter(both))) }
        })
    }
}

/// After a refusal, what has been done to the picked files since is mending, and part of the work.
pub(super) fn with_mends(cx: &Context, lane: Lane, tree: &TreeId) -> Result<TreeId> {
    let tries = lane.run.picks.iter().rev().take_while(|pick| pick.lane == lane.name);
    let Some(first) = tries.map_while(|pick| pick.refused.as_ref()).last() else { return Ok(tree.clone()) };
    let git = Git::new(cx, lane.run.checkout());
    let (before, picked) = without(&git, first)?;
    let now = git.snapshot_including(&picked)?.tree;
    // A file that is as it was before the pick has been stashed or put back, not mended.
    let present = git.changed_paths(&before, &now)?;
    let is_mended = |file: &Path| present.contains(file) && picked.iter().any(|own| own == file);
    let mended = git.overlay(&git.tree_of(first)?, &now, is_mended)?;
    let merged = git.merge(first, [(&lane.name, tree), ("yours", &mended)])?;
    Ok(if merged.conflicts.is_empty() { merged.tree } else { tree.clone() })
}

/// The lane's own if it made one commit and that is not the `parent`, and else one from the task and its answer.
pub(super) fn usual_message(
    cx: &Context,
    lane: Lane,
    work: &Work,
    tree: &TreeId,
    parent: &CommitId,
) -> Result<String> {
    let git = Git::of(cx, lane.run)?;
    let mut own = files::read(&lane.files().message())?;
    if lane.model.has_agent()
        && lane.parent.is_none()
        && let Some(tip) = git.branch_tip(&lane.branch())?
        && git.commits_between(&work.fork, &tip)? == 1
        && tip != *parent
    {
        own = Some(git.message_of(&tip)?);
    }
    let task = files::read(&lane.run.prompt_file())?.unwrap_or_default();
    let answer = files::read(&lane.files().first_answer())?
        .or_else(|| AgentReport::whole_answer(lane))
        .unwrap_or_default()
        .replace(&format!("{}/", lane.path().display()), "");
    let files = git.changed_paths(&work.from, tree)?;
    let by_files = || format!("Update {}", some_paths(&files));
    let text = own.or_else(|| message(&task, &answer)).unwrap_or_else(by_files);
    let place = Worktree::of(lane);
    Ok(place.secrets(cx, &place.files_to_copy(cx)?)?.mask(&text))
}

/// The lane's own last commit, unless one of its commits holds a provided file.
fn last_publishable(git: &Git, lane: Lane, work: &Work) -> Result<CommitId> {
    let Some(head) = git.commit("HEAD")? else { return Ok(work.fork.clone()) };
    let provided = Provided::of(lane).paths();
    let is_clean = git.is_ancestor(&work.fork, &head)?
        && !git.touched(&work.fork, &head)?.iter().any(|file| provided.covers(file));
    Ok(if is_clean { head } else { work.fork.clone() })
}

/// A commit of the user's, and its tree with the lane's change alone: the commit that the run began on, or if
/// the change needs what was uncommitted then, the one that the user is on now.
fn without_users_work(git: &Git, lane: Lane, work: &Work, tree: &TreeId) -> Result<(CommitId, TreeId)> {
    let mut conflicts = Vec::new();
    for parent in [git.committed_base(lane.run)?, git.commit("HEAD")?].into_iter().flatten() {
        let merged = git.merge(&work.fork, [("yours", &git.tree_of(&parent)?), (&lane.name, tree)])?;
        if merged.conflicts.is_empty() {
            return Ok((parent, merged.tree));
        }
        conflicts = merged.conflicts;
    }
    Err(Error::NeedsUncommitted(conflicts))
}
