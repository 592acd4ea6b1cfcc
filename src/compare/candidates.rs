//! The distinct results that a run's lanes hold, each with its files sorted by what they are for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::base::Base;
use super::{answers_of, digests, wording};
use crate::check::CheckSpec;
use crate::error::{Error, Result};
use crate::evidence::{Candidate, ChangedFile, Changes, Edited, Evidence, Role, Suite};
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::{FileChange, Git};
use crate::lane::{Work, is_cut_short};
use crate::names::{LaneName, TreeId};
use crate::project::{self, CheckFiles, RustSource, holds_test_cases};
use crate::store::Lane;

/// What sorting any result needs.
struct Sorter<'a> {
    base: &'a Base,
    spec: &'a CheckSpec,
    runner: CheckFiles,
}

/// The evidence on these lanes before any check has run.
pub(super) fn gather(cx: &Context, base: &Base, spec: &CheckSpec, names: &[LaneName]) -> Result<Evidence> {
    let run = &base.run;
    let mut lanes: Vec<_> = run.each_lane().filter(|lane| names.contains(&lane.name)).collect();
    lanes.sort_by(|a, b| a.name.cmp(&b.name));
    let works = cx.parallel(default_jobs(), lanes.clone(), |cx, lane| Work::of(&Git::of(cx, run)?, lane));
    cx.check_cancelled()?;

    let mut evidence = Evidence { version: Evidence::VERSION, ..Evidence::default() };
    let mut snapshots = Vec::new();
    for (lane, work) in lanes.into_iter().zip(works) {
        match work {
            Ok(work) => snapshots.push((lane, work)),
            Err(error) => drop(evidence.absent.insert(lane.name.clone(), error.into())),
        }
    }
    evidence.circumstances.extend(snapshots.iter().flat_map(|(_, work)| work.circumstances.clone()));
    if snapshots.iter().all(|(_, work)| work.on_base == base.tree) {
        evidence.answers = digests(&answers_of(snapshots.iter().map(|(lane, _)| *lane)));
    }
    let mut alike = BTreeMap::<_, (Work, Vec<_>)>::new();
    for (lane, work) in snapshots {
        // With answers every tree is the base's, so grouping by tree alone would merge different ones.
        let result = (work.on_base.clone(), evidence.are_answers().then(|| lane.name.clone()));
        alike.entry(result).or_insert((work, Vec::new())).1.push(lane);
    }

    let git = Git::of(cx, run)?;
    let read = |file: &Path| base.files.contains(file).then(|| git.file_at(&base.tree, file).ok()?).flatten();
    let (line, folder) =
        spec.check.as_ref().map_or(("", "".as_ref()), |check| (&*check.line, &*check.folder));
    let sorter = Sorter { base, spec, runner: CheckFiles::new(line, folder, &read) };
    let sorted = cx.parallel(default_jobs(), alike.into_values(), |cx, (work, lanes)| {
        sorter.sort(&Git::of(cx, run)?, work, &lanes)
    });
    evidence.table.candidates = sorted.into_iter().collect::<Result<_>>()?;
    evidence.table.given_signatures = wording::signatures_in(base.task.as_deref().unwrap_or(""));
    Ok(evidence)
}

