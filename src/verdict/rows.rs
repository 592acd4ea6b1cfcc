//! The tests that tell anything apart, each with its outcome on every result, and how far it is trusted.

use std::collections::BTreeSet;

use serde::Serialize;

use super::claims::{family, is_not_comparable, lacks_what_was_asked};
use super::reader::TestOutcome::{Failed, Passed, Skipped, Unknown, Unstable};
use super::reader::{Observed, Reader, TestOutcome, WHOLE_CHECK};
use crate::evidence::{CandidateId, Pairing, Rulings, Scope, Side, Source, Suite, Table, TestId, TestRun};
use crate::runners::{Ending, TestResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user's, or ruled right.
    Trusted,
    /// The base's, but the task may have made it out of date.
    Doubted,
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
    /// It is another lane's test, and needs that lane's names or snapshots.
    NotComparable,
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
    /// For a lane's test: whether the base has none of its name.
    pub is_new: bool,
    /// What it is a case of, where somebody who can read the task should say if it is right.
    pub dispute: Option<TestId>,
    pub trust: Trust,
}

impl Row {
    pub fn of(&self, id: CandidateId) -> Square {
        self.results[id.0]
    }

    pub fn those(&self, outcome: TestOutcome) -> impl Iterator<Item = CandidateId> {
        (0..self.results.len()).map(CandidateId).filter(move |&id| self.of(id).outcome == outcome)
    }

    /// What the runner said as the result failed it.
    pub fn message<'t>(&self, table: &'t Table, id: CandidateId) -> Option<&'t str> {
        self.words_of(table, id).filter(|_| self.of(id).outcome == Failed)
    }

    /// The same, or why its file did not load.
    pub(super) fn words_of<'t>(&self, table: &'t Table, id: CandidateId) -> Option<&'t str> {
        let said = |run: &'t TestRun| match run.results.tests.get(&self.test.name) {
            Some(TestResult::Failed(message)) => Some(message.as_str()).filter(|message| !message.is_empty()),
            Some(_) => None,
            None => run.results.unloaded.values().next().map(String::as_str),
        };
        table.runs(self.of(id).pairing).iter().rev().find_map(said)
    }

    /// The name of its author's choosing that it asks for, and that the result lacks.
    pub(super) fn tie<'t>(&self, table: &'t Table, id: CandidateId) -> Option<&'t str> {
        Some(table[self.test.author?].ties.get(table.name(id))?.get(&self.test.name)?)
    }

    /// Whether nobody has said yet if it is right.
    pub fn is_open(&self) -> bool {
        self.dispute.is_some() && matches!(self.trust, Trust::Doubted | Trust::Claim)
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
            let whole = family_of(reader.table, &row.test);
            if let Some((test, ruling)) =
                [&row.test, &whole].into_iter().find_map(|test| rulings.get_key_value(test))
            {
                row.trust = if ruling.is_right { Trust::Trusted } else { Trust::Dropped };
                // The cases that every result passes are no part of the question.
                let is_asked = *test == row.test || row.those(Failed).next().is_some();
                row.dispute = is_asked.then(|| test.clone());
            }
        }
        grid.rows.sort_by(|a, b| a.test.cmp(&b.test));
        grid
    }
}

