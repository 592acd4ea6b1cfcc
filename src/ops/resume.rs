//! `resume`: gives every lane that lacks one a window and an agent again.

use clap::Args;
use serde::Deserialize;

use super::caps;
use super::roster::{self, Demands};
use super::runs::Runs;
use super::view::{Action, Actions, State};
use crate::agent::runtime;
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{Opener, Place, Programs, Windows, end_agents, observe};
use crate::names::LaneName;
use crate::store::{Lane, Run};
use crate::tmux::Pane;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResumeArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
    /// A new cap for each lane, in which what it has spent counts
    #[arg(long, value_name = "DOLLARS")]
    pub max_cost: Option<f64>,
    /// The same for its time
    #[arg(long, value_name = "N")]
    pub max_minutes: Option<f64>,
}

pub fn resume(cx: &Context, args: ResumeArgs) -> Result<Actions> {
    reopen(cx, args, false)
}

/// For a race that was cut short: only these lanes, and each carries on with its turn.
pub fn continue_turns(cx: &Context, run: &Run, lanes: &[LaneName]) -> Result<Actions> {
    let lanes = Some(lanes.iter().map(ToString::to_string).collect());
    reopen(cx, ResumeArgs { run: Some(run.id.clone()), lanes, ..ResumeArgs::default() }, true)
}

fn reopen(cx: &Context, args: ResumeArgs, carries_on: bool) -> Result<Actions> {
    let locked = Runs::of(cx)?.open(args.run.as_deref())?;
    let run = locked.get();
    let caps = caps::checked(args.max_cost.or(run.caps.dollars), args.max_minutes.or(run.caps.minutes))?;
    Git::of(cx, &run)?;
    let windows = Windows::of(cx, &run)?;
    let programs = Programs::for_reopening(cx, &run, &windows, &[])?;
    let mut notes = Vec::new();
    if args.max_cost.is_some() {
        let models: Vec<_> = run.lanes.iter().map(|lane| lane.model.clone()).collect();
        notes.extend(roster::require_able(cx, &models, &Demands { caps, ..Demands::default() })?);
    }
    let names = args.lanes.unwrap_or_default();
    let mut to_open = Vec::new();
    let mut to_restart = Vec::new();
    for lane in run.select(&names)? {
        let seen = observe(cx, lane, &windows)?;
        let has_failed = seen.state == State::Failed;
        if has_failed && seen.is_running {
            to_restart.push(lane);
        }
        let is_there = if lane.model.has_agent() { seen.is_running } else { seen.state == State::Idle };
        if has_failed || !is_there {
            to_open.push((lane.index, place(cx, lane, &windows, seen.is_running)));
        }
    }
    // Correcting `setup` is the usual remedy for a set-up that failed.
    let setup = super::settings_of(cx, &run, &["setup"])?.setup(&run.cwd, &mut notes);
    let (line, folder) = setup.map(|setup| (setup.line, setup.folder)).unzip();
    locked.update(|record| {
        record.setup = line;
        record.setup_folder = folder.unwrap_or_default();
        record.caps = caps;
    })?;
    if run.repo.is_some() {
        // Lanes that are still at work read the caps from there too.
        runtime::install(&locked.get())?;
    }
    end_agents(cx, &to_restart)?;
    let opened: Vec<_> = to_open.iter().map(|(index, _)| *index).collect();
    Opener { run: &locked, programs: &programs, carries_on }.reopen(cx, to_open, &windows)?;

    let run = locked.get();
    let outcome = |lane: Lane| match opened.contains(&lane.index) {
        true => lane.error.clone().map_or(Ok("resumed"), Err),
        false if lane.model.has_agent() => Ok("already running"),
        false => Ok("has no agent"),
    };
    let lanes = run.select(&names)?.into_iter().map(|lane| Action::new(lane, outcome(lane))).collect();
    notes.push(format!("Attach with: multi-model attach {}", run.name));
    Ok(Actions { name: run.name.clone(), lanes, notes })
}

/// The lane's old pane, unless the user has something of their own running there.
fn place(cx: &Context, lane: Lane, windows: &Windows, is_running: bool) -> Place {
    if !lane.model.has_agent() {
        return Place::Nowhere;
    }
    let is_free = |pane: &&Pane| is_running || !pane.is_busy(&cx.host);
    windows.of_lane(lane).pop().filter(is_free).map_or(Place::NewWindow, |pane| Place::Pane(pane.id.clone()))
}
