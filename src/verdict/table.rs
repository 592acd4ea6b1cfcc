//! All that a verdict rests on: the different results, and every run of the check.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::names::{LaneName, TreeId};
use crate::runners::{Ending, Results};

/// A place among a table's results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttemptId(pub usize);

/// Whose code, or whose tests. `None` is the base's, which are the user's.
pub type Side = Option<AttemptId>;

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

    pub fn own(attempt: AttemptId, scope: Scope) -> Self {
        Self { code: Some(attempt), tests: Some(attempt), scope }
    }
}

/// One run of the check on one tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestRun {
    pub ending: Ending,
    pub results: Results,
    /// The name of its log in the run's folder of checks.
    pub log: String,
    /// For a repeat, the tests that it was to confirm. Others may have been left out of it.
    #[serde(default)]
    pub asked: BTreeSet<String>,
}

/// What a lane did to the tests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suite {
    #[default]
    Untouched,
    /// It changed files of test cases, which can be run by themselves.
    Cases,
    /// It changed helpers, data or settings, which any test may read.
    Shared,
}

/// One distinct result.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entrant {
    /// The lanes that have exactly this result, by name. The first speaks for them all.
    pub lanes: Vec<LaneName>,
    /// The base with its work.
    pub tree: TreeId,
    pub has_changes: bool,
    /// Its agent was stopped in the middle of a turn, so it might have done better.
    pub is_cut_short: bool,
    /// Other than tests, lock files and prose.
    pub changes_code: bool,
    pub suite: Suite,
    /// The user's tests that are in files from which it has removed lines.
    pub replaced: BTreeSet<String>,
    /// In thousandths: how often the user has picked its model, and how like the other results it is.
    pub record: u32,
    pub agreement: u32,
    /// The lines of code that it adds and removes.
    pub size: u64,
}

impl Entrant {
    /// Of which no more is known.
    pub fn new(lanes: Vec<LaneName>, tree: TreeId) -> Self {
        Self {
            lanes,
            tree,
            has_changes: true,
            is_cut_short: false,
            changes_code: true,
            suite: Suite::Untouched,
            replaced: BTreeSet::new(),
            record: 0,
            agreement: 0,
            size: 0,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub attempts: Vec<Entrant>,
    /// Whether every lane has finished, so that no rival can still do better.
    pub is_final: bool,
    /// For each pairing its first run, and then any repeats, each of which ran alone.
    runs: Vec<(Pairing, Vec<TestRun>)>,
}

impl Table {
    pub fn new(attempts: Vec<Entrant>, is_final: bool) -> Self {
        Self { attempts, is_final, runs: Vec::new() }
    }

    pub fn ids(&self) -> impl Iterator<Item = AttemptId> + use<> {
        (0..self.attempts.len()).map(AttemptId)
    }

    pub fn name(&self, attempt: AttemptId) -> &LaneName {
        &self[attempt].lanes[0]
    }

    pub fn attempt_of(&self, lane: &LaneName) -> Option<AttemptId> {
        self.ids().find(|&attempt| self[attempt].lanes.contains(lane))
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
    pub fn as_it_stands(&self, attempt: AttemptId) -> Pairing {
        let own = [Scope::All, Scope::Files, Scope::Tests].map(|scope| Pairing::own(attempt, scope));
        own.into_iter().find(|&own| self.run(own).is_some()).unwrap_or(Pairing::trusted(Some(attempt)))
    }

    /// The least of a lane's suite that has been seen to end as it does among all the tests.
    pub fn suite_scope(&self, author: AttemptId) -> Option<Scope> {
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

impl std::ops::IndexMut<AttemptId> for Table {
    fn index_mut(&mut self, attempt: AttemptId) -> &mut Entrant {
        &mut self.attempts[attempt.0]
    }
}

impl std::ops::Index<AttemptId> for Table {
    type Output = Entrant;

    fn index(&self, attempt: AttemptId) -> &Entrant {
        &self.attempts[attempt.0]
    }
}
