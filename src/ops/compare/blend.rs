//! The trees that checks run on: one side's code with another's tests, and no more of those than is needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::attempt::{Attempt, Attempts};
use super::check::Job;
use super::request::CompareRequest;
use crate::conventions::{RustSource, holds_test_cases};
use crate::error::Result;
use crate::git::Git;
use crate::names::TreeId;

/// A place among the distinct results, or with `None` the base.
pub(super) type Side = Option<usize>;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Blend {
    pub code: Side,
    pub tests: Side,
    /// The only files of test cases that stay; with `None`, all do.
    pub only: Option<BTreeSet<PathBuf>>,
}

impl Blend {
    pub fn whole(side: Side) -> Self {
        Self { code: side, tests: side, only: None }
    }

    pub fn under(&self, code: Side) -> Self {
        Self { code, ..self.clone() }
    }

    /// The tests that a lane has written or changed, under its own code.
    pub fn suite_of(attempts: &Attempts, lane: usize) -> Self {
        let attempt = &attempts.distinct[lane];
        let cases: BTreeSet<_> =
            attempt.tests.iter().filter(|file| holds_test_cases(file)).cloned().collect();
        // New data or helpers with no case beside them may be read by any test.
        let is_known = !cases.is_empty() || attempt.tests.is_empty();
        Self { only: is_known.then_some(cases), ..Self::whole(Some(lane)) }
    }

    /// The base's tests that a lane may have weakened, under the base's code; none if it has only added some.
    pub fn originals_for(attempts: &Attempts, lane: usize, is_by_test: bool) -> Option<Self> {
        let attempt = &attempts.distinct[lane];
        let is_touched =
            |file: &&PathBuf| attempts.base_tests.contains(*file) || file.ends_with("conftest.py");
        let touched: BTreeSet<_> =
            attempt.tests.iter().filter(is_touched).chain(&attempt.runner_edits).cloned().collect();
        let is_narrow = is_by_test && !attempt.code.is_empty();
        if !attempt.has_suite() || (is_narrow && touched.is_empty() && attempt.inline_tests.is_empty()) {
            return None;
        }
        let only = Some(touched).filter(|files| is_narrow && files.iter().all(|file| holds_test_cases(file)));
        Some(Self { only, ..Self::whole(None) })
    }

    pub fn job(&self, git: &Git, attempts: &Attempts, request: &CompareRequest) -> Result<Job> {
        let sides: Vec<_> =
            [self.code, self.tests].into_iter().flatten().map(|lane| &attempts.distinct[lane]).collect();
        let [code, tests] = [self.code, self.tests]
            .map(|side| side.map_or(&attempts.base, |lane| &attempts.distinct[lane].tree));
        let mut tree = if code == tests { code.clone() } else { combine(git, &sides, code, tests)? };

        if let Some(only) = &self.only {
            // A path that the check names must be there, and the test files of a Go package are compiled together.
            let line = request.check.as_ref().map_or("", |check| &check.line);
            let is_needed = |file: &Path| {
                only.contains(file)
                    || file.file_name().is_some_and(|name| line.contains(&*name.to_string_lossy()))
                    || (file.extension().is_some_and(|kind| kind == "go")
                        && only.iter().any(|kept| kept.parent() == file.parent()))
            };
            let all = attempts.base_tests.iter().chain(sides.iter().flat_map(|side| &side.tests));
            let spare = all.filter(|file| holds_test_cases(file) && !is_needed(file));
            tree = git.rewritten(&tree, spare.map(|file| (file.as_path(), None)))?;
        }

        let is_manifest = |file: &Path| sides.iter().any(|attempt| attempt.manifests.contains(file));
        let packages =
            request.setup.as_ref().map(|_| git.overlay(&attempts.base, &tree, is_manifest)).transpose()?;
        Ok(Job { packages: packages.filter(|packages| *packages != attempts.base), tree, is_repeat: false })
    }
}

/// One tree's code with exactly the other's tests, where a Rust file that the first lacks brings none.
fn combine(git: &Git, sides: &[&Attempt], code: &TreeId, tests: &TreeId) -> Result<TreeId> {
    let tree = git.overlay(code, tests, |file| sides.iter().any(|attempt| attempt.tests.contains(file)))?;
    let mut swapped = Vec::new();
    for file in sides.iter().flat_map(|attempt| &attempt.inline_tests) {
        if let Some(own) = git.file_at(code, file)? {
            let others = RustSource::split(&git.file_at(tests, file)?.unwrap_or_default());
            swapped.push((file.as_path(), Some(RustSource::split(&own).code + &others.tests)));
        }
    }
    git.rewritten(&tree, swapped)
}
