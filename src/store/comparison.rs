//! A run's latest comparison, whole. `pick`, `revise`, the judge and every screen work from this.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufReader;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Docket, Given, Run, migration};
use crate::error::{At, Error, Problem, Result};
use crate::names::{LaneName, ModelId};
use crate::verdict::{Authority, Opinion, Table, Verdict, decide};
use crate::{digest, files};

const FILE: &str = "table.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Contested {
    pub version: u64,
    /// The arguments that stand for the next comparison, and `check` in the settings as they were given.
    pub given: Given,
    pub check_in_settings: Option<String>,
    /// The command that ran.
    pub check: Option<String>,
    pub table: Table,
    /// In the order of the table's results.
    pub facts: Vec<ResultFacts>,
    /// Where no lane has changed a file, a digest of each lane's answer, which is then its result.
    pub answers: BTreeMap<LaneName, String>,
    /// The lanes that have no snapshot.
    pub absent: BTreeMap<LaneName, Problem>,
    /// Changed files that can be spoilt without the check noticing.
    pub unread: Vec<PathBuf>,
    /// The tests that were given by `--test` and that some result fails. No lane is to hear of them.
    pub held_out: BTreeSet<String>,
    pub measures: Option<Measures>,
    pub docket: Docket,
    pub opinion: Opinion,
    pub judgement: Option<Judgement>,
    pub notes: Vec<String>,
}

/// What is shown of a result, and decides nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResultFacts {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
    pub cautions: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Measures {
    pub command: String,
    pub base: Option<Measure>,
    /// For each different result, under its first lane's name; null where it failed or printed no number.
    pub lanes: BTreeMap<LaneName, Option<Measure>>,
}

/// The last number that a command printed, over a few runs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Measure {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

impl std::fmt::Display for Measure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { median, least, most } = self;
        if least == most {
            write!(formatter, "{median}")
        } else {
            write!(formatter, "{median} ({least} to {most})")
        }
    }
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

impl Contested {
    pub const VERSION: u64 = 1;

    pub fn verdict(&self) -> Verdict {
        decide(&self.table, &self.docket.rulings(&self.table), &self.opinion)
    }

    /// Stands for every lane's work as it was compared.
    pub fn results(&self) -> String {
        let entrants = self.table.attempts.iter();
        let trees: BTreeMap<_, _> =
            entrants.flat_map(|entrant| entrant.lanes.iter().map(|lane| (lane, &entrant.tree))).collect();
        digest::of(&(trees, &self.answers))
    }

    /// Forgets its opinion and its rulings.
    pub fn dismiss_judge(&mut self) {
        self.opinion = Opinion::default();
        self.judgement = None;
        for entry in &mut self.docket.0 {
            if entry.ruling.as_ref().is_some_and(|ruling| ruling.by == Authority::Judge) {
                entry.ruling = None;
                entry.reason = None;
            }
        }
    }

    pub fn are_answers(&self) -> bool {
        !self.answers.is_empty()
    }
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

impl Run {
    /// It holds the user's rulings, so one that cannot be read is an error, and is not written over.
    pub fn comparison(&self) -> Result<Option<Contested>> {
        let file = self.own_folder.join(FILE);
        if !file.exists() {
            return Ok(migration::comparison_of_version_2(self));
        }
        let reader = BufReader::new(std::fs::File::open(&file).at("read", &file)?);
        match serde_json::from_reader::<_, Contested>(reader) {
            Ok(Contested { version, .. }) if version > Contested::VERSION => {
                Err(Error::NewerRecord { file, version })
            }
            Ok(contested) => Ok(Some(contested)),
            Err(error) => Err(Error::DamagedRecord { file, problem: error.to_string() }),
        }
    }

    pub fn write_comparison(&self, contested: &Contested) -> Result<()> {
        files::write_json_durably(&self.own_folder.join(FILE), contested)
    }
}
