//! Which checks a table still lacks. That does not depend on any ruling, so a ruling costs no check.

use std::collections::{BTreeMap, BTreeSet};

use super::outcome::TestOutcome::{Failed, Passed, Unknown, Unstable};
use super::outcome::{Reader, WHOLE_CHECK, fails_outside_tests};
use super::rows::{Grid, Row, Rulings};
use super::standing::{Standing, has_failed_check};
use super::table::{AttemptId, Pairing, Scope, Suite, Table};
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
    /// The result is about to be blamed, so set-up is to run on its own code first.
    pub is_afresh: bool,
}

/// To be asked again once these are in the table, until there are none.
pub fn wanted(table: &Table) -> Vec<Want> {
    // The base comes first and alone, since it shows whether the check names its tests.
    let Some(reader) = Reader::of(table) else { return vec![Want { pairing: Pairing::BASE, repeat: None }] };
    let mut pairings: BTreeSet<_> = table.ids().map(|attempt| Pairing::trusted(Some(attempt))).collect();
    for author in table.ids().filter(|&author| table[author].suite != Suite::Untouched) {
        pairings.extend(of_suite(reader, author));
    }
    pairings.retain(|&pairing| table.run(pairing).is_none());
    if pairings.is_empty() && table.is_final {
        return repeats(reader);
    }
    pairings.into_iter().map(|pairing| Want { pairing, repeat: None }).collect()
}

/// A lane's tests on its own code, then on the base and on every rival.
fn of_suite(reader: Reader, author: AttemptId) -> Vec<Pairing> {
    let table = reader.table;
    let own = |scope| Pairing::own(author, scope);
    let crossed = |scope| {
        let rivals = table.ids().filter(move |&rival| rival == author || !has_failed_check(reader, rival));
        rivals.map(Some).chain([None]).map(move |code| Pairing { code, tests: Some(author), scope })
    };
    let is_narrow = table[author].suite == Suite::Cases && reader.names_tests;
    if is_narrow && table.run(own(Scope::Tests)).is_none() {
        // This scope is nearly always sound, and cheap. Asking at once lets a worker try every suite on one build.
        return crossed(Scope::Tests).collect();
    }
    let Some(widest) = table.run(table.as_it_stands(author)) else { return Vec::new() };
    if widest.ending == Ending::TimedOut
        && has_failed_check(reader, author)
        && table.as_it_stands(author).tests.is_some()
    {
        return Vec::new();
    }
    if table.run(own(Scope::All)).is_none() && (!is_narrow || needs_whole_run(reader, author)) {
        return vec![own(Scope::All)];
    }
    match table.suite_scope(author) {
        Some(Scope::All) if is_narrow && table.run(own(Scope::Files)).is_none() => vec![own(Scope::Files)],
        scope => scope.into_iter().flat_map(crossed).collect(),
    }
}

/// Whether a part of its suite cannot tell how the lane does as it stands.
fn needs_whole_run(reader: Reader, author: AttemptId) -> bool {
    let table = reader.table;
    let Some(trusted) = table.run(Pairing::trusted(Some(author))) else { return false };
    let own = table.run(Pairing::own(author, Scope::Tests));
    let is_new_failure = |test: &str| {
        let is_covered = own.is_some_and(|own| own.results.tests.get(test).is_some())
            || table[author].replaced.contains(test);
        !is_covered && reader.observe(Pairing::BASE, test).outcome == Passed
    };
    table.suite_scope(author).is_none()
        || reader.is_broken(trusted)
        || fails_outside_tests(trusted)
        || trusted.results.tests.failures().any(|(test, _)| is_new_failure(test))
}

/// Of every outcome on which a verdict could come to rest, whatever is ruled.
fn repeats(reader: Reader) -> Vec<Want> {
    let table = reader.table;
    let rows = Grid::of(reader, &Rulings::new()).rows;
    let standings: Vec<_> = table.ids().map(|attempt| Standing::of(reader, &rows, attempt)).collect();
    // Results that are level on everything are a tie, and no repeat would make one of them the winner.
    let is_contested = table.attempts.len() == 1
        || rows.iter().any(Row::splits)
        || standings.iter().any(|standing| standing.has_failed_check);
    let could_be_won = is_contested && standings.iter().any(|standing| !standing.fixes.is_empty());

    let mut asked = BTreeMap::<Pairing, BTreeSet<String>>::new();
    for row in &rows {
        let is_users = row.test.author.is_none();
        let is_lost = |outcome| row.base.outcome == Passed && outcome != Passed;
        let is_fix = row.base_fails && row.those(Passed).next().is_some();
        let decides = could_be_won && (row.splits() || (is_users && is_fix));
        let blames = |outcome| matches!(outcome, Failed | Unstable) && (is_lost(outcome) || row.splits());
        // A name that only the base has may be one that changes from run to run.
        let is_in_doubt =
            is_users && could_be_won && row.results.iter().any(|square| is_lost(square.outcome));

        let mut squares: Vec<_> = row
            .results
            .iter()
            .filter(|square| {
                blames(square.outcome) || square.outcome == Unstable || (decides && square.outcome != Unknown)
            })
            .collect();
        if decides || is_in_doubt || row.base.outcome == Unstable {
            squares.push(&row.base);
        }
        for square in
            squares.into_iter().filter(|square| !square.is_confirmed && table.run(square.pairing).is_some())
        {
            asked.entry(square.pairing).or_default().insert(row.test.name.clone());
        }
    }

    let want = |(pairing, tests): (Pairing, BTreeSet<String>)| {
        let is_afresh = pairing.code.is_some_and(|attempt| was_blamed(reader, attempt));
        Want { pairing, repeat: Some(Repeat { number: table.runs(pairing).len(), tests, is_afresh }) }
    };
    asked.into_iter().map(want).collect()
}

/// Whether at first it failed what the base passes, or its own tests.
fn was_blamed(reader: Reader, attempt: AttemptId) -> bool {
    let table = reader.table;
    let Some(trusted) = table.first_run(Pairing::trusted(Some(attempt))) else { return false };
    let own = table.first_run(table.as_it_stands(attempt));
    let base = |test| reader.observe(Pairing::BASE, test).outcome;
    let mut failures = [trusted].into_iter().chain(own).flat_map(|run| run.results.tests.failures());
    failures.any(|(test, _)| base(test) != Failed)
        || (base(WHOLE_CHECK) == Passed && (reader.is_broken(trusted) || fails_outside_tests(trusted)))
}
