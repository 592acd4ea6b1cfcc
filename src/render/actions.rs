//! The results of the verbs that do something to lanes.

use super::figures::{labelled, size};
use super::{Render, indent, page, paragraph, problem};
use crate::ops::consent::Allowed;
use crate::ops::exec::{Executed, Execution};
use crate::ops::prune::Pruned;
use crate::ops::recover::Recovered;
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

impl Render for Allowed {
    fn text(&self, _: usize) -> String {
        let headline = match (self.wishes.is_empty(), self.dry_run) {
            (true, _) => "The project's settings ask for nothing new.",
            (false, true) => "The project's settings ask for:",
            (false, false) => "Allowed, until the project's settings change:",
        };
        paragraph(
            [headline.to_owned()].into_iter().chain(self.wishes.iter().map(|setting| format!("  {setting}"))),
        )
    }
}

impl Render for Recovered {
    fn text(&self, _: usize) -> String {
        let mut lines: Vec<_> = self.files.iter().map(|file| format!("  {}", file.display())).collect();
        if self.settings {
            lines.push("  the repository's git settings".into());
        }
        let closing = if self.dry_run || lines.is_empty() {
            String::new()
        } else {
            format!("`multi-model recover {} --undo` puts back what this wrote over.", self.name)
        };
        lines.extend(self.branches.iter().map(|branch| format!("  the branch {branch}")));
        lines.extend(self.tags.iter().map(|tag| format!("  the tag {tag}")));
        let headline = match (lines.is_empty(), self.dry_run) {
            (true, _) => "There is nothing to bring back.",
            (false, true) => "Would bring back:",
            (false, false) => "Brought back:",
        };
        paragraph([headline.into(), paragraph(lines), closing])
    }
}

impl Render for Folder {
    fn text(&self, _: usize) -> String {
        self.path.display().to_string()
    }
}

impl Render for Pruned {
    fn text(&self, _: usize) -> String {
        let verb = if self.dry_run { "Would discard" } else { "Discarded" };
        let freed = size(Some(self.pruned.iter().map(|entry| entry.size).sum()));
        let headline = format!("{verb} {}, of {freed}.", count(self.pruned.len(), "cleaned run"));
        let elsewhere = match self.elsewhere {
            0 => String::new(),
            runs => format!("Other repositories have {} as old; --all covers those too.", count(runs, "run")),
        };
        let names = paragraph(
            self.pruned.iter().map(|entry| format!("  {}, of {}", entry.name, entry.repository.display())),
        );
        page([paragraph([headline, names]), elsewhere, paragraph(self.skipped.iter().map(problem))])
    }
}
