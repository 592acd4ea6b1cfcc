//! `path` and `attach`: going to a lane.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{Windows, worktree};
use crate::opencode;
use crate::tmux::Tmux;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LaneArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    pub lane: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Folder {
    pub path: PathBuf,
}

impl Conclusion for Folder {}

pub fn path(cx: &Context, args: LaneArgs) -> Result<Folder> {
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run, args.lane]);
    let run = runs.find(run.as_deref())?;
    let lane = run.require_lane(lane.as_deref())?;
    // A folder that has lost its repository is still worth visiting.
    if lane.stage != crate::store::Stage::Ready || !lane.path().is_dir() {
        worktree(lane)?;
    }
    Ok(Folder { path: lane.path() })
}

pub fn attach(cx: &Context, args: LaneArgs) -> Result<()> {
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run, args.lane]);
    let run = runs.find(run.as_deref())?;
    let lanes = run.select(lane.as_slice())?;
    if run.is_windowless {
        return opencode::show_conversation(cx, lanes[0]);
    }
    let windows = Windows::of(cx, &run)?;
    let pane = lanes.into_iter().find_map(|lane| windows.of_lane(lane).pop()).ok_or(Error::NotRunning)?;
    Tmux::new(cx, run.tmux_socket.as_deref()).attach(pane, lane.is_some())
}
