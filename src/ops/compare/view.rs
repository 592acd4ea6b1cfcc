//! A comparison as callers see it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::details::Details;
use crate::error::Problem;
use crate::names::{CommitId, LaneName, ModelId, RunName};
use crate::ops::outcome::{Conclusion, Outcome};
use crate::ops::view::{Asked, Changes, LaneView, State};
use crate::rank::{Confidence, Mark};
use crate::results::Verdict;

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
    /// Null exactly when `recommended` is.
    pub confidence: Option<Confidence>,
    /// Where the tests leave the first place open, what decided it.
    pub guess: Option<String>,
    /// Whether no lane changed a file, so that their answers are what is compared.
    pub answers: bool,
    /// The different results that the tests put first together, each by its first lane.
    pub leaders: Vec<LaneName>,
    /// How the base itself does.
    pub baseline: Option<Baseline>,
    /// The first 200 tests on which a lane differs from the base, the most telling first.
    pub tests: Vec<TestRow>,
    /// Tests that both passed and failed on the same code.
    pub flaky: Vec<String>,
    /// Changed files that the check was found not to read.
    pub unread: Vec<PathBuf>,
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
    pub details: Option<Details>,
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
    /// Tests that fail on the base and pass on its code, whoever wrote them.
    pub fixes: Vec<String>,
    /// Tests that it fails, and that pass on the base or are its own.
    pub breaks: Vec<String>,
    /// Tests that pass as it has changed them, and fail as they were.
    pub changes: Vec<String>,
    /// Tests that it removes or skips.
    pub removes: Vec<String>,
    /// A lane with the identical result, under whose name the cells are.
    pub same_as: Option<LaneName>,
    pub seconds: Option<f64>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    /// The judge's sentence on how its approach differs, and what is wrong with it.
    pub opinion: Option<String>,
    /// The beginning of its last answer.
    pub last_words: Option<String>,
    pub asked: Option<Asked>,
    #[serde(skip)]
    pub is_sound: bool,
    pub reasons: Vec<String>,
    /// Those of the reasons that the table of tests does not show.
    #[serde(skip)]
    pub remarks: Vec<String>,
    /// Why there is no snapshot of it.
    pub error: Option<Problem>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Baseline {
    pub check: Verdict,
    /// How many tests it has; null where the check names none, and only its exit status is known.
    pub tests: Option<usize>,
    pub failing: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TestRow {
    pub name: String,
    /// The lane that wrote this version of the test; null for the base's own.
    pub author: Option<LaneName>,
    /// Whether it bears on the ranking.
    pub counts: bool,
    pub base: Mark,
    /// For each different result, under its first lane's name.
    pub lanes: BTreeMap<LaneName, Mark>,
    /// Why those that fail it do.
    pub messages: BTreeMap<LaneName, String>,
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
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub model: ModelId,
    /// Of the answers used, whether they were paid for now or earlier.
    pub cost: Option<f64>,
    /// One for each heat; the last is the final.
    pub rulings: Vec<Ruling>,
    /// The tests that speak against the lane that it put first.
    pub against: Vec<String>,
    /// Of answers: what they agree on, and where they do not.
    pub agree: Option<String>,
    pub disagree: Option<String>,
    /// The lanes that it saw only part of.
    pub shortened: Vec<LaneName>,
    /// The lock files and generated files that it did not see.
    pub left_out: Vec<PathBuf>,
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
    pub(super) fn unmeasured(lane: &LaneView) -> Self {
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
            fixes: Vec::new(),
            breaks: Vec::new(),
            changes: Vec::new(),
            removes: Vec::new(),
            remarks: Vec::new(),
            opinion: None,
            last_words: lane.last_words.clone(),
            asked: lane.asked.clone(),
            is_sound: true,
            same_as: None,
            seconds: lane.seconds,
            cost: lane.cost,
            tokens: lane.tokens,
            reasons: Vec::new(),
            error: None,
        }
    }

    pub fn size(&self) -> Option<Changes> {
        Some(Changes { files: self.files?, added: self.added?, removed: self.removed? })
    }
}
