//! The tests that tell anything apart, each with its outcome on every result, and how far it is trusted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::outcome::TestOutcome::{Failed, Passed, Skipped, Unknown, Unstable};
use super::outcome::{Observed, Reader, TestOutcome, WHOLE_CHECK};
use super::table::{AttemptId, Pairing, Scope, Side, Suite, Table, TestRun};
use crate::runners::{Ending, TestResult};

/// One version of a test.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    pub author: Side,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Authority {
    User,
    Judge,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    /// Whether the task asks for what the test demands.
    pub is_right: bool,
    pub by: Authority,
}

pub type Rulings = BTreeMap<TestId, Ruling>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user's, or ruled right.
    Trusted,
    /// The user's, but the task may have made it out of date.
    Disputed,
    /// A lane's.
    Claim,
    /// Ruled wrong.
    Dropped,
}

/// How one test stands with one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Passed,
    Failed,
    /// The run ended without it, as when its file does not load.
    NotRun,
    /// The lane's version passes, and the base's version does not.
    Changed,
    Skipped,
    Removed,
    /// It was not tried, or did not end the same way twice.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Square {
    /// Of this version of the test, whatever the lane did to its own copy.
    pub outcome: TestOutcome,
    pub mark: Mark,
    /// Where that was seen.
    pub pairing: Pairing,
    pub is_confirmed: bool,
}

#[derive(Debug)]
pub struct Row {
    pub test: TestId,
    pub base: Square,
    /// By result.
    pub results: Vec<Square>,
    /// Whether the base fails it, or cannot load or finish it where a result can.
    pub base_fails: bool,
    /// Whether most results fail this test of the user's, which the base passes.
    pub is_widely_broken: bool,
    /// Whether somebody who can read the task should say if it is right.
    pub is_dispute: bool,
    pub trust: Trust,
}

impl Row {
    pub fn of(&self, attempt: AttemptId) -> Square {
        self.results[attempt.0]
    }

    pub fn those(&self, outcome: TestOutcome) -> impl Iterator<Item = AttemptId> {
        (0..self.results.len()).map(AttemptId).filter(move |&attempt| self.of(attempt).outcome == outcome)
    }

    /// What the runner said as the result failed it.
    pub fn message<'t>(&self, table: &'t Table, attempt: AttemptId) -> Option<&'t str> {
        let square = Some(self.of(attempt)).filter(|square| square.outcome == Failed)?;
        let said = |run: &'t TestRun| match run.results.tests.get(&self.test.name) {
            Some(TestResult::Failed(message)) => Some(message.as_str()).filter(|message| !message.is_empty()),
            _ => None,
        };
        table.runs(square.pairing).iter().rev().find_map(said)
    }

    pub fn is_open(&self) -> bool {
        self.is_dispute && matches!(self.trust, Trust::Disputed | Trust::Claim)
    }

    /// Whether one result passes it and another fails it.
    pub fn splits(&self) -> bool {
        self.those(Passed).next().is_some() && self.those(Failed).next().is_some()
    }
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    pub rows: Vec<Row>,
    /// The tests that both passed and failed on the same code.
    pub flaky: BTreeSet<String>,
}

impl Grid {
    pub fn of(reader: Reader, rulings: &Rulings) -> Self {
        let mut builder = GridBuilder { reader, grid: Self::default() };
        for test in builder.users_tests() {
            builder.add_users_test(test);
        }
        for author in reader.table.ids() {
            builder.add_claims(author);
        }
        let mut grid = builder.grid;
        for row in &mut grid.rows {
            if let Some(ruling) = rulings.get(&row.test) {
                row.is_dispute = true;
                row.trust = if ruling.is_right { Trust::Trusted } else { Trust::Dropped };
            }
        }
        grid.rows.sort_by(|a, b| a.test.cmp(&b.test));
        grid
    }
}

struct GridBuilder<'a> {
    reader: Reader<'a>,
    grid: Grid,
}

fn names(run: &TestRun) -> impl Iterator<Item = &str> {
    run.results.tests.iter().map(|(name, _)| name)
}

