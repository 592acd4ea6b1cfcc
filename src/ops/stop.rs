//! `stop`: ends the agents. Worktrees, conversations and windows stay.

use super::RunArgs;
use super::lane::call_off;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::opencode;
use crate::store::{Lane, Run, Store};

pub fn stop(cx: &Context, args: RunArgs) -> Result<Actions> {
    let locked = Store::of(&cx.host)?.open(cx, &args.run)?;
    let run = locked.get();
    end_agents(cx, &run, &run.each_lane().collect::<Vec<_>>())?;
    let lanes = run.each_lane().map(|lane| Action::new(lane, Ok::<_, Error>("stopped"))).collect();
    let notes = vec![format!("The work is kept. `multi-model resume {}` starts the agents again.", run.name)];
    Ok(Actions { name: run.name.clone(), lanes, notes })
}

pub(super) fn end_agents(cx: &Context, run: &Run, lanes: &[Lane]) -> Result<()> {
    cx.progress("Stopping the agents");
    lanes.iter().copied().try_for_each(call_off)?;
    let Some(opencode) = opencode::of(run)? else { return Ok(()) };
    opencode.interrupt(cx, lanes)?;
    // Asking writes the final figures down, and `stats` reads nothing else.
    lanes.iter().for_each(|&lane| drop(opencode.state(cx, lane)));
    Ok(())
}
