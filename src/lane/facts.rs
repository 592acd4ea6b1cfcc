//! Gathers what is known of a lane, from its record, its starter, its pane and its agent. The screen is never read.

use super::state::{Facts, Mishap, state};
use super::{Phase, PhaseEntry, Windows, agent_of};
use crate::agent::{self, AgentReport, Detail, State};
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, is_running};
use crate::store::{Lane, Store};
use crate::text::last_lines;

pub struct Observation {
    pub state: State,
    pub detail: Option<Detail>,
    pub error: Option<Problem>,
    pub report: AgentReport,
    /// Whether the starter is still running set-up or the agent in a live pane.
    pub is_running: bool,
    pub is_setting_up: bool,
}

pub fn observe(cx: &Context, lane: Lane, windows: &Windows) -> Result<Observation> {
    let (facts, report) = gather(cx, lane, windows)?;
    let (state, trouble) = state(&facts);
    Ok(Observation {
        state,
        detail: match trouble {
            Some(Mishap::Cap) => agent::cap_met(lane),
            // The agent's detail explains its own state, and no other.
            _ if report.state == Some(state) => report.detail,
            _ => None,
        },
        error: trouble.and_then(|trouble| explain(trouble, lane, &report)),
        is_running: facts.is_running(),
        is_setting_up: facts.is_running()
            && facts.phase == Some(Phase::Setup)
            && !lane.files().set_up().exists(),
        report,
    })
}

fn gather(cx: &Context, lane: Lane, windows: &Windows) -> Result<(Facts, AgentReport)> {
    let entry = PhaseEntry::of(lane);
    let mut report = agent_of(lane)?.map(|agent| agent.state(cx, lane)).transpose()?.unwrap_or_default();
    report.asked = report.asked.map(|asked| asked.unanswered(lane));
    let starter = entry.map(|entry| entry.pid);
    let facts = Facts {
        stage: lane.stage,
        has_launch_error: lane.error.is_some(),
        has_worktree: lane.path().is_dir(),
        has_agent: lane.model.has_agent(),
        phase: entry.map(|entry| entry.phase),
        phase_age: entry.map(|entry| entry.age).unwrap_or_default(),
        has_live_pane: match entry {
            // With no window, the starter ends once it has set the agent going.
            Some(entry) if lane.run.is_windowless => {
                entry.phase == Phase::Agent || is_running(entry.pid as i32)
            }
            _ => windows.of_lane(lane).iter().any(|pane| Some(pane.pid) == starter && !pane.is_dead),
        },
        was_stopped: lane.files().stopped().exists(),
        agent: report.state,
        agent_outlives_window: report.outlives_window,
        has_met_cap: agent::cap_met(lane).is_some(),
        is_run_busy: Store::of(&cx.host)?.is_busy(&lane.run.name),
        lanes_in_run: lane.run.lanes.len(),
    };
    Ok((facts, report))
}

fn explain(trouble: Mishap, lane: Lane, report: &AgentReport) -> Option<Problem> {
    let error = match trouble {
        Mishap::Launch => return lane.error.clone(),
        Mishap::Cleaned => Error::LaneCleaned(lane.name.to_string()),
        Mishap::NoWorktree => Error::NoWorktree(lane.name.to_string()),
        Mishap::Setup(status) => {
            let log = std::fs::read(lane.files().log()).unwrap_or_default();
            Error::SetupFailed { status, log: last_lines(&String::from_utf8_lossy(&log)) }
        }
        Mishap::Turn => Error::Agent(report.error.clone()?),
        Mishap::Cap => match (agent::cap_met(lane)?, lane.run.caps) {
            (Detail::CostCap, caps) => {
                Error::CapMet { cap: format!("${}", caps.dollars?), flag: "--max-cost" }
            }
            (_, caps) => Error::CapMet { cap: format!("{} minutes", caps.minutes?), flag: "--max-minutes" },
        },
        Mishap::Exited(status) => Error::Agent(format!("The agent exited with status {status}.")),
    };
    Some(error.into())
}