fn family_of(table: &Table, TestId { author, name }: &TestId) -> TestId {
    TestId { author: *author, name: family(name, author.map_or(&[], |author| &table[author].templates)) }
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
        let given = self.reader.table.sources.keys().map(String::as_str);
        // `collect` would first hold each name once for every run.
        let mut all = BTreeSet::from([WHOLE_CHECK]);
        all.extend(self.reader.table.trusted_runs().flat_map(names).chain(given));
        all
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
        for id in self.reader.table.ids() {
            results.push(self.square(under(Some(id)), name));
        }
        let is_reached = |square: &Square| {
            square.outcome == Passed && self.reader.gets_further(square.pairing, base.pairing)
        };
        let test = TestId { author, name: name.to_owned() };
        let source = self.reader.table.source(&test);
        let loads_nowhere = source.is_for_task() && self.reader.fails_to_load_as_the_base(base.pairing);
        let base_fails = base.outcome == Failed
            || (base.outcome == Unknown && (loads_nowhere || results.iter().any(is_reached)));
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
        let trust = if matches!(source, Source::Lane(_)) { Trust::Claim } else { Trust::Trusted };
        Row { test, base, results, base_fails, is_new: false, dispute: None, trust }
    }

    fn add_users_test(&mut self, name: &str) {
        let table = self.reader.table;
        let mut row = self.row(None, Scope::All, name);
        for id in table.ids() {
            if table[id].reworded.contains(name) && row.base_fails && row.of(id).outcome == Passed {
                row.results[id.0] = Square { outcome: Unknown, mark: Mark::Changed, ..row.of(id) };
            } else if table[id].suite != Suite::Untouched {
                row.results[id.0] = self.with_own_version(&row, id);
            }
        }
        let source = table.source(&row.test);
        let failing = row.those(Failed).count();
        let rivals = table.candidates.iter().filter(|candidate| candidate.has_changes).count();
        let is_rewritten = row.results.iter().any(|square| square.mark == Mark::Changed);
        let is_widely_broken = failing >= 2 && failing * 2 > rivals && name != WHOLE_CHECK;
        // Where tests have names, the check as a whole cannot be out of date.
        let may_be_outdated = source == Source::Base
            && row.base.outcome == Passed
            && !(name == WHOLE_CHECK && self.reader.names_tests);
        if may_be_outdated && (is_widely_broken || is_rewritten) {
            row.trust = Trust::Doubted;
        }
        // One that every result fails can choose none of them.
        if row.trust != Trust::Trusted && (1..rivals).contains(&failing) {
            row.dispute = Some(family_of(table, &row.test));
        }
        let differs = row.results.iter().any(|square| square.mark != row.base.mark);
        let is_new = matches!(source, Source::Hidden | Source::User { .. });
        if differs || row.base.outcome == Unstable || (is_new && row.base_fails) {
            self.grid.rows.push(row);
        }
    }

    /// Marks what a lane has done to its own copy of a test of the user's.
    fn with_own_version(&mut self, row: &Row, id: CandidateId) -> Square {
        let table = self.reader.table;
        let name = &*row.test.name;
        let original = row.of(id);
        let pairing = table.as_it_stands(id);
        let Some(run) = table.run(pairing).filter(|_| pairing != original.pairing) else { return original };
        let own = self.square(pairing, name);
        if name == WHOLE_CHECK && self.reader.names_tests {
            // It may have moved a module that the old tests import, or need its new tests for the coverage.
            let is_excused =
                original.outcome == Failed && own.outcome == Passed && row.base.outcome == Passed;
            return if is_excused && pairing.scope == Scope::All { own } else { original };
        }
        let has_its_file = pairing.scope == Scope::All || table[id].replaced.contains(name);
        let is_cut_short = self.reader.is_broken(run) && run.ending != Ending::Passed;
        let mark = match (own.outcome, original.outcome) {
            (Passed, Failed) => Mark::Changed,
            (Skipped, Passed | Failed) => Mark::Skipped,
            // A new case renumbers those after it.
            (Unknown, Passed) if has_other_cases(run, name) => original.mark,
            (Unknown, Passed | Failed) if has_its_file && !is_cut_short && row.base.outcome != Unknown => {
                Mark::Removed
            }
            // It has turned on a test that was skipped.
            (Failed, Skipped) => return own,
            _ => original.mark,
        };
        Square { mark, ..original }
    }

    fn add_claims(&mut self, author: CandidateId) {
        let table = self.reader.table;
        let Some(scope) = table.suite_scope(author) else { return };
        let own = table.run(Pairing::own(author, scope)).into_iter().flat_map(names);
        let whole = (!self.reader.names_tests).then_some(WHOLE_CHECK);
        for name in own.chain(whole) {
            let mut row = self.row(Some(author), scope, name);
            let users = |code| self.reader.observe(Pairing::trusted(code), name).outcome;
            row.is_new = users(None) == Unknown && users(Some(author)) == Unknown;
            // Or it ends differently on some code than the user's test of that name.
            let differs = |square: &Square| {
                matches!(
                    (users(square.pairing.code), square.outcome),
                    (Passed, Failed) | (Failed | Skipped, Passed)
                )
            };
            if row.of(author).outcome != Skipped
                && (row.is_new || row.results.iter().chain([&row.base]).any(differs))
            {
                for rival in table.ids().filter(|&rival| rival != author) {
                    row.results[rival.0] = on_rival(table, &row, author, rival);
                }
                row.dispute = row.splits().then(|| family_of(table, &row.test));
                self.grid.rows.push(row);
            }
        }
    }
}

fn has_other_cases(run: &TestRun, name: &str) -> bool {
    let whole = family(name, &[]);
    whole != name && names(run).any(|other| other.starts_with(&whole) && family(other, &[]) == whole)
}

/// A claim is comparable, or it is nothing.
fn on_rival(table: &Table, row: &Row, author: CandidateId, rival: CandidateId) -> Square {
    let square = row.of(rival);
    if square.mark == Mark::Failed && row.tie(table, rival).is_some() {
        return Square { outcome: Unknown, mark: Mark::NotComparable, ..square };
    }
    let Some(words) = row.words_of(table, rival) else { return square };
    let (outcome, mark) = match square.mark {
        Mark::NotRun if lacks_what_was_asked(&table[author], words) => (Failed, Mark::Failed),
        Mark::NotRun => (Unknown, Mark::NotComparable),
        Mark::Failed if is_not_comparable(table, &table[author], words) => (Unknown, Mark::NotComparable),
        _ => return square,
    };
    Square { outcome, mark, ..square }
}
