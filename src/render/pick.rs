//! The results of `diff`, `pick` and `undo`.

use super::{Render, indent, page, paragraph};
use crate::ops::diff::Diff;
use crate::ops::pick::Picked;
use crate::text::{count, listed};

const FILES_SHOWN: usize = 20;

impl Render for Diff {
    fn text(&self, _: usize) -> String {
        self.to_string()
    }
}

impl Render for Picked {
    fn text(&self, _: usize) -> String {
        let (lane, files) = (&self.lane, count(self.files.len(), "file"));
        let changed = format!("{files} changed in {}", self.checkout.display());
        let is_empty = self.files.is_empty() && self.branch.is_none();
        let headline = match (&self.branch, self.undone) {
            (Some(branch), false) => format!("Made the branch {branch} from {lane}."),
            (Some(branch), true) => format!("Took back the pick of {lane}, and deleted the branch {branch}."),
            (None, false) if !self.conflicts.is_empty() || !is_empty => format!("Picked {lane}: {changed}."),
            (None, false) => format!("Your checkout has this work of {lane} already."),
            (None, true) => format!("Took back the pick of {lane}: {changed}."),
        };
        let more =
            (self.files.len() > FILES_SHOWN).then(|| format!("and {} more", self.files.len() - FILES_SHOWN));
        let shown = indent(&paragraph(self.files.iter().take(FILES_SHOWN).chain(&more)));
        let closing = [
            (!self.conflicts.is_empty())
                .then(|| format!("Resolve the conflicts in {}.", listed(&self.conflicts))),
            self.dry_run.then(|| "This was a dry run; nothing was changed.".into()),
            (!self.dry_run && !self.undone && !is_empty)
                .then(|| format!("`multi-model undo {}` takes it back.", self.name)),
        ];
        page([paragraph([headline, shown]), paragraph(&self.notes), paragraph(closing.into_iter().flatten())])
    }
}
