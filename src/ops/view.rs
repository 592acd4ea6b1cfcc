//! A run as callers see it. What is not known is null, never zero.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Problem;
use crate::names::{CommitId, LaneName, ModelId, RunName};
use crate::store::{Lane, Run};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Starting,
    Failed,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Run"))]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub name: RunName,
    pub repository: PathBuf,
    pub base: Option<CommitId>,
    pub lanes: Vec<LaneView>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Lane"))]
#[serde(rename_all = "camelCase")]
pub struct LaneView {
    pub name: LaneName,
    pub model: ModelId,
    pub branch: String,
    pub path: PathBuf,
    /// The first of the lane's ten ports.
    pub port: Option<u16>,
    pub state: State,
    pub answered_by: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    pub error: Option<Problem>,
}

impl RunView {
    pub fn new(run: &Run, lanes: Vec<LaneView>) -> Self {
        Self { name: run.name.clone(), repository: run.checkout().to_owned(), base: run.base.clone(), lanes }
    }

    /// As the record alone tells it, just after the lanes were opened.
    pub fn launched(run: &Run) -> Self {
        Self::new(run, run.each_lane().map(LaneView::launched).collect())
    }
}

impl LaneView {
    pub fn launched(lane: Lane) -> Self {
        Self {
            name: lane.name.clone(),
            model: lane.model.clone(),
            branch: lane.branch(),
            path: lane.path(),
            port: (lane.port != 0).then_some(lane.port),
            state: if lane.error.is_some() { State::Failed } else { State::Starting },
            answered_by: None,
            cost: None,
            tokens: None,
            error: lane.error.clone(),
        }
    }
}
