//! The results of the verbs that do something to lanes.

use super::figures::labelled;
use super::{Outcome, Render, indent, page, paragraph, problem};
use crate::error::{Error, Problem};
use crate::ops::exec::{Executed, Execution};
use crate::ops::prune::Pruned;
use crate::ops::view::{Action, Actions};
use crate::ops::visit::Folder;
use crate::text::count;

impl Outcome {
    /// From each lane's error.
    pub(super) fn of_lanes<'a>(errors: impl Iterator<Item = &'a Option<Problem>>) -> Self {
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

impl Render for Actions {
    fn text(&self, _: usize) -> String {
        let line = |Action { name, done, error }: &Action| match error {
            Some(error) => format!("{name}: not done\n{}", indent(&problem(error))),
            None => format!("{name}: {}", done.unwrap_or_default()),
        };
        page([paragraph(self.lanes.iter().map(line)), paragraph(&self.notes)])
    }

    fn outcome(&self) -> Outcome {
        Outcome::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

impl Render for Executed {
    fn text(&self, _: usize) -> String {
        let lines = |Execution { name, output, error, .. }: &Execution| {
            paragraph(
                output
                    .lines()
                    .chain(error.as_ref().map(|error| &*error.message))
                    .map(|line| labelled(name, line)),
            )
        };
        paragraph(self.lanes.iter().map(lines))
    }

    fn outcome(&self) -> Outcome {
        Outcome::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

impl Render for Folder {
    fn text(&self, _: usize) -> String {
        self.path.display().to_string()
    }
}

impl Render for Pruned {
    fn text(&self, _: usize) -> String {
        let headline = format!("Discarded {}.", count(self.pruned.len(), "cleaned run"));
        let names = paragraph(self.pruned.iter().map(|entry| format!("  {}", entry.name)));
        page([paragraph([headline, names]), paragraph(self.skipped.iter().map(problem))])
    }

    fn outcome(&self) -> Outcome {
        if self.skipped.is_empty() { Outcome::Done } else { Outcome::Partial }
    }
}
