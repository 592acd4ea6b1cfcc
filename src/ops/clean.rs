//! `clean`: keeps each lane's work, then removes what the run made.
//!
//! Every step can be repeated, so a clean that is killed is finished by the next.

use super::runs::Runs;
use super::view::{Action, Actions};
use super::{RunArgs, settings_of};
use crate::error::{Error, Result};
use crate::exec::{Context, default_jobs};
use crate::git::remove_abandoned_folders;
use crate::lane::{Halt, Windows, close_watch, end_agents, is_at_work, put_away, tear_down};
use crate::store::{self, Lane, Run, RunLock};

use crate::tmux::Tmux;

pub fn clean(cx: &Context, args: RunArgs) -> Result<Actions> {
    let runs = Runs::of(cx)?;
    let found = runs.find(args.run.as_deref())?;
    let _halt = Halt::of(cx, &found, RunLock::Cleaning)?;
    let locked = runs.lock_live(&found)?;
    let run = locked.get();
    let mut notes = tear_down_lanes(cx, &run)?;
    end_agents(cx, &run.each_lane().collect::<Vec<_>>())?;
    close_busy_windows(cx, &run)?;
    notes.extend(close_watch(cx, &run));

    let results = cx.parallel(default_jobs(), run.each_lane(), |cx, lane| put_away(cx, &locked, lane));
    cx.check_cancelled()?;
    let lanes: Vec<_> = run.each_lane().zip(results).map(|(lane, done)| Action::new(lane, done)).collect();

    // The caller may be in one of these windows, and is hung up on when it closes.
    let cx = &cx.uncancellable();
    remove_abandoned_folders(&cx.host);
    let finished: Vec<_> = run.each_lane().filter(|lane| lanes[lane.index].error.is_none()).collect();
    close_windows(cx, &run, &finished, &mut notes)?;
    if finished.len() < run.lanes.len() {
        notes.push(format!(
            "The run stays until every lane is cleaned; `multi-model restore {}` brings the others back.",
            run.name
        ));
        return Ok(Actions { name: run.name.clone(), lanes, notes });
    }

    let has_folders = run.each_lane().any(|lane| lane.files().kept_worktree().exists());
    let archived = runs.store.archive(locked)?;
    notes.push(format!(
        "`multi-model restore {}` brings the lanes back. Their files take up disk until `multi-model prune --older-than 0`.",
        run.name
    ));
    if has_folders {
        notes.push(format!(
            "Folders that git no longer knew were kept whole, under {}.",
            archived.join("lanes").display()
        ));
    }
    Ok(Actions { name: run.name.clone(), lanes, notes })
}

/// It comes while the lanes' servers still run. Nothing that goes wrong with it keeps a run from being cleaned.
fn tear_down_lanes(cx: &Context, run: &Run) -> Result<Vec<String>> {
    let command = match settings_of(cx, run, &["teardown"]) {
        Ok(settings) => settings.teardown(),
        Err(error) => return cx.check_cancelled().map(|()| vec![format!("No teardown was run. {error}")]),
    };
    let Some(command) = command else { return Ok(Vec::new()) };
    end_agents(cx, &Vec::from_iter(run.each_lane().filter(|&lane| is_at_work(cx, lane))))?;
    let notes = cx.parallel(default_jobs(), run.each_lane(), |cx, lane| {
        tear_down(cx, lane, &command)
            .unwrap_or_else(|error| Some(format!("The teardown failed in {}: {error}", lane.name)))
    });
    cx.check_cancelled().map(|()| notes.into_iter().flatten().collect())
}

/// A program started by hand, another opencode perhaps, must not go on writing after the snapshot.
fn close_busy_windows(cx: &Context, run: &Run) -> Result<()> {
    let tmux = Tmux::new(cx, run.tmux_socket.as_deref());
    let windows = Windows::of(cx, run)?;
    let mut panes = run
        .each_lane()
        .flat_map(|lane| windows.of_lane(lane))
        .filter(|pane| pane.is_busy(&cx.host) && !pane.is_callers(&cx.host));
    panes.try_for_each(|pane| tmux.kill_pane(&pane.id))
}

/// Windows that the user added to the session stay, under another name so that this one is free.
fn close_windows(cx: &Context, run: &Run, lanes: &[Lane], notes: &mut Vec<String>) -> Result<()> {
    let tmux = Tmux::new(cx, run.tmux_socket.as_deref());
    let windows = Windows::of(cx, run)?;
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
        let name = format!("{}-{}", run.name, &store::random_id()[..4]);
        tmux.rename_session(&run.name, &name)?;
        notes.push(format!("The windows that you added are still open, in the tmux session {name}."));
    }
    Ok(())
}
