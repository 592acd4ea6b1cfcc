//! The order of the results, and how sure it is.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::outcome::TestOutcome::{Failed, Passed};
use super::outcome::{Reader, WHOLE_CHECK};
use super::rows::{Authority, Grid, Row, Ruling, Rulings, TestId, Trust};
use super::standing::Standing;
use super::table::{AttemptId, Table};
use crate::runners::Ending;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Trusted tests show that it does something that the base does not, and put it ahead of every other result.
    Clear,
    /// The judge put it first, or its rulings did.
    Judged,
    /// It passes a test that the base fails, but trusted tests do not set it apart from a rival.
    Tie,
    /// It breaks no trusted test, but nothing trusted shows that the task was done.
    Unproven,
}

/// What the judge's two orders agree on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opinion {
    /// The results that it weighed, best first. It could not tell those of one rank apart.
    pub ranks: Vec<Vec<AttemptId>>,
    /// Those that it found to do the task.
    pub does_the_task: BTreeSet<AttemptId>,
}

/// What orders results that the trusted tests leave level, weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    ChangesCode,
    DisputedTests,
    Claims,
    PassesCheck,
    Record,
    Agreement,
    Cautions,
    Size,
    Name,
}

#[derive(Debug)]
pub struct Dispute {
    pub test: TestId,
    pub passing: Vec<AttemptId>,
    pub failing: Vec<AttemptId>,
    pub ruling: Option<Ruling>,
    /// How many pairs of leaders an answer would tell apart, or how many leaders it could bring down.
    pub weight: usize,
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// Best first.
    pub order: Vec<AttemptId>,
    /// Of the first. With none, no result is recommended.
    pub confidence: Option<Confidence>,
    /// The sound results that no other is ahead of.
    pub leaders: Vec<AttemptId>,
    /// What put the first ahead of the second, if that was a guess.
    pub guess: Option<Guess>,
    /// The result that `pick` takes unasked: a clear or judged winner, or one that leads.
    pub choice: Option<AttemptId>,
    /// The tests that set that one apart.
    pub grounds: Vec<TestId>,
    /// By result.
    pub standings: Vec<Standing>,
    pub rows: Vec<Row>,
    /// Those that would settle the most come first, and those that split the results alike are together.
    pub disputes: Vec<Dispute>,
    pub flaky: BTreeSet<String>,
}

impl Verdict {
    pub fn row(&self, test: &TestId) -> Option<&Row> {
        self.rows.binary_search_by(|row| row.test.cmp(test)).ok().map(|place| &self.rows[place])
    }
}

pub fn decide(table: &Table, rulings: &Rulings, opinion: &Opinion) -> Verdict {
    let users: Rulings =
        rulings.clone().into_iter().filter(|(_, ruling)| ruling.by == Authority::User).collect();
    let needs_no_judge = Field::of(table, &users).verdict(&users);
    // The judge does not overrule trusted tests.
    if needs_no_judge.confidence == Some(Confidence::Clear) {
        return needs_no_judge;
    }
    let mut verdict =
        if users == *rulings { needs_no_judge } else { Field::of(table, rulings).verdict(rulings) };
    if verdict.confidence == Some(Confidence::Clear) {
        verdict.confidence = Some(Confidence::Judged);
    }
    if !opinion.ranks.is_empty() {
        apply(opinion, &users, &mut verdict);
    }
    verdict
}

fn apply(opinion: &Opinion, users: &Rulings, verdict: &mut Verdict) {
    // The user outranks the judge, so it cannot put first a result that fails a test which they ruled right.
    let is_overruled = |attempt: AttemptId| {
        let mut right =
            verdict.rows.iter().filter(|row| users.get(&row.test).is_some_and(|ruling| ruling.is_right));
        right.any(|row| row.of(attempt).outcome == Failed && row.splits())
    };
    let rank = |attempt: AttemptId| {
        let place = opinion.ranks.iter().position(|rank| rank.contains(&attempt));
        (is_overruled(attempt), place.unwrap_or(usize::MAX))
    };
    let mut order = verdict.order.clone();
    order.sort_by_key(|&attempt| rank(attempt));
    let best: Vec<_> = order.iter().copied().filter(|&attempt| rank(attempt) == rank(order[0])).collect();
    let does_the_task = |attempt: &AttemptId| opinion.does_the_task.contains(attempt);

    if let [winner] = best[..]
        && does_the_task(&winner)
    {
        verdict.grounds.retain(|_| verdict.choice == Some(winner));
        verdict.confidence = Some(Confidence::Judged);
        verdict.choice = Some(winner);
        verdict.guess = None;
        verdict.order = order;
        return;
    }
    // With no winner of its own, it only moves down those that both of its orders put lower.
    if verdict.leaders.contains(&order[0]) && order[0] != verdict.order[0] {
        verdict.choice = None;
        verdict.guess = None;
    }
    if verdict.leaders.contains(&order[0]) {
        verdict.leaders.retain(|leader| best.contains(leader));
        verdict.order = order;
    }
    if verdict.choice.is_none_or(|choice| !does_the_task(&choice)) {
        verdict.choice = None;
        if verdict.confidence == Some(Confidence::Judged) {
            verdict.confidence = Some(Confidence::Tie);
        }
    }
}

