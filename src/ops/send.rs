//! `send`: a follow-up for the agents.

use clap::Args;
use serde::Deserialize;

use super::runs::Runs;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{Phase, PhaseEntry, Windows, agent_of, observe};
use crate::plan;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[command(allow_missing_positional = true)]
pub struct SendArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
}

pub fn send(cx: &Context, args: SendArgs) -> Result<Actions> {
    plan::check_prompt(&args.text)?;
    let runs = Runs::of(cx)?;
    if args.run.is_none() && runs.is_live(&args.text) {
        let problem = format!("is missing: {} is the run's name", args.text);
        return Err(Error::BadArgument { what: "The follow-up", problem, hint: "Write it after that." });
    }
    // With the lock, no message slips in between a stop and a clean, to wake an agent with no worktree.
    let locked = runs.open(args.run.as_deref())?;
    let run = locked.get();
    let chosen = run.select_agents(&args.lanes.unwrap_or_default())?;
    let windows = Windows::of(cx, &run)?;
    let deliver = |lane| -> Result<_> {
        if !observe(cx, lane, &windows)?.is_running {
            return Err(Error::NotRunning);
        }
        let agent = agent_of(lane)?.ok_or(Error::NotRunning)?;
        let is_started = || PhaseEntry::of(lane).is_some_and(|progress| progress.phase == Phase::Agent);
        agent.send(cx, lane, &args.text, &is_started).map(|()| "sent")
    };
    let lanes = chosen.into_iter().map(|lane| Action::new(lane, deliver(lane))).collect();
    Ok(Actions { name: run.name.clone(), lanes, notes: Vec::new() })
}
