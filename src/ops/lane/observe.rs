//! A lane's state, from its record, its starter, its pane and opencode. The screen is never read.

use std::time::Duration;

use super::{Phase, PhaseEntry, Windows, stopped_marker};
use crate::error::{Error, Problem, Result};
use crate::exec::Context;
use crate::opencode::{self, AgentReport, State};
use crate::store::{Lane, Stage, Store};

pub struct Observation {
    pub state: State,
    pub error: Option<Problem>,
    pub report: AgentReport,
    /// Whether the starter is still running set-up or opencode in a live pane.
    pub is_running: bool,
}

pub fn observe(cx: &Context, lane: Lane, windows: &Windows) -> Result<Observation> {
    let progress = PhaseEntry::of(lane);
    let report =
        opencode::of(lane.run)?.map(|opencode| opencode.state(cx, lane)).transpose()?.unwrap_or_default();
    let is_running = progress.is_some_and(|progress| {
        let has_pane = windows.of_lane(lane).iter().any(|pane| pane.pid == progress.pid && !pane.is_dead);
        has_pane && matches!(progress.phase, Phase::Setup | Phase::Agent) && !stopped_marker(lane).exists()
    });
    let failure = |error: Error| (State::Failed, Some(Problem::from(error)));
    let reported = |state| {
        (
            state,
            report
                .error
                .clone()
                .filter(|_| state == State::Failed)
                .map(|message| Error::Agent(message).into()),
        )
    };

    let (state, error) = match (progress.map(|progress| progress.phase), report.state) {
        _ if matches!(lane.stage, Stage::Cleaned | Stage::Restoring) => {
            (State::Stopped, Some(Error::LaneCleaned(lane.name.to_string()).into()))
        }
        _ if lane.error.is_some() && !is_running => (State::Failed, lane.error.clone()),
        _ if lane.stage == Stage::Ready && !lane.path().is_dir() => {
            failure(Error::NoWorktree(lane.name.to_string()))
        }
        (_, Some(state @ (State::Working | State::NeedsInput))) if report.outlives_window => reported(state),
        (Some(Phase::Setup), _) if is_running => (State::Starting, None),
        (Some(Phase::Agent), None | Some(State::Starting)) if is_running => {
            let is_overdue = progress.is_some_and(|progress| progress.age > time_to_start(lane));
            (if is_overdue { State::Unknown } else { State::Starting }, None)
        }
        (Some(Phase::Agent), Some(state)) if is_running => reported(state),
        _ if stopped_marker(lane).exists() => (State::Stopped, None),
        (Some(Phase::SetupFailed(status)), _) => failure(Error::SetupFailed(status)),
        (Some(Phase::Exited(status @ 1..)), _) => {
            (State::Stopped, Some(Error::Agent(format!("opencode exited with status {status}.")).into()))
        }
        // The panes were listed first, so a launch under way may have opened this one since.
        (None | Some(Phase::Setup | Phase::Agent), _)
            if Store::of(&cx.host)?.is_busy(&lane.run.name)
                && progress.is_none_or(|p| p.age.as_secs() < 2) =>
        {
            (State::Starting, None)
        }
        _ => (State::Stopped, None),
    };
    Ok(Observation { state, error, report, is_running })
}

/// How long silence still means "starting". A run's agents start together and share the processors.
fn time_to_start(lane: Lane) -> Duration {
    Duration::from_secs(15 + 5 * lane.run.lanes.len() as u64)
}
