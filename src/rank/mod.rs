//! From the runs of a check to a ranking. `docs/compare.md` explains the rule to users.

mod findings;
mod guesses;
mod order;
mod trials;

pub use findings::{Findings, Mark, Row};
pub use guesses::{Vocabulary, agreement, pick_rate};
pub use order::{Confidence, Ranking, Score, Step, rank};
pub use trials::{Crossing, LaneTrials, Trial, Trials, WHOLE_CHECK};
