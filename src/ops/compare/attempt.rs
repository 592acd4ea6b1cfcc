//! The distinct results that a run's lanes hold, each sorted into tests and code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::request::CompareRequest;
use crate::conventions::{self, CheckFiles};
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, default_jobs};
use crate::git::{FileChange, Git};
use crate::lane::{Changes, Work};
use crate::names::{CommitId, LaneName, TreeId};
use crate::store::{Lane, Run};

/// Everything that is being compared.
pub(super) struct Attempts<'a> {
    pub run: &'a Run,
    pub start: &'a CommitId,
    pub base: TreeId,
    /// Whether the base has tests in files of their own.
    pub has_base_tests: bool,
    /// In the order of their trees, which says nothing about who made them.
    pub distinct: Vec<Attempt<'a>>,
    /// The lanes that have no snapshot.
    pub absent: Vec<(Lane<'a>, Problem)>,
    pub notes: Vec<String>,
}

pub(super) struct Attempt<'a> {
    /// The lanes that have exactly this result, by name. The first speaks for them all.
    pub lanes: Vec<Lane<'a>>,
    pub tree: TreeId,
    pub files: Vec<FileChange>,
    /// Other than to lock files, where a set-up may have written those.
    pub has_changes: bool,
    /// The changed paths that are tests or decide how tests run. They move together, as its suite.
    pub tests: BTreeSet<PathBuf>,
    pub runner_edits: Vec<PathBuf>,
    /// The changed paths that call for a set-up of their own.
    pub manifests: BTreeSet<PathBuf>,
    pub has_inline_tests: bool,
}

impl<'a> Attempts<'a> {
    pub fn gather(cx: &Context, run: &'a Run, request: &CompareRequest) -> Result<Self> {
        cx.progress("Taking snapshots");
        let git = Git::of(cx, run)?;
        let start = &run.basis()?.base;
        let (mut by_tree, mut absent, mut notes) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
        let mut lanes: Vec<_> = run.each_lane().collect();
        lanes.sort_by(|a, b| a.name.cmp(&b.name));
        for (lane, work) in cx.parallel(default_jobs(), lanes, |cx, lane| {
            (lane, Git::of(cx, run).and_then(|git| Work::of(&git, lane)))
        }) {
            match work {
                Ok(work) => {
                    notes.extend(work.notes);
                    by_tree.entry(work.on_base).or_default().push(lane);
                }
                Err(error) => absent.push((lane, error.into())),
            }
        }

        let base = git.tree_of(start)?;
        let package = git.file_at(&base, "package.json".as_ref())?.unwrap_or_default();
        let runner = CheckFiles::new(request.check.as_deref().unwrap_or(""), &package);
        let is_test = |file: &Path| request.tests.contains(file) || runner.scripts.contains(file);
        let has_base_tests = request.check.is_some() && git.has_file(&base, is_test)?;
        let attempts = cx.parallel(default_jobs(), by_tree, |cx, (tree, lanes)| {
            Attempt::sort(&Git::of(cx, run)?, &base, tree, lanes, request, &runner)
        });
        let attempts = attempts.into_iter().collect::<Result<_>>()?;
        Ok(Self { run, start, base, has_base_tests, distinct: attempts, absent, notes })
    }
}

impl<'a> Attempt<'a> {
    fn sort(
        git: &Git,
        base: &TreeId,
        tree: TreeId,
        lanes: Vec<Lane<'a>>,
        request: &CompareRequest,
        runner: &CheckFiles,
    ) -> Result<Self> {
        let files = git.changes_between(base, &tree)?;
        let (mut tests, mut runner_edits, mut manifests) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
        let mut has_inline_tests = false;
        for (file, path) in files.iter().flat_map(|file| file.paths().map(move |path| (file, path))) {
            // A file with no count of lines is binary or huge, and is never read.
            let text = |tree: &TreeId| file.lines.map_or(Ok(None), |_| git.file_at(tree, path));
            let texts = || Ok::<_, Error>([text(base)?, text(&tree)?].map(Option::unwrap_or_default));
            if conventions::is_manifest(path)
                && !texts().map(|[a, b]| conventions::installs_the_same(&a, &b))?
            {
                manifests.insert(path.to_owned());
            }
            if request.tests.contains(path) {
                tests.insert(path.to_owned());
            } else if request.check.is_some() && runner.is_changed_by(path, texts)? {
                tests.extend((!request.tests.excludes(path)).then(|| path.to_owned()));
                runner_edits.push(path.to_owned());
            } else if !has_inline_tests && path.extension().is_some_and(|kind| kind == "rs") {
                has_inline_tests = texts()?.iter().any(|text| conventions::has_inline_tests(text));
            }
        }
        // A manifest that moved without its lock file would not install.
        if !tests.is_disjoint(&manifests) {
            tests.extend(manifests.iter().cloned());
        }
        let is_setups = |file: &FileChange| request.setup.is_some() && conventions::is_lock_file(&file.path);
        let has_changes = !files.iter().all(is_setups);
        Ok(Self { lanes, tree, files, has_changes, tests, runner_edits, manifests, has_inline_tests })
    }

    pub fn name(&self) -> &LaneName {
        &self.lanes[0].name
    }

    pub fn changes_outside_tests(&self) -> Changes {
        let is_code =
            |file: &&FileChange| !self.tests.contains(&file.path) && !conventions::is_lock_file(&file.path);
        Changes::of(self.files.iter().filter(is_code))
    }
}
