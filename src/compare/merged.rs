//! The check on a tree that no comparison has seen, such as a lane's work on a checkout that has moved.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Comparer;
use crate::check::Job;
use crate::error::{Error, Result};
use crate::evidence::{Circumstance, TestRun};
use crate::exec::Context;
use crate::git::Git;
use crate::names::TreeId;
use crate::project::{is_manifest, is_schema};
use crate::runners::{Ending, TestResult};
use crate::verdict::WHOLE_CHECK;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Merged"))]
#[serde(rename_all = "camelCase")]
pub struct MergedCheck {
    pub check: Ending,
    /// The tests that fail now, and did not before the pick.
    pub breaks: Vec<String>,
    /// Those that the lane had fixed when it was compared, and that still fail here.
    pub unfixed: Vec<String>,
    /// Whether the check was no worse than it had been before the pick, or than the lane had made it.
    pub is_no_worse: bool,
    /// A file with the check's output.
    pub log: std::path::PathBuf,
}

impl Comparer {
    /// `before` is checked only if `after` fails. `learnt` is how earlier comparisons found that checks must be run,
    /// and `fixes` what they found the lane to fix.
    pub fn check_merged(
        &mut self,
        cx: &Context,
        [before, after]: [&TreeId; 2],
        learnt: Option<&[Circumstance]>,
        fixes: &[String],
    ) -> Result<MergedCheck> {
        if learnt.is_none_or(|all| all.iter().any(|one| matches!(one, Circumstance::NeededSetUp(_)))) {
            self.checker.take_spare_setup();
        }
        self.checker.bring_left_behind(
            learnt.is_none_or(|all| all.iter().any(|one| matches!(one, Circumstance::NeededFiles(_)))),
        );
        let now = self.check_tree(cx, after)?;
        let log = self.checker.scratch().run.checks_folder().join(&now.log);
        if now.ending == Ending::Passed {
            let [breaks, unfixed] = Default::default();
            return Ok(MergedCheck { check: now.ending, breaks, unfixed, is_no_worse: true, log });
        }
        let then = self.check_tree(cx, before)?;
        let breaks = Vec::from_iter(failing(&now).difference(&failing(&then)).cloned());
        let is_as_bad = now.ending == then.ending && now.results.has_pass() >= then.results.has_pass();
        let unfixed = Vec::from_iter(failing(&now).into_iter().filter(|test| fixes.contains(test)));
        let has_passed = fixes.iter().any(|test| test == WHOLE_CHECK);
        let is_no_worse = breaks.is_empty() && unfixed.is_empty() && is_as_bad && !has_passed;
        Ok(MergedCheck { check: now.ending, breaks, unfixed, is_no_worse, log })
    }

    fn check_tree(&self, cx: &Context, tree: &TreeId) -> Result<TestRun> {
        let run = &self.checker.scratch().run;
        let git = Git::of(cx, run)?;
        let base = git.tree_of(&run.repo()?.base)?;
        let packages = Some(git.overlay(&base, tree, |file| is_manifest(file) || is_schema(file))?)
            .filter(|own| *own != base);
        let job = Job { packages, code: tree.clone(), tree: tree.clone(), repeat: 0 };
        let ran = self.checker.check_all(cx, &[job], "Checking what was picked")?.pop().flatten();
        ran.ok_or_else(|| Error::Internal("the tree was not checked".into()))
    }
}

/// With the files that did not load.
fn failing(run: &TestRun) -> BTreeSet<String> {
    let tests = run.results.tests.failures().filter(|(_, result)| **result != TestResult::KnownFailure);
    tests.map(|(test, _)| test.to_owned()).chain(run.results.unloaded.keys().cloned()).collect()
}
