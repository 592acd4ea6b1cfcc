//! The rule that turns test results into a verdict. No I/O. `docs/compare.md` explains it to users.
//!
//! [`wanted`] names the checks that a [`Table`] still lacks, and [`decide`] reads a full one.

#[cfg(test)]
mod cases;
mod decide;
mod guesses;
mod outcome;
mod rows;
mod standing;
mod table;
mod wanted;

pub use decide::{Confidence, Guess, Opinion, Verdict, decide};
pub use guesses::{Vocabulary, agreement, pick_rate};
pub use outcome::{TestOutcome, WHOLE_CHECK};
pub use rows::{Authority, Mark, Row, Ruling, Rulings, TestId, Trust};
pub use standing::Standing;
pub use table::{AttemptId, Entrant, Pairing, Scope, Side, Suite, Table, TestRun};
pub use wanted::{Want, wanted};
