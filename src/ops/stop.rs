//! `stop`: ends the agents. Worktrees, conversations and windows stay.

use super::RunArgs;
use super::runs::Runs;
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{ScratchFolder, end_agents};

pub fn stop(cx: &Context, args: RunArgs) -> Result<Actions> {
    let runs = Runs::of(cx)?;
    let found = runs.find(args.run.as_deref())?;
    if !runs.store.is_being_checked(&found.name) {
        // Taking it ends whatever a killed comparison left running.
        drop(ScratchFolder::take(cx, &found)?);
    }
    let locked = runs.lock_live(&found)?;
    let run = locked.get();
    end_agents(cx, &run, &run.each_lane().collect::<Vec<_>>())?;
    let lanes = run.each_lane().map(|lane| Action::new(lane, Ok::<_, Error>("stopped"))).collect();
    let notes = vec![format!("The work is kept. `multi-model resume {}` starts the agents again.", run.name)];
    Ok(Actions { name: run.name.clone(), lanes, notes })
}
