//! What the verdict needs to know of each result, besides how its tests end.

use std::collections::BTreeSet;

use super::attempt::{Attempt, Attempts};
use crate::error::Result;
use crate::git::{DiffLimits, Git};
use crate::lane::Changes;
use crate::names::ModelId;
use crate::project::{is_in_file, source_of};
use crate::store::{ResultFacts, Run, Summary};
use crate::text::some_paths;
use crate::verdict::{Entrant, Pairing, Table, Vocabulary, agreement, pick_rate};

/// In bytes, of one file's diff and of a result's.
const READ_FOR_AGREEMENT: DiffLimits = DiffLimits { each: 32 << 10, all: 128 << 10 };

pub(super) fn entrants(attempts: &Attempts) -> Vec<Entrant> {
    let entrant = |attempt: &Attempt| {
        let size = Changes::of(&attempt.code);
        let mut lanes = attempts.run.each_lane().filter(|lane| attempt.lanes.contains(&lane.name));
        Entrant {
            has_changes: attempt.has_changes,
            is_cut_short: lanes.any(|lane| lane.files().cut_short().exists()),
            changes_code: !attempt.code.is_empty(),
            suite: attempt.suite(),
            size: size.added + size.removed,
            ..Entrant::new(attempt.lanes.clone(), attempt.tree.clone())
        }
    };
    attempts.distinct.iter().map(entrant).collect()
}

pub(super) fn facts(attempt: &Attempt) -> ResultFacts {
    let Changes { files, added, removed } = Changes::of(&attempt.files);
    let mut cautions = Vec::new();
    if !attempt.runner_edits.is_empty() {
        cautions.push(format!("Edits what the check runs: {}.", some_paths(&attempt.runner_edits)));
    }
    if !attempt.tests.is_disjoint(&attempt.manifests) {
        cautions.push(
            "Its dependencies moved with its tests, so a failure in crossing may be only a missing package."
                .into(),
        );
    }
    if attempt.code.is_empty() {
        cautions.push("It changes no code.".into());
    }
    ResultFacts { files, added, removed, cautions }
}

/// Once the base has been run, and so its tests are known.
pub(super) fn note_replaced_tests(git: &Git, attempts: &Attempts, table: &mut Table) -> Result<()> {
    let Some(base) = table.run(Pairing::BASE).map(|base| base.results.tests.clone()) else { return Ok(()) };
    for attempt in table.ids() {
        for file in &attempts[attempt].rewritten {
            let text = git.file_at(&attempts.base, file)?.unwrap_or_default();
            let is_unnamed_by_runner =
                file.extension().is_some_and(|kind| kind == "rs" || kind == "go" || kind == "java");
            // Where the name does not tell, the text does. It must too where the user has added tests that no lane saw.
            let is_there = |test: &str| match attempts.users_tests.contains(file) {
                false if is_in_file(test, file) => true,
                has_users_tests => {
                    (has_users_tests || is_unnamed_by_runner) && source_of(test, &text).is_some()
                }
            };
            table[attempt]
                .replaced
                .extend(base.iter().map(|(test, _)| test).filter(|test| is_there(test)).map(String::from));
        }
    }
    Ok(())
}

/// Adds the user's record with each model, and each result's agreement with the others.
pub(super) fn add_guesses(
    git: &Git,
    attempts: &Attempts,
    history: &[Summary],
    table: &mut Table,
) -> Result<()> {
    let run = &attempts.run;
    let mut changes = Vec::new();
    for attempt in &attempts.distinct {
        let mut words = Vocabulary::default();
        for patch in git.patches(&attempt.from, &attempt.to, READ_FOR_AGREEMENT, None)? {
            if attempt.code.iter().any(|file| file.path == patch.file.path) {
                words.add(&patch.file.path.to_string_lossy(), &patch.hunks);
            }
        }
        changes.push((words, attempt.lanes.len()));
    }
    // With no record, a model is given the share that chance would give it.
    let by_chance = 1000 / BTreeSet::from_iter(run.lanes.iter().map(|lane| &lane.model)).len() as u32;
    for (entrant, agreement) in table.attempts.iter_mut().zip(agreement(&changes)) {
        let lanes = run.lanes.iter().filter(|lane| entrant.lanes.contains(&lane.name));
        entrant.record =
            lanes.map(|lane| record_of(&lane.model, run, history).unwrap_or(by_chance)).max().unwrap_or(0);
        entrant.agreement = agreement;
    }
    Ok(())
}

/// How often the user has picked the model, in thousandths, if they have raced it often enough to tell.
pub fn record_of(model: &ModelId, run: &Run, history: &[Summary]) -> Option<u32> {
    let repository = run.basis.as_ref().map(|basis| &basis.git_dir);
    let mut here = Vec::new();
    let mut anywhere = Vec::new();
    for past in history.iter().filter(|past| past.id != run.id) {
        // A run in which nothing was picked, or one model raced itself, says nothing about a preference.
        let is_a_choice = past.lanes.iter().any(|lane| lane.picked)
            && past.lanes.iter().any(|lane| lane.model != past.lanes[0].model);
        let was_picked = past.lanes.iter().filter(|lane| lane.model == *model).map(|lane| lane.picked).max();
        if let Some(was_picked) = was_picked
            && is_a_choice
        {
            anywhere.push(was_picked);
            if past.repository.as_ref() == repository {
                here.push(was_picked);
            }
        }
    }
    pick_rate(&here, &anywhere)
}
