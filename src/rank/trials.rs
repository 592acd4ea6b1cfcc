//! What was run, and how each test stood in it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Mark;
use crate::results::{Results, TestResult, Verdict, missing_names};

/// The one test of a check that names none.
pub const WHOLE_CHECK: &str = "the check";

/// One run of the check on one tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub verdict: Verdict,
    pub results: Results,
}

/// Every number in these is a place in `all`.
#[derive(Debug, Default)]
pub struct Trials {
    pub all: Vec<Trial>,
    pub base: usize,
    pub lanes: Vec<LaneTrials>,
    pub crossings: Vec<Crossing>,
    /// Tests that ended differently in two runs on the same tree.
    pub flaky: BTreeSet<String>,
}

#[derive(Debug, Clone, Default)]
pub struct LaneTrials {
    pub own: usize,
    /// The base's version of the tests that it touched: under the base's code, then under its own.
    pub original: Option<[usize; 2]>,
    pub changes_code: bool,
}

/// One lane's tests under everybody's code.
#[derive(Debug, Default)]
pub struct Crossing {
    pub author: usize,
    pub base: usize,
    /// By lane, the author too.
    pub lanes: BTreeMap<usize, usize>,
    /// The names that the author's code brings, and the task does not ask for.
    pub private_names: BTreeSet<String>,
}

impl Trial {
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Passed
    }

    /// Whether it failed with nothing to show that any test can pass here.
    pub fn is_dead(&self) -> bool {
        self.verdict == Verdict::Failed && !self.results.has_pass()
    }

    /// As a compiler, a linter or a coverage threshold makes it.
    pub fn fails_outside_tests(&self) -> bool {
        !self.passed() && (!self.results.has_failure() || self.verdict == Verdict::TimedOut)
    }

    pub fn message(&self, test: &str) -> Option<&str> {
        match self.results.tests.get(test)? {
            TestResult::Failed(message) => Some(message.as_str()).filter(|message| !message.is_empty()),
            _ => None,
        }
    }

    /// Whether the test fails, or never ran, for want of one of these names.
    pub fn lacks_any(&self, test: &str, names: &BTreeSet<String>) -> bool {
        match self.results.tests.get(test) {
            Some(_) => missing_names(self.message(test).unwrap_or("")).any(|name| names.contains(name)),
            None => !self.results.missing_names.is_disjoint(names),
        }
    }
}

impl Trials {
    /// Otherwise all that is known is the exit status.
    pub fn has_named_tests(&self) -> bool {
        let mut whole = self.lanes.iter().map(|lane| lane.own).chain([self.base]);
        whole.any(|trial| !self.all[trial].results.tests.is_empty())
    }
}

/// Reads trials by test, or by exit status, and passes over flaky tests.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub trials: &'a Trials,
    pub is_by_test: bool,
}

impl<'a> Reading<'a> {
    /// In no order that can be relied on.
    pub fn tests(self, trial: usize) -> impl Iterator<Item = &'a str> {
        let named = self.trials.all[trial]
            .results
            .tests
            .iter()
            .map(|(name, _)| name)
            .filter(move |_| self.is_by_test);
        named
            .chain((!self.is_by_test).then_some(WHOLE_CHECK))
            .filter(|test| !self.trials.flaky.contains(*test))
    }

    pub fn failures(self, trial: usize) -> impl Iterator<Item = &'a str> {
        let run = &self.trials.all[trial];
        let named = run.results.tests.failures().map(|(name, _)| name).filter(move |_| self.is_by_test);
        named
            .chain((!self.is_by_test && !run.passed()).then_some(WHOLE_CHECK))
            .filter(|test| !self.trials.flaky.contains(*test))
    }

    pub fn has(self, trial: usize, test: &str) -> bool {
        !self.is_by_test || self.trials.all[trial].results.tests.get(test).is_some()
    }

    pub fn mark(self, trial: usize, test: &str) -> Mark {
        let trial = &self.trials.all[trial];
        match trial.results.tests.get(test).filter(|_| self.is_by_test) {
            Some(TestResult::Passed) => Mark::Passed,
            Some(TestResult::Failed(_)) => Mark::Failed,
            Some(TestResult::Skipped) => Mark::Skipped,
            None => match (self.is_by_test, trial.passed()) {
                (true, true) => Mark::Removed,
                (true, false) => Mark::NotRun,
                (false, true) => Mark::Passed,
                (false, false) => Mark::Failed,
            },
        }
    }
}
