//! Once the user's tests have run and so have names: who wrote each, what each result did to them, and which are missing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::base::Base;
use super::users_tests::Import;
use crate::check::CheckSpec;
use crate::error::Result;
use crate::evidence::{CandidateId, ChangedFile, Edited, Pairing, Role, Source, Table, TestRun};
use crate::git::Git;
use crate::project::{Language, changes_examples, is_data, is_in_file, source_of};
use crate::runners::Ending;
use crate::verdict::WHOLE_CHECK;

/// Where a runner's names do not tell the file, so many files and tests are searched for one another.
const SEARCHED: (usize, usize) = (5, 3000);

pub(super) fn record(git: &Git, base: &Base, spec: &CheckSpec, table: &mut Table) -> Result<()> {
    table.sources = sources(git, base, spec, table)?.into_iter().collect();
    for id in table.ids() {
        table[id].replaced = replaced(git, base, table, id)?;
        table[id].reworded = reworded(git, base, table, id)?;
        table[id].untested = untested(git, base, table, id)?;
        table[id].unreached = unreached(base, table, id);
        table[id].test_inputs = test_inputs(git, base, table, id)?;
    }
    Ok(())
}

fn names(run: &TestRun) -> impl Iterator<Item = &str> {
    run.results.tests.iter().map(|(test, _)| test)
}

fn is_unnamed_by_runner(file: &Path) -> bool {
    file.extension().is_some_and(|kind| kind == "rs" || kind == "go" || kind == "java")
}

/// Whether a runner's name is that of a test in this file, which has this text.
fn holds(file: &Path, text: &str, test: &str) -> bool {
    is_in_file(test, file) || (is_unnamed_by_runner(file) && source_of(test, text).is_some())
}

/// Neither on the base nor on any result.
pub(super) fn loads_nowhere(table: &Table, file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_it = |(unloaded, cause): (&String, &String)| {
        is_in_file(unloaded, file)
            || is_in_file(&format!("{unloaded}."), file)
            || unloaded.contains(&format!("\"{stem}\""))
            || (is_unnamed_by_runner(file) && cause.contains(&*stem))
    };
    table.trusted_runs().all(|run| run.results.unloaded.iter().any(is_it))
}

/// The files of `--test` of which the check has neither run a test nor failed to load one.
pub(super) fn unseen(base: &Base, spec: &CheckSpec, table: &Table) -> Vec<PathBuf> {
    let is_seen = |file: &PathBuf| {
        let text = base.users.texts.get(file).map_or("", String::as_str);
        let mut tests = table.trusted_runs().flat_map(names);
        tests.any(|test| is_in_file(test, file) || source_of(test, text).is_some())
            || loads_nowhere(table, file)
    };
    spec.held_out.iter().filter(|file| table.names_tests() && !is_seen(file)).cloned().collect()
}

fn sources(git: &Git, base: &Base, spec: &CheckSpec, table: &Table) -> Result<Vec<(String, Source)>> {
    let failing: BTreeSet<_> =
        table.trusted_runs().flat_map(|run| run.results.tests.failures()).map(|(test, _)| test).collect();
    let committed_base = if base.users.texts.is_empty() { None } else { git.committed_base(&base.run)? };
    let mut found = Vec::new();
    for (file, text) in &base.users.texts {
        let is_hidden = spec.held_out.contains(file);
        let users =
            if is_hidden { Source::Hidden } else { Source::User { is_for_task: !base.users.come_with_code } };
        let committed =
            committed_base.as_ref().map(|commit| git.file_at(commit, file)).transpose()?.flatten();
        if loads_nowhere(table, file) {
            found.push((file.display().to_string(), users.clone()));
        }
        // Of a hidden file that does not load on some result, no test has failed.
        let tests =
            if is_hidden { &BTreeSet::from_iter(table.trusted_runs().flat_map(names)) } else { &failing };
        for test in tests.iter().filter(|test| {
            holds(file, text, test)
                || (is_hidden && failing.contains(*test) && source_of(test, text).is_some())
        }) {
            let lines = source_of(test, text);
            let has = |other: Option<&str>| other.is_some_and(|other| source_of(test, other) == lines);
            let brought_it = |import: &&Import| has(Some(&import.after)) && !has(import.before.as_deref());
            if is_hidden || !has(committed.as_deref()) {
                let import = base
                    .users
                    .brought
                    .get(file)
                    .into_iter()
                    .flatten()
                    .find(brought_it)
                    .filter(|_| !is_hidden);
                found.push((
                    test.to_string(),
                    import.map_or(users.clone(), |import| Source::Lane(import.lane.clone())),
                ));
            }
        }
    }
    Ok(found)
}

fn replaced(git: &Git, base: &Base, table: &Table, id: CandidateId) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for file in table[id].paths(|file| file.holds_tests() && file.edited == Edited::Rewritten) {
        let text = git.file_at(&base.tree, file)?.unwrap_or_default();
        // Where the user has added tests that no lane saw, only the text tells.
        let is_there = |test: &&str| match base.overlaid.contains(file) {
            true => source_of(test, &text).is_some(),
            false => holds(file, &text, test),
        };
        found.extend(table.run(Pairing::BASE).into_iter().flat_map(names).filter(is_there).map(String::from));
    }
    Ok(found)
}

