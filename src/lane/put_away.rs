//! Keeps a lane's work, then removes its worktree and its branch. Every step can be repeated.

use std::path::PathBuf;
use std::time::Duration;

use super::remains::{disposable, remove_large, save_git_state};
use super::{PhaseEntry, Provided};
use crate::error::{Error, Result};
use crate::exec::{Context, processes};
use crate::files::{self, Moment};
use crate::git::{Git, View, admin_folder};
use crate::store::{Kept, Lane, Locked, Stage, Store};

/// How long a program whose folder is in a lane gets to show that it writes there.
const TIME_TO_WRITE: Duration = Duration::from_millis(700);

/// Returns a word or two for what was done.
pub fn put_away(cx: &Context, locked: &Locked, lane: Lane) -> Result<&'static str> {
    if matches!(lane.stage, Stage::Planned | Stage::Cleaned) {
        return Ok("nothing to remove");
    }
    cx.progress(format!("{}: keeping its work", lane.name));
    let own = lane.files();
    files::create_private_folder(own.folder())?;
    let git = Git::of(cx, lane.run).ok();
    match &git {
        Some(git) if admin_folder(&lane.path()).is_some() => put_worktree_away(cx, git, locked, lane)?,
        Some(git) => keep_commits(git, locked, lane)?,
        None => {}
    }
    // git no longer knows what is still there.
    if files::exists(&lane.path()) && std::fs::remove_dir(lane.path()).is_err() {
        files::rename(&lane.path(), &own.kept_worktree())?;
    }
    let has_lent_branch = git.map(|git| release(cx, &git, lane)).transpose()?.unwrap_or(false);
    files::remove(&own.set_up())?;
    remove_large(cx, &own.built())?;
    locked.update_lane(lane.index, |lane| {
        lane.stage = Stage::Cleaned;
        if let Some(kept) = &mut lane.kept {
            kept.branch_stayed = has_lent_branch;
        }
    })?;
    Ok(if has_lent_branch { "cleaned; its branch is checked out elsewhere and stays" } else { "cleaned" })
}

fn put_worktree_away(cx: &Context, git: &Git, locked: &Locked, lane: Lane) -> Result<()> {
    let own = lane.files();
    let began = Moment::now(own.folder())?;
    let tip = git.branch_tip(&lane.branch())?;
    let start = lane.start().map(|start| git.commit(start)).transpose()?.flatten();
    let Some(fallback) = start.clone().or(tip.clone()) else { return Ok(()) };

    // After a restore that was cut short, the record still has the truth about the commits and the index.
    let is_half_restored = lane.stage == Stage::Restoring;
    let operation = if is_half_restored { own.trash() } else { own.kept_operation() };
    let inside = Git::new(cx, lane.path()).leaving_out(Provided::of(lane).paths());
    let (kept, mut also) = inside.take_apart(tip, &fallback, &operation)?;
    also.extend(start);
    let commit = git.commit_of(&kept, also)?;
    let own_objects = View::of(lane).own_objects(&lane.path());
    git.retain(lane.run, [&commit].into_iter().chain(&git.present(own_objects)?))?;

    if is_half_restored {
        files::remove(&own.trash())?;
        let has_own_files = lane.kept.as_ref().is_some_and(|kept| kept.is_whole) && !own.remains().exists();
        files::rename(&lane.path(), &if has_own_files { own.remains() } else { own.trash() })?;
        return remove_large(cx, &own.trash());
    }

    save_git_state(&inside, lane, &commit)?;
    let disposable = disposable(&inside, lane)?;
    locked.update_lane(lane.index, |lane| lane.kept = Some(kept))?;
    // One rename, so that the next clean finds the folder whole or not at all.
    files::rename(&lane.path(), &own.remains())?;
    if let Some(file) = written_since(cx, lane, began)? {
        files::rename(&own.remains(), &lane.path())?;
        locked.update_lane(lane.index, |lane| lane.kept = None)?;
        return Err(Error::StillWriting(lane.path().join(file)));
    }
    disposable.iter().try_for_each(|folder| remove_large(cx, &own.remains().join(folder)))
}

/// Once the folder has been moved, only a program that is inside it can still write there.
fn written_since(cx: &Context, lane: Lane, began: Moment) -> Result<Option<PathBuf>> {
    let folder = files::resolved(&lane.files().remains());
    let prompt = PhaseEntry::of(lane).map(|entry| entry.pid as i32);
    if !processes().iter().any(|process| process.is_in(&folder) && Some(process.pid) != prompt) {
        return Ok(None);
    }
    cx.uncancellable().sleep(TIME_TO_WRITE)?;
    Ok(files::below(&folder).find(|(_, found)| began.precedes(found)).map(|(file, _)| file))
}

/// For a lane whose worktree is gone: keeps its branch, and the commit that it was on.
fn keep_commits(git: &Git, locked: &Locked, lane: Lane) -> Result<()> {
    let tip = git.branch_tip(&lane.branch())?;
    if lane.kept.as_ref().is_some_and(|kept| tip.is_none() || tip == kept.tip) {
        return Ok(());
    }
    let entry = git.registered(&lane.path())?.filter(|entry| entry.head.is_some());
    let (head, head_branch) = match entry {
        Some(entry) => (entry.head, entry.branch),
        None => (tip.clone(), Some(lane.branch())),
    };
    let Some(head) = head else { return Ok(()) };
    git.retain(lane.run, [&head].into_iter().chain(&tip))?;
    let tree = git.tree_of(&head)?;
    let kept = Kept {
        tip,
        branch_stayed: false,
        is_whole: lane.files().remains().exists(),
        head,
        head_branch,
        files: tree.clone(),
        staged: tree,
        conflicts: None,
        unknown: Default::default(),
    };
    locked.update_lane(lane.index, |lane| lane.kept = Some(kept))
}

/// Removes the worktree's entry and the branch. Says whether the branch had to stay.
fn release(cx: &Context, git: &Git, lane: Lane) -> Result<bool> {
    let _lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
    git.forget_worktree(&lane.path())?;
    git.forget_alias(lane)?;
    let branch = lane.branch();
    let is_lent = git.worktrees()?.iter().any(|entry| {
        entry.branch.as_ref() == Some(&branch)
            && !files::resolved(&entry.folder).starts_with(files::resolved(lane.run.folder()))
    });
    if !is_lent && git.branch_exists(&branch)? {
        git.delete_branch(&branch)?;
    }
    Ok(is_lent)
}
