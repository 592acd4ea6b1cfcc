//! `clean`: keeps each lane's work, then removes what the run made.
//!
//! Every step can be repeated, so a clean that is killed is finished by the next.

use std::path::PathBuf;

use super::RunArgs;
use super::lane::{ScratchFolder, Windows, set_up_marker};
use super::stop::end_agents;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::{Git, admin_folder};
use crate::store::{Kept, Lane, Locked, Run, Stage, Store};
use crate::tmux::Tmux;

pub fn clean(cx: &Context, args: RunArgs) -> Result<Actions> {
    let store = Store::of(&cx.host)?;
    let found = store.find(&args.run)?;
    let _no_comparison = ScratchFolder::take(cx, &found)?;
    let locked = store.open(cx, &args.run)?;
    let run = locked.get();
    end_agents(cx, &run, &run.each_lane().collect::<Vec<_>>())?;
    close_busy_windows(cx, &run)?;

    let results = cx.parallel(default_jobs(), run.each_lane(), |cx, lane| put_away(cx, &locked, lane));
    cx.check_cancelled()?;
    let lanes: Vec<_> =
        run.each_lane().zip(results).map(|(lane, result)| Action::new(lane, result)).collect();

    // The caller may be in one of these windows, and is hung up on when it closes.
    let cx = &cx.uncancellable();
    let mut notes = Vec::new();
    let finished: Vec<_> = run.each_lane().filter(|lane| lanes[lane.index].error.is_none()).collect();
    close_windows(cx, &run, &finished, &mut notes)?;
    if finished.len() < run.lanes.len() {
        notes.push(format!(
            "The run stays until every lane is cleaned; `multi-model restore {}` brings the others back.",
            run.name
        ));
        return Ok(Actions { name: run.name.clone(), lanes, notes });
    }

    let has_folders = run.each_lane().any(|lane| kept_folder(lane).exists());
    let archived = store.archive(locked)?;
    notes.push(format!(
        "`multi-model restore {}` brings the lanes back, all but their ignored files.",
        run.name
    ));
    notes.extend(has_folders.then(|| {
        format!(
            "Folders that git no longer knew were kept whole, under {}.",
            archived.join("lanes").display()
        )
    }));
    Ok(Actions { name: run.name.clone(), lanes, notes })
}

/// Where a lane's folder is kept when there is no repository to snapshot it into.
pub(super) fn kept_folder(lane: Lane) -> PathBuf {
    lane.own_folder().join("folder")
}

/// Where git's notes on a merge or a rebase under way are kept.
pub(super) fn kept_operation(lane: Lane) -> PathBuf {
    lane.own_folder().join("operation")
}

pub(super) fn put_away(cx: &Context, locked: &Locked, lane: Lane) -> Result<&'static str> {
    if matches!(lane.stage, Stage::Planned | Stage::Cleaned) {
        return Ok("nothing to remove");
    }
    cx.progress(format!("{}: keeping its work", lane.name));
    let trash = lane.own_folder().join("trash");
    files::remove(&trash)?;
    let git = super::repository(cx, lane.run).ok();
    let kept = git.as_ref().map(|git| keep(cx, git, lane)).transpose()?.flatten();
    let is_snapshot = admin_folder(&lane.path()).is_some() && kept.is_some();
    locked.update_lane(lane.index, |lane| lane.kept = kept.or(lane.kept.take()))?;

    // One rename, so that the next clean finds the folder whole or not at all.
    if is_snapshot {
        files::rename(&lane.path(), &trash)?;
    } else if files::exists(&lane.path()) && std::fs::remove_dir(lane.path()).is_err() {
        files::rename(&lane.path(), &kept_folder(lane))?;
    }
    let has_lent_branch = git.map(|git| release(cx, &git, lane)).transpose()?.unwrap_or(false);
    files::remove(&trash)?;
    files::remove(&set_up_marker(lane))?;
    locked.update_lane(lane.index, |lane| {
        lane.stage = Stage::Cleaned;
        lane.kept.iter_mut().for_each(|kept| kept.branch_stayed = has_lent_branch);
    })?;
    Ok(if has_lent_branch { "cleaned; its branch is checked out elsewhere and stays" } else { "cleaned" })
}

/// Stores all that is left of the lane under its ref, and says what a restore should bring back.
fn keep(cx: &Context, git: &Git, lane: Lane) -> Result<Option<Kept>> {
    let tip = git.branch_tip(&lane.branch())?;
    let base = lane.run.base.as_ref().map(|base| git.commit(base)).transpose()?.flatten();
    let is_half_restored = lane.stage == Stage::Restoring;

    let (kept, mut also) = if admin_folder(&lane.path()).is_some() {
        let Some(fallback) = base.as_ref().or(tip.as_ref()).cloned() else { return Ok(None) };
        let operation = if is_half_restored { lane.own_folder().join("trash") } else { kept_operation(lane) };
        let taken = Git::new(cx, lane.path()).take_apart(tip, &fallback, &operation)?;
        files::remove(&lane.own_folder().join("trash"))?;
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
        (Kept { tip, branch_stayed: false, head, head_branch, files, staged, conflicts: None }, Vec::new())
    };
    also.extend(base);
    git.keep(&lane.run.ref_name(&format!("lanes/{}", lane.name)), &kept, also)?;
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

/// A program started by hand, another opencode perhaps, must not go on writing after the snapshot.
fn close_busy_windows(cx: &Context, run: &Run) -> Result<()> {
    let (tmux, windows) = (Tmux::new(cx, run.tmux_socket.as_deref()), Windows::of(cx, run)?);
    let mut panes = run
        .each_lane()
        .flat_map(|lane| windows.of_lane(lane))
        .filter(|pane| pane.is_busy(&cx.host) && !pane.is_callers(&cx.host));
    panes.try_for_each(|pane| tmux.kill_pane(&pane.id))
}

/// Windows that the user added to the session stay, under another name so that this one is free.
fn close_windows(cx: &Context, run: &Run, lanes: &[Lane], notes: &mut Vec<String>) -> Result<()> {
    let (tmux, windows) = (Tmux::new(cx, run.tmux_socket.as_deref()), Windows::of(cx, run)?);
    let ours: Vec<_> =
        lanes.iter().flat_map(|&lane| windows.of_lane(lane)).map(|pane| pane.id.clone()).collect();
    ours.iter().try_for_each(|pane| tmux.kill_pane(pane))?;

    let left = Windows::of(cx, run)?;
    if let Some(pane) = lanes.iter().flat_map(|&lane| left.of_lane(lane)).find(|pane| ours.contains(&pane.id))
    {
        return Err(Error::Command {
            action: "close a tmux window".into(),
            words: format!("{} is still open", pane.window),
        });
    }
    if lanes.len() == run.lanes.len() && left.in_session(run).next().is_some() {
        let name = format!("{}-{}", run.name, &run.id[..4]);
        tmux.rename_session(&run.name, &name)?;
        notes.push(format!("The windows that you added are still open, in the tmux session {name}."));
    }
    Ok(())
}
