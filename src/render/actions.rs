//! The results of the verbs that do something to lanes.

use super::figures::labelled;
use super::{Render, indent, page, paragraph, problem};
use crate::ops::exec::{Executed, Execution};
use crate::ops::prune::Pruned;
use crate::ops::view::{Action, Actions};
use crate::ops::visit::Folder;
use crate::text::count;

impl Render for Actions {
    fn text(&self, _: usize) -> String {
        let line = |Action { name, done, error }: &Action| match error {
            Some(error) => format!("{name}: not done\n{}", indent(&problem(error))),
            None => format!("{name}: {}", done.unwrap_or_default()),
        };
        page([paragraph(self.lanes.iter().map(line)), paragraph(&self.notes)])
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
}

impl Render for Folder {
    fn text(&self, _: usize) -> String {
        self.path.display().to_string()
    }
}

impl Render for Pruned {
    fn text(&self, _: usize) -> String {
        let headline = format!("Discarded {}.", count(self.pruned.len(), "cleaned run"));
        let names = paragraph(
            self.pruned.iter().map(|entry| format!("  {}, of {}", entry.name, entry.repository.display())),
        );
        page([paragraph([headline, names]), paragraph(self.skipped.iter().map(problem))])
    }
}
