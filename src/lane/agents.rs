//! Ending lanes' agents.

use super::starter::call_off;
use crate::error::Result;
use crate::exec::Context;
use crate::opencode;
use crate::store::{Lane, Run};

pub fn end_agents(cx: &Context, run: &Run, lanes: &[Lane]) -> Result<()> {
    cx.progress("Stopping the agents");
    lanes.iter().copied().try_for_each(call_off)?;
    let Some(opencode) = opencode::of(run)? else { return Ok(()) };
    opencode.interrupt(cx, lanes)?;
    // Asking writes the final figures down, and `stats` reads nothing else.
    for &lane in lanes {
        let _ = opencode.state(cx, lane);
    }
    Ok(())
}
