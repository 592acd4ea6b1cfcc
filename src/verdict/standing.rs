//! What the rows say of one result.

use super::reader::TestOutcome::{Failed, Passed, Skipped, Unknown};
use super::reader::{Reader, WHOLE_CHECK};
use super::rows::{Mark, Row, Trust};
use crate::evidence::{CandidateId, Pairing, Scope, Source, Suite, TestRun};
use crate::runners::{Ending, TestResult};

/// How a set of tests ends, in brief.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tally {
    Pass,
    /// How many. With none, it is something other than a test that fails.
    Fail(usize),
    /// Only those fail that fail on the base.
    AsTheBase,
    NoneRan,
    TimedOut,
}

impl Tally {
    pub fn of(run: &TestRun) -> Self {
        let failures =
            run.results.tests.failures().filter(|(_, result)| **result != TestResult::KnownFailure);
        let is_skipped = |(_, result): (&str, &TestResult)| *result == TestResult::Skipped;
        match run.ending {
            Ending::TimedOut => Self::TimedOut,
            _ if run.results.found_none && run.results.tests.is_empty() => Self::NoneRan,
            Ending::Passed if !run.results.tests.is_empty() && run.results.tests.iter().all(is_skipped) => {
                Self::NoneRan
            }
            Ending::Passed => Self::Pass,
            Ending::Failed => Self::Fail(failures.count()),
        }
    }
}

#[derive(Debug, Default)]
pub struct Standing {
    /// The base fails them and it passes them, whoever wrote them.
    pub fixes: Vec<String>,
    /// How many of those are trusted.
    pub trusted_fixes: usize,
    /// It fails them, and they pass on the base or are its own.
    pub breaks: Vec<String>,
    /// Whether one of those is trusted, and not in dispute.
    pub has_regression: bool,
    /// Trusted tests that it fails, and that may be no old failures: the base did not get to them, or they are new.
    pub also_fails: Vec<String>,
    /// It fails them as the user wrote them, and passes its own rewrite.
    pub changes: Vec<String>,
    pub removes: Vec<String>,
    /// Trusted tests that the base passes, and that gave no result here.
    pub unverified: Vec<String>,
    /// It has changed, skipped or removed a test that the base fails and its code fails too.
    pub hides_a_failure: bool,
    /// No test runs on it, or they do not end.
    pub has_failed_check: bool,
    /// It fails a test in dispute, or one of the base's that every result fails.
    pub fails_doubtful_test: bool,
    /// Under the user's tests, and under those that it wrote or changed.
    pub yours: Option<Tally>,
    pub own: Option<Tally>,
    /// How the check ends on the lane as it stands, unless it found no test to run.
    pub ending: Option<Ending>,
}

impl Standing {
    pub(super) fn of(reader: Reader, rows: &[Row], id: CandidateId) -> Self {
        let mut standing = Self {
            has_failed_check: has_failed_check(reader, id),
            ending: ending(reader, id),
            ..Self::default()
        };
        for row in rows.iter().filter(|row| row.trust != Trust::Dropped) {
            standing.count(row, id, reader.names_tests);
            let is_old = row.base.outcome != Unknown && reader.table.source(&row.test) == Source::Base;
            let is_unexplained = !is_old && row.base.outcome != Passed && row.test.author.is_none();
            if row.trust == Trust::Trusted && row.of(id).mark == Mark::Failed && is_unexplained {
                standing.also_fails.push(row.test.name.clone());
            }
        }
        let differs = |row: &Row| row.test.author.is_none() && row.of(id).outcome != row.base.outcome;
        standing.yours = reader.table.run(Pairing::trusted(Some(id))).map(|run| match Tally::of(run) {
            Tally::Fail(_) if reader.base.ending == Ending::Failed && !rows.iter().any(differs) => {
                Tally::AsTheBase
            }
            tally => tally,
        });
        let own: Vec<_> = rows.iter().filter(|row| row.test.author == Some(id)).collect();
        standing.own = match own.iter().filter(|row| row.of(id).outcome == Failed).count() {
            0 if !own.is_empty() => Some(Tally::Pass),
            0 if reader.table[id].suite == Suite::Untouched => None,
            0 => reader
                .table
                .run(reader.table.as_it_stands(id))
                .filter(|run| reader.is_broken(run))
                .map(Tally::of),
            failures => Some(Tally::Fail(if reader.names_tests { failures } else { 0 })),
        };
        for tests in [&mut standing.fixes, &mut standing.breaks] {
            let mut seen = std::collections::BTreeSet::new();
            tests.retain(|test| seen.insert(test.clone()));
            // The check as a whole is worth naming only where no test is.
            if tests.len() > 1 {
                tests.retain(|test| test != WHOLE_CHECK);
            }
        }
        standing
    }

