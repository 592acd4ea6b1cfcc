//! Where no result does better than the base, spoils the changed files to see whether the check reads them at all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::attempt::Attempts;
use crate::check::{Checker, Job, is_dead};
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::runners::{Ending, TestResult};
use crate::store::Contested;
use crate::verdict::{AttemptId, Pairing, TestRun};

/// Each file that is tried by itself may cost a whole run of the check.
const MOST_PROBED: usize = 3;
/// No language reads this as code, nor any format as data.
const GARBAGE: &str = ")]} \" this file was spoilt to see whether the check reads it\n";

pub(super) fn unread(
    cx: &Context,
    checker: &Checker,
    attempts: &Attempts,
    contested: &Contested,
) -> Result<Vec<PathBuf>> {
    let Some(base) = contested.table.run(Pairing::BASE) else { return Ok(Vec::new()) };
    let verdict = contested.verdict();
    if is_dead(base)
        || base.ending == Ending::TimedOut
        || verdict.standings.iter().any(|standing| !standing.fixes.is_empty())
    {
        return Ok(Vec::new());
    }
    let git = Git::of(cx, &attempts.run)?;
    let unnoticed = |sets: Vec<Vec<PathBuf>>| -> Result<Vec<PathBuf>> {
        let mut jobs = Vec::new();
        for files in &sets {
            let tree = git.rewritten(
                attempts.tree_of(None),
                files.iter().map(|file| (&**file, Some(GARBAGE.into()))),
            )?;
            jobs.push(Job { packages: None, code: tree.clone(), tree, repeat: 0 });
        }
        let probes = checker.check_all(cx, &jobs, "Seeing what the check reads")?;
        checker.settle_failures(true)?;
        let is_same =
            |probe: &Option<TestRun>| probe.as_ref().is_some_and(|probe| summary(probe) == summary(base));
        Ok(sets
            .into_iter()
            .zip(&probes)
            .filter(|(_, probe)| is_same(probe))
            .flat_map(|(files, _)| files)
            .collect())
    };

    let code_of = |attempt: &AttemptId| attempts[*attempt].code.iter().map(|file| file.path.clone());
    let all: BTreeSet<_> = verdict.leaders.iter().flat_map(code_of).collect();
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let unread = unnoticed(vec![Vec::from_iter(all)])?;
    if !unread.is_empty() {
        return Ok(unread);
    }
    // They are taken in the table's order, so that no ruling calls for other probes.
    let singly = verdict.leaders.iter().min().into_iter().flat_map(code_of).take(MOST_PROBED);
    unnoticed(singly.map(|file| vec![file]).collect())
}

fn summary(run: &TestRun) -> (Ending, usize) {
    (run.ending, run.results.tests.iter().filter(|(_, result)| **result == TestResult::Passed).count())
}
