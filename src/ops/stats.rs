//! `stats`: how each model has done in the user's own runs. It reads files, and asks no provider.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::lane::agent_of;
use crate::names::ModelId;
use crate::store::{LaneSummary, Run, Summary};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StatsArgs {
    /// In every repository, as outside of any
    #[arg(long, action = SetTrue)]
    pub all: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Stats {
    /// Null for all of them.
    pub repository: Option<PathBuf>,
    pub runs: usize,
    /// The most picked first.
    pub models: Vec<ModelStats>,
    /// The runs in which a judge chose a lane and the user picked one, and those in which that was the same.
    pub judged: usize,
    pub agreed: usize,
    /// The records that could not be read.
    pub unreadable: Vec<Problem>,
}

impl Conclusion for Stats {}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ModelStats {
    pub model: ModelId,
    /// The runs in which it had a lane, and of those, the runs in which one of its lanes was picked.
    pub runs: usize,
    pub picked: usize,
    /// Its lanes that were checked, and of those, the ones that changed something and passed.
    pub checked: usize,
    pub passed: usize,
    /// For one lane, among those whose figure is known.
    pub median_cost: Option<f64>,
    pub median_seconds: Option<f64>,
    /// The known cost of all its lanes, over `picked`.
    pub cost_per_pick: Option<f64>,
}

pub fn stats(cx: &Context, args: StatsArgs) -> Result<Stats> {
    let known = Runs::of(cx)?;
    let here = if args.all == Some(true) { None } else { known.caller.repository.clone() };
    let is_wanted = |summary: &Summary| {
        here.as_ref().is_none_or(|here| summary.repository.as_ref() == Some(&here.git_dir))
    };

    for run in known.live()?.iter().flatten() {
        refresh(cx, run);
    }
    // By id, since a prune that was killed leaves a run in two places.
    let mut runs = BTreeMap::new();
    let mut unreadable = Vec::new();
    for summary in known.summaries(true)? {
        cx.check_cancelled()?;
        match summary {
            Ok(summary) if is_wanted(&summary) => {
                runs.insert(summary.id, summary.lanes);
            }
            Ok(_) => {}
            Err(error) => unreadable.push(error.into()),
        }
    }

    let mut by_model = BTreeMap::<_, Vec<_>>::new();
    for (run, lane) in runs.iter().flat_map(|(run, lanes)| lanes.iter().map(move |lane| (&**run, lane))) {
        by_model.entry(&lane.model).or_default().push((run, lane));
    }
    let mut models: Vec<_> = by_model.iter().map(|(model, lanes)| ModelStats::of(model, lanes)).collect();
    models.sort_by_key(|model| std::cmp::Reverse((model.picked, model.passed)));
    let runs_with =
        |is_such: fn(&LaneSummary) -> bool| runs.values().filter(|lanes| lanes.iter().any(is_such)).count();
    Ok(Stats {
        repository: here.map(|here| here.root),
        runs: runs.len(),
        models,
        judged: runs_with(|lane| lane.picked && lane.judged_best.is_some()),
        agreed: runs_with(|lane| lane.picked && lane.judged_best == Some(true)),
        unreadable,
    })
}

impl ModelStats {
    /// Each lane comes with the id of its run.
    fn of(model: &ModelId, lanes: &[(&str, &LaneSummary)]) -> Self {
        let each = || lanes.iter().map(|(_, lane)| lane);
        let runs_where = |holds: fn(&LaneSummary) -> bool| {
            lanes.iter().filter(|(_, lane)| holds(lane)).map(|(run, _)| run).collect::<BTreeSet<_>>().len()
        };
        let picked = runs_where(|lane| lane.picked);
        let spent = each().filter_map(|lane| lane.cost).reduce(|sum, cost| sum + cost);
        Self {
            model: model.clone(),
            runs: runs_where(|_| true),
            picked,
            checked: each().filter(|lane| lane.passed.is_some()).count(),
            passed: each().filter(|lane| lane.passed == Some(true)).count(),
            median_cost: median(each().filter_map(|lane| lane.cost).collect()),
            median_seconds: median(each().filter_map(|lane| lane.seconds).collect()),
            cost_per_pick: if picked > 0 { spent.map(|spent| spent / picked as f64) } else { None },
        }
    }
}

fn refresh(cx: &Context, run: &Run) {
    for lane in run.each_lane() {
        if let Ok(Some(agent)) = agent_of(lane) {
            // Asking writes the figures down.
            let _ = agent.state(cx, lane);
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values[values.len().checked_sub(1)? / 2].midpoint(values[values.len() / 2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_count_as_lanes_but_not_as_runs_and_the_unknown_is_not_zero() {
        let model = ModelId::try_from("a/b".to_owned()).unwrap();
        let lane = |cost, passed, picked| LaneSummary {
            model: model.clone(),
            cost,
            seconds: None,
            passed,
            picked,
            judged_best: None,
        };
        let lanes =
            [lane(Some(1.0), Some(true), true), lane(Some(4.0), Some(false), true), lane(None, None, false)];
        let stats = ModelStats::of(&model, &[("1", &lanes[0]), ("1", &lanes[1]), ("2", &lanes[2])]);
        assert_eq!([stats.runs, stats.picked, stats.checked, stats.passed], [2, 1, 2, 1]);
        assert_eq!(
            [stats.median_cost, stats.cost_per_pick, stats.median_seconds],
            [Some(2.5), Some(5.0), None]
        );
    }
}
