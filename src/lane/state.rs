//! From the facts about a lane to its state. No I/O.

use std::time::Duration;

use super::Phase;
use crate::agent::State;
use crate::store::Stage;

/// The panes are listed before the other facts are read, so a launch may have opened one in between.
const PANE_LAG: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub(super) struct Facts {
    pub stage: Stage,
    pub has_launch_error: bool,
    pub has_worktree: bool,
    pub has_agent: bool,
    /// The last that the starter wrote down, and how long ago.
    pub phase: Option<Phase>,
    pub phase_age: Duration,
    /// Whether a pane still runs that starter.
    pub has_live_pane: bool,
    pub was_stopped: bool,
    /// What the agent says, if anything.
    pub agent: Option<State>,
    pub agent_outlives_window: bool,
    pub has_met_cap: bool,
    /// Whether a command is changing the run.
    pub is_run_busy: bool,
    pub lanes_in_run: usize,
}

/// Why a lane is failed or stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mishap {
    Cleaned,
    Launch,
    NoWorktree,
    Setup(i32),
    Turn,
    Cap,
    Exited(i32),
}

impl Facts {
    pub fn is_running(&self) -> bool {
        self.has_live_pane && matches!(self.phase, Some(Phase::Setup | Phase::Agent)) && !self.was_stopped
    }
}

pub(super) fn state(facts: &Facts) -> (State, Option<Mishap>) {
    if facts.stage.is_put_away() {
        return (State::Stopped, Some(Mishap::Cleaned));
    }
    if facts.has_launch_error && !facts.is_running() {
        return (State::Failed, Some(Mishap::Launch));
    }
    if facts.stage == Stage::Ready && !facts.has_worktree {
        return (State::Failed, Some(Mishap::NoWorktree));
    }
    if facts.stage == Stage::Ready && !facts.has_agent {
        return (State::Idle, None);
    }
    match facts.agent {
        Some(busy @ (State::Working | State::NeedsInput)) if facts.agent_outlives_window => (busy, None),
        Some(State::Idle | State::Failed) if facts.has_met_cap => (State::Failed, Some(Mishap::Cap)),
        _ if facts.is_running() => with_starter(facts),
        _ => without_starter(facts),
    }
}

fn with_starter(facts: &Facts) -> (State, Option<Mishap>) {
    // A run's agents start together and share the processors.
    let time_to_start = Duration::from_secs(15 + 5 * facts.lanes_in_run as u64);
    match facts.agent {
        _ if facts.phase == Some(Phase::Setup) => (State::Starting, None),
        None | Some(State::Starting) if facts.phase_age > time_to_start => (State::Unknown, None),
        None => (State::Starting, None),
        Some(State::Failed) => (State::Failed, Some(Mishap::Turn)),
        Some(state) => (state, None),
    }
}

fn without_starter(facts: &Facts) -> (State, Option<Mishap>) {
    let is_being_opened = facts.is_run_busy && facts.phase_age < PANE_LAG;
    match facts.phase {
        _ if facts.was_stopped => (State::Stopped, None),
        Some(Phase::SetupFailed(status)) => (State::Failed, Some(Mishap::Setup(status))),
        Some(Phase::Exited(status @ 1..)) => (State::Stopped, Some(Mishap::Exited(status))),
        None | Some(Phase::Setup | Phase::Agent) if is_being_opened => (State::Starting, None),
        _ => (State::Stopped, None),
    }
}

#[cfg(test)]
mod tests {
    use super::State::*;
    use super::*;

    const WORKING: Facts = Facts {
        stage: Stage::Ready,
        has_launch_error: false,
        has_worktree: true,
        has_agent: true,
        phase: Some(Phase::Agent),
        phase_age: Duration::from_secs(5),
        has_live_pane: true,
        was_stopped: false,
        agent: Some(Working),
        agent_outlives_window: false,
        has_met_cap: false,
        is_run_busy: false,
        lanes_in_run: 2,
    };
    const CLOSED: Facts = Facts { has_live_pane: false, ..WORKING };
    const UNOPENED: Facts = Facts { phase: None, phase_age: Duration::ZERO, agent: None, ..CLOSED };
    const SILENT: Facts = Facts { agent: None, phase_age: Duration::from_secs(26), ..WORKING };

    #[test]
    #[rustfmt::skip]
    fn each_situation_has_its_state() {
        for (situation, facts, expected) in [
            ("at work", WORKING, (Working, None)),
            ("turn over", Facts { agent: Some(Idle), ..WORKING }, (Idle, None)),
            ("turn failed", Facts { agent: Some(Failed), ..WORKING }, (Failed, Some(Mishap::Turn))),
            ("interrupted at a cap", Facts { agent: Some(Idle), has_met_cap: true, ..WORKING }, (Failed, Some(Mishap::Cap))),
            ("in set-up, on an old report", Facts { phase: Some(Phase::Setup), ..WORKING }, (Starting, None)),
            ("not heard from yet", Facts { agent: None, ..WORKING }, (Starting, None)),
            ("silent too long", SILENT, (Unknown, None)),
            ("silent, but one of many", Facts { lanes_in_run: 8, ..SILENT }, (Starting, None)),
            ("window closed", CLOSED, (Stopped, None)),
            ("window closed on a service", Facts { agent_outlives_window: true, ..CLOSED }, (Working, None)),
            ("idle with no window", Facts { agent_outlives_window: true, agent: Some(Idle), ..CLOSED }, (Stopped, None)),
            ("stopped", Facts { was_stopped: true, ..WORKING }, (Stopped, None)),
            ("killed by a stop", Facts { was_stopped: true, phase: Some(Phase::Exited(143)), ..WORKING }, (Stopped, None)),
            ("crashed", Facts { phase: Some(Phase::Exited(9)), ..WORKING }, (Stopped, Some(Mishap::Exited(9)))),
            ("quit", Facts { phase: Some(Phase::Exited(0)), ..WORKING }, (Stopped, None)),
            ("set-up failed", Facts { phase: Some(Phase::SetupFailed(7)), ..WORKING }, (Failed, Some(Mishap::Setup(7)))),
            ("being launched", Facts { is_run_busy: true, ..UNOPENED }, (Starting, None)),
            ("launch killed", UNOPENED, (Stopped, None)),
            ("brought in", Facts { has_agent: false, ..UNOPENED }, (Idle, None)),
            ("closed, while a command runs", Facts { is_run_busy: true, ..CLOSED }, (Stopped, None)),
            ("launch failed", Facts { has_launch_error: true, ..UNOPENED }, (Failed, Some(Mishap::Launch))),
            ("folder deleted", Facts { has_worktree: false, ..WORKING }, (Failed, Some(Mishap::NoWorktree))),
            ("cleaned", Facts { stage: Stage::Cleaned, has_worktree: false, ..CLOSED }, (Stopped, Some(Mishap::Cleaned))),
        ] {
            assert_eq!(state(&facts), expected, "{situation}");
        }
    }
}
