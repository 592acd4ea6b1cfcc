//! The commit that a pick makes: on the user's branch, or at the tip of a new one.

use super::merge::Change;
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

    /// In a worktree of its own, where the hooks find its files.
    pub fn commit_aside(&self, cx: &Context, lane: Lane, message: &str) -> Result<CommitId> {
        let git = Git::of(cx, lane.run)?;
        if git.tree_of(&self.parent)? == self.tree {
            return Ok(self.parent.clone());
        }
        let scratch = ScratchFolder::for_commit(cx, lane.run)?;
        let top = scratch.make_room("commit")?;
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        git.add_worktree(&top, Checkout::Detached(&self.parent), lock)?;
        git.at(&top).reset_to(&git.tree_of(&self.parent)?, &self.tree, &self.parent)?;
        scratch.worktree("commit").prepare(cx, |_| Ok(()))?;
        for (own, users) in TOOLS.map(|name| (top.join(name), lane.run.checkout().join(name))) {
            if users.is_dir() && !files::exists(&own) {
                std::os::unix::fs::symlink(users, &own).at("link", &own)?;
            }
        }
        git.at(&top).commit_as_user(&self.tree, &self.parent, message)
    }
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
    let answer = AgentReport::whole_answer(lane)
        .unwrap_or_default()
        .replace(&format!("{}/", lane.path().display()), "");
    let changed = git.edits(&work.from, tree, &[])?;
    let by_files = || format!("Update {}", some_paths(changed.iter().map(|edit| &edit.path)));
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
