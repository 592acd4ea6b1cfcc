//! The distinct results that a run's lanes hold, each sorted into tests and code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::request::CompareRequest;
use crate::conventions::{self, CheckFiles, RustSource};
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, default_jobs};
use crate::git::{FileChange, Git, Patch};
use crate::lane::Work;
use crate::names::{CommitId, LaneName, TreeId};
use crate::opencode::AgentReport;
use crate::store::{Lane, Run};

/// Everything that is being compared.
pub(super) struct Attempts<'a> {
    pub run: &'a Run,
    pub start: &'a CommitId,
    pub task: Option<String>,
    pub base: TreeId,
    /// The base's files that are tests, or scripts that the check runs.
    pub base_tests: BTreeSet<PathBuf>,
    /// In the order of their trees, which says nothing about who made them.
    pub distinct: Vec<Attempt<'a>>,
    /// The lanes that have no snapshot.
    pub absent: Vec<(Lane<'a>, Problem)>,
    /// Whether no lane has changed a file, so that their answers are their results.
    pub are_answers: bool,
    pub notes: Vec<String>,
}

pub(super) struct Attempt<'a> {
    /// The lanes that have exactly this result, by name. The first speaks for them all.
    pub lanes: Vec<Lane<'a>>,
    /// The base with its work, which is what checks run on.
    pub tree: TreeId,
    /// The trees that show its work as it wrote it.
    pub diff: [TreeId; 2],
    pub files: Vec<FileChange>,
    /// Other than to lock files, where a set-up may have written those.
    pub has_changes: bool,
    /// The changed paths that are tests or decide how tests run. They move together, as its suite.
    pub tests: BTreeSet<PathBuf>,
    pub runner_edits: Vec<PathBuf>,
    /// The changed paths that call for a set-up of their own.
    pub manifests: BTreeSet<PathBuf>,
    /// The Rust files whose test modules it changed.
    pub inline_tests: BTreeSet<PathBuf>,
    /// Its changes outside tests, lock files and prose.
    pub code: Vec<FileChange>,
}

/// What a changed file is to its reader, who wants them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    Test,
    Stray,
    Generated,
}

impl<'a> Attempts<'a> {
    pub fn gather(
        cx: &Context,
        run: &'a Run,
        request: &CompareRequest,
        is_wanted: impl Fn(&Lane) -> bool,
    ) -> Result<Self> {
        cx.progress("Taking snapshots");
        let git = Git::of(cx, run)?;
        let start = &run.basis()?.base;
        let (mut by_tree, mut absent, mut notes) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut lanes: Vec<_> = run.each_lane().filter(is_wanted).collect();
        lanes.sort_by(|a, b| a.name.cmp(&b.name));
        for (lane, work) in cx.parallel(default_jobs(), lanes, |cx, lane| {
            (lane, Git::of(cx, run).and_then(|git| Work::of(&git, lane)))
        }) {
            match work {
                Ok(work) => {
                    notes.extend(work.notes);
                    by_tree.entry(work.on_base).or_insert(([work.from, work.to], Vec::new())).1.push(lane);
                }
                Err(error) => absent.push((lane, error.into())),
            }
        }

        let base = git.tree_of(start)?;
        let package = git.file_at(&base, "package.json".as_ref())?.unwrap_or_default();
        let runner = CheckFiles::new(request.check.as_ref().map_or("", |check| &check.line), &package);
        let is_test = |file: &Path| request.tests.contains(file) || runner.scripts.contains(file);
        let files = if request.check.is_some() { git.files_of(&base)? } else { Vec::new() };
        let base_tests = files.into_iter().filter(|file| is_test(file)).collect();
        let are_answers = by_tree.keys().all(|tree| *tree == base)
            && by_tree
                .values()
                .flat_map(|(_, lanes)| lanes)
                .any(|&lane| AgentReport::whole_answer(lane).is_some());
        let mut by_tree = Vec::from_iter(by_tree);
        if let Some((tree, (diff, lanes))) = by_tree.pop_if(|_| are_answers) {
            by_tree = lanes.into_iter().map(|lane| (tree.clone(), (diff.clone(), vec![lane]))).collect();
        }
        let attempts = cx.parallel(default_jobs(), by_tree, |cx, (tree, (diff, lanes))| {
            Attempt::sort(&Git::of(cx, run)?, &base, tree, diff, lanes, request, &runner)
        });
        let distinct = attempts.into_iter().collect::<Result<_>>()?;
        let task = crate::files::read(&run.prompt_file())?;
        Ok(Self { run, start, task, base, base_tests, distinct, absent, are_answers, notes })
    }
}

impl<'a> Attempt<'a> {
    fn sort(
        git: &Git,
        base: &TreeId,
        tree: TreeId,
        diff: [TreeId; 2],
        lanes: Vec<Lane<'a>>,
        request: &CompareRequest,
        runner: &CheckFiles,
    ) -> Result<Self> {
        let files = git.changes_between(base, &tree)?;
        let (mut tests, mut runner_edits, mut manifests) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
        let (mut inline_tests, mut rust) = (BTreeSet::new(), Vec::new());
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
            } else if path.extension().is_some_and(|kind| kind == "rs") {
                let [before, after] = texts()?.map(|text| RustSource::split(&text));
                if before.tests != after.tests {
                    inline_tests.insert(path.to_owned());
                    rust.push((path, [before.code, after.code]));
                }
            }
        }
        // A manifest that moved without its lock file would not install.
        if !tests.is_disjoint(&manifests) {
            tests.extend(manifests.iter().cloned());
        }
        let is_setups = |file: &FileChange| request.setup.is_some() && conventions::is_lock_file(&file.path);
        let has_changes = !files.iter().all(is_setups);
        let without_inline_tests = |tree, side: usize| {
            git.rewritten(tree, rust.iter().map(|(path, code)| (*path, Some(code[side].clone()))))
        };
        let mut code = match rust.is_empty() {
            true => files.clone(),
            false => {
                git.changes_between(&without_inline_tests(base, 0)?, &without_inline_tests(&tree, 1)?)?
            }
        };
        code.retain(|FileChange { path, .. }| {
            !tests.contains(path) && !conventions::is_lock_file(path) && !conventions::is_prose(path)
        });
        let files = if diff[0] == *base { files } else { git.changes_between(&diff[0], &diff[1])? };
        Ok(Self { lanes, tree, diff, files, has_changes, tests, runner_edits, manifests, inline_tests, code })
    }

    pub fn name(&self) -> &LaneName {
        &self.lanes[0].name
    }

    /// A new file at the top of a project whose code is in folders is most often a scratch script.
    pub fn role_of(&self, patch: &Patch) -> Role {
        let (file, is_new) = (&patch.file.path, patch.hunks.starts_with("@@ -0,0 "));
        let is_at_top = |file: &Path| file.iter().count() == 1;
        match file {
            _ if conventions::is_generated(file) => Role::Generated,
            _ if is_new && is_at_top(file) && self.code.iter().any(|other| !is_at_top(&other.path)) => {
                Role::Stray
            }
            _ if self.tests.contains(file) => Role::Test,
            _ if conventions::is_prose(file) => Role::Stray,
            _ => Role::Source,
        }
    }

    pub fn has_suite(&self) -> bool {
        !self.tests.is_empty() || !self.inline_tests.is_empty()
    }
}