/// The results under one set of rulings.
struct Field<'a> {
    table: &'a Table,
    grid: Grid,
    standings: Vec<Standing>,
}

impl<'a> Field<'a> {
    /// With no check, every result is as sound as any other.
    fn of(table: &'a Table, rulings: &Rulings) -> Self {
        let reader = Reader::of(table);
        let grid = reader.map(|reader| Grid::of(reader, rulings)).unwrap_or_default();
        let standing =
            |attempt| reader.map(|reader| Standing::of(reader, &grid.rows, attempt)).unwrap_or_default();
        Self { table, standings: table.ids().map(standing).collect(), grid }
    }

    fn verdict(self, rulings: &Rulings) -> Verdict {
        let mut order: Vec<_> = self.table.ids().collect();
        order.sort_by_cached_key(|&attempt| {
            (
                self.by_trusted_tests(attempt),
                self.guesses(attempt).map(|(_, score)| score),
                self.table.name(attempt),
            )
        });
        let is_leader = |attempt: &AttemptId| {
            self.is_candidate(*attempt)
                && !self
                    .rivals(*attempt)
                    .any(|rival| self.is_candidate(rival) && self.is_ahead(rival, *attempt))
        };
        let leaders: Vec<_> = order.iter().copied().filter(is_leader).collect();
        let first =
            order.first().copied().filter(|&first| self.is_candidate(first) && self.table.is_checked());
        let confidence = first.map(|first| self.confidence(first));
        let choice = order.iter().copied().find(|&attempt| self.leads(attempt));
        Verdict {
            guess: self.guess(&order),
            grounds: choice.map(|choice| self.grounds(choice)).unwrap_or_default(),
            disputes: self.disputes(&leaders, rulings),
            order,
            confidence,
            leaders,
            choice,
            standings: self.standings,
            rows: self.grid.rows,
            flaky: self.grid.flaky,
        }
    }

    fn standing(&self, attempt: AttemptId) -> &Standing {
        &self.standings[attempt.0]
    }

    fn rivals(&self, attempt: AttemptId) -> impl Iterator<Item = AttemptId> + use<> {
        self.table.ids().filter(move |&rival| rival != attempt)
    }

    fn rows(&self, trust: Trust) -> impl Iterator<Item = &Row> {
        self.grid.rows.iter().filter(move |row| row.trust == trust)
    }

    fn is_candidate(&self, attempt: AttemptId) -> bool {
        self.table[attempt].has_changes && self.standing(attempt).is_sound()
    }

    /// It passes a trusted test that the other fails, and fails none that the other passes.
    fn is_ahead(&self, one: AttemptId, other: AttemptId) -> bool {
        let beats = |winner, loser| {
            let by_test = self.rows(Trust::Trusted).any(|row| parts(row, winner, loser));
            by_test || (self.standing(loser).has_failed_check && !self.standing(winner).has_failed_check)
        };
        beats(one, other) && !beats(other, one)
    }

    fn is_ahead_of_all(&self, attempt: AttemptId) -> bool {
        self.rivals(attempt).all(|rival| self.is_ahead(attempt, rival))
    }

    fn confidence(&self, first: AttemptId) -> Confidence {
        let standing = self.standing(first);
        let is_proven = standing.trusted_fixes > 0;
        let is_apart = self.is_ahead_of_all(first);
        let is_spotless = standing.unverified.is_empty() && !standing.fails_open_dispute;
        let is_over = self.table.is_final && !self.rivals(first).any(|rival| self.table[rival].is_cut_short);
        if is_proven && is_apart && is_spotless && is_over {
            Confidence::Clear
        } else if is_proven || (!standing.fixes.is_empty() && !is_apart) {
            Confidence::Tie
        } else {
            Confidence::Unproven
        }
    }

    /// Whether all that is known, claims included, speaks for this result. A clear winner leads too.
    fn leads(&self, attempt: AttemptId) -> bool {
        let standing = self.standing(attempt);
        // A test of the user's that most results fail is often the thing that is out of date.
        let only_ahead_counts = self.grid.rows.iter().any(|row| row.is_widely_broken && row.is_open());
        let is_beaten = |rival| {
            self.is_ahead(attempt, rival)
                || (!only_ahead_counts
                    && self.standing(rival).fails_open_dispute
                    && !self.is_ahead(rival, attempt))
        };
        self.table.is_final
            && self.is_candidate(attempt)
            && !standing.fixes.is_empty()
            && !standing.fails_open_dispute
            && self.rivals(attempt).all(is_beaten)
    }

