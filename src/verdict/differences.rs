//! The cases of a probe that are worth showing, and how much each weighs.

use serde::Serialize;

use crate::evidence::{CandidateId, Case, Probe, Table};

/// Weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// A wrong value that misses what the task asks, or breaks what the base got right.
    Fault,
    /// A wrong value on an input that the task does not cover.
    Remark,
    Choice,
}

#[derive(Debug)]
pub struct Divergence<'p> {
    pub case: &'p Case,
    pub weight: Weight,
    pub wrong: Vec<CandidateId>,
}

/// Each case on which the results differ, or on which all are wrong. Those of one group are together.
pub fn divergences<'p>(probe: &'p Probe, table: &Table) -> Vec<Divergence<'p>> {
    let mut found = Vec::new();
    for case in &probe.cases {
        let known: Vec<_> =
            table.ids().filter_map(|id| Some((id, probe.value(table.name(id), case)?))).collect();
        let is_wrong = |value: &String| case.expected.as_ref().is_some_and(|expected| expected != value);
        let wrong: Vec<_> = known.iter().filter(|(_, value)| is_wrong(value)).map(|(id, _)| *id).collect();
        let weight = match case.expected.as_ref() {
            _ if wrong.is_empty() && known.iter().all(|(_, value)| *value == known[0].1) => continue,
            None => Weight::Choice,
            expected if case.is_asked_for || probe.on_base.get(&case.label) == expected => Weight::Fault,
            Some(_) => Weight::Remark,
        };
        found.push(Divergence { case, weight, wrong });
    }
    let first_of_group = |case: &Case| {
        probe.cases.iter().position(|other| {
            other.label == case.label || (case.group.is_some() && other.group == case.group)
        })
    };
    found.sort_by_key(|one| (one.weight, first_of_group(one.case)));
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::cases::{named, play};

    /// A case is "label expected base a b", where `-` is none. It is asked for if its label is in upper case.
    fn probe(rows: &[&str]) -> Probe {
        let mut probe = Probe::default();
        for row in rows {
            let words: Vec<_> =
                row.split(' ').map(|word| Some(word.to_owned()).filter(|word| word != "-")).collect();
            let label = words[0].clone().unwrap();
            probe.on_base.extend(words[2].clone().map(|value| (label.clone(), value)));
            for (lane, value) in ["a", "b"].into_iter().zip(&words[3..]) {
                let values = probe.on_lanes.entry(lane.to_owned().try_into().unwrap()).or_default();
                values.extend(value.clone().map(|value| (label.clone(), value)));
            }
            let is_asked_for = label == label.to_uppercase();
            probe.cases.push(Case {
                label,
                expected: words[1].clone(),
                why: None,
                is_asked_for,
                group: None,
            });
        }
        probe
    }

    #[test]
    fn faults_come_before_remarks_and_choices_and_what_is_unknown_is_no_difference() {
        let probe = probe(&[
            "free - 0 1 2",
            "beyond 1 0 1 2",
            "ASKED 1 0 1 2",
            "broken 1 1 2 1",
            "ALL 1 0 2 2",
            "RIGHT 1 0 1 1",
            "unknown - 0 1 -",
        ]);
        let table = play("o", &named(&["x", "y"]));
        let shown = |one: &Divergence| {
            format!(
                "{} {:?} {}",
                one.case.label,
                one.weight,
                String::from_iter(one.wrong.iter().map(|&id| &**table.name(id)))
            )
        };
        assert_eq!(
            Vec::from_iter(divergences(&probe, &table).iter().map(shown)),
            ["ASKED Fault b", "broken Fault a", "ALL Fault ab", "beyond Remark b", "free Choice "]
        );
    }

    #[test]
    fn a_result_that_prints_what_the_base_does_stands_out_only_beside_one_that_does_not() {
        let is_as_the_base = |row| probe(&[row]).is_as_the_base(&"a".to_owned().try_into().unwrap());
        assert_eq!(
            ["x - 0 0 1", "x - 0 0 0", "x - 0 1 0", "x - - - 1"].map(is_as_the_base),
            [true, false, false, false]
        );
    }
}
