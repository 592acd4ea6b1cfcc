//! What `pick`, `revise` and `add` will need of a comparison.

use super::attempt::Attempts;
use super::view::{Cell, Compared, Comparison, TestRow};
use crate::files;
use crate::names::LaneName;
use crate::rank::{Confidence, Mark, WHOLE_CHECK};
use crate::store::{LastComparison, LastResult, Shortfall};
use crate::text::last_lines;

pub(super) fn remembered(attempts: &Attempts, comparison: &Comparison) -> LastComparison {
    let result = |lane: &Compared| {
        let attempt =
            attempts.distinct.iter().find(|attempt| attempt.lanes.iter().any(|own| own.name == lane.name))?;
        let findings = lane.opinion.iter().chain(&lane.reasons).cloned().collect();
        Some((
            lane.name.clone(),
            LastResult { tree: attempt.tree.clone(), findings, shortfalls: shortfalls(comparison, lane) },
        ))
    };
    let is_sure = matches!(comparison.confidence, Some(Confidence::Clear | Confidence::Judged));
    let verdict = match comparison.recommended.as_ref().zip(comparison.confidence) {
        Some((lane, Confidence::Clear)) => format!("{lane} wins on the tests"),
        Some((lane, Confidence::Judged)) => format!("{lane} wins with the judge"),
        Some((lane, Confidence::Tie)) => format!("A tie; {lane} is a guess"),
        Some((lane, Confidence::Unproven)) => format!("Unproven; {lane} is a guess"),
        None if comparison.answers => "The answers are in".into(),
        None => "No lane is recommended".into(),
    };
    LastComparison {
        verdict,
        winner: comparison.recommended.clone().filter(|_| is_sure),
        lanes: comparison.lanes.iter().filter_map(result).collect(),
    }
}

fn shortfalls(comparison: &Comparison, lane: &Compared) -> Vec<Shortfall> {
    let name = lane.same_as.as_ref().unwrap_or(&lane.name);
    let end_of_log = |tests: Option<&LaneName>| {
        let log =
            Cell::find(&comparison.cells, Some(name), tests).and_then(|cell| files::read(&cell.log).ok()?);
        last_lines(&log.unwrap_or_default())
    };
    let shortfall = |row: &TestRow| {
        let is_passed_by_a_rival = row.counts && row.lanes.values().any(|mark| *mark == Mark::Passed);
        let why = match row.lanes[name] {
            Mark::Failed | Mark::NotRun if is_passed_by_a_rival || lane.breaks.contains(&row.name) => row
                .messages
                .get(name)
                .cloned()
                .unwrap_or_else(|| end_of_log(row.author.as_ref().or(Some(name)))),
            Mark::Skipped | Mark::Removed | Mark::Changed
                if is_passed_by_a_rival && row.base == Mark::Failed =>
            {
                "It was changed, skipped or removed, where another attempt passes it as it was.".into()
            }
            _ => return None,
        };
        Some(Shortfall { test: row.name.clone(), why })
    };
    let mut found: Vec<_> = comparison.tests.iter().filter_map(shortfall).collect();
    if found.is_empty() && !lane.is_sound {
        found.push(Shortfall { test: WHOLE_CHECK.into(), why: end_of_log(None) });
    }
    found
}
