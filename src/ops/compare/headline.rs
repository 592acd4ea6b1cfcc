//! A verdict in one sentence.

use super::Comparison;
use crate::text::listed;
use crate::verdict::Confidence;

impl Comparison {
    pub(super) fn in_a_sentence(&self) -> String {
        let Some((best, confidence)) = self.lanes.first().zip(self.confidence) else {
            let why = if self.answers {
                ": none changed a file, so their answers are the results"
            } else if self.check.is_none() || self.lanes.iter().all(|lane| lane.files.unwrap_or(0) == 0) {
                ""
            } else {
                ": each breaks a test, fails the check, changes nothing, or only hides a failing test"
            };
            return format!("No lane is recommended{why}.");
        };
        let best = format!("{} ({})", best.name, best.model);
        match confidence {
            Confidence::Clear => format!("Recommended: {best}. The tests set it apart."),
            Confidence::Judged if self.judge.as_ref().is_some_and(|judge| !judge.against.is_empty()) => {
                format!("Recommended: {best}. The judge put it first, against the tests.")
            }
            Confidence::Judged => format!("Recommended: {best}. The judge put it first."),
            Confidence::Tie if self.leaders.len() < 2 => {
                format!("Not clear: {best} does best, but something below is still open.")
            }
            Confidence::Tie if self.choice == self.recommended => {
                format!(
                    "A tie on trusted tests between {}. {best} leads on a disputed one.",
                    listed(&self.leaders)
                )
            }
            Confidence::Tie => {
                format!("A tie: the tests do not choose between {}. A guess: {best}.", listed(&self.leaders))
            }
            Confidence::Unproven => {
                format!("Unproven: no test of yours shows that the task was done. A guess: {best}.")
            }
        }
    }
}
