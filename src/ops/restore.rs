//! `restore`: the lanes of a cleaned run, as they were.

use super::RunArgs;
use super::runs::Runs;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::{Checkout, Git};
use crate::lane::{
    prepare, put_away, require_unclaimed, restore_view, return_files, return_folder, return_large_files,
};
use crate::store::{Kept, Lane, Locked, Run, Stage, Store};
use crate::tmux::Tmux;

pub fn restore(cx: &Context, args: RunArgs) -> Result<Actions> {
    let runs = Runs::of(cx)?;
    let found = match args.run {
        Some(wanted) => runs.find_any(Some(&wanted))?,
        None => {
            runs.only_cleaned().or_else(|error| runs.find(None).ok().filter(is_partly_away).ok_or(error))?
        }
    };
    let mut locked = runs.lock(&found)?;
    let name = found.name.clone();
    let run = locked.get();
    if run.is_archived() {
        runs.require_free(&name, false)?;
        runs.require_free(&name, !run.is_windowless && Tmux::new(cx, None).has_session(&name)?)?;
        run.each_lane().filter(|&lane| is_away(lane)).try_for_each(|lane| require_room(cx, lane))?;
        locked = runs.store.unarchive(cx, locked)?;
    } else if !is_partly_away(&run) {
        return Err(Error::RunExists(name.to_string()));
    }

    let run = locked.get();
    let mut notes = Vec::new();
    let away = run.each_lane().filter(|&lane| is_away(lane));
    let lanes: Vec<_> =
        away.map(|lane| Action::new(lane, bring_back(cx, &locked, lane.index, &mut notes))).collect();
    if lanes.iter().any(|lane| lane.error.is_some()) {
        notes.push(format!("Their work is still kept; `multi-model restore {name}` tries again."));
    } else if run.each_lane().any(|lane| lane.model.has_agent()) {
        notes.push(format!("`multi-model resume {name}` starts the agents again."));
    }
    Ok(Actions { name, lanes, notes })
}

/// A clean or a restore got part of the way.
fn is_partly_away(run: &Run) -> bool {
    run.each_lane().any(is_away)
}

fn is_away(lane: Lane) -> bool {
    lane.stage.is_put_away() || (lane.kept.is_some() && !files::exists(&lane.path()))
}

fn require_room(cx: &Context, lane: Lane) -> Result<()> {
    match Git::of(cx, lane.run) {
        Ok(git) => match require_unclaimed(&git, lane) {
            Err(Error::BranchExists(_)) if lane.kept.as_ref().is_some_and(|kept| kept.branch_stayed) => {
                Ok(())
            }
            other => other,
        },
        Err(error) if lane.kept.is_some() && !lane.files().kept_worktree().exists() => Err(error),
        Err(_) => Ok(()),
    }
}

fn bring_back(cx: &Context, locked: &Locked, index: usize, notes: &mut Vec<String>) -> Result<&'static str> {
    put_away(cx, locked, locked.get().lane(index))?;
    let run = locked.get();
    let lane = run.lane(index);
    cx.progress(format!("{}: restoring", lane.name));
    require_room(cx, lane)?;
    locked.update_lane(index, |lane| lane.stage = Stage::Restoring)?;

    let git = Git::of(cx, &run);
    if let (Ok(git), Some(tip)) = (&git, lane.kept.as_ref().and_then(|kept| kept.tip.as_ref()))
        && !git.branch_exists(&lane.branch())?
    {
        git.create_branch(&lane.branch(), tip)?;
    }
    let (stage, done) = match &lane.kept {
        _ if lane.files().kept_worktree().exists() && !lane.files().remains().exists() => {
            files::rename(&lane.files().kept_worktree(), &lane.path())?;
            (Stage::Ready, "restored as a plain folder")
        }
        Some(kept) => {
            return_large_files(lane)?;
            rebuild(cx, &git?, lane, kept)?;
            let prepared = prepare(cx, lane);
            notes.extend(prepared.err().map(|error| format!("{}: {error}", lane.name)));
            (Stage::Ready, "restored")
        }
        None => (Stage::Planned, "nothing was left to keep"),
    };
    locked.update_lane(index, |lane| {
        lane.stage = stage;
        lane.kept = None;
    })?;
    files::remove(&lane.files().kept_git_state())?;
    Ok(done)
}

/// `HEAD` goes back on its branch only if that has not moved and is checked out nowhere else.
fn rebuild(cx: &Context, git: &Git, lane: Lane, kept: &Kept) -> Result<()> {
    let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
    let mut branch = kept.head_branch.as_deref();
    if let Some(name) = branch
        && (git.branch_tip(name)?.as_ref() != Some(&kept.head)
            || git.worktrees()?.iter().any(|entry| entry.branch.as_deref() == branch))
    {
        branch = None;
    }
    let inside = Git::new(cx, lane.path());
    if lane.files().remains().exists() {
        git.add_worktree(&lane.path(), Checkout::Empty(&kept.head), lock)?;
        return_folder(&inside, lane)?;
    } else {
        git.add_worktree(&lane.path(), Checkout::Detached(&kept.head), lock)?;
        inside.put_together(kept)?;
        return_files(lane)?;
    }
    inside.reattach(branch, &lane.files().kept_operation())?;
    restore_view(cx, lane)
}
