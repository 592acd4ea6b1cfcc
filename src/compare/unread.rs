//! Where no result does better than the base, spoils the changed files to see whether the check reads them at all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::base::Base;
use super::candidates::is_code;
use crate::check::{Checker, Job, failed_outright};
use crate::error::Result;
use crate::evidence::{CandidateId, Evidence, Pairing, TestRun};
use crate::exec::Context;
use crate::git::Git;
use crate::runners::{Ending, TestResult};
use crate::verdict::Verdict;

/// Each file that is tried by itself may cost a whole run of the check.
const MOST_SPOILT: usize = 3;
/// No language reads this as code, nor any format as data.
const GARBAGE: &str = ")]} \" this file was spoilt to see whether the check reads it\n";

pub(super) fn unread(
    cx: &Context,
    checker: &Checker,
    Base { run: of_run, with_tests, .. }: &Base,
    evidence: &Evidence,
) -> Result<Vec<PathBuf>> {
    let Some(base) = evidence.table.run(Pairing::BASE) else { return Ok(Vec::new()) };
    let verdict = Verdict::of(evidence);
    if evidence.table.spare_runs() == 0
        || failed_outright(base)
        || base.ending == Ending::TimedOut
        || verdict.standings.iter().any(|standing| !standing.fixes.is_empty())
    {
        return Ok(Vec::new());
    }
    let git = Git::of(cx, of_run)?;
    let unnoticed = |sets: Vec<Vec<PathBuf>>| -> Result<Vec<PathBuf>> {
        let mut jobs = Vec::new();
        for files in &sets {
            let tree = git.rewritten(with_tests, files.iter().map(|file| (&**file, Some(GARBAGE))))?;
            jobs.push(Job { packages: None, code: tree.clone(), tree, repeat: 0 });
        }
        let runs = checker.check_all(cx, &jobs, "Seeing what the check reads")?;
        checker.settle_failures(true)?;
        let is_same = |run: &Option<TestRun>| run.as_ref().is_some_and(|run| summary(run) == summary(base));
        Ok(sets.into_iter().zip(&runs).filter(|(_, run)| is_same(run)).flat_map(|(files, _)| files).collect())
    };

    let code_of = |id: &CandidateId| evidence.table[*id].paths(is_code).cloned();
    let all: BTreeSet<_> = verdict.leaders.iter().flat_map(code_of).collect();
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let unread = unnoticed(vec![Vec::from_iter(all)])?;
    if !unread.is_empty() {
        return Ok(unread);
    }
    // They are taken in the table's order, so that no ruling calls for other runs.
    let singly = verdict
        .leaders
        .iter()
        .min()
        .into_iter()
        .flat_map(code_of)
        .take(MOST_SPOILT.min(evidence.table.spare_runs() - 1));
    unnoticed(singly.map(|file| vec![file]).collect())
}

fn summary(run: &TestRun) -> (Ending, usize) {
    (run.ending, run.results.tests.iter().filter(|(_, result)| **result == TestResult::Passed).count())
}
