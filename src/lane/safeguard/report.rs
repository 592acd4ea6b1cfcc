//! What has changed in a watched repository. The user may have done any of it, so each note only says how to undo it.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use super::{AtLaunch, HooksAndStash, hooks, mend_hooks};
use crate::error::Result;
use crate::exec::Context;
use crate::git::{Git, StashEntry};
use crate::store::{Lane, Run};
use crate::text::{shell_quote, some_of};

/// Changes nothing. A failure here is one more note, and stops no verb.
pub fn changes_to_repository(cx: &Context, run: &Run) -> Vec<String> {
    let (Some(then), Some(stored), Ok(git)) = (AtLaunch::of(run), HooksAndStash::of(run), Git::of(cx, run))
    else {
        return Vec::new();
    };
    let found =
        [refs(&git, run, &then), settings(&git, run, &then), hooks::report(run), stash(&git, run, &stored)];
    found.into_iter().flat_map(or_why_not).collect()
}

/// For a run whose lanes are about to go. Returns the last notes.
pub fn close_watch(cx: &Context, run: &Run) -> Vec<String> {
    let close = || {
        if let (Some(_), Ok(git)) = (HooksAndStash::of(run), Git::of(cx, run)) {
            let entries = stashed_by_lanes(&git, run)?;
            if !entries.is_empty() {
                git.retain(run, entries.iter().map(|(_, entry)| &entry.commit))?;
            }
        }
        mend_hooks(cx, run, run.folder())
    };
    [or_why_not(close()), changes_to_repository(cx, run)].concat()
}

fn or_why_not(notes: Result<Vec<String>>) -> Vec<String> {
    notes.unwrap_or_else(|error| vec![format!("Your repository could not be checked for changes. {error}")])
}

fn refs(git: &Git, run: &Run, then: &AtLaunch) -> Result<Vec<String>> {
    let (branches, tags) = (git.users_branches()?, git.tags()?);
    let gone = then.branches.keys().filter(|name| !branches.contains_key(*name));
    let moved = then.tags.iter().filter(|(name, object)| tags.get(*name) != Some(object));
    let lost: Vec<_> = gone.chain(moved.map(|(name, _)| name)).collect();
    let mut notes = Vec::from_iter(lost.first().map(|first| {
        format!(
            "Gone or moved since the launch: {}. To bring one back: multi-model recover {} --ref {}",
            some_of(&lost),
            run.name,
            shell_quote(first)
        )
    }));
    let repo = run.repo()?;
    if then.was_deep && repo.git_dir.join("shallow").exists() {
        notes.push(
            "Your repository has become shallow since the launch. `git fetch --unshallow` undoes that."
                .into(),
        );
    }
    if run.includes_changes {
        let holders = git.refs_holding(&repo.base)?;
        if !holders.is_empty() {
            notes.push(format!(
                "Your uncommitted work is in {}, which a push would publish.",
                some_of(holders)
            ));
        }
    }
    Ok(notes)
}

/// Everyday work on branches writes settings of theirs, and those are passed over.
fn settings(git: &Git, run: &Run, then: &AtLaunch) -> Result<Vec<String>> {
    let [before, now] = [&then.settings().0, &run.repo()?.git_dir]
        .map(|folder| git.settings_in(&folder.join("config")).map(BTreeSet::from_iter));
    let (before, now) = (before?, now?);
    let names = before.symmetric_difference(&now).filter_map(|line| line.split('=').next());
    let names: BTreeSet<_> = names.filter(|name| !name.starts_with("branch.")).collect();
    Ok(Vec::from_iter((!names.is_empty()).then(|| {
        format!(
            "Your git settings have changed since the launch: {}. To put the file back: multi-model recover {} --settings",
            some_of(names),
            run.name
        )
    })))
}

fn stash(git: &Git, run: &Run, stored: &HooksAndStash) -> Result<Vec<String>> {
    let now = git.stash(&run.repo()?.git_dir)?;
    let gone = stored.stash.iter().filter(|entry| !now.contains(entry)).map(|StashEntry { commit, subject }| {
        format!("Your stash entry \"{subject}\" is gone. If you did not pop it, `git stash store {commit}` brings it back.")
    });
    let used = stashed_by_lanes(git, run)?.into_iter().map(|(lane, entry)| {
        format!(
            "{} used the stash, which lanes share. If work of its is missing, `git stash apply {}` in its folder brings it back.",
            lane.name, entry.commit
        )
    });
    Ok(gone.chain(used).collect())
}

/// Those that have been popped too, since another lane may have taken them.
fn stashed_by_lanes<'r>(git: &Git, run: &'r Run) -> Result<Vec<(Lane<'r>, StashEntry)>> {
    let git_dir = &run.repo()?.git_dir;
    let mut entries = git.stash(git_dir)?;
    if run.each_lane().any(|lane| git.at(lane.path()).may_have_stashed()) {
        let mut popped = git.stashed_since(git_dir, UNIX_EPOCH + Duration::from_millis(run.created_at))?;
        popped.retain(|entry| !entries.contains(entry));
        entries.extend(popped);
    }
    let author = |entry: &StashEntry| run.each_lane().find(|lane| entry.branch() == Some(&lane.branch()));
    Ok(entries.into_iter().filter_map(|entry| Some((author(&entry)?, entry))).collect())
}
