//! `wait`: until no lane is starting or working.

use std::time::{Duration, Instant};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::{Completion, Conclusion};
use super::runs::Runs;
use super::view::{LaneView, RunView, State};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{Windows, changes_to_repository};

const DEFAULT_SECONDS: f64 = 24.0 * 60.0 * 60.0;
/// How long "unknown" must last to be believed: a service may be restarting.
const DOUBT: Duration = Duration::from_secs(10);
/// The same, where a prompt has yet to be taken up.
const DOUBT_WITH_PROMPT: Duration = Duration::from_secs(600);

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaitArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Give up after this many seconds; a day by default
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Waited {
    pub run: RunView,
    /// The time limit in seconds, if it ran out.
    pub timed_out_after: Option<f64>,
    /// As for `status`.
    pub notes: Vec<String>,
}

impl Conclusion for Waited {
    fn completion(&self) -> Completion {
        match self.timed_out_after {
            Some(seconds) => Completion::Failed(Error::WaitTimedOut(seconds).into()),
            None => Completion::done_if(self.run.lanes.iter().all(|lane| lane.state == State::Idle)),
        }
    }
}

/// Tells, look by look, whether there is still a lane to wait for.
pub struct Patience {
    all_known_at: Instant,
}

impl Patience {
    pub fn new() -> Self {
        Self { all_known_at: Instant::now() }
    }

    pub fn is_busy(&mut self, view: &RunView) -> bool {
        if view.lanes.iter().all(|lane| lane.state != State::Unknown) {
            self.all_known_at = Instant::now();
        }
        let is_awaited = |lane: &LaneView| match lane.state {
            State::Unknown => {
                self.all_known_at.elapsed() < if lane.pending { DOUBT_WITH_PROMPT } else { DOUBT }
            }
            state => state.is_under_way(),
        };
        view.lanes.iter().any(is_awaited)
    }
}

pub fn wait(cx: &Context, args: WaitArgs) -> Result<Waited> {
    let seconds = args.timeout.unwrap_or(DEFAULT_SECONDS);
    let limit = super::duration("The timeout", seconds)?;
    let runs = Runs::of(cx)?;
    let began = Instant::now();
    let found = runs.find(args.run.as_deref())?;
    let mut patience = Patience::new();
    loop {
        let run = runs.reload_live(&found)?;
        let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
        let is_busy = patience.is_busy(&view);
        let left = limit.saturating_sub(began.elapsed());
        if !is_busy || left.is_zero() {
            return Ok(Waited {
                run: view.with_changes(cx, &run)?,
                timed_out_after: is_busy.then_some(seconds),
                notes: changes_to_repository(cx, &run),
            });
        }
        cx.progress(
            view.lanes
                .iter()
                .map(|lane| format!("{} {}", lane.name, lane.state))
                .collect::<Vec<_>>()
                .join(", "),
        );
        cx.sleep((began.elapsed() / 10).clamp(Duration::from_millis(200), Duration::from_secs(1)).min(left))?;
    }
}
