//! What the ranking needs to know of each result.

use std::collections::BTreeSet;

use super::attempt::{Attempt, Attempts};
use super::evidence::Evidence;
use crate::error::Result;
use crate::git::Git;
use crate::lane::Changes;
use crate::names::ModelId;
use crate::rank::{Score, Vocabulary, agreement, pick_rate};
use crate::store::Summary;

/// In bytes, of one file's diff and of a result's.
const READ_FOR_AGREEMENT: [usize; 2] = [32 << 10, 128 << 10];

/// In the order of the distinct results. With no check, every result is as sound as any other.
pub(super) fn scores(attempts: &Attempts, evidence: Option<&Evidence>) -> Vec<Score> {
    let score = |(lane, attempt): (usize, &Attempt)| {
        let size = Changes::of(&attempt.code);
        let unchecked = Score {
            name: attempt.name().to_string(),
            has_changes: attempt.has_changes,
            is_sound: true,
            changes_code: !attempt.code.is_empty(),
            size: (size.added + size.removed, size.files),
            ..Score::default()
        };
        let Some(Evidence { findings, trials, .. }) = evidence else { return unchecked };
        let found = &findings.lanes[lane];
        let held = || findings.rows.iter().enumerate().filter(|(_, row)| row.counts && row.lanes[lane].holds);
        Score {
            is_sound: found.is_sound && (found.is_proven || !found.hides_a_failure),
            passes_check: trials.all[trials.lanes[lane].own].passed(),
            is_proven: found.is_proven,
            repairs: held()
                .filter(|(_, row)| row.author.is_none() && !row.base.holds)
                .map(|(index, _)| index)
                .collect(),
            passes: held().map(|(index, _)| index).collect(),
            cautions: found.changes.len()
                + found.removes.len()
                + 2 * found.breaks.len()
                + attempt.runner_edits.len(),
            fixes: found.fixes.len(),
            ..unchecked
        }
    };
    attempts.distinct.iter().enumerate().map(score).collect()
}

/// Adds the user's record with each model, and each result's agreement with the others.
pub(super) fn add_guesses(
    git: &Git,
    attempts: &Attempts,
    history: &[Summary],
    scores: &mut [Score],
) -> Result<()> {
    let run = attempts.run;
    let models: BTreeSet<_> = run.lanes.iter().map(|lane| &lane.model).collect();
    // A run in which nothing was picked, or one model raced itself, says nothing about a preference.
    let is_a_choice = |past: &&Summary| {
        past.id != run.id
            && past.lanes.iter().any(|lane| lane.picked)
            && past.lanes.iter().any(|lane| lane.model != past.lanes[0].model)
    };
    let record = |model: &ModelId| {
        let picks = |is_wanted: &dyn Fn(&&Summary) -> bool| {
            let picked = |past: &Summary| {
                past.lanes.iter().filter(|lane| lane.model == *model).map(|lane| lane.picked).max()
            };
            history.iter().filter(is_a_choice).filter(is_wanted).filter_map(picked).collect::<Vec<_>>()
        };
        let here = run.basis.as_ref().map(|basis| &basis.git_dir);
        // With no record, a model is given the share that chance would give it.
        pick_rate(&picks(&|past| past.repository.as_ref() == here), &picks(&|_| true))
            .unwrap_or(1000 / models.len() as u32)
    };

    let mut changes = Vec::new();
    for attempt in &attempts.distinct {
        let mut words = Vocabulary::default();
        for patch in git.patches(&attempt.diff[0], &attempt.diff[1], READ_FOR_AGREEMENT, None)? {
            if attempt.code.iter().any(|file| file.path == patch.file.path) {
                words.add(&patch.file.path.to_string_lossy(), &patch.hunks);
            }
        }
        changes.push((words, attempt.lanes.len()));
    }
    for ((score, attempt), agreement) in scores.iter_mut().zip(&attempts.distinct).zip(agreement(&changes)) {
        score.record = attempt.lanes.iter().map(|lane| record(&lane.model)).max().unwrap_or(0);
        score.agreement = agreement;
    }
    Ok(())
}
