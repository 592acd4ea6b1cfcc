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
        let lane = &self.lane;
        let files = count(self.files.len(), "file");
        let tense = |done, planned| if self.dry_run { planned } else { done };
        let changed = format!("{files} {} in {}", tense("changed", "would change"), self.checkout.display());
        let took_back = format!("{} back the pick of {lane}", tense("Took", "Would take"));
        let is_empty = self.files.is_empty() && self.branch.is_none();
        let headline = match (&self.branch, self.undone) {
            (Some(branch), false) => {
                format!("{} the branch {branch} from {lane}.", tense("Made", "Would make"))
            }
            (Some(branch), true) => {
                format!("{took_back}, and {} the branch {branch}.", tense("deleted", "delete"))
            }
            (None, false) if is_empty && self.conflicts.is_empty() => {
                format!("Your checkout has this work of {lane} already.")
            }
            (None, false) => {
                let place = self.instead_of.as_ref().map(|earlier| format!(" in place of {earlier}"));
                format!("{} {lane}{}: {changed}.", tense("Picked", "Would pick"), place.unwrap_or_default())
            }
            (None, true) if is_empty => format!("There is nothing to take back of the pick of {lane}."),
            (None, true) => format!("{took_back}: {changed}."),
        };
        let more =
            (self.files.len() > FILES_SHOWN).then(|| format!("and {} more", self.files.len() - FILES_SHOWN));
        let shown = indent(&paragraph(self.files.iter().take(FILES_SHOWN).chain(&more)));
        let closing = [
            (!self.conflicts.is_empty()).then(|| {
                format!(
                    "{} conflicts in {}.",
                    tense("Resolve the", "There would be"),
                    listed(&self.conflicts)
                )
            }),
            self.dry_run.then(|| "This was a dry run; nothing was changed.".into()),
            (!self.dry_run && !self.undone && !is_empty)
                .then(|| format!("`multi-model undo {}` takes it back.", self.name)),
        ];
        page([paragraph([headline, shown]), paragraph(&self.notes), paragraph(closing.into_iter().flatten())])
    }
}
