//! A run as callers see it. What is not known is null, never zero.

use std::path::PathBuf;

use serde::Serialize;

use super::outcome::{Completion, Conclusion};
pub use crate::agent::{Asked, Detail, State};
use crate::error::{Problem, Result};
pub use crate::evidence::Changes;
use crate::exec::{Context, default_jobs, listener};
use crate::lane::{Observation, Windows, changes, observe};
use crate::names::{CommitId, LaneName, ModelId, RunName};
use crate::store::{self, Archived, Lane, Run, RunLock, Store};
use crate::text::duration;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Run"))]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    /// Stands for the name in any command, and is never used again.
    pub id: String,
    pub name: RunName,
    pub repository: PathBuf,
    pub base: Option<CommitId>,
    /// Milliseconds since 1970.
    pub created_at: u64,
    pub lanes: Vec<LaneView>,
    /// The bytes that it takes on disk. Only `list` measures them.
    pub size: Option<u64>,
    /// What its race is doing, while some process drives one.
    pub race: Option<String>,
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
    /// What the state does not say by itself.
    pub detail: Option<Detail>,
    /// What it is waiting on, in a sentence: its set-up, or its provider.
    pub note: Option<String>,
    /// A prompt or a follow-up has yet to be taken up.
    pub pending: bool,
    pub answered_by: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    /// From the agent's first turn to the end of its last, or to now.
    pub seconds: Option<f64>,
    /// Against the base, committed or not.
    pub changes: Option<Changes>,
    /// Its last answer, up to 2,000 characters; `read` gives all of it.
    pub last_words: Option<String>,
    pub last_words_cut: bool,
    /// While it needs input, what for.
    pub asked: Option<Asked>,
    pub error: Option<Problem>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct CleanedRun {
    pub id: String,
    pub name: RunName,
    pub repository: PathBuf,
    /// Milliseconds since 1970.
    pub cleaned_at: u64,
    pub folder: PathBuf,
    /// The bytes that `prune` would free.
    pub size: u64,
}

impl CleanedRun {
    pub fn new(entry: Archived, run: &Run) -> Self {
        let size = entry.size() + crate::git::retained_bytes(run);
        let Archived { name, cleaned_at, folder } = entry;
        Self { id: run.id.clone(), name, repository: run.checkout().to_owned(), cleaned_at, folder, size }
    }
}

impl RunView {
    pub fn new(run: &Run, lanes: Vec<LaneView>) -> Self {
        Self {
            id: run.id.clone(),
            name: run.name.clone(),
            repository: run.checkout().to_owned(),
            base: run.base().cloned(),
            created_at: run.created_at,
            size: None,
            race: None,
            lanes,
        }
    }

    /// As the record alone tells it, just after the lanes were opened.
    pub fn launched(run: &Run) -> Self {
        Self::new(run, run.each_lane().map(LaneView::launched).collect())
    }

    /// All but the changes, which cost far more to learn.
    pub fn observed(cx: &Context, run: &Run, windows: &Windows) -> Result<Self> {
        let lanes = run.each_lane().map(|lane| Ok(LaneView::observed(lane, observe(cx, lane, windows)?)));
        let is_driven = Store::of(&cx.host)?.is_held(&run.name, RunLock::Driver);
        let race = if is_driven { run.race_progress() } else { None };
        Ok(Self { race, ..Self::new(run, lanes.collect::<Result<_>>()?) })
    }

    /// Whether a lane may still change its result by itself.
    pub fn is_at_work(&self) -> bool {
        self.lanes.iter().any(|lane| lane.state.is_under_way() || lane.state == State::NeedsInput)
    }

    /// A lane whose changes cannot be counted has none to show, which is not the same as zero.
    pub fn with_changes(mut self, cx: &Context, run: &Run) -> Result<Self> {
        let counted = cx.parallel(default_jobs(), run.each_lane(), |cx, lane| changes(cx, lane).ok());
        for (lane, changes) in self.lanes.iter_mut().zip(counted) {
            lane.changes = changes;
        }
        cx.check_cancelled().map(|()| self)
    }
}

