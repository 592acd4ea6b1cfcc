//! Which agent a lane has, and ending it.

use std::collections::BTreeMap;

use super::sandbox;
use super::starter::{Phase, PhaseEntry, call_off};
use crate::agent::{Agent, AgentReport, State};
use crate::error::Result;
use crate::exec::{Claim, Context};
use crate::store::Lane;
use crate::{files, opencode, relay};

/// `None` for work that was brought in, and in a run whose launch was killed before any agent started.
pub fn agent_of(lane: Lane) -> Result<Option<&'static dyn Agent>> {
    Ok(match relay::for_model(&lane.model) {
        Some(relayed) => Some(relayed),
        None if lane.model.has_agent() => opencode::of(lane.run)?.map(|opencode| opencode as _),
        None => None,
    })
}

/// By an id, or by a name that is yet to be looked up.
pub fn is_opencodes(model: &str) -> bool {
    relay::for_model(model).is_none() && !["branch:", "patch:"].iter().any(|start| model.starts_with(start))
}

pub fn end_agents(cx: &Context, lanes: &[Lane]) -> Result<()> {
    cx.progress("Stopping the agents");
    let mut by_agent = BTreeMap::new();
    for &lane in lanes {
        call_off(lane)?;
        if let Some(agent) = agent_of(lane)? {
            by_agent.entry(agent.name()).or_insert((agent, Vec::new())).1.push(lane);
        }
    }
    for (agent, lanes) in by_agent.into_values() {
        agent
            .interrupt(cx, &lanes, &|all| lanes.iter().flat_map(|&lane| claim(lane).among(all)).collect())?;
        // Asking writes the final figures down, and `stats` reads nothing else.
        for &lane in &lanes {
            let _ = agent.state(cx, lane);
        }
    }
    lanes.iter().try_for_each(|&lane| sandbox::carry(cx, lane))
}

/// Whether its set-up or its agent may be writing there.
pub fn is_at_work(cx: &Context, lane: Lane) -> bool {
    let state = || agent_of(lane).ok()??.state(cx, lane).ok()?.state;
    PhaseEntry::of(lane).is_some_and(|entry| entry.phase == Phase::Setup) || state() == Some(State::Working)
}

/// Whether it was stopped in the middle of a turn, and has used no tokens since.
pub fn is_cut_short(lane: Lane) -> bool {
    let then = files::read_json::<u64>(&lane.files().cut_short());
    then.map_or(lane.files().cut_short().exists() && lane.files().stopped().exists(), |then| {
        AgentReport::last(lane).tokens.unwrap_or(0) <= then
    })
}

/// Once the starter has ended, its terminal is the user's.
fn claim(lane: Lane) -> Claim {
    let at_work = PhaseEntry::of(lane).filter(|entry| matches!(entry.phase, Phase::Setup | Phase::Agent));
    Claim {
        mark: lane.mark(),
        folder: Some(files::resolved(&lane.path())),
        starter: at_work.map(|entry| entry.pid as i32),
    }
}
