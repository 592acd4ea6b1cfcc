//! For opencode's tools and plugin: whether the caller's folder is in a lane.

use serde::Serialize;

use super::outcome::Conclusion;
use crate::error::{Error, Result};
use crate::exec::{Context, processes};
use crate::files;
use crate::host::{AGENT_VARIABLE, Env};
use crate::store::Store;

#[derive(Debug, Serialize)]
pub struct Whereabouts {
    /// The environment of the lane's agent; null outside a lane.
    pub environment: Option<Env>,
}

impl Conclusion for Whereabouts {}

pub fn require_outside_lanes(cx: &Context) -> Result<()> {
    Store::of(&cx.host)?
        .run_around(&cx.host.cwd)
        .map_or(Ok(()), |run| Err(Error::InsideLane(run.to_string())))
}

/// The launch's environment is stored nowhere, as it holds secrets, so it is read from the agent's process.
pub fn whereabouts(cx: &Context) -> Result<Whereabouts> {
    let store = Store::of(&cx.host)?;
    let run = store.run_around(&cx.host.cwd).map(|name| store.load(&name)).transpose()?.flatten();
    let here = files::resolved(&cx.host.cwd);
    let Some(lane) = run
        .iter()
        .flat_map(|run| run.each_lane())
        .find(|lane| here.starts_with(files::resolved(&lane.path())))
    else {
        return Ok(Whereabouts { environment: None });
    };
    let mark = lane.mark();
    let agent = processes().into_iter().find(|process| process.mark() == Some(&mark));
    let mut environment = agent.map(|process| process.env).unwrap_or_default();
    environment.extend(lane.variables());
    environment.insert(AGENT_VARIABLE.into(), mark);
    Ok(Whereabouts { environment: Some(environment) })
}
