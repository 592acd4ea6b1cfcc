//! The distinct results that a run's lanes hold, each sorted into tests and code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::users_tests::users_tests;
use crate::agent::AgentReport;
use crate::check::CheckSpec;
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::{FileChange, Git, Patch};
use crate::lane::Work;
use crate::names::{LaneName, TreeId};
use crate::project::{self, CheckFiles, RustSource, holds_test_cases};
use crate::store::{Lane, Run};
use crate::text::some_paths;
use crate::verdict::{AttemptId, Side, Suite};

/// Everything that is being compared.
pub struct Attempts {
    pub run: Run,
    pub task: Option<String>,
    /// The tree of the run's base.
    pub base: TreeId,
    /// The same with the user's own tests that it lacks, and their files.
    pub(super) base_with_tests: TreeId,
    pub(super) users_tests: BTreeSet<PathBuf>,
    /// That tree's files of test cases.
    pub(super) base_cases: BTreeSet<PathBuf>,
    /// In the order of their trees, which says nothing about who made them.
    pub distinct: Vec<Attempt>,
    /// The lanes that have no snapshot.
    pub(super) absent: BTreeMap<LaneName, Problem>,
    /// Where no lane has changed a file, their answers, which are then their results.
    pub(super) answers: BTreeMap<LaneName, String>,
    pub(super) notes: Vec<String>,
}

pub struct Attempt {
    /// The lanes that have exactly this result, by name. The first speaks for them all.
    pub lanes: Vec<LaneName>,
    /// The base with its work.
    pub(super) tree: TreeId,
    /// The same as checks get it: with the user's own tests, and with no link that leads out of the tree.
    pub(super) checked: TreeId,
    /// The trees that show its work as it wrote it.
    pub from: TreeId,
    pub to: TreeId,
    pub(super) files: Vec<FileChange>,
    /// Other than to lock files, where a set-up may have written those.
    pub(super) has_changes: bool,
    /// The changed paths that are tests or decide how tests run. They move together, as its suite.
    pub(super) tests: BTreeSet<PathBuf>,
    /// Those of them that the base has, and to which it only added lines.
    pub(super) extended: BTreeSet<PathBuf>,
    /// Those from which it removed lines.
    pub(super) rewritten: BTreeSet<PathBuf>,
    pub(super) runner_edits: Vec<PathBuf>,
    /// The changed paths that call for a set-up of their own.
    pub(super) manifests: BTreeSet<PathBuf>,
    /// The Rust files whose test modules it changed.
    pub(super) inline_tests: BTreeSet<PathBuf>,
    /// Its changes outside tests, lock files and prose.
    pub(super) code: Vec<FileChange>,
}

/// What a changed file is to its reader, who wants them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    Test,
    Stray,
    Generated,
}

/// The lanes that have one result.
struct Twins<'a> {
    work: Work,
    lanes: Vec<Lane<'a>>,
}

/// What sorting any result needs.
struct Sorter<'a> {
    base: &'a TreeId,
    base_files: BTreeSet<PathBuf>,
    spec: &'a CheckSpec,
    runner: CheckFiles,
    users_tests: &'a [(PathBuf, String)],
}

