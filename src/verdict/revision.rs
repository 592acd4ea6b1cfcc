//! What a second round has made better, and what worse.

use super::decide::Verdict;
use super::differences::{Weight, divergences};
use super::reader::TestOutcome::{Failed, Passed};
use super::rows::Trust;
use crate::evidence::{CandidateId, Case, Evidence, Shortcomings};

/// The probe's cases on which a result has a fault.
pub fn faults(evidence: &Evidence, id: CandidateId) -> Vec<&Case> {
    let all = evidence.probe.iter().flat_map(|probe| divergences(probe, &evidence.table));
    all.filter(|one| one.weight == Weight::Fault && one.wrong.contains(&id)).map(|one| one.case).collect()
}

/// Each test and case whose outcome on the result is known, and whether it is right.
fn outcomes(evidence: &Evidence, verdict: &Verdict, id: CandidateId) -> Vec<(String, bool)> {
    let rows = verdict.rows.iter().filter(|row| row.trust != Trust::Dropped);
    let rows = rows.filter(|row| matches!(row.of(id).outcome, Passed | Failed));
    let cases = evidence.probe.iter().flat_map(|probe| {
        probe.cases.iter().filter_map(|case| {
            Some((case.label.clone(), probe.value(evidence.table.name(id), case)? == case.expected.as_ref()?))
        })
    });
    rows.map(|row| (row.test.name.clone(), row.of(id).outcome == Passed)).chain(cases).collect()
}

pub fn shortcomings(evidence: &Evidence, verdict: &Verdict, id: CandidateId) -> Shortcomings {
    let wrong = outcomes(evidence, verdict, id).into_iter().filter(|(_, is_right)| !is_right);
    let choices = evidence.probe.iter().flat_map(|probe| {
        let free = probe.cases.iter().filter(|case| case.expected.is_none());
        free.filter_map(|case| {
            Some((case.label.clone(), probe.value(evidence.table.name(id), case)?.clone()))
        })
    });
    Shortcomings {
        choices: choices.collect(),
        wrong: wrong.map(|(name, _)| name).collect(),
        was_checked: evidence.table.is_checked(),
        was_probed: evidence.probe.is_some(),
    }
}

/// What it now does right, what it now does wrong, and where it has chosen otherwise. What was not tried before
/// is none of these.
pub(super) fn changes_since(
    before: &Shortcomings,
    evidence: &Evidence,
    verdict: &Verdict,
    id: CandidateId,
) -> [Vec<String>; 3] {
    let Shortcomings { wrong: now, mut choices, .. } = shortcomings(evidence, verdict, id);
    choices.retain(|label, value| before.choices.get(label).is_some_and(|earlier| earlier != value));
    let is_case =
        |name: &String| evidence.probe.iter().flat_map(|probe| &probe.cases).any(|case| case.label == *name);
    let was_tried = |name: &&String| if is_case(name) { before.was_probed } else { before.was_checked };
    let is_named = |name: &String| name != super::WHOLE_CHECK || !evidence.table.names_tests();
    let mut better = Vec::from_iter(outcomes(evidence, verdict, id).into_iter().map(|(name, _)| name));
    better.retain(|name| is_named(name) && before.wrong.contains(name) && !now.contains(name));
    better.dedup();
    let worse = now.difference(&before.wrong).filter(was_tried).filter(|name| is_named(name));
    [better, worse.cloned().collect(), choices.into_keys().collect()]
}
