//! `path` and `attach`: going to a lane.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{Windows, worktree};
use crate::store::Store;
use crate::tmux::Tmux;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct LaneArgs {
    pub run: String,
    pub lane: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Folder {
    pub path: PathBuf,
}

pub fn path(cx: &Context, args: LaneArgs) -> Result<Folder> {
    let run = Store::of(&cx.host)?.find(&args.run)?;
    let lane = run.find_lane(&args.lane)?;
    // A folder that has lost its repository is still worth visiting.
    if lane.stage != crate::store::Stage::Ready || !lane.path().is_dir() {
        worktree(cx, lane)?;
    }
    Ok(Folder { path: lane.path() })
}

pub fn attach(cx: &Context, run: &str, lane: Option<&str>) -> Result<()> {
    let run = Store::of(&cx.host)?.find(run)?;
    let lanes = run.select(lane.map(str::to_owned).as_slice())?;
    let windows = Windows::of(cx, &run)?;
    let pane = lanes.into_iter().find_map(|lane| windows.of_lane(lane).pop()).ok_or(Error::NotRunning)?;
    Tmux::new(cx, run.tmux_socket.as_deref()).attach(pane, lane.is_some())
}
