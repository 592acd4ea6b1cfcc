//! Ending lanes' agents.

use super::starter::{Phase, PhaseEntry, call_off};
use crate::error::Result;
use crate::exec::{Claim, Context};
use crate::files;
use crate::opencode;
use crate::store::{Lane, Run};

pub fn end_agents(cx: &Context, run: &Run, lanes: &[Lane]) -> Result<()> {
    cx.progress("Stopping the agents");
    lanes.iter().copied().try_for_each(call_off)?;
    let Some(opencode) = opencode::of(run)? else { return Ok(()) };
    opencode.interrupt(cx, lanes, &|all| lanes.iter().flat_map(|&lane| claim(lane).among(all)).collect())?;
    // Asking writes the final figures down, and `stats` reads nothing else.
    for &lane in lanes {
        let _ = opencode.state(cx, lane);
    }
    Ok(())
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
