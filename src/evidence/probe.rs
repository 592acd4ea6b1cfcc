//! The judge's probe: a small program that calls each result where it suspects that they differ, and what it printed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CandidateId, Table};
use crate::names::LaneName;

pub type ProbeFiles = BTreeMap<PathBuf, String>;
/// By a case's label. One that is missing is unknown.
pub type Values = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    /// Laid over every tree.
    pub files: ProbeFiles,
    /// Laid over one lane's alone, to bridge its names.
    pub adapters: BTreeMap<LaneName, ProbeFiles>,
    pub run: String,
    pub cases: Vec<Case>,
    pub on_base: Values,
    /// For each different result, under its first lane's name.
    pub on_lanes: BTreeMap<LaneName, Values>,
    /// What was still wrong with it after its one repair.
    pub defect: Option<Defect>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub label: String,
    /// The judge's opinion; null for a free choice.
    pub expected: Option<String>,
    pub why: Option<String>,
    /// Whether the task asks for it, as against a convention or a preference.
    pub is_asked_for: bool,
    /// Cases that try one thing share this.
    pub group: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Defect {
    /// It would write outside the tree, or over a file of the project's or a lane's. It was not run.
    BadPath(PathBuf),
    /// It printed no value on these lanes.
    Silent(Vec<LaneName>),
    /// Most cases gave this value on every tree, which is then its own mistake.
    OneError(String),
}

impl Probe {
    pub fn value(&self, lane: &LaneName, case: &Case) -> Option<&String> {
        self.on_lanes.get(lane)?.get(&case.label)
    }

    /// The results that came after it was written, where it needs a bridge to each one's names.
    pub fn latecomers(&self, table: &Table) -> impl Iterator<Item = CandidateId> {
        let is_known = |lane: &LaneName| self.adapters.contains_key(lane) || self.on_lanes.contains_key(lane);
        let has_run = !self.on_lanes.is_empty() && !self.adapters.is_empty();
        table
            .ids()
            .filter(move |&id| has_run && table[id].has_changes && !table[id].lanes.iter().any(is_known))
    }

    /// Whether a result printed what the base does on every case, where a rival did not.
    pub fn is_as_the_base(&self, lane: &LaneName) -> bool {
        let is_same = |values: &Values| !values.is_empty() && *values == self.on_base;
        let differs =
            |values: &Values| values.iter().any(|(label, value)| self.on_base.get(label) != Some(value));
        self.on_lanes.get(lane).is_some_and(is_same) && self.on_lanes.values().any(differs)
    }
}
