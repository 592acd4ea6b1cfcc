//! Keeps a lane's work, then removes its worktree and its branch. Every step can be repeated.

use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::aside::set_aside;
use super::{PhaseEntry, Provided};
use crate::error::{Error, Result};
use crate::exec::{Context, processes};
use crate::files;
use crate::git::{Git, admin_folder};
use crate::store::{Kept, Lane, Locked, Stage, Store};

/// How long a program whose folder is in a lane gets to show that it writes there.
const TIME_TO_WRITE: Duration = Duration::from_millis(700);
const DELETERS: usize = 4;

pub struct PutAway {
    pub done: &'static str,
    /// The ignored paths that the lane had made.
    pub discarded: Vec<PathBuf>,
}

pub fn put_away(cx: &Context, locked: &Locked, lane: Lane) -> Result<PutAway> {
    if matches!(lane.stage, Stage::Planned | Stage::Cleaned) {
        return Ok(PutAway { done: "nothing to remove", discarded: Vec::new() });
    }
    cx.progress(format!("{}: keeping its work", lane.name));
    let trash = lane.files().trash();
    files::remove(&trash)?;
    let git = Git::of(cx, lane.run).ok();
    files::create_private_folder(lane.files().folder())?;
    let began = files::Moment::now(lane.files().folder())?;
    let kept = git.as_ref().map(|git| keep(cx, git, lane)).transpose()?.flatten();
    let is_snapshot = admin_folder(&lane.path()).is_some() && kept.is_some();
    let discarded =
        if is_snapshot && lane.stage != Stage::Restoring { set_aside(cx, lane)? } else { Vec::new() };
    locked.update_lane(lane.index, |lane| lane.kept = kept.or(lane.kept.take()))?;

    // One rename, so that the next clean finds the folder whole or not at all.
    if is_snapshot {
        files::rename(&lane.path(), &trash)?;
        if let Some(file) = written_since(cx, lane, &trash, began)? {
            files::rename(&trash, &lane.path())?;
            locked.update_lane(lane.index, |lane| lane.kept = None)?;
            return Err(Error::StillWriting(lane.path().join(file)));
        }
    } else if files::exists(&lane.path()) && std::fs::remove_dir(lane.path()).is_err() {
        files::rename(&lane.path(), &lane.files().kept_worktree())?;
    }
    let has_lent_branch = git.map(|git| release(cx, &git, lane)).transpose()?.unwrap_or(false);
    remove_large(cx, &trash)?;
    files::remove(&lane.files().set_up())?;
    files::remove(&lane.files().built())?;
    locked.update_lane(lane.index, |lane| {
        lane.stage = Stage::Cleaned;
        lane.kept.iter_mut().for_each(|kept| kept.branch_stayed = has_lent_branch);
    })?;
    let done =
        if has_lent_branch { "cleaned; its branch is checked out elsewhere and stays" } else { "cleaned" };
    Ok(PutAway { done, discarded })
}

/// Deleting mostly waits for the disk, so it goes faster on more threads than there are processors.
fn remove_large(cx: &Context, folder: &Path) -> Result<()> {
    let inside =
        WalkDir::new(folder).follow_root_links(false).min_depth(2).max_depth(2).into_iter().flatten();
    let parts: Vec<_> = inside.filter(|entry| entry.file_type().is_dir()).collect();
    cx.parallel(DELETERS, parts, |_, part| std::fs::remove_dir_all(part.path()).ok());
    files::remove(folder)
}

/// Once the folder has been moved, only a program that is inside it can still write there.
fn written_since(cx: &Context, lane: Lane, folder: &Path, began: files::Moment) -> Result<Option<PathBuf>> {
    let inside = files::resolved(folder);
    let prompt = PhaseEntry::of(lane).map(|entry| entry.pid as i32);
    if processes().iter().any(|process| process.is_in(&inside) && Some(process.pid) != prompt) {
        cx.uncancellable().sleep(TIME_TO_WRITE)?;
    }
    Ok(began.changed_below(folder).into_iter().next())
}

/// Stores all that is left of the lane under its ref, and says what a restore should bring back.
fn keep(cx: &Context, git: &Git, lane: Lane) -> Result<Option<Kept>> {
    let tip = git.branch_tip(&lane.branch())?;
    let base = lane.start().map(|start| git.commit(start)).transpose()?.flatten();
    let is_half_restored = lane.stage == Stage::Restoring;

    let (kept, mut also) = if admin_folder(&lane.path()).is_some() {
        let Some(fallback) = base.as_ref().or(tip.as_ref()).cloned() else { return Ok(None) };
        let operation = if is_half_restored { lane.files().trash() } else { lane.files().kept_operation() };
        let taken = Git::new(cx, lane.path())
            .leaving_out(Provided::of(lane).copied)
            .take_apart(tip, &fallback, &operation)?;
        files::remove(&lane.files().trash())?;
        taken
    } else if lane.kept.as_ref().is_some_and(|kept| tip.is_none() || tip == kept.tip) {
        return Ok(lane.kept.clone());
    } else {
        let entry = git.registered(&lane.path())?.filter(|entry| entry.head.is_some());
        let (head, head_branch) =
            entry.map_or((tip.clone(), Some(lane.branch())), |entry| (entry.head, entry.branch));
        let Some(head) = head else { return Ok(None) };
        let tree = git.tree_of(&head)?;
        let (files, staged) = (tree.clone(), tree);
        (
            Kept {
                tip,
                branch_stayed: false,
                head,
                head_branch,
                files,
                staged,
                conflicts: None,
                unknown: Default::default(),
            },
            Vec::new(),
        )
    };
    also.extend(base);
    git.keep(&lane.kept_ref(), &kept, also)?;
    Ok(if is_half_restored { lane.kept.clone() } else { Some(kept) })
}

/// Removes the worktree's entry and the branch. Says whether the branch had to stay.
fn release(cx: &Context, git: &Git, lane: Lane) -> Result<bool> {
    let _lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
    git.forget_worktree(&lane.path())?;
    let branch = lane.branch();
    let is_lent = git.worktrees()?.iter().any(|entry| {
        entry.branch.as_ref() == Some(&branch)
            && !entry.folder.starts_with(files::resolved(lane.run.folder()))
    });
    if !is_lent && git.branch_exists(&branch)? {
        git.delete_branch(&branch)?;
    }
    Ok(is_lent)
}
