//! `read`: what the agents last said, whole.

use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use super::view::{Asked, RunView};
use crate::agent::AgentReport;
use crate::error::Result;
use crate::exec::Context;
use crate::lane::Windows;
use crate::names::{LaneName, ModelId, RunName};
use crate::store::Lane;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadArgs {
    /// The run's name or id, cleaned or not; may be left out where there is only one
    pub run: Option<String>,
    /// Every lane by default
    pub lane: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Answers {
    pub name: RunName,
    pub lanes: Vec<LaneAnswer>,
}

impl Conclusion for Answers {}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LaneAnswer {
    pub name: LaneName,
    pub model: ModelId,
    /// Null if it has said nothing.
    pub answer: Option<String>,
    pub asked: Option<Asked>,
}

pub fn read(cx: &Context, args: ReadArgs) -> Result<Answers> {
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run, args.lane]);
    let run = runs.find_any(run.as_deref())?;
    // Looking at a live lane also brings its answer up to date.
    let seen = if run.is_archived() {
        Vec::new()
    } else {
        RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.lanes
    };
    let answer = |lane: Lane| LaneAnswer {
        name: lane.name.clone(),
        model: lane.model.clone(),
        answer: AgentReport::whole_answer(lane),
        asked: seen.get(lane.index).and_then(|seen| seen.asked.clone()),
    };
    Ok(Answers {
        name: run.name.clone(),
        lanes: run.select(lane.as_slice())?.into_iter().map(answer).collect(),
    })
}