impl Attempts {
    pub(super) fn gather(cx: &Context, run: &Run, spec: &CheckSpec, names: &[LaneName]) -> Result<Self> {
        cx.progress("Taking snapshots");
        let git = Git::of(cx, run)?;
        let base = git.tree_of(&run.basis()?.base)?;
        let mut lanes: Vec<_> = run.each_lane().filter(|lane| names.contains(&lane.name)).collect();
        lanes.sort_by(|a, b| a.name.cmp(&b.name));
        let works = cx.parallel(default_jobs(), lanes.clone(), |cx, lane| Work::of(&Git::of(cx, run)?, lane));
        cx.check_cancelled()?;

        let mut snapshots = Vec::new();
        let mut absent = BTreeMap::new();
        for (lane, work) in lanes.into_iter().zip(works) {
            match work {
                Ok(work) => snapshots.push(Twins { work, lanes: vec![lane] }),
                Err(error) => {
                    absent.insert(lane.name.clone(), error.into());
                }
            }
        }
        let mut notes: Vec<_> = snapshots.iter().flat_map(|twins| twins.work.notes.clone()).collect();
        let mut answers = BTreeMap::new();
        if snapshots.iter().all(|twins| twins.work.on_base == base) {
            answers = answers_of(snapshots.iter().map(|twins| twins.lanes[0]));
        }
        // With answers every tree is the base's, so grouping by tree would merge different ones.
        let groups = if answers.is_empty() { group_by_tree(snapshots) } else { snapshots };

        let mut users_tests = if spec.check.is_some() { users_tests(cx, run, spec)? } else { Vec::new() };
        let base_with_tests =
            git.rewritten(&base, users_tests.iter().map(|(file, text)| (&**file, Some(text.clone()))))?;
        let differing: BTreeSet<_> =
            git.edits(&base, &base_with_tests, &[])?.into_iter().map(|edit| edit.path).collect();
        users_tests.retain(|(file, _)| differing.contains(file));
        let unasked: Vec<_> = differing.iter().filter(|file| !spec.held_out.contains(file)).collect();
        if !unasked.is_empty() {
            notes.push(format!(
                "Your uncommitted tests count too, though the lanes do not have them: {}.",
                some_paths(unasked)
            ));
        }

        let package = git.file_at(&base, "package.json".as_ref())?.unwrap_or_default();
        let sorter = Sorter {
            base: &base,
            base_files: git.files_of(&base)?.into_iter().collect(),
            spec,
            runner: CheckFiles::new(spec.check.as_ref().map_or("", |check| &check.line), &package),
            users_tests: &users_tests,
        };
        let distinct =
            cx.parallel(default_jobs(), groups, |cx, twins| sorter.sort(&Git::of(cx, run)?, twins));
        let all_files = sorter.base_files.iter().chain(&differing);
        Ok(Self {
            run: run.clone(),
            task: files::read(&run.prompt_file())?,
            base_cases: all_files
                .filter(|file| sorter.is_test(file) && holds_test_cases(file))
                .cloned()
                .collect(),
            distinct: distinct.into_iter().collect::<Result<_>>()?,
            base,
            base_with_tests,
            users_tests: differing,
            absent,
            answers,
            notes,
        })
    }

    /// As checks get it.
    pub(super) fn tree_of(&self, side: Side) -> &TreeId {
        side.map_or(&self.base_with_tests, |attempt| &self[attempt].checked)
    }
}

impl std::ops::Index<AttemptId> for Attempts {
    type Output = Attempt;

    fn index(&self, attempt: AttemptId) -> &Attempt {
        &self.distinct[attempt.0]
    }
}

pub(super) fn answers_of<'a>(lanes: impl Iterator<Item = Lane<'a>>) -> BTreeMap<LaneName, String> {
    lanes.filter_map(|lane| Some((lane.name.clone(), AgentReport::whole_answer(lane)?))).collect()
}

fn group_by_tree(snapshots: Vec<Twins>) -> Vec<Twins> {
    let mut groups = BTreeMap::<_, Twins>::new();
    for twins in snapshots {
        match groups.get_mut(&twins.work.on_base) {
            Some(group) => group.lanes.extend(twins.lanes),
            None => {
                groups.insert(twins.work.on_base.clone(), twins);
            }
        }
    }
    groups.into_values().collect()
}

