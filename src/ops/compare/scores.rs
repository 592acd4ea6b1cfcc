//! What the ranking needs to know of each result.

use super::attempt::{Attempt, Attempts};
use super::evidence::Evidence;
use crate::lane::Changes;
use crate::rank::Score;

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
