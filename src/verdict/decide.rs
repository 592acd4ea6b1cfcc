//! The order of the results, and whether the first has won.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::disputes::{Dispute, disputes};
use super::guesses::{Guess, scores};
use super::outcome::{Decider, Doubt, Outcome};
use super::reader::TestOutcome::{Failed, Passed};
use super::reader::{Reader, WHOLE_CHECK, fails_outside_tests};
use super::rows::{Grid, Row, Trust};
use super::standing::Standing;
use crate::evidence::{Authority, Candidate, CandidateId, Evidence, Opinion, Pairing, Rulings, Table};

#[derive(Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Best first.
    pub order: Vec<CandidateId>,
    /// The sound results that no other is ahead of.
    pub leaders: Vec<CandidateId>,
    /// What put the first ahead of the second, if that was a guess.
    pub guess: Option<Guess>,
    /// By result.
    pub standings: Vec<Standing>,
    pub rows: Vec<Row>,
    pub disputes: Vec<Dispute>,
    pub flaky: BTreeSet<String>,
    /// The tests that the user gave for this task, and that the base fails and no result passes.
    pub unmet: Vec<String>,
}

impl Verdict {
    pub fn of(evidence: &Evidence) -> Self {
        decide(&evidence.table, &evidence.rulings(), &evidence.opinion)
    }

    pub fn standing(&self, id: CandidateId) -> &Standing {
        &self.standings[id.0]
    }

    pub fn cases<'v>(&'v self, dispute: &'v Dispute) -> impl Iterator<Item = &'v Row> {
        dispute.cases.iter().map(|&case| &self.rows[case])
    }

    /// The first of the order, where the evidence names any.
    pub fn recommended(&self) -> Option<CandidateId> {
        self.outcome.confidence().and(self.order.first().copied())
    }
}

pub fn decide(table: &Table, rulings: &Rulings, opinion: &Opinion) -> Verdict {
    let users: Rulings =
        rulings.clone().into_iter().filter(|(_, ruling)| ruling.by == Authority::User).collect();
    let needs_no_judge = Field::of(table, &users).verdict(&users);
    // The judge does not overrule the user's tests.
    if needs_no_judge.outcome.is_clear() || !needs_no_judge.unmet.is_empty() {
        return needs_no_judge;
    }
    let mut verdict =
        if users == *rulings { needs_no_judge } else { Field::of(table, rulings).verdict(rulings) };
    if let Outcome::Winner { by, .. } = &mut verdict.outcome {
        *by = Decider::Judge;
    }
    if !opinion.ranks.is_empty() {
        apply(opinion, &mut verdict);
    }
    verdict
}

