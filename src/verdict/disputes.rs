//! The tests that only somebody who reads the task can call right or wrong.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::reader::TestOutcome::{Failed, Passed};
use super::rows::Row;
use crate::evidence::{CandidateId, Ruling, Rulings, Table, TestId};

#[derive(Debug)]
pub struct Dispute {
    pub test: TestId,
    /// Its cases, as places among the verdict's rows.
    pub cases: Vec<usize>,
    /// Those that pass every case, and those that fail any.
    pub passing: Vec<CandidateId>,
    pub failing: Vec<CandidateId>,
    pub ruling: Option<Ruling>,
    /// How many pairs of leaders an answer would tell apart, or how many leaders it could bring down.
    pub weight: usize,
}

/// Open ones come first, and of those the ones that a single result fails, which most often show a fault.
pub(super) fn disputes(
    table: &Table,
    rows: &[Row],
    leaders: &[CandidateId],
    rulings: &Rulings,
) -> Vec<Dispute> {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for (place, row) in rows.iter().enumerate() {
        if let Some(test) = &row.dispute {
            cases.entry(test).or_default().push(place);
        }
    }
    let dispute = |(test, cases): (&TestId, Vec<usize>)| {
        let outcomes = |id: CandidateId| cases.iter().map(move |&case| rows[case].of(id).outcome);
        let passing: Vec<_> = table.ids().filter(|&id| outcomes(id).all(|seen| seen == Passed)).collect();
        let failing: Vec<_> = table.ids().filter(|&id| outcomes(id).any(|seen| seen == Failed)).collect();
        let leading = |ids: &[CandidateId]| ids.iter().filter(|id| leaders.contains(id)).count();
        let weight = leading(&failing) * leading(&passing).max(1);
        Dispute { test: test.clone(), cases, passing, failing, ruling: rulings.get(test).cloned(), weight }
    };
    let mut disputes: Vec<_> = cases.into_iter().map(dispute).collect();
    let lanes = |ids: &[CandidateId]| BTreeSet::from_iter(ids.iter().map(|&id| table.name(id)));
    disputes.sort_by_cached_key(|Dispute { passing, failing, ruling, weight, .. }| {
        let alone = (failing.len() > 1, passing.len() < 2);
        (ruling.is_some(), *weight == 0, alone, Reverse(*weight), lanes(passing), lanes(failing))
    });
    disputes
}
