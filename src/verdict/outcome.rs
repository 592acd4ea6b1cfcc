//! The one answer to "is there a winner?".

use serde::Serialize;

use crate::evidence::CandidateId;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    Winner {
        who: CandidateId,
        by: Decider,
    },
    /// `taken` is the only sound result, if it passes a test that the base fails.
    UsersCall {
        why: Doubt,
        taken: Option<CandidateId>,
    },
    NoneWillDo,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decider {
    Tests,
    /// It put the result first, or its rulings did.
    Judge,
}

/// Why the first of the order is no winner.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Doubt {
    /// No check was run.
    Unchecked,
    /// Nothing trusted shows that the task was done.
    Unproven,
    /// Trusted tests do not set it apart from a rival.
    Level,
    /// It would be clear, but that a rival has not finished.
    Unfinished,
    /// Or that it fails a test which may or may not be right.
    FailsDoubtfulTest,
    /// Or that some tests that bear on it did not run.
    Untested,
    /// Or that the check fails on it in a way that is not known to be old.
    FailsLater,
    /// Or that it may have changed what a test expects.
    ChangesTestInputs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Trusted tests show that it does something that the base does not, and put it ahead of every other result.
    Clear,
    /// The judge put it first, or its rulings did.
    Judged,
    /// It passes a test that the base fails, but trusted tests do not set it apart from a rival.
    Tie,
    /// It breaks no trusted test, but nothing trusted shows that the task was done.
    Unproven,
}

impl Outcome {
    pub fn winner(self) -> Option<CandidateId> {
        if let Self::Winner { who, .. } = self { Some(who) } else { None }
    }

    /// What `pick` takes unasked.
    pub fn choice(self) -> Option<CandidateId> {
        if let Self::UsersCall { taken, .. } = self { taken } else { self.winner() }
    }

    pub fn is_clear(self) -> bool {
        matches!(self, Self::Winner { by: Decider::Tests, .. })
    }

    pub fn confidence(self) -> Option<Confidence> {
        match self {
            Self::Winner { by: Decider::Tests, .. } => Some(Confidence::Clear),
            Self::Winner { by: Decider::Judge, .. } => Some(Confidence::Judged),
            Self::NoneWillDo | Self::UsersCall { why: Doubt::Unchecked, .. } => None,
            Self::UsersCall { why: Doubt::Unproven, .. } => Some(Confidence::Unproven),
            Self::UsersCall { .. } => Some(Confidence::Tie),
        }
    }
}
