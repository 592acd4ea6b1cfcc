//! How one test stands on one tree, once its repeats are counted.

use crate::evidence::{Pairing, Table, TestRun};
use crate::runners::{Ending, TestResult};

/// Stands for all of the check that is no named test: compiling, linting, loading, ending in time.
pub const WHOLE_CHECK: &str = "the check";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    Failed,
    Skipped,
    /// Its file did not load, the run stopped short of it, or nothing reported it.
    Unknown,
    /// It ended one way and then another.
    Unstable,
}

#[derive(Debug, Clone, Copy)]
pub struct Observed {
    pub outcome: TestOutcome,
    /// Whether it has been repeated as often as it will be.
    pub is_confirmed: bool,
    /// Whether it both passed and failed.
    pub has_flipped: bool,
}

/// Reads a table's runs in the light of the base's.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub table: &'a Table,
    pub base: &'a TestRun,
    pub names_tests: bool,
}

impl<'a> Reader<'a> {
    pub fn of(table: &'a Table) -> Option<Self> {
        Some(Self { table, base: table.run(Pairing::BASE)?, names_tests: table.names_tests() })
    }

    /// Two runs that disagree call for a third. The last two then decide, since they ran alone.
    pub fn observe(self, pairing: Pairing, test: &str) -> Observed {
        let runs = self.table.runs(pairing);
        let mut seen = [TestOutcome::Unknown; 3];
        let mut count = 0;
        for (number, run) in runs.iter().enumerate().take(seen.len()) {
            if number == 0 || run.asked.contains(test) || run.results.tests.get(test).is_some() {
                seen[count] = self.in_run(run, test);
                count += 1;
            }
        }
        let (outcome, agrees) = match seen[..count] {
            [] => (TestOutcome::Unknown, false),
            [only] => (only, false),
            [.., earlier, last] if earlier == last => (last, true),
            _ => (TestOutcome::Unstable, false),
        };
        // A failure on what was built for other code may be the build's.
        let is_stale = seen[0] == TestOutcome::Failed && runs.first().is_some_and(|run| run.is_second_hand);
        let comparable = &seen[usize::from(is_stale)..];
        // Waiting out the time limit again would cost too much.
        let is_last = runs.len() >= seen.len() || runs.iter().any(|run| run.ending == Ending::TimedOut);
        Observed {
            outcome,
            is_confirmed: agrees || is_last,
            has_flipped: comparable.contains(&TestOutcome::Passed)
                && comparable.contains(&TestOutcome::Failed),
        }
    }

    fn in_run(self, run: &TestRun, test: &str) -> TestOutcome {
        if test == WHOLE_CHECK {
            return self.whole_check(run);
        }
        match run.results.tests.get(test) {
            Some(TestResult::Passed) => TestOutcome::Passed,
            Some(TestResult::Failed(_) | TestResult::KnownFailure) => TestOutcome::Failed,
            Some(TestResult::Skipped) => TestOutcome::Skipped,
            None => TestOutcome::Unknown,
        }
    }

    fn whole_check(self, run: &TestRun) -> TestOutcome {
        if self.is_broken(run) {
            return TestOutcome::Failed;
        }
        let base_fails = self.is_broken(self.base) || fails_outside_tests(self.base);
        match run.ending {
            Ending::Passed => TestOutcome::Passed,
            // The base's failing tests kept it from whatever follows them, which may have been failing all along.
            _ if fails_outside_tests(run) && (base_fails || self.base.ending == Ending::Passed) => {
                TestOutcome::Failed
            }
            // This run's failing tests hide whether it would fail where the base does.
            _ if base_fails => TestOutcome::Unknown,
            _ => TestOutcome::Passed,
        }
    }

    /// Whether it did not get as far with its tests as the base does.
    pub fn is_broken(self, run: &TestRun) -> bool {
        let results = &run.results;
        let should_have_tests = run.ending != Ending::Passed || !self.base.results.tests.is_empty();
        run.ending == Ending::TimedOut
            || (results.tests.is_empty() && should_have_tests)
            || results.unloaded.keys().any(|file| !self.base.results.unloaded.contains_key(file))
    }

    pub fn fails_to_load_as_the_base(self, pairing: Pairing) -> bool {
        let is_shared = |file| self.base.results.unloaded.contains_key(file);
        self.table.run(pairing).is_some_and(|run| run.results.unloaded.keys().any(is_shared))
    }

    /// Whether a run has loaded or finished something that the run on the base could not.
    pub fn gets_further(self, run: Pairing, on_base: Pairing) -> bool {
        let Some((run, on_base)) = self.table.run(run).zip(self.table.run(on_base)) else { return false };
        (on_base.ending == Ending::TimedOut && run.ending != Ending::TimedOut)
            || on_base.results.unloaded.keys().any(|file| !run.results.unloaded.contains_key(file))
    }
}

/// As a compiler, a linter or a threshold of coverage makes it.
pub(super) fn fails_outside_tests(run: &TestRun) -> bool {
    run.ending != Ending::Passed && !run.results.has_failure() && run.results.unloaded.is_empty()
}