impl LaneView {
    /// Its state in words, with what the state does not say by itself.
    pub fn activity(&self) -> String {
        match self.detail {
            Some(Detail::RateLimited) => "rate limited".into(),
            Some(Detail::Retrying) => "retrying".into(),
            Some(Detail::Interrupted) => "interrupted".into(),
            Some(Detail::BackgroundCommand) => "working (background)".into(),
            Some(Detail::OwnScreen) => "in its own screen".into(),
            Some(Detail::CostCap) => "met cost cap".into(),
            Some(Detail::TimeCap) => "met time cap".into(),
            None => self.state.to_string(),
        }
    }

    pub fn launched(lane: Lane) -> Self {
        Self {
            name: lane.name.clone(),
            model: lane.model.clone(),
            branch: lane.branch(),
            path: lane.path(),
            port: (lane.port != 0).then_some(lane.port),
            state: match lane.error {
                Some(_) => State::Failed,
                None if lane.model.has_agent() => State::Starting,
                None => State::Idle,
            },
            detail: None,
            note: None,
            pending: lane.error.is_none() && lane.prompt.is_some(),
            answered_by: None,
            cost: None,
            tokens: None,
            seconds: None,
            changes: None,
            last_words: None,
            last_words_cut: false,
            asked: None,
            error: lane.error.clone(),
        }
    }

    pub fn observed(lane: Lane, seen: Observation) -> Self {
        Self {
            state: seen.state,
            detail: seen.detail,
            note: note(lane, &seen),
            pending: seen.report.pending,
            seconds: seen.report.seconds(seen.state),
            last_words_cut: seen.report.are_last_words_cut(),
            asked: if seen.state == State::NeedsInput { seen.report.asked } else { None },
            answered_by: seen.report.answered_by,
            cost: seen.report.cost,
            tokens: seen.report.tokens,
            last_words: seen.report.last_words,
            error: seen.error,
            ..Self::launched(lane)
        }
    }
}

fn note(lane: Lane, seen: &Observation) -> Option<String> {
    let cause = match seen.detail {
        Some(Detail::RateLimited) => "Rate limited",
        Some(Detail::Retrying) => "Its last request failed",
        _ if seen.is_setting_up => {
            return Some(format!("Running the set-up, `{}`.", lane.run.setup.as_ref()?));
        }
        _ => return None,
    };
    Some(match seen.report.retry_at.and_then(|time| time.checked_sub(store::now())) {
        Some(millis) => format!("{cause}; it tries again in {}.", duration(millis as f64 / 1000.0)),
        None => format!("{cause}; it is trying again."),
    })
}

/// What a verb did in each of a run's lanes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Actions {
    pub name: RunName,
    pub lanes: Vec<Action>,
    pub notes: Vec<String>,
}

impl Conclusion for Actions {
    fn completion(&self) -> Completion {
        Completion::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Action {
    pub name: LaneName,
    /// A word or two for what was done; null if it failed.
    pub done: Option<&'static str>,
    pub error: Option<Problem>,
}

impl Action {
    pub fn new(lane: Lane, result: Result<&'static str, impl Into<Problem>>) -> Self {
        Self {
            name: lane.name.clone(),
            done: result.as_ref().ok().copied(),
            error: result.err().map(Into::into),
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Preview"))]
pub struct PreviewView {
    /// Null for the base.
    pub lane: Option<LaneName>,
    pub url: String,
}

/// Of the run's previews that are still running.
pub fn addresses(run: &Run) -> Vec<PreviewView> {
    let running = run.previews().into_iter().filter(|preview| listener(preview.port).is_some());
    running.filter_map(|preview| Some(PreviewView { lane: preview.lane, url: preview.url? })).collect()
}
