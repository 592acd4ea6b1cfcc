//! The user's record with each model, which is one of the guesses.

use std::collections::BTreeSet;

use crate::evidence::Table;
use crate::names::ModelId;
use crate::store::{Run, Summary};
use crate::verdict::pick_rate;

pub(super) fn add_records(run: &Run, history: &[Summary], table: &mut Table) {
    // With no record, a model is given the share that chance would give it.
    let by_chance = 1000 / BTreeSet::from_iter(run.lanes.iter().map(|lane| &lane.model)).len() as u32;
    for candidate in &mut table.candidates {
        let lanes = run.lanes.iter().filter(|lane| candidate.lanes.contains(&lane.name));
        candidate.record =
            lanes.map(|lane| record_of(&lane.model, run, history).unwrap_or(by_chance)).max().unwrap_or(0);
    }
}

/// How often the user has picked the model, in thousandths, if they have raced it often enough to tell.
pub fn record_of(model: &ModelId, run: &Run, history: &[Summary]) -> Option<u32> {
    let repository = run.repo.as_ref().map(|repo| &repo.git_dir);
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
