//! In plain words, what the table of tests does not show.

use super::attempt::Attempts;
use super::evidence::{Evidence, MOST_CROSSED};
use super::view::Compared;
use crate::files;
use crate::ops::view::{Detail, LaneView, State};
use crate::rank::{Ranking, Score, Step};
use crate::results::Verdict;
use crate::text::{count, some_of, some_paths};

pub(super) struct Reasons<'a> {
    pub attempts: &'a Attempts<'a>,
    pub evidence: Option<&'a Evidence>,
    pub scores: &'a [Score],
    pub ranking: &'a Ranking,
}

/// What the table shows of a lane, for those who read no table.
pub(super) fn tests_in_words(found: &Compared) -> impl Iterator<Item = String> {
    let lists = [
        ("Fixes", &found.fixes),
        ("Breaks", &found.breaks),
        ("Changes", &found.changes),
        ("Removes or skips", &found.removes),
    ];
    lists
        .into_iter()
        .filter(|(_, tests)| !tests.is_empty())
        .map(|(verb, tests)| format!("{verb}: {}.", some_of(tests)))
}

impl Reasons<'_> {
    /// For a lane that has the result at `place` in the ranking.
    pub fn remarks(&self, place: usize, lane: &LaneView) -> Vec<String> {
        let index = self.ranking.order[place];
        let attempt = &self.attempts.distinct[index];
        let mut remarks = Vec::from_iter(unfinished(lane));
        if self.attempts.are_answers {
            remarks.extend(lane.last_words.is_none().then(|| "Has given no answer.".into()));
        } else if attempt.files.is_empty() {
            remarks.push("Changed no file.".into());
        } else if !attempt.has_changes {
            remarks.push("Changed nothing but lock files, which set-up may have written.".into());
        } else if lane.name != *attempt.name() {
            remarks.push(format!("Identical to {}, which comes first only by name.", attempt.name()));
        } else {
            remarks.extend(self.evidence.into_iter().flat_map(|evidence| self.cautions(evidence, index)));
        }
        remarks
    }

    fn cautions(&self, evidence: &Evidence, lane: usize) -> impl Iterator<Item = String> + use<> {
        let (attempt, found) = (&self.attempts.distinct[lane], &evidence.findings.lanes[lane]);
        let own = &evidence.trials.all[evidence.trials.lanes[lane].own];
        let is_timed_out = own.verdict == Verdict::TimedOut;
        let is_uncrossed = self.scores[lane].is_candidate()
            && !evidence.crossed.contains(&lane)
            && !evidence.trials.crossings.is_empty();
        let shown: Vec<String> = attempt
            .lanes
            .iter()
            .flat_map(|lane| files::read_json::<Vec<_>>(&lane.files().shown_tests()).unwrap_or_default())
            .collect();
        let shown = some_of(found.fixes.iter().filter(|test| shown.contains(test)));
        let cautions = [
            (!shown.is_empty(), format!("It was shown these tests before it passed them: {shown}.")),
            (is_timed_out, "The check timed out.".into()),
            (
                !is_timed_out && !found.is_sound && own.fails_outside_tests() && evidence.trials.has_named_tests(),
                "The check fails with no test failing, as on a compiler's or a linter's error.".into(),
            ),
            (found.hides_a_failure, "It gets past a failing test by changing, skipping or removing it.".into()),
            (
                !found.hides_a_failure && !found.changes.is_empty(),
                "Its code fails a test as it was, and it changed the test; see that the task calls for that.".into(),
            ),
            (found.is_sound && !found.breaks.is_empty(), "It leaves a test failing, but passes a rival's new version of it.".into()),
            (attempt.code.is_empty(), "It changes no code.".into()),
            (!attempt.runner_edits.is_empty(), format!("Edits what the check runs: {}.", some_paths(&attempt.runner_edits))),
            (
                !attempt.tests.is_disjoint(&attempt.manifests),
                "Its dependencies moved with its tests, so a failure in crossing may be only a missing package.".into(),
            ),
            (is_uncrossed, format!("Not run under other lanes' tests; only the best {MOST_CROSSED} results are.")),
        ];
        cautions.into_iter().filter(|(holds, _)| *holds).map(|(_, caution)| caution)
    }

    /// Only the guess that decides the first place is worth a line.
    pub fn guess(&self) -> Option<String> {
        let [score, next] =
            [0, 1].map(|place| self.ranking.order.get(place).map(|&index| &self.scores[index]));
        let (score, next) = (score.filter(|score| score.is_candidate())?, next?);
        let cause = match self.ranking.leads[0] {
            Step::Tests => return None,
            Step::MoreTests => "each passes a test that the other fails, and it passes more".into(),
            Step::Cautions => "it leaves the tests in better order".into(),
            Step::OwnTests => "it has tests that the base fails".into(),
            Step::Record => "you have picked its model more often".into(),
            Step::Agreement => "its change is more like the other lanes'".into(),
            Step::Size if score.size.0 == next.size.0 => "it changes fewer files".into(),
            Step::Size => format!(
                "its change to the code is smaller, {} to {}",
                count(score.size.0 as usize, "line"),
                next.size.0
            ),
            Step::Name => "its name comes first".into(),
        };
        Some(format!("{} is ahead of {} on a guess: {cause}.", score.name, next.name))
    }

    /// What holds for the comparison as a whole.
    pub fn notes(&self) -> Vec<String> {
        let Some(Evidence { trials, findings, unread, .. }) = self.evidence else { return Vec::new() };
        let is_by_test = trials.has_named_tests();
        let unfixed = findings
            .failing_on_base
            .iter()
            .filter(|test| findings.lanes.iter().all(|lane| !lane.fixes.contains(test)));
        let unfixed = some_of(unfixed);
        let has_private = findings
            .rows
            .iter()
            .any(|row| row.lanes.iter().any(|entry| entry.holds && entry.trial.is_none()));
        let tried = || {
            findings
                .lanes
                .iter()
                .zip(self.scores)
                .filter(|(_, score)| score.changes_code)
                .map(|(lane, _)| lane)
        };
        let by_all = tried()
            .take(1)
            .flat_map(|lane| &lane.breaks)
            .filter(|test| tried().all(|lane| lane.breaks.contains(test)));
        let by_all = some_of(by_all);
        let notes = [
            (
                is_by_test && tried().count() > 1 && !by_all.is_empty(),
                format!("Every lane breaks these, so the task may call for changing them: {by_all}."),
            ),
            (is_by_test && !unfixed.is_empty(), format!("Failing on the base too, and held against nobody: {unfixed}.")),
            (
                is_by_test && trials.all[trials.base].fails_outside_tests(),
                "On the base the check fails with no test failing.".into(),
            ),
            (!trials.flaky.is_empty(), format!("Flaky, and so left out: {}.", some_of(&trials.flaky))),
            (has_private, "A test that needs names which only its author has says nothing about the other lanes.".into()),
            (!unread.is_empty(), format!("The check does not read these changed files: {}.", some_paths(unread))),
            (
                !is_by_test,
                "The check names no tests, so only its exit status was read. If it writes JUnit XML, set `testReports`.".into(),
            ),
            (
                !is_by_test && self.attempts.base_tests.is_empty(),
                "The base has no test files, so a lane that weakens a test is not seen. If it has some, set `testPaths`.".into(),
            ),
        ];
        notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect()
    }
}

fn unfinished(lane: &LaneView) -> Option<String> {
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
        _ => return None,
    };
    Some(format!("{why}, so this may not be its whole result."))
}
