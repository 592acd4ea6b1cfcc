//! All that a verdict rests on: the different results, and every run of the check.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Candidate, CandidateId, Side};
use crate::names::LaneName;
use crate::runners::{Ending, Results};

/// One version of a test: a candidate's, or the one that is run on them all.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    pub author: Side,
    pub name: String,
}

/// Who wrote a test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Base,
    /// Since the base. It was written for this task unless they have changed code too, which it may be about.
    User {
        is_for_task: bool,
    },
    /// In a file of `--test`.
    Hidden,
    /// In this run, or in one from which it was picked and not yet committed.
    Lane(LaneName),
}

impl Source {
    pub fn is_for_task(&self) -> bool {
        matches!(self, Self::Hidden | Self::User { is_for_task: true })
    }
}

/// How much of a lane's suite is run, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The tests that it added or changed.
    Tests,
    /// The files that those are in.
    Files,
    All,
}

/// One side's code under one side's tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pairing {
    pub code: Side,
    pub tests: Side,
    pub scope: Scope,
}

impl Pairing {
    pub const BASE: Self = Self::trusted(None);

    /// Under the user's tests alone, so that nothing that a lane did to the tests can help it.
    pub const fn trusted(code: Side) -> Self {
        Self { code, tests: None, scope: Scope::All }
    }

    pub fn own(id: CandidateId, scope: Scope) -> Self {
        Self { code: Some(id), tests: Some(id), scope }
    }
}

/// One run of the check on one tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRun {
    pub ending: Ending,
    pub results: Results,
    /// The name of its log in the run's folder of checks.
    pub log: String,
    /// For a repeat, the tests that it was to confirm. Others may have been left out of it.
    #[serde(default)]
    pub asked: BTreeSet<String>,
    /// It ran on a set-up or a build that was made for other code.
    #[serde(default)]
    pub is_second_hand: bool,
    /// What the check printed about a failure that is no test's.
    #[serde(default)]
    pub complaint: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    /// In the order of their trees, which says nothing about who made them.
    #[serde(alias = "attempts")]
    pub candidates: Vec<Candidate>,
    /// Of the tests that are run on every result and are not the base's. Only those that fail somewhere are sure to be here.
    #[serde(default)]
    pub sources: BTreeMap<String, Source>,
    /// The functions whose parameters the task spells out.
    #[serde(default)]
    pub given_signatures: BTreeSet<String>,
    /// Whether every lane has finished, so that no rival can still do better.
    pub is_final: bool,
    /// For each pairing its first run, and then any repeats, each of which ran alone.
    runs: Vec<(Pairing, Vec<TestRun>)>,
}

impl Table {
    pub fn new(candidates: Vec<Candidate>, is_final: bool) -> Self {
        Self { candidates, is_final, ..Self::default() }
    }

    /// The base, then each result.
    pub fn sides(&self) -> impl Iterator<Item = Side> + use<> {
        [None].into_iter().chain(self.ids().map(Some))
    }

    /// Each of those under the user's tests.
    pub fn trusted_runs(&self) -> impl Iterator<Item = &TestRun> {
        self.sides().filter_map(|side| self.run(Pairing::trusted(side)))
    }

    pub fn source(&self, test: &TestId) -> Source {
        match test.author {
            Some(author) => Source::Lane(self.name(author).clone()),
            None => self.sources.get(&test.name).cloned().unwrap_or(Source::Base),
        }
    }

    /// How many more runs of the check are worth it where no winner is at stake: each suite on each side, once.
    pub fn spare_runs(&self) -> usize {
        (self.candidates.len() + 1).pow(2).saturating_sub(self.all_runs().count())
    }

    pub fn ids(&self) -> impl Iterator<Item = CandidateId> + use<> {
        (0..self.candidates.len()).map(CandidateId)
    }

    pub fn name(&self, id: CandidateId) -> &LaneName {
        &self[id].lanes[0]
    }

    pub fn candidate_of(&self, lane: &LaneName) -> Option<CandidateId> {
        self.ids().find(|&id| self[id].lanes.contains(lane))
    }

    pub fn add(&mut self, pairing: Pairing, run: TestRun) {
        match self.runs.binary_search_by_key(&pairing, |(known, _)| *known) {
            Ok(place) => self.runs[place].1.push(run),
            Err(place) => self.runs.insert(place, (pairing, vec![run])),
        }
    }

    pub fn runs(&self, pairing: Pairing) -> &[TestRun] {
        self.runs.binary_search_by_key(&pairing, |(known, _)| *known).map_or(&[], |place| &self.runs[place].1)
    }

    pub fn all_runs(&self) -> impl Iterator<Item = &TestRun> {
        self.runs.iter().flat_map(|(_, runs)| runs)
    }

    pub fn first_run(&self, pairing: Pairing) -> Option<&TestRun> {
        self.runs(pairing).first()
    }

    /// The run that best stands for the pairing. A second repeat is of all of it, and ran alone.
    pub fn run(&self, pairing: Pairing) -> Option<&TestRun> {
        self.runs(pairing).get(2).or(self.first_run(pairing))
    }

    pub fn is_checked(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Otherwise all that is known of a run is its exit status.
    pub fn names_tests(&self) -> bool {
        self.all_runs().any(|run| !run.results.tests.is_empty() || !run.results.unloaded.is_empty())
    }

    /// The widest run of a result under its own tests.
    pub fn as_it_stands(&self, id: CandidateId) -> Pairing {
        let own = [Scope::All, Scope::Files, Scope::Tests].map(|scope| Pairing::own(id, scope));
        own.into_iter().find(|&own| self.run(own).is_some()).unwrap_or(Pairing::trusted(Some(id)))
    }

    /// The least of a lane's suite that has been seen to end as it does among all the tests.
    pub fn suite_scope(&self, author: CandidateId) -> Option<Scope> {
        let all = self.run(Pairing::own(author, Scope::All));
        let is_sound = |scope: &Scope| {
            let Some(TestRun { ending, results, .. }) = self.run(Pairing::own(author, *scope)) else {
                return false;
            };
            let kind = std::mem::discriminant;
            let agrees_with = |all: &TestRun| {
                results
                    .tests
                    .iter()
                    .all(|(test, result)| all.results.tests.get(test).map(kind) == Some(kind(result)))
            };
            let has_loaded = !results.tests.is_empty() && results.unloaded.is_empty();
            *scope == Scope::All
                || (has_loaded && (*ending == Ending::Passed || all.is_some_and(agrees_with)))
        };
        [Scope::Tests, Scope::Files, Scope::All].into_iter().find(is_sound)
    }
}

impl std::ops::IndexMut<CandidateId> for Table {
    fn index_mut(&mut self, id: CandidateId) -> &mut Candidate {
        &mut self.candidates[id.0]
    }
}

impl std::ops::Index<CandidateId> for Table {
    type Output = Candidate;

    fn index(&self, id: CandidateId) -> &Candidate {
        &self.candidates[id.0]
    }
}