    /// The tests that it passes and a rival fails; or with no rival, those that it fixes.
    fn grounds(&self, attempt: AttemptId) -> Vec<TestId> {
        let passed = self
            .grid
            .rows
            .iter()
            .filter(|row| row.trust != Trust::Dropped && row.of(attempt).outcome == Passed);
        let mut telling: Vec<_> =
            passed.filter(|row| row.splits() || (row.base_fails && self.table.attempts.len() == 1)).collect();
        if telling.len() > 1 {
            telling.retain(|row| row.test.name != WHOLE_CHECK);
        }
        telling.into_iter().map(|row| row.test.clone()).collect()
    }

    fn by_trusted_tests(&self, attempt: AttemptId) -> TrustedRank {
        let passes = self.rows(Trust::Trusted).filter(|row| row.of(attempt).outcome == Passed);
        TrustedRank {
            is_idle: !self.table[attempt].has_changes,
            is_unsound: !self.standing(attempt).is_sound(),
            behind: self.rivals(attempt).filter(|&rival| self.is_ahead(rival, attempt)).count(),
            fixes: Reverse(self.standing(attempt).trusted_fixes),
            passes: Reverse(passes.count()),
        }
    }

    /// The lower score is the better.
    fn guesses(&self, attempt: AttemptId) -> [(Guess, i64); 8] {
        let entrant = &self.table[attempt];
        let standing = self.standing(attempt);
        let disputed = self.rows(Trust::Disputed).filter(|row| row.of(attempt).outcome == Failed).count();
        let cautions = standing.breaks.len() * 2 + standing.changes.len() + standing.removes.len();
        [
            (Guess::ChangesCode, (!entrant.changes_code).into()),
            (Guess::DisputedTests, disputed as i64),
            (Guess::Claims, -self.share_of_claims(attempt)),
            (Guess::PassesCheck, (standing.ending != Some(Ending::Passed)).into()),
            (Guess::Record, -i64::from(entrant.record)),
            (Guess::Agreement, -i64::from(entrant.agreement)),
            (Guess::Cautions, cautions as i64),
            (Guess::Size, entrant.size as i64),
        ]
    }

    /// In thousandths, of the claims that could be tried on it. Each rival counts once, so that nobody
    /// wins by writing more tests.
    fn share_of_claims(&self, attempt: AttemptId) -> i64 {
        let share_of = |rival: AttemptId| {
            let claims = self
                .rows(Trust::Claim)
                .filter(|row| row.test.author == Some(rival) && row.of(rival).outcome == Passed);
            let tried: Vec<_> = claims
                .map(|row| row.of(attempt).outcome)
                .filter(|outcome| matches!(outcome, Passed | Failed))
                .collect();
            (1000 * tried.iter().filter(|outcome| **outcome == Passed).count()).checked_div(tried.len())
        };
        let shares: Vec<_> = self.rivals(attempt).filter_map(share_of).collect();
        shares.iter().sum::<usize>().checked_div(shares.len()).unwrap_or(1000) as i64
    }

    fn guess(&self, order: &[AttemptId]) -> Option<Guess> {
        let [first, second, ..] = *order else { return None };
        if !self.is_candidate(first) || self.by_trusted_tests(first) != self.by_trusted_tests(second) {
            return None;
        }
        let mut pairs = self.guesses(first).into_iter().zip(self.guesses(second));
        Some(pairs.find(|(own, next)| own != next).map_or(Guess::Name, |((guess, _), _)| guess))
    }

    fn disputes(&self, leaders: &[AttemptId], rulings: &Rulings) -> Vec<Dispute> {
        let dispute = |row: &Row| {
            let among_leaders =
                |outcome| row.those(outcome).filter(|attempt| leaders.contains(attempt)).count();
            Dispute {
                test: row.test.clone(),
                passing: row.those(Passed).collect(),
                failing: row.those(Failed).collect(),
                ruling: rulings.get(&row.test).cloned(),
                weight: among_leaders(Failed) * among_leaders(Passed).max(1),
            }
        };
        let mut disputes: Vec<_> = self.grid.rows.iter().filter(|row| row.is_dispute).map(dispute).collect();
        let lanes = |attempts: &[AttemptId]| {
            BTreeSet::from_iter(attempts.iter().map(|&attempt| self.table.name(attempt)))
        };
        disputes.sort_by_cached_key(|dispute| {
            (
                dispute.ruling.is_some(),
                Reverse(dispute.weight),
                lanes(&dispute.passing),
                lanes(&dispute.failing),
            )
        });
        disputes
    }
}

/// The lower is the better, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TrustedRank {
    /// Doing nothing ranks below every try.
    is_idle: bool,
    is_unsound: bool,
    /// How many results are ahead of it.
    behind: usize,
    fixes: Reverse<usize>,
    passes: Reverse<usize>,
}

fn parts(row: &Row, winner: AttemptId, loser: AttemptId) -> bool {
    row.of(winner).outcome == Passed && row.of(loser).outcome == Failed
}
