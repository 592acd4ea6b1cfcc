//! What the judge has said.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::CandidateId;
use crate::error::Problem;
use crate::names::{LaneName, ModelId};

/// What its two orders agree on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Opinion {
    /// The results that it weighed, best first. It could not tell those of one rank apart.
    pub ranks: Vec<Vec<CandidateId>>,
    /// Those that it found to do the task.
    pub does_the_task: BTreeSet<CandidateId>,
    /// It found the best of them equally good, so that its order is only a preference.
    pub is_taste: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub model: ModelId,
    /// Of the answers used, whether they were paid for now or earlier.
    pub cost: Option<f64>,
    /// Where it found the cause, before it saw any result.
    pub cause: Option<String>,
    /// What it said then that a right solution must do, and keep.
    pub checklist: Vec<String>,
    /// The first is on all the results. A second is on the two that its orders disagreed about.
    pub rulings: Vec<JudgeRound>,
    /// By each result's first lane: its sentence on the result, and the points of the checklist that it meets.
    pub remarks: BTreeMap<LaneName, String>,
    pub meets: BTreeMap<LaneName, Vec<usize>>,
    /// Whether it found, in both orders, that no result does the task.
    pub none_does: bool,
    /// What its first choice would gain from the others.
    #[serde(default)]
    pub bring_over: Vec<Borrowing>,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JudgeRound {
    /// As the judge first saw them: its candidate 1, 2 and so on.
    pub lanes: Vec<LaneName>,
    /// The first places, as far as both orders agree.
    pub order: Vec<LaneName>,
    pub reason: Option<String>,
    pub error: Option<Problem>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Borrowing {
    pub from: LaneName,
    pub what: String,
}

impl Judgement {
    pub fn new(model: ModelId) -> Self {
        Self {
            model,
            cost: None,
            cause: None,
            checklist: Vec::new(),
            rulings: Vec::new(),
            remarks: BTreeMap::new(),
            meets: BTreeMap::new(),
            none_does: false,
            bring_over: Vec::new(),
            against: Vec::new(),
            agree: None,
            disagree: None,
            shortened: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.rulings.iter().any(|round| round.error.is_some())
    }
}
