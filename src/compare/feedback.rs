//! What a lane is told of a comparison in a second round.

use std::collections::BTreeSet;

use crate::evidence::{CandidateId, Evidence, Pairing, Source};
use crate::files;
use crate::store::Run;
use crate::text::last_lines;
use crate::verdict::{Mark, Row, TestOutcome, Trust, Verdict, WHOLE_CHECK};

const MOST_DEMANDS: usize = 20;
const MOST_QUESTIONS: usize = 8;
const DEMAND: &str = "Your work was tested. These tests are trusted, and it does not pass them. Correct the code; do not \
delete, skip or weaken a test.";
const ASK: &str = "These tests are in dispute: your work fails them, and they may be right or wrong about the task. Where \
one is right, correct the code. Where one is wrong, leave the code as it is, and end your answer with a line of the form \
\"Dispute NUMBER: why the test is wrong\".";

#[derive(Default)]
pub struct Feedback {
    /// Trusted tests that it breaks, or that a rival passes and it does not.
    pub demands: Vec<Shortfall>,
    /// Disputed tests that it fails.
    pub questions: Vec<Shortfall>,
}

pub struct Shortfall {
    pub test: String,
    /// All that the lane reads about it.
    pub words: String,
}

impl Feedback {
    pub fn of(run: &Run, evidence: &Evidence, verdict: &Verdict, id: CandidateId) -> Self {
        let table = &evidence.table;
        let numbered = evidence.numbered.by_test(table);
        let mut feedback = Self::default();
        let mut said = BTreeSet::new();
        // Where tests have no names, any failure may be a hidden test's.
        if evidence.has_hidden_tests() && !table.names_tests() {
            return feedback;
        }
        for row in verdict.rows.iter().filter(|row| !may_betray_hidden(evidence, &row.test.name, id)) {
            let square = row.of(id);
            let test = row.test.name.clone();
            if square.outcome != TestOutcome::Failed {
                continue;
            }
            let why = match square.mark {
                Mark::Failed => row
                    .message(table, id)
                    .map_or_else(|| end_of_log(run, evidence, square.pairing), String::from),
                _ => "You changed, skipped or removed it, and your code fails it as it was.".into(),
            };
            let entry = row.dispute.as_ref().and_then(|test| numbered.get(test));
            let source = entry
                .and_then(|(_, entry)| entry.source.as_ref())
                .map(|source| format!("\n{source}"))
                .unwrap_or_default();
            let is_expected = row.base.outcome == TestOutcome::Passed || row.splits();
            if row.trust == Trust::Trusted && is_expected {
                // One error may fail many tests.
                let why = if said.insert(why.clone()) { why } else { "As above.".into() };
                feedback.demands.push(Shortfall { words: format!("- {test}{source}\n  {why}"), test });
            } else if let Some((number, _)) = entry
                && is_worth_asking(row, verdict, id)
                && said.insert(number.to_string())
            {
                feedback.questions.push(Shortfall {
                    words: format!("Dispute {number}: {test}{source}\nYour result: {why}"),
                    test,
                });
            }
        }
        if verdict.standings[id.0].has_failed_check
            && !may_betray_hidden(evidence, WHOLE_CHECK, id)
            && !feedback.demands.iter().any(|demand| demand.test == WHOLE_CHECK)
        {
            let words =
                format!("- {WHOLE_CHECK}\n  {}", end_of_log(run, evidence, Pairing::trusted(Some(id))));
            feedback.demands.push(Shortfall { test: WHOLE_CHECK.into(), words });
        }
        feedback.demands.truncate(MOST_DEMANDS);
        feedback.questions.truncate(MOST_QUESTIONS);
        feedback
    }

    pub fn shortfalls(&self) -> impl Iterator<Item = &Shortfall> {
        self.demands.iter().chain(&self.questions)
    }

    pub fn is_empty(&self) -> bool {
        self.demands.is_empty() && self.questions.is_empty()
    }

    pub fn message(&self) -> String {
        let mut paragraphs = Vec::new();
        for (opening, shortfalls) in [(DEMAND, &self.demands), (ASK, &self.questions)] {
            if !shortfalls.is_empty() {
                paragraphs.push(opening);
                paragraphs.extend(shortfalls.iter().map(|shortfall| &*shortfall.words));
            }
        }
        paragraphs.join("\n\n")
    }
}

/// A lane that rewrote a test has given its answer, and a claim by a lane that cannot win is not worth a turn.
fn is_worth_asking(row: &Row, verdict: &Verdict, id: CandidateId) -> bool {
    let is_sound_rivals = |author: CandidateId| author != id && verdict.standings[author.0].is_sound();
    row.is_open() && row.of(id).mark != Mark::Changed && row.test.author.is_none_or(is_sound_rivals)
}

fn end_of_log(run: &Run, evidence: &Evidence, pairing: Pairing) -> String {
    if evidence.has_hidden_tests() {
        return "Run the tests to see why.".into();
    }
    let log =
        evidence.table.run(pairing).and_then(|ran| files::read(&run.checks_folder().join(&ran.log)).ok()?);
    last_lines(&log.unwrap_or_default())
}

/// Whether to speak of a test on this result could give a hidden one away. A file that did not load may be hidden.
pub(super) fn may_betray_hidden(evidence: &Evidence, test: &str, id: CandidateId) -> bool {
    let has_unloaded =
        evidence.table.run(Pairing::trusted(Some(id))).is_some_and(|run| !run.results.unloaded.is_empty());
    evidence.table.sources.get(test) == Some(&Source::Hidden)
        || (test == WHOLE_CHECK && has_unloaded && evidence.has_hidden_tests())
}
