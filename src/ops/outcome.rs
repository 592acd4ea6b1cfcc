//! What counts as success. Every verb's result says it of itself, so that one verb can be built from others.

use crate::error::{Error, Problem};

pub enum Completion {
    Done,
    /// Some of the work was done, and the result says which.
    Partial,
    Failed(Problem),
}

pub trait Conclusion {
    fn completion(&self) -> Completion {
        Completion::Done
    }
}

impl Completion {
    pub fn done_if(is_whole: bool) -> Self {
        if is_whole { Self::Done } else { Self::Partial }
    }

    /// From each lane's error.
    pub fn of_lanes<'a>(errors: impl Iterator<Item = &'a Option<Problem>>) -> Self {
        let errors: Vec<_> = errors.collect();
        let cancelled = Some(Problem::from(Error::Cancelled));
        match errors.iter().filter(|error| error.is_some()).count() {
            0 => Self::Done,
            _ if errors.contains(&&cancelled) => Self::Failed(Error::Cancelled.into()),
            failed if failed == errors.len() => Self::Failed(Error::EveryLaneFailed.into()),
            _ => Self::Partial,
        }
    }
}
