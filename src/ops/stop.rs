//! `stop`: ends the agents. Worktrees, conversations and windows stay.

use clap::Args;
use serde::Deserialize;

use super::runs::Runs;
use super::view::{Action, Actions, State};
use crate::agent::AgentReport;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::lane::{Halt, Windows, end_agents, observe, stop_previews};
use crate::store::{Lane, RunLock};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StopArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
}

pub fn stop(cx: &Context, args: StopArgs) -> Result<Actions> {
    let runs = Runs::of(cx)?;
    let found = runs.find(args.run.as_deref())?;
    let names = args.lanes.unwrap_or_default();
    // With only some lanes stopped, the race goes on for the rest.
    let _halt = if names.is_empty() { Some(Halt::of(cx, &found, RunLock::Stopping)?) } else { None };
    let locked = runs.lock_live(&found)?;
    let run = locked.get();
    let chosen = run.select(&names)?;
    let windows = Windows::of(cx, &run)?;
    let is_in_a_turn = |lane: &&Lane| {
        observe(cx, **lane, &windows)
            .is_ok_and(|seen| matches!(seen.state, State::Working | State::NeedsInput))
    };
    let cut_short: Vec<_> = chosen.iter().filter(is_in_a_turn).collect();
    end_agents(cx, &chosen)?;
    if !names.is_empty() {
        stop_previews(cx, &run, Some(&chosen))?;
    }
    for &lane in cut_short {
        files::write_json(&lane.files().cut_short(), &AgentReport::last(lane).tokens.unwrap_or(0))?;
    }
    let lanes = chosen.into_iter().map(|lane| Action::new(lane, Ok::<_, Error>("stopped"))).collect();
    let notes = vec![format!("The work is kept. `multi-model resume {}` starts the agents again.", run.name)];
    Ok(Actions { name: run.name.clone(), lanes, notes })
}
