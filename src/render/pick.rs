//! The results of `diff`, `pick` and `undo`.

use super::{Render, indent, page, paragraph, problem};
use crate::compare::MergedCheck;
use crate::ops::diff::Diff;
use crate::ops::pick::Picked;
use crate::runners::Ending;
use crate::text::{count, listed, some_of};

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
        let is_empty = self.files.is_empty() && self.branch.is_none() && self.commit.is_none();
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
        let subject = self.message.as_ref().and_then(|message| message.lines().next());
        let commit = match (&self.commit, subject, &self.refusal) {
            (.., Some(refusal)) => format!("The files stay picked, but {}", problem(refusal)),
            (Some(commit), None, _) => {
                format!("{} back its commit {} too.", tense("Took", "Would take"), commit.short())
            }
            (Some(commit), Some(subject), _) => format!("Committed as {}: {subject}", commit.short()),
            (None, subject, _) => {
                subject.map(|subject| format!("Would commit it: {subject}")).unwrap_or_default()
            }
        };
        page([
            paragraph([headline, shown, commit]),
            self.merged.as_ref().map(checked).unwrap_or_default(),
            paragraph(&self.notes),
            paragraph(closing.into_iter().flatten()),
        ])
    }
}

fn checked(MergedCheck { check, breaks, unfixed, is_no_worse, log }: &MergedCheck) -> String {
    let opening = "These files are not what was compared, so they were checked";
    match (check, &breaks[..]) {
        (Ending::Passed, _) => format!("{opening}, and they pass."),
        _ if *is_no_worse => format!("{opening}. The check {check}, as it did before the pick."),
        (_, []) if !unfixed.is_empty() => {
            format!(
                "{opening}. The lane's fix of {} does not hold here.\nLog: {}",
                some_of(unfixed),
                log.display()
            )
        }
        (_, []) => format!("{opening}. The check {check}.\nLog: {}", log.display()),
        _ => format!("{opening}. The pick breaks {}.\nLog: {}", some_of(breaks), log.display()),
    }
}
