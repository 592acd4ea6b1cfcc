//! The evidence in plain words, with the doubts that an exit status leaves.

use super::attempt::{Attempt, Attempts};
use super::evidence::{Evidence, MOST_CROSSED};
use super::request::CompareRequest;
use crate::ops::view::{LaneView, State};
use crate::rank::{Ranking, Score, Step, Verdict};
use crate::text::{count, listed};

pub(super) struct Reasons<'a> {
    pub attempts: &'a Attempts<'a>,
    pub evidence: &'a Evidence,
    pub scores: &'a [Score],
    pub ranking: &'a Ranking,
}

impl Reasons<'_> {
    /// For a lane that has the result at `place` in the ranking.
    pub fn of_lane(&self, place: usize, lane: &LaneView) -> Vec<String> {
        let index = self.ranking.order[place];
        let (attempt, score) = (&self.attempts.distinct[index], &self.scores[index]);
        let mut reasons = Vec::from_iter(unfinished(lane));
        if attempt.files.is_empty() {
            reasons.push("Changed nothing.".into());
        } else if !score.has_changes {
            reasons.push("Changed nothing but lock files, which set-up may have written.".into());
        } else if lane.name != *attempt.name() {
            reasons.push(format!("Identical to {}, which comes first only by name.", attempt.name()));
        } else {
            reasons.extend(own_checks(score));
            reasons.extend(self.suites(attempt, score));
            reasons.extend(cautions(attempt, score));
            reasons
                .extend(self.ranking.order.get(place + 1).and_then(|&next| lead(score, &self.scores[next])));
        }
        if reasons.is_empty() {
            reasons.push("Has changes, which nothing has checked.".into());
        }
        reasons
    }

    fn suites(&self, attempt: &Attempt, score: &Score) -> Option<String> {
        let counted = self.evidence.suites.iter().filter(|suite| suite.counts).count();
        let Some(passed) = score.suites else {
            return (score.is_candidate() && counted > 0).then(|| {
                format!("Not run under other lanes' tests; only the best {MOST_CROSSED} results are.")
            });
        };
        let authors = self.evidence.suites.iter().map(|suite| &suite.author);
        let is_failed =
            |author: &_| self.evidence.verdict(Some(attempt.name()), Some(author)) != Some(Verdict::Passed);
        let failed: Vec<_> = authors.filter(|author| is_failed(author)).collect();
        let tally = (counted > 0)
            .then(|| format!("Passes {passed} of {} that the base fails.", count(counted, "new suite")));
        let doubt = (!failed.is_empty()).then(|| {
            format!(
                "Fails the tests of {}: it may do only part of the task, or they may fit only their author's code.",
                listed(&failed)
            )
        });
        tally.into_iter().chain(doubt).reduce(|tally, doubt| format!("{tally} {doubt}"))
    }

    /// What holds for the comparison as a whole.
    pub fn notes(&self, request: &CompareRequest) -> Vec<String> {
        let is_checked = request.check.is_some();
        let has_candidate = self.scores.iter().any(Score::is_candidate);
        let base_passes = self.evidence.verdict(None, None) == Some(Verdict::Passed);
        let notes = [
            (!is_checked, "Nothing was checked. Give --check COMMAND, or set `check` in the settings."),
            (is_checked && !has_candidate, "No lane has both changed something and passed the check."),
            (
                is_checked && !self.attempts.has_base_tests,
                "The base has no test files of their own, so the evidence of its tests is missing. \
                 If it has some, name them with `testPaths` in the settings.",
            ),
            (
                has_candidate && base_passes && !self.evidence.suites.iter().any(|suite| suite.counts),
                "The base passes the check too, and no lane added a test that it fails, \
                 so nothing here shows that the task was done.",
            ),
        ];
        let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned());
        notes.chain(self.attempts.notes.iter().cloned()).collect()
    }
}

fn unfinished(lane: &LaneView) -> Option<String> {
    let why = match lane.state {
        State::Starting | State::Working => "Still working",
        State::NeedsInput => "Waiting for your input",
        State::Failed => "Its agent failed",
        _ => return None,
    };
    Some(format!("{why}, so this may not be its whole result."))
}

fn own_checks(score: &Score) -> Option<String> {
    let sentence = match (score.check?, score.base_tests) {
        (Verdict::Passed, None) => "Passes the check.",
        (Verdict::Passed, Some(Verdict::Passed)) => {
            "Passes the check, with its own tests and with the base's."
        }
        (Verdict::Passed, Some(_)) => {
            "Passes the check, but not with the base's tests: it may have weakened or removed one, \
             or the task may rightly change it."
        }
        (Verdict::Failed, Some(Verdict::Passed)) => {
            "Fails the check, though it passes with the base's tests."
        }
        (Verdict::Failed, _) => "Fails the check.",
        (Verdict::TimedOut, _) => "The check timed out.",
    };
    Some(sentence.into())
}

fn cautions(attempt: &Attempt, score: &Score) -> impl Iterator<Item = String> {
    let edited: Vec<_> = attempt.runner_edits.iter().map(|file| file.display()).collect();
    let runner = (!edited.is_empty()).then(|| format!("Edits what the check runs: {}.", listed(&edited)));
    let inline = (attempt.has_inline_tests && score.check.is_some()).then(|| {
        "Edits files with inline tests, which cannot be separated from the code, so that evidence is missing.".into()
    });
    let packages = (!attempt.tests.is_disjoint(&attempt.manifests)).then(|| {
        "Its dependencies moved with its tests, so a failure in crossing may be only a missing package."
            .into()
    });
    runner.into_iter().chain(packages).chain(inline)
}

/// What broke the tie, where the checks left one.
fn lead(score: &Score, next: &Score) -> Option<String> {
    let cause = match score.parts_from(next) {
        _ if !score.is_candidate() => return None,
        Step::Candidacy | Step::BaseTests | Step::Suites => return None,
        Step::Judge => "the judge preferred it in both orders".into(),
        Step::ChangesCode => "it changes more than tests".into(),
        Step::Size if score.size.0 == next.size.0 => "it changes fewer files outside tests".into(),
        Step::Size => format!(
            "its change outside tests is smaller, {} to {}",
            count(score.size.0 as usize, "line"),
            next.size.0
        ),
        Step::Name => "its name comes first".into(),
    };
    Some(format!("Tied with {} on the evidence; ahead because {cause}.", next.name))
}