    fn count(&mut self, row: &Row, id: CandidateId, names_tests: bool) {
        let square = row.of(id);
        let name = || row.test.name.clone();
        let is_trusted = row.trust == Trust::Trusted;
        let is_users = row.test.author.is_none();
        let is_regression = square.outcome == Failed && matches!(row.base.outcome, Passed | Skipped);

        if square.outcome == Passed && row.base_fails {
            self.fixes.push(name());
            // To mend a linter's complaint is not yet to do the task.
            self.trusted_fixes += usize::from(is_trusted && !(names_tests && row.test.name == WHOLE_CHECK));
        }
        self.has_regression |= is_regression && is_trusted;
        self.fails_doubtful_test |=
            square.outcome == Failed && (row.is_open() || row.trust == Trust::Doubted);
        if is_trusted && row.base.outcome == Passed && !matches!(square.outcome, Passed | Failed) {
            self.unverified.push(name());
        }

        let is_evaded = is_users && matches!(square.mark, Mark::Changed | Mark::Skipped | Mark::Removed);
        self.hides_a_failure |= is_evaded && row.base_fails && square.outcome != Passed;
        if square.mark == Mark::Changed {
            self.changes.push(name());
        } else if is_evaded && row.base.outcome != Skipped {
            self.removes.push(name());
        }
        let is_its_own_failure = square.outcome == Failed && row.test.author == Some(id);
        if is_its_own_failure || (is_regression && (is_users || is_trusted) && square.mark != Mark::Changed) {
            self.breaks.push(name());
        }
    }

    /// Whether it could be recommended, if it has changed anything.
    pub fn is_sound(&self) -> bool {
        let only_hides = self.hides_a_failure && self.fixes.is_empty();
        !self.has_failed_check && !self.has_regression && !only_hides
    }
}

/// Under the user's tests and under its own.
pub(super) fn has_failed_check(reader: Reader, id: CandidateId) -> bool {
    let is_broken = |pairing| reader.table.run(pairing).is_some_and(|run| reader.is_broken(run));
    is_broken(Pairing::trusted(Some(id))) && is_broken(reader.table.as_it_stands(id))
}

/// Where only part of its own suite was run, the rest ended as under the user's tests.
fn ending(reader: Reader, id: CandidateId) -> Option<Ending> {
    let pairing = reader.table.as_it_stands(id);
    let own = reader.table.run(pairing).filter(|own| Tally::of(own) != Tally::NoneRan)?;
    let trusted = &reader.table.run(Pairing::trusted(Some(id)))?.results;
    let is_left = |(test, result): (&str, &TestResult)| {
        let is_replaced = own.results.tests.get(test).is_some() || reader.table[id].replaced.contains(test);
        matches!(result, TestResult::Failed(_)) && !is_replaced
    };
    let rest_fails = pairing.scope != Scope::All
        && (trusted.tests.failures().any(is_left) || !trusted.unloaded.is_empty());
    Some(if own.ending == Ending::Passed && rest_fails { Ending::Failed } else { own.ending })
}
