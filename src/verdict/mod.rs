//! The rule that turns evidence into a verdict. No I/O. `docs/compare.md` explains it to users.
//!
//! [`wanted`] names the checks that a table still lacks, [`decide`] reads a full one, and [`findings`] lists
//! what else the user should know.

#[cfg(test)]
pub(crate) mod cases;
mod claims;
mod decide;
mod differences;
mod disputes;
mod findings;
mod guesses;
mod outcome;
mod reader;
mod revision;
mod rows;
mod standing;
mod wanted;

pub use decide::{Verdict, decide};
pub use differences::{Weight, divergences};
pub use disputes::Dispute;
pub use findings::{Fact, Finding, Trouble, facts, findings};
pub use guesses::{Guess, Vocabulary, agreement, pick_rate};
pub use outcome::{Confidence, Decider, Doubt, Outcome};
pub use reader::{TestOutcome, WHOLE_CHECK};
pub use revision::{faults, shortcomings};
pub use rows::{Mark, Row, Trust};
pub use standing::Tally;
pub use wanted::{Want, wanted};
