//! `stop`: ends the agents. Worktrees, conversations and windows stay.

use super::RunArgs;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::end_agents;
use crate::store::Store;

pub fn stop(cx: &Context, args: RunArgs) -> Result<Actions> {
    let locked = Store::of(&cx.host)?.open(cx, &args.run)?;
    let run = locked.get();
    end_agents(cx, &run, &run.each_lane().collect::<Vec<_>>())?;
    let lanes = run.each_lane().map(|lane| Action::new(lane, Ok::<_, Error>("stopped"))).collect();
    let notes = vec![format!("The work is kept. `multi-model resume {}` starts the agents again.", run.name)];
    Ok(Actions { name: run.name.clone(), lanes, notes })
}
