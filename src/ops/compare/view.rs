//! A comparison as callers see it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::attempt::Attempts;
use super::evidence::Evidence;
use super::reasons::Reasons;
use super::request::CompareRequest;
use crate::error::Problem;
use crate::names::{CommitId, LaneName, ModelId, RunName};
use crate::ops::outcome::{Conclusion, Outcome};
use crate::ops::view::{Changes, LaneView, State};
use crate::rank::{Ranking, Score, Verdict};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub name: RunName,
    pub base: CommitId,
    /// The command that was the check.
    pub check: Option<String>,
    /// Null where the evidence names no lane.
    pub recommended: Option<LaneName>,
    /// Best first.
    pub lanes: Vec<Compared>,
    pub suites: Vec<Suite>,
    pub cells: Vec<Cell>,
    pub judge: Option<Judgement>,
    /// How many checks ran, as against being known from an earlier comparison.
    pub checks_run: usize,
    pub notes: Vec<String>,
    /// The page that was written.
    pub html: Option<PathBuf>,
    /// What that page needs besides.
    #[serde(skip)]
    pub details: Option<super::Details>,
}

impl Conclusion for Comparison {
    fn outcome(&self) -> Outcome {
        Outcome::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Compared {
    pub name: LaneName,
    pub model: ModelId,
    pub state: State,
    pub files: Option<usize>,
    pub added: Option<u64>,
    pub removed: Option<u64>,
    /// The lane as it stands.
    pub check: Option<Verdict>,
    /// Its code under the base's tests.
    pub base_tests: Option<Verdict>,
    /// Of the suites that count.
    pub suites_passed: Option<usize>,
    /// A lane with the identical result, under whose name the cells are.
    pub same_as: Option<LaneName>,
    pub seconds: Option<f64>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    pub reasons: Vec<String>,
    /// Why there is no snapshot of it.
    pub error: Option<Problem>,
}

/// The tests that one passing lane wrote or changed.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suite {
    pub author: LaneName,
    /// Whether it fails on the base, and so tells a fix from no fix.
    pub counts: bool,
}

/// One lane's code under one lane's tests. Null stands for the base.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cell {
    pub code: Option<LaneName>,
    pub tests: Option<LaneName>,
    pub verdict: Verdict,
    /// A file with the beginning and the end of the output.
    pub log: PathBuf,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Judgement {
    pub model: ModelId,
    /// Of the answers used, whether they were paid for now or earlier.
    pub cost: Option<f64>,
    /// One for each group of tied lanes.
    pub rulings: Vec<Ruling>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Ruling {
    /// As the judge first saw them: its candidate 1, 2 and so on.
    pub lanes: Vec<LaneName>,
    /// The first places, as far as both orders agree.
    pub order: Vec<LaneName>,
    pub reason: Option<String>,
    pub error: Option<Problem>,
}

impl Cell {
    pub fn find<'a>(
        cells: &'a [Self],
        code: Option<&LaneName>,
        tests: Option<&LaneName>,
    ) -> Option<&'a Self> {
        cells.iter().find(|cell| cell.code.as_ref() == code && cell.tests.as_ref() == tests)
    }
}

impl Compared {
    fn unmeasured(lane: &LaneView) -> Self {
        Self {
            name: lane.name.clone(),
            model: lane.model.clone(),
            state: lane.state,
            files: None,
            added: None,
            removed: None,
            check: None,
            base_tests: None,
            suites_passed: None,
            same_as: None,
            seconds: lane.seconds,
            cost: lane.cost,
            tokens: lane.tokens,
            reasons: Vec::new(),
            error: None,
        }
    }

    pub fn changes(&self) -> Option<Changes> {
        Some(Changes { files: self.files?, added: self.added?, removed: self.removed? })
    }
}

impl Comparison {
    pub(super) fn new(
        attempts: &Attempts,
        seen: Vec<LaneView>,
        evidence: Evidence,
        judge: Option<Judgement>,
        scores: &[Score],
        ranking: &Ranking,
        request: &CompareRequest,
    ) -> Self {
        let reasons = Reasons { attempts, evidence: &evidence, scores, ranking };
        let mut lanes = Vec::new();
        for (place, &index) in ranking.order.iter().enumerate() {
            let (attempt, score) = (&attempts.distinct[index], &scores[index]);
            let Changes { files, added, removed } = Changes::of(&attempt.files);
            lanes.extend(attempt.lanes.iter().map(|lane| Compared {
                files: Some(files),
                added: Some(added),
                removed: Some(removed),
                check: score.check,
                base_tests: score.base_tests,
                suites_passed: score.suites,
                same_as: Some(attempt.name().clone()).filter(|first| *first != lane.name),
                reasons: reasons.of_lane(place, &seen[lane.index]),
                ..Compared::unmeasured(&seen[lane.index])
            }));
        }
        lanes.extend(attempts.absent.iter().map(|(lane, problem)| Compared {
            reasons: vec![problem.message.clone()],
            error: Some(problem.clone()),
            ..Compared::unmeasured(&seen[lane.index])
        }));
        Self {
            name: attempts.run.name.clone(),
            base: attempts.start.clone(),
            check: request.check.clone(),
            recommended: ranking.recommended.map(|index| attempts.distinct[index].name().clone()),
            lanes,
            notes: reasons.notes(request),
            suites: evidence.suites,
            cells: evidence.cells,
            judge,
            checks_run: evidence.ran,
            html: request.html.clone(),
            details: None,
        }
    }

    /// A lane that changed nothing has passed nothing, whatever the check says.
    pub(super) fn passes(&self) -> BTreeMap<LaneName, bool> {
        let pass = |lane: &Compared| {
            Some((lane.name.clone(), lane.check? == Verdict::Passed && lane.files > Some(0)))
        };
        self.lanes.iter().filter_map(pass).collect()
    }
}
