//! What statistics need of a run's lanes.

use std::collections::BTreeMap;

use crate::agent::{AgentReport, State};
use crate::evidence::Evidence;
use crate::names::LaneName;
use crate::runners::Ending;
use crate::store::{Lane, LaneSummary, Run, Stage, Summary};
use crate::verdict::Verdict;

/// A lane that was never made is no attempt of its model's, and one that was brought in has no model.
///
/// How its lanes did is read from its table, which may be large, and so only `with_results`.
pub fn summary(run: &Run, with_results: bool) -> Summary {
    let evidence = with_results.then(|| run.comparison().ok()?).flatten();
    let (passes, judged) =
        match evidence.filter(|evidence| evidence.table.is_checked() || evidence.judgement.is_some()) {
            Some(evidence) => results(&evidence),
            None => run.figures_without_table(),
        };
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
        repository: run.repo.as_ref().map(|repo| repo.git_dir.clone()),
        lanes: run
            .each_lane()
            .filter(|lane| lane.stage != Stage::Planned && lane.model.has_agent())
            .map(of_lane)
            .collect(),
    }
}

/// Which lanes passed, and which the judge put first. A lane that changed nothing, or hid a failure, has
/// passed nothing, whatever the check says.
fn results(evidence: &Evidence) -> (BTreeMap<LaneName, bool>, Vec<LaneName>) {
    let table = &evidence.table;
    let mut passes = BTreeMap::new();
    for (candidate, standing) in
        table.candidates.iter().zip(Verdict::of(evidence).standings).filter(|_| table.is_checked())
    {
        let has_shown_it = standing.ending == Some(Ending::Passed) || !standing.fixes.is_empty();
        let has_passed = candidate.has_changes && standing.is_sound() && has_shown_it;
        passes.extend(candidate.lanes.iter().map(|lane| (lane.clone(), has_passed)));
    }
    match evidence.opinion.ranks.first().map(Vec::as_slice) {
        Some([first]) => (passes, table[*first].lanes.clone()),
        _ => (passes, Vec::new()),
    }
}
