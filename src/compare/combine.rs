//! The trees that checks run on: one side's code with another's tests, and no more of those than is needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::base::Base;
use crate::check::{CheckSpec, Job};
use crate::error::Result;
use crate::evidence::{Candidate, ChangedFile, Edited, Pairing, Scope, Table};
use crate::git::Git;
use crate::names::TreeId;
use crate::project::{RustSource, holds_test_cases, is_in_file, without_unchanged_tests};
use crate::verdict::Want;

pub(super) struct Combiner<'a> {
    pub git: Git<'a>,
    pub base: &'a Base,
    pub table: &'a Table,
    pub spec: &'a CheckSpec,
}

impl Combiner<'_> {
    /// With `may_narrow`, a first repeat has only the files of the tests that it is to confirm.
    pub fn job(&self, Want { pairing, repeat }: &Want, may_narrow: bool) -> Result<Job> {
        let Self { git, base, table, spec } = self;
        let sides = self.sides(*pairing);
        let whole = self.combine(*pairing)?;
        let mut tree = whole.clone();
        if let Some(author) = pairing.tests
            && pairing.scope != Scope::All
        {
            tree = self.keeping_only(&tree, &sides, &suite_of(&table[author]).cloned().collect())?;
            if pairing.scope == Scope::Tests {
                tree = self.keeping_only_new_tests(&tree, &table[author])?;
            }
        } else if let Some(repeat) = repeat.as_ref().filter(|repeat| may_narrow && repeat.number == 1)
            && let Some(files) = self.files_with(&repeat.tests, &sides)
        {
            tree = self.keeping_only(&tree, &sides, &files)?;
        }

        let code = base.tree_of(table, pairing.code).clone();
        let packages = match repeat {
            // Set-up or a build may have made something from other code.
            Some(repeat) if repeat.is_afresh => Some(code.clone()),
            _ if spec.setup.is_none() => None,
            _ => {
                let needs_set_up = |file: &Path| any_has(&sides, file, |file| file.needs_set_up);
                Some(git.overlay(&base.tree, &whole, needs_set_up)?).filter(|packages| *packages != base.tree)
            }
        };
        Ok(Job { packages, code, tree, repeat: repeat.as_ref().map_or(0, |repeat| repeat.number) })
    }

    fn sides(&self, pairing: Pairing) -> Vec<&Candidate> {
        [pairing.code, pairing.tests].into_iter().flatten().map(|id| &self.table[id]).collect()
    }

    /// One side's code with exactly the other's tests, where a Rust file that the first lacks brings none.
    fn combine(&self, pairing: Pairing) -> Result<TreeId> {
        let [code, tests] = [pairing.code, pairing.tests].map(|side| self.base.tree_of(self.table, side));
        if code == tests {
            return Ok(code.clone());
        }
        let sides = self.sides(pairing);
        let is_users = |file: &Path| self.base.overlaid.contains(file) && self.spec.is_test(file);
        let is_test = |file: &Path| is_users(file) || any_has(&sides, file, |file| file.is_in_suite);
        let tree = self.git.overlay(code, tests, is_test)?;
        let mut swapped = Vec::new();
        for file in sides.iter().flat_map(|side| side.paths(|file| file.has_inline_tests)) {
            if let Some(own) = self.git.file_at(code, file)? {
                let others = RustSource::split(&self.git.file_at(tests, file)?.unwrap_or_default());
                swapped.push((file.as_path(), Some(RustSource::split(&own).code + &others.tests)));
            }
        }
        self.git.rewritten(&tree, swapped)
    }

    fn case_files<'s>(&'s self, sides: &'s [&Candidate]) -> impl Iterator<Item = &'s PathBuf> {
        let of_lanes = sides.iter().flat_map(|side| suite_of(side)).filter(|file| holds_test_cases(file));
        self.base.cases.iter().chain(of_lanes)
    }

    /// None unless each test's name tells its file.
    fn files_with(&self, tests: &BTreeSet<String>, sides: &[&Candidate]) -> Option<BTreeSet<PathBuf>> {
        /// More are not worth looking for, since they will be in most files.
        const MOST: usize = 200;
        let file_of = |test: &String| self.case_files(sides).find(|file| is_in_file(test, file)).cloned();
        if tests.len() > MOST { None } else { tests.iter().map(file_of).collect() }
    }

    /// Without the other files of test cases.
    fn keeping_only(&self, tree: &TreeId, sides: &[&Candidate], kept: &BTreeSet<PathBuf>) -> Result<TreeId> {
        let line = self.spec.check.as_ref().map_or("", |check| &check.line);
        let is_needed = |file: &Path| {
            let is_named = file.file_name().is_some_and(|name| line.contains(&*name.to_string_lossy()));
            // The test files of a Go package are compiled together.
            let is_in_package = file.extension().is_some_and(|kind| kind == "go")
                && kept.iter().any(|kept| kept.parent() == file.parent());
            kept.contains(file) || is_named || is_in_package
        };
        let spare = self.case_files(sides).filter(|file| !is_needed(file));
        self.git.rewritten(tree, spare.map(|file| (file.as_path(), None::<String>)))
    }

    /// In a file to which the author only added, the tests that were there have been run already.
    fn keeping_only_new_tests(&self, tree: &TreeId, author: &Candidate) -> Result<TreeId> {
        let mut cut = Vec::new();
        for file in author
            .paths(|file| file.is_in_suite && file.edited == Edited::Extended && holds_test_cases(&file.path))
        {
            let before = self.git.file_at(&self.base.tree, file)?.unwrap_or_default();
            let after = self.git.file_at(tree, file)?.unwrap_or_default();
            let rest = without_unchanged_tests(&before, &after);
            if rest.lines().count() < after.lines().count() {
                cut.push((file.as_path(), Some(rest)));
            }
        }
        self.git.rewritten(tree, cut)
    }
}

fn suite_of(candidate: &Candidate) -> impl Iterator<Item = &PathBuf> {
    candidate.paths(|file| file.is_in_suite)
}

fn any_has(sides: &[&Candidate], path: &Path, is_so: fn(&ChangedFile) -> bool) -> bool {
    sides.iter().any(|side| side.file(path).is_some_and(is_so))
}
