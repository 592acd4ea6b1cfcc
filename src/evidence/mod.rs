//! What a comparison stores: the results, every run of the check, the rulings and the judge's opinion.
//! It holds facts, and no sentence of ours. No I/O.

mod candidate;
mod disputes;
mod judgement;
mod look;
mod probe;
mod table;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use candidate::{Candidate, CandidateId, ChangedFile, Changes, Edited, Role, Shortcomings, Side, Suite};
pub use disputes::{Authority, NumberedDispute, NumberedDisputes, Ruling, Rulings};
pub use judgement::{Borrowing, JudgeRound, Judgement, Opinion};
pub use look::{Look, Picture, SCREENS, TALLEST};
pub use probe::{Case, Defect, Probe, ProbeFiles, Values};
use serde::{Deserialize, Serialize};
pub use table::{Pairing, Scope, Source, Table, TestId, TestRun};

use crate::digest;
use crate::error::Problem;
use crate::names::LaneName;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evidence {
    pub version: u64,
    /// The arguments that stand for the next comparison, and `check` in the settings as they were given.
    pub given: Given,
    pub check_in_settings: Option<String>,
    /// The commands that ran.
    pub check: Option<String>,
    pub setup: Option<String>,
    pub table: Table,
    /// Where no lane has changed a file, a digest of each lane's answer, which is then its result.
    pub answers: BTreeMap<LaneName, String>,
    /// The lanes that have no snapshot.
    pub absent: BTreeMap<LaneName, Problem>,
    /// Changed files that can be spoilt without the check noticing.
    pub unread: Vec<PathBuf>,
    pub measures: Option<Measures>,
    pub looks: Vec<Look>,
    /// The lanes changed components or styles, of a project that can be served.
    pub is_visual: bool,
    #[serde(rename = "docket")]
    pub numbered: NumberedDisputes,
    pub opinion: Opinion,
    pub judgement: Option<Judgement>,
    /// It outlasts the judgement, and is run again when a lane changes.
    pub probe: Option<Probe>,
    pub circumstances: Vec<Circumstance>,
}

/// The arguments of a comparison that later ones keep.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    pub check: Option<String>,
    /// Relative to the checkout.
    pub tests: Option<Vec<PathBuf>>,
    pub measure: Option<String>,
    pub screenshots: Option<Vec<String>>,
}

/// Something that was learnt on the way, and that the table does not show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    /// There is no check. This is the command that `auto` would be.
    Unchecked(Option<String>),
    /// The check could not run until it had the project's usual set-up.
    NeededSetUp(String),
    /// The base does better with these ignored files of the checkout.
    NeededFiles(Vec<PathBuf>),
    /// The user has written or changed these test files since the base.
    UsersTests(Vec<PathBuf>),
    /// The user's version of these loads on no result, so the base's ran.
    GaveWay(Vec<PathBuf>),
    /// The check ran no test of these files of `--test`.
    HiddenNotRun(Vec<PathBuf>),
    /// The lane has merged, rebased or changed branch.
    Moved(LaneName),
    LeftOut(LaneName, Omission, Vec<PathBuf>),
}

/// Why something in a lane is not part of its work.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Omission {
    Nested,
    EditedCopy,
    Ignored,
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

impl Given {
    pub fn or(self, earlier: Self) -> Self {
        Self {
            check: self.check.or(earlier.check),
            tests: self.tests.or(earlier.tests),
            measure: self.measure.or(earlier.measure),
            screenshots: self.screenshots.or(earlier.screenshots),
        }
    }
}

impl Evidence {
    pub const VERSION: u64 = 2;

    /// Stands for every lane's work as it was compared.
    pub fn results(&self) -> String {
        let candidates = self.table.candidates.iter();
        let trees: BTreeMap<_, _> =
            candidates.flat_map(|one| one.lanes.iter().map(|lane| (lane, &one.tree))).collect();
        digest::of(&(trees, &self.answers))
    }

    pub fn rulings(&self) -> Rulings {
        self.numbered.rulings(&self.table)
    }

    /// Forgets its opinion and its rulings.
    pub fn dismiss_judge(&mut self) {
        self.opinion = Opinion::default();
        self.judgement = None;
        for entry in &mut self.numbered.0 {
            if entry.ruling.as_ref().is_some_and(|ruling| ruling.by == Authority::Judge) {
                entry.ruling = None;
                entry.reason = None;
            }
        }
    }

    pub fn look(&self, lane: Option<&LaneName>, path: &str) -> Option<&Look> {
        self.looks.iter().find(|look| look.lane.as_ref() == lane && look.path == path)
    }

    pub fn looks_of(&self, id: CandidateId) -> impl Iterator<Item = &Look> {
        self.looks.iter().filter(move |look| look.lane.as_ref() == Some(self.table.name(id)))
    }

    pub fn is_as_the_base(&self, look: &Look) -> bool {
        look.failure.is_none()
            && self.look(None, &look.path).is_some_and(|base| base.pictures == look.pictures)
    }

    pub fn are_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Whether the user has given tests that no lane is to hear of.
    pub fn has_hidden_tests(&self) -> bool {
        self.given.tests.iter().flatten().next().is_some()
    }
}