impl Sorter<'_> {
    fn is_test(&self, file: &Path) -> bool {
        self.spec.tests.contains(file) || self.spec.held_out.iter().any(|test| test == file)
    }

    fn sort(&self, git: &Git, Twins { work, lanes }: Twins) -> Result<Attempt> {
        let changes = git.changes_between(self.base, &work.on_base)?;
        let is_setups = |file: &FileChange| self.spec.setup.is_some() && project::is_lock_file(&file.path);
        let mut attempt = Attempt {
            lanes: lanes.iter().map(|lane| lane.name.clone()).collect(),
            checked: self.as_checked(git, &work.on_base, &changes, lanes[0])?,
            has_changes: !changes.iter().all(is_setups),
            files: if work.from == *self.base {
                changes.clone()
            } else {
                git.changes_between(&work.from, &work.to)?
            },
            tree: work.on_base,
            from: work.from,
            to: work.to,
            tests: BTreeSet::new(),
            extended: BTreeSet::new(),
            rewritten: BTreeSet::new(),
            runner_edits: Vec::new(),
            manifests: BTreeSet::new(),
            inline_tests: BTreeSet::new(),
            code: Vec::new(),
        };
        for change in &changes {
            for path in change.paths() {
                self.sort_file(git, &mut attempt, change, path)?;
            }
        }
        // A manifest that moved without its lock file would not install.
        if !attempt.tests.is_disjoint(&attempt.manifests) {
            attempt.tests.extend(attempt.manifests.iter().cloned());
        }
        attempt.code = if attempt.inline_tests.is_empty() {
            changes
        } else {
            let [before, after] =
                [self.base, &attempt.tree].map(|tree| without_inline_tests(git, tree, &attempt.inline_tests));
            git.changes_between(&before?, &after?)?
        };
        attempt.code.retain(|FileChange { path, .. }| {
            !attempt.tests.contains(path) && !project::is_lock_file(path) && !project::is_prose(path)
        });
        Ok(attempt)
    }

    fn sort_file(&self, git: &Git, attempt: &mut Attempt, change: &FileChange, path: &Path) -> Result<()> {
        // A file with no count of lines is binary or huge, and is never read.
        let text = |tree: &TreeId| change.lines.map_or(Ok(None), |_| git.file_at(tree, path));
        let tree = attempt.tree.clone();
        let texts = || Ok::<_, Error>([text(self.base)?, text(&tree)?].map(Option::unwrap_or_default));
        if project::is_manifest(path)
            && !texts().map(|[before, after]| project::installs_the_same(&before, &after))?
        {
            attempt.manifests.insert(path.to_owned());
        }
        if self.is_test(path) {
            attempt.tests.insert(path.to_owned());
        } else if self.spec.check.is_some() && self.runner.is_changed_by(path, texts)? {
            if !self.spec.tests.excludes(path) {
                attempt.tests.insert(path.to_owned());
            }
            attempt.runner_edits.push(path.to_owned());
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            let [before, after] = texts()?.map(|text| RustSource::split(&text));
            // Code that does not parse has no tests to tell apart, and will not compile under any.
            if before.tests != after.tests && after.parses {
                attempt.inline_tests.insert(path.to_owned());
            }
        }
        if self.base_files.contains(path)
            && (attempt.tests.contains(path) || attempt.inline_tests.contains(path))
        {
            let only_adds =
                change.old_path.is_none() && change.lines.is_some_and(|(_, removed)| removed == 0);
            if only_adds { &mut attempt.extended } else { &mut attempt.rewritten }.insert(path.to_owned());
        }
        Ok(())
    }

    /// A lane's own version of one of the user's files stays, as part of its suite.
    fn as_checked(&self, git: &Git, tree: &TreeId, changes: &[FileChange], lane: Lane) -> Result<TreeId> {
        let top = files::resolved(&lane.path());
        let leads_out = |file: &&Path| {
            let link = top.join(file);
            link.read_link()
                .is_ok_and(|target| target.is_absolute() || !files::resolved(&link).starts_with(&top))
        };
        let links = changes.iter().map(|change| &*change.path).filter(leads_out).map(|file| (file, None));
        let is_changed = |file: &Path| changes.iter().any(|change| change.paths().any(|path| path == file));
        let tests = self.users_tests.iter().filter(|(file, _)| !is_changed(file));
        git.rewritten(tree, links.chain(tests.map(|(file, text)| (&**file, Some(text.clone())))))
    }
}

fn without_inline_tests(git: &Git, tree: &TreeId, files: &BTreeSet<PathBuf>) -> Result<TreeId> {
    let mut code = Vec::new();
    for file in files {
        code.push((&**file, git.file_at(tree, file)?.map(|text| RustSource::split(&text).code)));
    }
    git.rewritten(tree, code)
}

impl Attempt {
    /// A new file at the top of a project whose code is in folders is most often a scratch script.
    pub fn role_of(&self, patch: &Patch) -> Role {
        let file = &patch.file.path;
        let is_at_top = |file: &Path| file.iter().count() == 1;
        let is_new_at_top = patch.hunks.starts_with("@@ -0,0 ") && is_at_top(file);
        match file {
            _ if project::is_generated(file) => Role::Generated,
            _ if is_new_at_top && self.code.iter().any(|other| !is_at_top(&other.path)) => Role::Stray,
            _ if self.tests.contains(file) => Role::Test,
            _ if project::is_prose(file) => Role::Stray,
            _ => Role::Source,
        }
    }

    /// A new helper is read by new cases alone. One that was there, or a new conftest.py, may be read by any test.
    pub(super) fn suite(&self) -> Suite {
        let is_shared = |file: &PathBuf| {
            let was_there = self.extended.contains(file) || self.rewritten.contains(file);
            (was_there && !holds_test_cases(file))
                || file.ends_with("conftest.py")
                || self.runner_edits.contains(file)
        };
        let has_cases = !self.inline_tests.is_empty() || self.tests.iter().any(|file| holds_test_cases(file));
        if self.tests.is_empty() && self.inline_tests.is_empty() {
            Suite::Untouched
        } else if has_cases && !self.tests.iter().any(is_shared) {
            Suite::Cases
        } else {
            Suite::Shared
        }
    }
}
