//! What statistics need of a run's lanes.

use crate::agent::{AgentReport, State};
use crate::store::{Lane, LaneSummary, Run, Stage, Summary};

/// A lane that was never made is no attempt of its model's, and one that was brought in has no model.
pub fn summary(run: &Run) -> Summary {
    let passes = run.passes();
    let judged = run.judges_choice();
    let of_lane = |lane: Lane| {
        let report = AgentReport::last(lane);
        LaneSummary {
            model: lane.model.clone(),
            cost: report.cost,
            seconds: report.seconds(State::Idle),
            passed: passes.get(&lane.name).copied(),
            picked: run.standing_picks().any(|pick| pick.lane == lane.name && !pick.was_absent),
            judged_best: (!judged.is_empty()).then(|| judged.contains(&lane.name)),
        }
    };
    Summary {
        version: Summary::VERSION,
        id: run.id.clone(),
        repository: run.basis.as_ref().map(|basis| basis.git_dir.clone()),
        lanes: run
            .each_lane()
            .filter(|lane| lane.stage != Stage::Planned && lane.model.has_agent())
            .map(of_lane)
            .collect(),
    }
}
