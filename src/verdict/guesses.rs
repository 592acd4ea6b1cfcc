//! What orders the results that trusted tests leave level. None of it makes a winner.

use std::collections::BTreeSet;

use super::reader::TestOutcome::{Failed, Passed};
use super::rows::{Row, Trust};
use super::standing::Standing;
use crate::evidence::{CandidateId, Table};
use crate::runners::Ending;
use crate::text::identifiers;

/// A record counts from this many runs on.
const FEWEST_RUNS: usize = 3;

/// Weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    PassesCheck,
    ChangesCode,
    ChangesLooks,
    Claims,
    Record,
    Agreement,
    Cautions,
    Size,
    Name,
}

/// The lower score is the better.
pub(super) fn scores(table: &Table, rows: &[Row], id: CandidateId, standing: &Standing) -> [(Guess, i64); 8] {
    let candidate = &table[id];
    // To pass an old test that rivals have rewritten is no merit.
    let is_doubted =
        |test: &&String| rows.iter().any(|row| row.trust == Trust::Doubted && row.test.name == **test);
    let cautions = [&standing.breaks, &standing.breaks, &standing.changes, &standing.removes];
    [
        (Guess::PassesCheck, (standing.ending != Some(Ending::Passed)).into()),
        (Guess::ChangesCode, (!candidate.changes_code).into()),
        (Guess::ChangesLooks, candidate.shows_nothing_new.into()),
        (Guess::Claims, -share_of_claims(table, rows, id)),
        (Guess::Record, -i64::from(candidate.record)),
        (Guess::Agreement, -i64::from(candidate.agreement)),
        (Guess::Cautions, cautions.into_iter().flatten().filter(|test| !is_doubted(test)).count() as i64),
        (Guess::Size, candidate.size as i64),
    ]
}

/// In thousandths, of the claims that could be tried on it. Each rival counts once, so that nobody wins by
/// writing more tests, and a test that only its author passes counts for nothing.
fn share_of_claims(table: &Table, rows: &[Row], id: CandidateId) -> i64 {
    let share_of = |rival: CandidateId| {
        let claims = rows.iter().filter(|row| {
            row.trust == Trust::Claim
                && row.test.author == Some(rival)
                && row.of(rival).outcome == Passed
                && row.those(Passed).count() > 1
        });
        let tried: Vec<_> = claims
            .map(|row| row.of(id).outcome)
            .filter(|outcome| matches!(outcome, Passed | Failed))
            .collect();
        (1000 * tried.iter().filter(|outcome| **outcome == Passed).count()).checked_div(tried.len())
    };
    let shares: Vec<_> = table.ids().filter(|&rival| rival != id).filter_map(share_of).collect();
    shares.iter().sum::<usize>().checked_div(shares.len()).unwrap_or(1000) as i64
}

/// The words on the lines that a change adds or removes, each with its file and its sign.
#[derive(Debug, Default)]
pub struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    /// Comments are passed over, since no two models word them alike.
    pub fn add(&mut self, file: &str, hunks: &str) {
        for (sign, line) in hunks.lines().filter_map(|line| line.split_at_checked(1)) {
            if matches!(sign, "+" | "-")
                && !["#", "//"].iter().any(|start| line.trim_start().starts_with(start))
            {
                self.0.extend(identifiers(line).map(|word| format!("{file} {sign}{word}")));
            }
        }
    }

    /// The share of their words that both have, in thousandths.
    fn likeness(&self, other: &Self) -> u32 {
        let shared = self.0.intersection(&other.0).count();
        (1000 * shared / (self.0.len() + other.0.len() - shared).max(1)) as u32
    }
}

/// For each result, given with the number of lanes that have it, the sum of its likeness to every other lane.
pub fn agreement(results: &[(Vocabulary, usize)]) -> Vec<u32> {
    let with_all = |own: &Vocabulary| {
        results.iter().map(|(other, lanes)| own.likeness(other) * *lanes as u32).sum::<u32>()
    };
    results.iter().map(|(own, _)| with_all(own) - own.likeness(own)).collect()
}

/// In thousandths, from whether a model was picked in each of its runs: here if there are enough, else anywhere.
pub fn pick_rate(here: &[bool], anywhere: &[bool]) -> Option<u32> {
    let runs = [here, anywhere].into_iter().find(|runs| runs.len() >= FEWEST_RUNS)?;
    Some((1000 * runs.iter().filter(|was_picked| **was_picked).count() / runs.len()) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_agrees_with_its_twins_and_with_changes_in_the_same_words() {
        let result = |file, hunks, lanes| {
            let mut words = Vocabulary::default();
            words.add(file, hunks);
            (words, lanes)
        };
        let results = [
            result("a", "+x = y\n z", 1),
            result("a", "+ x=y\n+# why", 1),
            result("a", "-x = y", 1),
            result("b", "+x", 3),
        ];
        assert_eq!(agreement(&results), [1000, 1000, 0, 2000]);
    }

    #[test]
    fn the_record_here_comes_first_and_none_counts_before_three_runs() {
        let anywhere = [true, true, true, false];
        assert_eq!(pick_rate(&[false, false], &[false, false]), None);
        assert_eq!(pick_rate(&[false, false], &anywhere), Some(750));
        assert_eq!(pick_rate(&[false; 3], &anywhere), Some(0));
    }
}
