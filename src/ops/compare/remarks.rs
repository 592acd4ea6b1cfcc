//! In plain words, what the table of tests does not show.

use std::collections::BTreeSet;

use super::describe::Subject;
use crate::files;
use crate::ops::view::{Detail, LaneView, State};
use crate::runners::{Ending, TestResult};
use crate::text::{count, excerpt, last_lines, some_of, some_paths};
use crate::verdict::{AttemptId, Guess, Pairing, Suite, TestRun};

pub(super) fn of_lane(subject: &Subject, attempt: AttemptId, lane: &LaneView) -> Vec<String> {
    let entrant = &subject.table[attempt];
    let mut remarks = Vec::from_iter(unfinished(lane, entrant.is_cut_short));
    if subject.contested.are_answers() {
        if lane.last_words.is_none() {
            remarks.push("Has given no answer.".into());
        }
    } else if subject.contested.facts[attempt.0].files == 0 {
        remarks.push("Changed no file.".into());
    } else if !entrant.has_changes {
        remarks.push("Changed nothing but lock files, which set-up may have written.".into());
    } else if lane.name != entrant.lanes[0] {
        remarks.push(format!("Identical to {}, which comes first only by name.", entrant.lanes[0]));
    } else if subject.table.is_checked() {
        remarks.extend(cautions(subject, attempt));
        remarks.extend(subject.contested.facts[attempt.0].cautions.iter().cloned());
    }
    remarks
}

fn cautions(subject: &Subject, attempt: AttemptId) -> Vec<String> {
    let table = subject.table;
    let standing = &subject.verdict.standings[attempt.0];
    let mut cautions = Vec::new();

    let lanes = subject.run.each_lane().filter(|lane| table[attempt].lanes.contains(&lane.name));
    let shown: Vec<String> = lanes
        .flat_map(|lane| files::read_json::<Vec<_>>(&lane.files().shown_tests()).unwrap_or_default())
        .collect();
    let shown = some_of(standing.fixes.iter().filter(|test| shown.contains(test)));
    if !shown.is_empty() {
        cautions.push(format!("It was shown these tests before it passed them: {shown}."));
    }
    if let Some(own) = table
        .run(table.as_it_stands(attempt))
        .filter(|_| table.names_tests() || standing.ending == Some(Ending::TimedOut))
    {
        cautions.extend(trouble(subject, own).map(|trouble| format!("The check {trouble}")));
    }
    if standing.hides_a_failure {
        cautions.push("It gets past a failing test by changing, skipping or removing it.".into());
    }
    if !standing.unverified.is_empty() && !standing.has_failed_check {
        cautions
            .push(format!("These tests of yours gave no result on it: {}.", some_of(&standing.unverified)));
    }
    cautions
}

/// What went wrong with a run, other than that tests failed. It follows "The check".
fn trouble(subject: &Subject, run: &TestRun) -> Option<String> {
    let results = &run.results;
    let error = || {
        let log = files::read(&subject.run.checks_folder().join(&run.log)).ok().flatten().unwrap_or_default();
        let end = last_lines(&log);
        let printed: Vec<_> =
            end.lines().filter(|line| !line.starts_with("$ ") && !line.starts_with("[exit status")).collect();
        let named = printed.iter().position(|line| line.to_lowercase().contains("error"));
        excerpt(&printed[named.unwrap_or(printed.len().saturating_sub(2))..].join(" "), 240)
    };
    Some(match (run.ending, results.unloaded.first_key_value()) {
        (Ending::TimedOut, _) => "timed out.".into(),
        (_, Some((_, cause))) => {
            format!("could not load {}: {}", some_of(results.unloaded.keys()), excerpt(cause, 240))
        }
        (Ending::Passed, None) if results.tests.is_empty() => "ran no tests.".into(),
        (Ending::Failed, None) if results.tests.is_empty() => format!("failed before its tests: {}", error()),
        (Ending::Failed, None) if !results.has_failure() => {
            format!("failed with no test failing: {}", error())
        }
        _ => return None,
    })
}

/// Only the guess that decides the first place is worth a line.
pub(super) fn guess(subject: &Subject) -> Option<String> {
    let [first, second, ..] = subject.verdict.order[..] else { return None };
    let cause = match subject.verdict.guess? {
        Guess::ChangesCode => "it changes code".into(),
        Guess::DisputedTests => "it passes more of your disputed tests as you wrote them".into(),
        Guess::Claims => "it passes more of the other lanes' tests".into(),
        Guess::PassesCheck => "it passes the check as it stands".into(),
        Guess::Record => "you have picked its model more often".into(),
        Guess::Agreement => "its change is more like the other lanes'".into(),
        Guess::Cautions => "it leaves the tests in better order".into(),
        Guess::Size => {
            let [own, next] = [first, second].map(|attempt| subject.table[attempt].size);
            format!("its change to the code is smaller, {} to {next}", count(own as usize, "line"))
        }
        Guess::Name => "its name comes first".to_owned(),
    };
    Some(format!(
        "{} is ahead of {} on a guess: {cause}.",
        subject.table.name(first),
        subject.table.name(second)
    ))
}

/// What holds for the comparison as a whole.
pub(super) fn notes(subject: &Subject) -> Vec<String> {
    let table = subject.table;
    let verdict = &subject.verdict;
    let Some(base) = table.run(Pairing::BASE) else { return Vec::new() };
    let mut notes = Vec::new();
    let mut note = |words: &str, list: String| {
        if !list.is_empty() {
            notes.push(format!("{words}: {list}."));
        }
    };
    let fixed: BTreeSet<&str> =
        verdict.standings.iter().flat_map(|standing| &standing.fixes).map(String::as_str).collect();
    let failures = base.results.tests.failures().filter(|(_, result)| **result != TestResult::KnownFailure);
    let unfixed: BTreeSet<_> = failures
        .map(|(test, _)| test)
        .filter(|test| !fixed.contains(test) && !verdict.flaky.contains(*test))
        .collect();
    note("Failing on the base too, and held against nobody", some_of(unfixed));
    note("These both passed and failed on the same code", some_of(&verdict.flaky));
    note("The check does not read these changed files", some_paths(&subject.contested.unread));

    if table.attempts.iter().all(|entrant| !entrant.changes_code && entrant.suite != Suite::Untouched) {
        notes.push("Every lane changed only tests. If those files are code, set `testPaths`.".into());
    }
    if table.names_tests() {
        notes.extend(trouble(subject, base).map(|trouble| format!("On the base the check {trouble}")));
    } else {
        notes.push("The check names no tests, so only its exit status was read. If it writes JUnit XML, set `testReports`.".into());
        notes.push("A lane that weakens a test is seen only in files that are known as tests; `testPaths` names others.".into());
    }
    notes
        .extend(BTreeSet::from_iter(table.all_runs().flat_map(|run| &run.results.gaps)).into_iter().cloned());
    notes
}

fn unfinished(lane: &LaneView, is_cut_short: bool) -> Option<String> {
    if let Some(asked) = &lane.asked {
        return Some(format!("Stopped for your input. {asked}"));
    }
    let why = match lane.state {
        State::Starting | State::Working => "Still working",
        State::NeedsInput => "Waiting for your input",
        State::Failed if matches!(lane.detail, Some(Detail::CostCap | Detail::TimeCap)) => {
            "Stopped at its cap"
        }
        State::Failed => "Its agent failed",
        _ if is_cut_short => "Stopped half way",
        _ => return None,
    };
    Some(format!("{why}, so this may not be its whole result."))
}