/// A documentation test is in the file of the code, so it cannot be put back to see whether the code passes it.
fn reworded(git: &Git, base: &Base, table: &Table, id: CandidateId) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    let Some(run) = table.run(Pairing::BASE).filter(|run| run.ending == Ending::Failed) else {
        return Ok(found);
    };
    for file in table[id].paths(|file| !file.is_in_suite && file.edited == Edited::Rewritten) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let failing = run.results.tests.failures().map(|(test, _)| test);
        let mut tests: Vec<_> =
            failing.filter(|test| test.contains(&*name) || is_in_file(test, file)).collect();
        tests.extend((!table.names_tests()).then_some(WHOLE_CHECK));
        let text = |tree| git.file_at(tree, file).map(Option::unwrap_or_default);
        if !tests.is_empty() && changes_examples(&text(&base.tree)?, &text(&table[id].tree)?) {
            found.extend(tests.into_iter().map(String::from));
        }
    }
    Ok(found)
}

/// A suite is the tests of one language in one package.
fn untested(git: &Git, base: &Base, table: &Table, id: CandidateId) -> Result<Vec<PathBuf>> {
    let Some(run) = table.run(Pairing::trusted(Some(id))).filter(|run| !run.results.tests.is_empty()) else {
        return Ok(Vec::new());
    };
    let suite_of = |file: &Path| {
        Language::of(file).map(|language| (language, base.package_of(file, language.manifests()).to_owned()))
    };
    let changed: Vec<_> = table[id].paths(|file| file.role == Role::Source).collect();
    let mut found = Vec::new();
    for suite in BTreeSet::from_iter(changed.iter().filter_map(|file| suite_of(file))) {
        let is_in_it = |file: &&PathBuf| suite_of(file).as_ref() == Some(&suite);
        let cases: Vec<_> = base.cases.iter().filter(is_in_it).collect();
        let mut has_run =
            cases.is_empty() || names(run).any(|test| cases.iter().any(|file| is_in_file(test, file)));
        for file in cases.iter().take(SEARCHED.0) {
            if !has_run && (is_unnamed_by_runner(file) || !names(run).any(|test| test.contains('/'))) {
                let text = git.file_at(&base.with_tests, file)?.unwrap_or_default();
                let is_unplaced = |test: &&str| !base.cases.iter().any(|other| is_in_file(test, other));
                has_run = names(run)
                    .take(SEARCHED.1)
                    .filter(|test| source_of(test, &text).is_some())
                    .any(|test| is_unplaced(&test));
            }
        }
        found.extend(changed.iter().copied().filter(|file| !has_run && is_in_it(file)).cloned());
    }
    Ok(found)
}

/// A check of several steps stops at the first that fails. Only a runner that names its files can show that.
fn unreached(base: &Base, table: &Table, id: CandidateId) -> Vec<PathBuf> {
    let Some(run) = table.run(Pairing::trusted(Some(id))).filter(|run| run.results.has_failure()) else {
        return Vec::new();
    };
    let places =
        BTreeSet::from_iter(names(run).filter_map(|test| test.split("::").next()?.split(" > ").next()));
    let places = Vec::from_iter(places.into_iter().chain(run.results.unloaded.keys().map(String::as_str)));
    let (ran, rest): (Vec<_>, Vec<_>) = base
        .cases
        .iter()
        .partition(|file| places.iter().take(SEARCHED.1).any(|place| is_in_file(place, file)));
    let languages = BTreeSet::from_iter(ran.iter().filter_map(|file| Language::of(file)));
    let reached = BTreeSet::from_iter(ran.iter().filter_map(|file| file.parent()));
    let rest = rest.iter().filter(|file| Language::of(file).is_some_and(|own| languages.contains(&own)));
    let folders = BTreeSet::from_iter(rest.filter_map(|file| file.parent()));
    folders.difference(&reached).map(|folder| folder.to_path_buf()).collect()
}

/// What a test expects may lie in any file of data.
fn test_inputs(git: &Git, base: &Base, table: &Table, id: CandidateId) -> Result<Vec<PathBuf>> {
    let is_input =
        |file: &ChangedFile| !file.is_in_suite && file.edited != Edited::New && is_data(&file.path);
    let inputs = Vec::from_iter(table[id].paths(is_input));
    let failing = table.run(Pairing::BASE).into_iter().flat_map(|run| run.results.tests.failures());
    let failing = Vec::from_iter(failing.take(SEARCHED.1).filter(|_| !inputs.is_empty()));
    let mut text = String::new();
    for file in base
        .cases
        .iter()
        .filter(|file| failing.iter().any(|(test, _)| is_in_file(test, file)))
        .take(SEARCHED.0)
    {
        text += &git.file_at(&base.with_tests, file)?.unwrap_or_default();
    }
    let is_named =
        |file: &&PathBuf| file.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy()));
    Ok(inputs.into_iter().filter(is_named).cloned().collect())
}