fn apply(opinion: &Opinion, verdict: &mut Verdict) {
    // The user outranks the judge, so it cannot put first a result that fails a test which they ruled right.
    let is_overruled = |id: CandidateId| {
        verdict.disputes.iter().any(|Dispute { ruling, passing, failing, .. }| {
            ruling.as_ref().is_some_and(|ruling| ruling.is_right && ruling.by == Authority::User)
                && failing.contains(&id)
                && !passing.is_empty()
        })
    };
    let rank = |id: CandidateId| {
        (is_overruled(id), opinion.ranks.iter().position(|rank| rank.contains(&id)).unwrap_or(usize::MAX))
    };
    let mut order = verdict.order.clone();
    order.sort_by_key(|&id| rank(id));
    let best: Vec<_> = order.iter().copied().filter(|&id| rank(id) == rank(order[0])).collect();
    let does_the_task = |id: &CandidateId| opinion.does_the_task.contains(id);

    if let [who] = best[..]
        && does_the_task(&who)
        && !(opinion.is_taste && opinion.does_the_task.len() > 1)
    {
        verdict.outcome = Outcome::Winner { who, by: Decider::Judge };
        verdict.guess = None;
        verdict.order = order;
        return;
    }
    // With no winner of its own, it only moves down those that both of its orders put lower.
    if verdict.leaders.contains(&order[0]) {
        verdict.guess.take_if(|_| order[0] != verdict.order[0]);
        verdict.leaders.retain(|leader| best.contains(leader));
        verdict.order = order;
    }
    let stands = |id: &CandidateId| does_the_task(id) && *id == verdict.order[0];
    verdict.outcome = match verdict.outcome {
        Outcome::Winner { who, .. } if !stands(&who) => Outcome::UsersCall { why: Doubt::Level, taken: None },
        Outcome::UsersCall { why, taken } => Outcome::UsersCall { why, taken: taken.filter(stands) },
        other => other,
    };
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
        let standing = |id| reader.map(|reader| Standing::of(reader, &grid.rows, id)).unwrap_or_default();
        Self { table, standings: table.ids().map(standing).collect(), grid }
    }

    fn verdict(self, rulings: &Rulings) -> Verdict {
        let mut order: Vec<_> = self.table.ids().collect();
        order.sort_by_cached_key(|&id| {
            (self.by_trusted_tests(id), self.guesses(id).map(|(_, score)| score), self.table.name(id))
        });
        let is_leader = |&id: &CandidateId| {
            self.is_fit(id) && !self.rivals(id).any(|rival| self.is_fit(rival) && self.is_ahead(rival, id))
        };
        let leaders: Vec<_> = order.iter().copied().filter(is_leader).collect();
        let unmet = self.unmet();
        let outcome = match order.first() {
            _ if !self.table.is_checked() => Outcome::UsersCall { why: Doubt::Unchecked, taken: None },
            Some(&first) if self.is_fit(first) && unmet.is_empty() => self.outcome(first),
            _ => Outcome::NoneWillDo,
        };
        Verdict {
            outcome,
            guess: self.guess(&order),
            disputes: disputes(self.table, &self.grid.rows, &leaders, rulings),
            order,
            leaders,
            unmet,
            standings: self.standings,
            rows: self.grid.rows,
            flaky: self.grid.flaky,
        }
    }

    fn standing(&self, id: CandidateId) -> &Standing {
        &self.standings[id.0]
    }

    fn rivals(&self, id: CandidateId) -> impl Iterator<Item = CandidateId> + use<> {
        self.table.ids().filter(move |&rival| rival != id)
    }

    fn trusted(&self) -> impl Iterator<Item = &Row> {
        self.grid.rows.iter().filter(|row| row.trust == Trust::Trusted)
    }

    fn is_fit(&self, id: CandidateId) -> bool {
        self.table[id].has_changes && self.standing(id).is_sound()
    }

    /// It passes a trusted test that the other fails, and fails none that the other passes.
    fn is_ahead(&self, one: CandidateId, other: CandidateId) -> bool {
        let beats = |winner, loser| {
            self.trusted().any(|row| row.of(winner).outcome == Passed && row.of(loser).outcome == Failed)
                || (self.standing(loser).has_failed_check && !self.standing(winner).has_failed_check)
        };
        beats(one, other) && !beats(other, one)
    }

    fn unmet(&self) -> Vec<String> {
        let fails_everywhere = |row: &&Row| {
            self.table.source(&row.test).is_for_task() && row.base_fails && row.those(Passed).next().is_none()
        };
        self.trusted().filter(fails_everywhere).map(|row| row.test.name.clone()).collect()
    }

    fn outcome(&self, first: CandidateId) -> Outcome {
        let standing = self.standing(first);
        let is_apart = self.rivals(first).all(|rival| self.is_ahead(first, rival));
        let is_over = self.table.is_final && !self.rivals(first).any(|rival| self.table[rival].is_cut_short);
        let shows_something =
            standing.fixes.iter().any(|test| test != WHOLE_CHECK || !self.table.names_tests());
        let Candidate { untested, unreached, test_inputs, .. } = &self.table[first];
        let fails_beside = |side| self.table.run(Pairing::trusted(side)).is_some_and(fails_outside_tests);
        let fails_later = fails_beside(Some(first)) && !fails_beside(None);
        let why = match standing.trusted_fixes {
            0 if is_apart || !shows_something => Doubt::Unproven,
            _ if !is_apart => Doubt::Level,
            _ if !is_over => Doubt::Unfinished,
            _ if standing.fails_doubtful_test => Doubt::FailsDoubtfulTest,
            _ if !standing.also_fails.is_empty() || fails_later => Doubt::FailsLater,
            _ if !standing.unverified.is_empty() || !untested.is_empty() || !unreached.is_empty() => {
                Doubt::Untested
            }
            _ if !test_inputs.is_empty() => Doubt::ChangesTestInputs,
            _ => return Outcome::Winner { who: first, by: Decider::Tests },
        };
        let is_alone = !self.rivals(first).any(|rival| self.is_fit(rival));
        Outcome::UsersCall { why, taken: (is_over && is_alone && shows_something).then_some(first) }
    }

    fn by_trusted_tests(&self, id: CandidateId) -> TrustedRank {
        TrustedRank {
            is_idle: !self.table[id].has_changes,
            is_unsound: !self.standing(id).is_sound(),
            behind: self.rivals(id).filter(|&rival| self.is_ahead(rival, id)).count(),
            fixes: Reverse(self.standing(id).trusted_fixes),
            passes: Reverse(self.trusted().filter(|row| row.of(id).outcome == Passed).count()),
        }
    }

    fn guesses(&self, id: CandidateId) -> [(Guess, i64); 8] {
        scores(self.table, &self.grid.rows, id, self.standing(id))
    }

    fn guess(&self, order: &[CandidateId]) -> Option<Guess> {
        let [first, second, ..] = *order else { return None };
        if !self.is_fit(first) || self.by_trusted_tests(first) != self.by_trusted_tests(second) {
            return None;
        }
        let mut pairs = self.guesses(first).into_iter().zip(self.guesses(second));
        Some(pairs.find(|(own, next)| own != next).map_or(Guess::Name, |((guess, _), _)| guess))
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