impl Sorter<'_> {
    fn sort(&self, git: &Git, work: Work, lanes: &[Lane]) -> Result<Candidate> {
        let base = self.base;
        let changes = git.changes_between(&base.tree, &work.on_base)?;
        let is_setups = |file: &FileChange| self.spec.setup.is_some() && project::is_lock_file(&file.path);
        let shown = |lane: &Lane| files::read_json::<Vec<String>>(&lane.files().shown_tests());
        let mut candidate = Candidate {
            checked: self.as_checked(git, &work.on_base, &changes, lanes[0])?,
            has_changes: !changes.iter().all(is_setups),
            changes: if work.from == base.tree {
                Changes::of(&changes)
            } else {
                Changes::of(&git.changes_between(&work.from, &work.to)?)
            },
            from: work.from,
            to: work.to,
            is_cut_short: lanes.iter().any(|&lane| is_cut_short(lane)),
            shown: lanes.iter().filter_map(shown).flatten().collect(),
            earlier: lanes.iter().find_map(|lane| {
                let last = lane.versions.last().filter(|last| last.tree != work.on_base)?;
                Some((format!("{}@{}", lane.name, lane.versions.len()), last.shortcomings.clone()))
            }),
            ..Candidate::new(lanes.iter().map(|lane| lane.name.clone()).collect(), work.on_base)
        };
        for change in &changes {
            for path in change.paths() {
                self.add_file(git, &mut candidate, change, path)?;
            }
        }
        let files = &mut candidate.files;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        // A manifest that moved without its lock file would not install.
        if files.iter().any(|file| file.is_in_suite && file.needs_set_up) {
            files
                .iter_mut()
                .for_each(|file| file.is_in_suite |= file.needs_set_up && project::is_manifest(&file.path));
        }
        let works_in_folders =
            files.iter().any(|file| file.role == Role::Source && file.path.iter().count() > 1);
        for file in files.iter_mut().filter(|file| file.edited == Edited::New && file.role != Role::Runner) {
            if project::is_stray(&file.path, works_in_folders) {
                file.role = Role::Stray;
            }
        }

        let inline = Vec::from_iter(candidate.paths(|file| file.has_inline_tests));
        let mut code = if inline.is_empty() {
            changes
        } else {
            let [before, after] =
                [&base.tree, &candidate.tree].map(|tree| without_inline_tests(git, tree, &inline));
            git.changes_between(&before?, &after?)?
        };
        code.retain(|change| candidate.file(&change.path).is_some_and(is_code));
        let size = Changes::of(&code);
        let suite = suite(&candidate.files);
        Ok(Candidate { changes_code: !code.is_empty(), size: size.added + size.removed, suite, ..candidate })
    }

    fn add_file(&self, git: &Git, candidate: &mut Candidate, change: &FileChange, path: &Path) -> Result<()> {
        // A file with no count of lines is binary or huge, and is never read.
        let text = |tree: &TreeId| change.lines.map_or(Ok(None), |_| git.file_at(tree, path));
        let texts = || {
            Ok::<_, Error>([text(&self.base.tree)?, text(&candidate.tree)?].map(Option::unwrap_or_default))
        };
        let role = match path {
            _ if self.spec.is_test(path) => Role::Test,
            _ if self.spec.check.is_some() && self.runner.is_changed_by(path, texts)? => Role::Runner,
            _ if project::is_prose(path) => Role::Prose,
            _ => Role::Source,
        };
        let mut file = ChangedFile {
            path: path.to_owned(),
            role: if project::is_generated(path) { Role::Generated } else { role },
            edited: match change.lines {
                _ if !self.base.files.contains(path) => Edited::New,
                Some((_, 0)) if change.old_path.is_none() => Edited::Extended,
                _ => Edited::Rewritten,
            },
            is_in_suite: role == Role::Test || (role == Role::Runner && !self.spec.tests.excludes(path)),
            needs_set_up: role == Role::Source && project::is_schema(path),
            has_inline_tests: false,
        };
        if project::is_manifest(path) {
            let [before, after] = texts()?;
            file.needs_set_up = !project::installs_the_same(&before, &after);
            let [known, now] = [before, after].map(|text| project::dependencies(path, &text));
            candidate.dependencies.extend(now.difference(&known).cloned());
        } else if role == Role::Source && path.extension().is_some_and(|kind| kind == "rs") {
            let [before, after] = texts()?.map(|text| RustSource::split(&text));
            // Code that does not parse has no tests to tell apart, and will not compile under any.
            file.has_inline_tests = before.tests != after.tests && after.parses;
        }
        candidate.files.push(file);
        Ok(())
    }

    /// A lane's own version of one of the user's files, or of its Rust test modules, stays as part of its suite.
    fn as_checked(&self, git: &Git, tree: &TreeId, changes: &[FileChange], lane: Lane) -> Result<TreeId> {
        let top = files::resolved(&lane.path());
        let leads_out = |file: &&Path| {
            let link = top.join(file);
            link.read_link()
                .is_ok_and(|target| target.is_absolute() || !files::resolved(&link).starts_with(&top))
        };
        let links = changes.iter().map(|change| &*change.path).filter(leads_out).map(|file| (file, None));
        let changed: BTreeSet<_> = changes.iter().flat_map(FileChange::paths).collect();
        let Base { overlaid, with_tests, users, .. } = self.base;
        let mut inline = Vec::new();
        for (file, users) in
            users.texts.iter().filter(|(file, _)| !self.spec.is_test(file) && changed.contains(&***file))
        {
            let source =
                |tree| git.file_at(tree, file).map(|text| RustSource::split(&text.unwrap_or_default()));
            let (own, before) = (source(tree)?, source(&self.base.tree)?);
            if own.parses && own.tests == before.tests {
                inline.push((&**file, Some(own.code + &RustSource::split(users).tests)));
            }
        }
        let tree = match overlaid.is_empty() {
            true => tree.clone(),
            false => {
                git.overlay(tree, with_tests, |file| overlaid.contains(file) && !changed.contains(file))?
            }
        };
        git.rewritten(&tree, links.chain(inline))
    }
}

/// Other than tests, lock files and prose.
pub(super) fn is_code(file: &ChangedFile) -> bool {
    !file.is_in_suite && !project::is_lock_file(&file.path) && !project::is_prose(&file.path)
}

fn without_inline_tests(git: &Git, tree: &TreeId, files: &[&PathBuf]) -> Result<TreeId> {
    let mut code = Vec::new();
    for file in files {
        code.push((file.as_path(), git.file_at(tree, file)?.map(|text| RustSource::split(&text).code)));
    }
    git.rewritten(tree, code)
}

/// A new helper is read by new cases alone. One that was there, or a new conftest.py, may be read by any test.
fn suite(files: &[ChangedFile]) -> Suite {
    let tests: Vec<_> = files.iter().filter(|file| file.holds_tests()).collect();
    let has_cases = |file: &&ChangedFile| file.has_inline_tests || holds_test_cases(&file.path);
    let is_shared = |file: &&ChangedFile| {
        (file.edited != Edited::New && !has_cases(file))
            || file.path.ends_with("conftest.py")
            || file.role == Role::Runner
    };
    match tests[..] {
        [] => Suite::Untouched,
        _ if tests.iter().any(has_cases) && !tests.iter().any(is_shared) => Suite::Cases,
        _ => Suite::Shared,
    }
}