impl<'a> GridBuilder<'a> {
    /// The base may not get to all of them.
    fn users_tests(&self) -> BTreeSet<&'a str> {
        let table = self.reader.table;
        let sides = table.ids().map(Some).chain([None]);
        sides
            .filter_map(|side| table.run(Pairing::trusted(side)))
            .flat_map(names)
            .chain([WHOLE_CHECK])
            .collect()
    }

    fn square(&mut self, pairing: Pairing, test: &str) -> Square {
        let Observed { outcome, is_confirmed, has_flipped } = self.reader.observe(pairing, test);
        if has_flipped {
            self.grid.flaky.insert(test.to_owned());
        }
        let mark = match outcome {
            Passed => Mark::Passed,
            Failed => Mark::Failed,
            Skipped => Mark::Skipped,
            Unknown if self.reader.table.run(pairing).is_some() => Mark::NotRun,
            Unknown | Unstable => Mark::Unknown,
        };
        Square { outcome, mark, pairing, is_confirmed }
    }

    /// The row as its own runs have it.
    fn row(&mut self, author: Side, scope: Scope, name: &str) -> Row {
        let under = |code| Pairing { code, tests: author, scope };
        let base = self.square(under(None), name);
        let mut results = Vec::new();
        for attempt in self.reader.table.ids() {
            results.push(self.square(under(Some(attempt)), name));
        }
        let is_reached = |square: &Square| {
            square.outcome == Passed && self.reader.gets_further(square.pairing, base.pairing)
        };
        let base_fails =
            base.outcome == Failed || (base.outcome == Unknown && results.iter().any(is_reached));
        for square in &mut results {
            // A fix that works only some of the time is no fix.
            if square.outcome == Unstable && base_fails && square.is_confirmed {
                square.outcome = Failed;
                square.mark = Mark::Failed;
            }
            // The user wrote the test first, and it loads here no better than on the base.
            if square.outcome == Unknown
                && base.outcome == Unknown
                && base_fails
                && author.is_none()
                && self.reader.fails_to_load_as_the_base(square.pairing)
            {
                square.outcome = Failed;
            }
            // A test that is unstable with no lane's help says nothing about any.
            if base.outcome == Unstable {
                square.outcome = Unknown;
                square.mark = Mark::Unknown;
            }
        }
        let test = TestId { author, name: name.to_owned() };
        let trust = if author.is_none() { Trust::Trusted } else { Trust::Claim };
        Row { test, base, results, base_fails, is_widely_broken: false, is_dispute: false, trust }
    }

    fn add_users_test(&mut self, name: &str) {
        let table = self.reader.table;
        let mut row = self.row(None, Scope::All, name);
        for attempt in table.ids().filter(|&attempt| table[attempt].suite != Suite::Untouched) {
            row.results[attempt.0] = self.with_own_version(&row, attempt);
        }
        // Where tests have names, the check as a whole cannot be out of date.
        if row.base.outcome == Passed && !(name == WHOLE_CHECK && self.reader.names_tests) {
            let failing = row.those(Failed).count();
            let rivals = table.attempts.iter().filter(|entrant| entrant.has_changes).count();
            row.is_widely_broken = failing >= 2 && failing * 2 > rivals;
            row.is_dispute =
                row.is_widely_broken || row.results.iter().any(|square| square.mark == Mark::Changed);
        }
        if row.is_dispute {
            row.trust = Trust::Disputed;
        }
        if row.base.outcome == Unstable || row.results.iter().any(|square| square.mark != row.base.mark) {
            self.grid.rows.push(row);
        }
    }

    /// Marks what a lane has done to its own copy of a test of the user's.
    fn with_own_version(&mut self, row: &Row, attempt: AttemptId) -> Square {
        let table = self.reader.table;
        let name = &*row.test.name;
        let original = row.of(attempt);
        let pairing = table.as_it_stands(attempt);
        let Some(run) = table.run(pairing).filter(|_| pairing != original.pairing) else { return original };
        let own = self.square(pairing, name);
        if name == WHOLE_CHECK && self.reader.names_tests {
            // It may have moved a module that the old tests import, or need its new tests for the coverage.
            let is_excused =
                original.outcome == Failed && own.outcome == Passed && row.base.outcome == Passed;
            return if is_excused && pairing.scope == Scope::All { own } else { original };
        }
        let has_its_file = pairing.scope == Scope::All || table[attempt].replaced.contains(name);
        let is_cut_short = self.reader.is_broken(run) && run.ending != Ending::Passed;
        let mark = match (own.outcome, original.outcome) {
            (Passed, Failed) => Mark::Changed,
            (Skipped, Passed | Failed) => Mark::Skipped,
            (Unknown, Passed | Failed) if has_its_file && !is_cut_short && row.base.outcome != Unknown => {
                Mark::Removed
            }
            // It has turned on a test that was skipped.
            (Failed, Skipped) => return own,
            _ => original.mark,
        };
        Square { mark, ..original }
    }

    fn add_claims(&mut self, author: AttemptId) {
        let table = self.reader.table;
        let Some(scope) = table.suite_scope(author) else { return };
        let own = table.run(Pairing::own(author, scope)).into_iter().flat_map(names);
        let whole = (!self.reader.names_tests).then_some(WHOLE_CHECK);
        for name in own.chain(whole) {
            let mut row = self.row(Some(author), scope, name);
            if row.of(author).outcome != Skipped && self.is_own_version(&row, author) {
                row.is_dispute = row.splits();
                self.grid.rows.push(row);
            }
        }
    }

    /// Whether the test is new, or ends differently on some code than the user's test of that name.
    fn is_own_version(&self, row: &Row, author: AttemptId) -> bool {
        let users = |code| self.reader.observe(Pairing::trusted(code), &row.test.name).outcome;
        let differs = |square: &Square| {
            let users = users(square.pairing.code);
            matches!((users, square.outcome), (Passed, Failed) | (Failed | Skipped, Passed))
        };
        let is_new = users(None) == Unknown && users(Some(author)) == Unknown;
        is_new || row.results.iter().chain([&row.base]).any(differs)
    }
}
