//! Which checks a table still lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::decide::decide;
use super::reader::TestOutcome::{Failed, Passed, Unknown, Unstable};
use super::reader::{Reader, fails_outside_tests};
use super::rows::{Row, Square, Trust};
use super::standing::has_failed_check;
use crate::evidence::{CandidateId, Opinion, Pairing, Rulings, Scope, Suite, Table};
use crate::runners::Ending;

#[derive(Debug, Clone, PartialEq)]
pub struct Want {
    pub pairing: Pairing,
    pub repeat: Option<Repeat>,
}

/// A run to confirm an earlier one, with no other check beside it.
#[derive(Debug, Clone, PartialEq)]
pub struct Repeat {
    /// The first may leave out files that have none of `tests`. The second runs everything.
    pub number: usize,
    pub tests: BTreeSet<String>,
    /// The result is about to be blamed, so it is to be set up and built from nothing.
    pub is_afresh: bool,
}

/// To be asked again once these are in the table, until there are none.
pub fn wanted(table: &Table, rulings: &Rulings) -> Vec<Want> {
    let lacking = |pairings: Vec<Pairing>| {
        let lacking =
            BTreeSet::from_iter(pairings).into_iter().filter(|&pairing| table.run(pairing).is_none());
        Some(Vec::from_iter(lacking.map(|pairing| Want { pairing, repeat: None })))
            .filter(|wants| !wants.is_empty())
    };
    // The base comes first and alone, since it shows whether the check names its tests.
    let Some(reader) = Reader::of(table) else { return vec![Want { pairing: Pairing::BASE, repeat: None }] };
    let authors = || table.ids().filter(|&author| table[author].suite != Suite::Untouched);
    lacking(table.sides().map(Pairing::trusted).collect())
        .or_else(|| lacking(authors().flat_map(|author| of_suite(reader, author)).collect()))
        .unwrap_or_else(|| if table.is_final { repeats(reader, rulings) } else { Vec::new() })
}

/// A lane's tests on its own code, on the base and on every rival.
fn of_suite(reader: Reader, author: CandidateId) -> Vec<Pairing> {
    let table = reader.table;
    let own = |scope| Pairing::own(author, scope);
    let crossed = |scope| {
        let is_worth_it =
            move |code: &Option<_>| code.is_none_or(|id| id == author || !has_failed_check(reader, id));
        table.sides().filter(is_worth_it).map(move |code| Pairing { code, tests: Some(author), scope })
    };
    // Where the user's tests do not get to their end, a part of its own cannot tell how it does.
    let is_whole = |run| !reader.is_broken(run) && !fails_outside_tests(run);
    let is_narrow = table[author].suite == Suite::Cases
        && reader.names_tests
        && table.run(Pairing::trusted(Some(author))).is_some_and(is_whole);
    if is_narrow && table.run(own(Scope::Tests)).is_none() {
        // This scope is nearly always sound, and cheap. Asking at once lets a worker try every suite on one build.
        return crossed(Scope::Tests).collect();
    }
    match table.suite_scope(author) {
        None => vec![own(Scope::All)],
        Some(scope) if table.run(own(scope)).is_some_and(|run| run.ending == Ending::TimedOut) => Vec::new(),
        Some(Scope::All) if is_narrow && table.run(own(Scope::Files)).is_none() => vec![own(Scope::Files)],
        Some(scope) => crossed(scope).collect(),
    }
}

/// What a winner or a blame rests on is always confirmed. Other trusted outcomes are if there are runs to spare.
fn repeats(reader: Reader, rulings: &Rulings) -> Vec<Want> {
    let table = reader.table;
    let verdict = decide(table, rulings, &Opinion::default());
    let is_fix = |row: &Row| row.base_fails && row.those(Passed).next().is_some();
    let decides = |row: &Row, square: &Square| {
        // A name that only the base has may be one that changes from run to run.
        let is_lost = row.base.outcome == Passed && row.results.iter().any(|other| other.outcome != Passed);
        row.trust == Trust::Trusted
            && square.outcome != Unknown
            && (row.splits() || is_fix(row) || (is_lost && square.pairing.code.is_none()))
    };
    let blames = |row: &Row, square: &Square| {
        let is_owed =
            row.base.outcome == Passed || row.dispute.is_some() || table.source(&row.test).is_for_task();
        let is_own = square.pairing.code == row.test.author
            && table.first_run(square.pairing).is_some_and(|run| run.is_second_hand);
        square.pairing.code.is_some()
            && square.outcome == Failed
            && (is_own || (row.trust == Trust::Trusted && is_owed))
    };
    let has_winner = verdict.outcome.winner().is_some();
    let needed = confirm(table, &verdict.rows, |row, square| {
        square.outcome == Unstable || blames(row, square) || (has_winner && decides(row, square))
    });
    let is_contested = table.candidates.len() == 1 || verdict.rows.iter().any(Row::splits);
    if !needed.is_empty()
        || !is_contested
        || verdict.standings.iter().all(|standing| standing.trusted_fixes == 0)
    {
        return needed;
    }
    Some(confirm(table, &verdict.rows, decides))
        .filter(|wants| wants.len() <= table.spare_runs())
        .unwrap_or_default()
}

fn confirm(table: &Table, rows: &[Row], is_wanted: impl Fn(&Row, &Square) -> bool) -> Vec<Want> {
    let mut asked = BTreeMap::<Pairing, (BTreeSet<String>, bool)>::new();
    for row in rows {
        let squares = row.results.iter().chain([&row.base]);
        for square in squares.filter(|square| !square.is_confirmed && table.run(square.pairing).is_some()) {
            if is_wanted(row, square) {
                let (tests, is_afresh) = asked.entry(square.pairing).or_default();
                tests.insert(row.test.name.clone());
                *is_afresh |= square.pairing.code.is_some() && square.outcome != Passed;
            }
        }
    }
    let want = |(pairing, (tests, is_afresh))| Want {
        pairing,
        repeat: Some(Repeat { number: table.runs(pairing).len(), tests, is_afresh }),
    };
    asked.into_iter().map(want).collect()
}
