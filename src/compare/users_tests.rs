//! The tests that the user has written or changed since the base, committed or not, and those of `--test`.
//! What a pick or a branch brought into the checkout is a lane's, and is taken out of them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::check::CheckSpec;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, Folder};
use crate::git::Git;
use crate::names::{CommitId, LaneName};
use crate::project::{RustSource, holds_test_cases, is_generated, unformatted, without_tests_of};
use crate::secrets::is_source;
use crate::store::{Pick, Run};

/// In bytes.
const LARGEST: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct UsersTests {
    /// By their paths in the checkout.
    pub texts: BTreeMap<PathBuf, String>,
    /// The files among their tests that are not text.
    pub data: BTreeMap<PathBuf, Vec<u8>>,
    /// The files of test cases that they have deleted or renamed.
    pub removed: BTreeSet<PathBuf>,
    /// The user has changed code too, which the tests may be about.
    pub come_with_code: bool,
    /// What lanes brought to those files.
    pub brought: BTreeMap<PathBuf, Vec<Import>>,
}

/// A lane's change to a file of the checkout.
pub(super) struct Import {
    pub lane: LaneName,
    pub before: Option<String>,
    pub after: String,
}

/// The same for a whole tree.
struct Arrival {
    lane: LaneName,
    /// Whether it stays the lane's once it is committed. Another run's pick becomes the user's then.
    is_of_this_run: bool,
    before: String,
    after: CommitId,
    paths: Vec<PathBuf>,
}

impl UsersTests {
    /// `picks` are those of every run into this checkout, oldest first.
    pub fn of(cx: &Context, run: &Run, spec: &CheckSpec, picks: &[Pick]) -> Result<Self> {
        let git = Git::new(cx, run.checkout());
        let [written, given] = ["uncommitted", "given"].map(|name| Folder(run.tests_folder().join(name)));
        let mut found = Self::default();

        // On another line of history the checkout has another task's tests. The copies then stand.
        let base = if run.checkout().join(".git").exists() { git.committed_base(run)? } else { None };
        let head = base.as_ref().map(|_| git.commit("HEAD")).transpose()?.flatten();
        let mut changed = Vec::new();
        let mut arrivals = Vec::new();
        if let Some((base, head)) = base.zip(head)
            && (base == head || git.is_ancestor(&base, &head)? || git.has_rewritten(&base)?)
        {
            changed = git.uncommitted()?;
            arrivals = self::arrivals(&git, run, picks, &changed)?;
            if base != head {
                let differing = git.changed_paths(&base, &head)?;
                changed
                    .extend(git.touched_by_user(&base)?.into_iter().filter(|file| differing.contains(file)));
            }
            files::remove(&written.0)?;
        }
        let is_test = |file: &Path| spec.tests.contains(file) && !is_generated(file);
        let has_arrived = |file: &PathBuf| arrivals.iter().any(|arrival| arrival.paths.contains(file));
        let keep = |folder: &Folder, file: &Path, content: &[u8]| {
            files::create_private_folder(&folder.path(file).with_file_name(""))?;
            files::write(&folder.path(file), content)
        };
        let bytes_of = |file: &Path| {
            let mut bytes = Vec::new();
            files::open_plain(file, LARGEST)
                .and_then(|mut opened| opened.read_to_end(&mut bytes))
                .ok()
                .map(|_| bytes)
        };

        for file in BTreeSet::from_iter(changed.iter().chain(&spec.held_out)) {
            let is_hidden = spec.held_out.contains(file);
            let now = || bytes_of(&run.checkout().join(file)).map(String::from_utf8);
            if is_hidden || is_test(file) {
                let content = match now() {
                    Some(Ok(text)) => {
                        found.less_imports(&git, run, file, text, &arrivals)?.map(String::into_bytes)
                    }
                    Some(Err(data)) => (!has_arrived(file)).then(|| data.into_bytes()),
                    None => None,
                };
                content
                    .iter()
                    .try_for_each(|bytes| keep(if is_hidden { &given } else { &written }, file, bytes))?;
                let is_gone = !files::exists(&run.checkout().join(file)) && !has_arrived(file) && !is_hidden;
                found.removed.extend((is_gone && holds_test_cases(file)).then(|| file.clone()));
            } else if file.extension().is_some_and(|kind| kind == "rs")
                && let Some(Ok(text)) = now()
                && let Some(before) = git.file_at(&run.repo()?.base, file)?
                && let Some(text) = found.less_imports(&git, run, file, text, &arrivals)?
            {
                // Their test modules go with the base's code.
                let [before, now] = [before, text].map(|text| RustSource::split(&text));
                found.come_with_code |= now.code != before.code && !has_arrived(file);
                if now.parses && unformatted(&now.tests) != unformatted(&before.tests) {
                    keep(&written, file, (before.code + &now.tests).as_bytes())?;
                }
            } else {
                found.come_with_code |= is_source(file) && !has_arrived(file);
            }
        }

        for (file, _) in files::below(&written.0) {
            match bytes_of(&written.path(&file)).map(String::from_utf8) {
                Some(Ok(text)) => drop(found.texts.insert(file, text)),
                Some(Err(data)) => drop(found.data.insert(file, data.into_bytes())),
                None => {}
            }
        }
        for file in &spec.held_out {
            let text =
                files::read_at_most(&given.path(file), LARGEST)?.ok_or_else(|| Error::BadArgument {
                    what: "The test",
                    problem: format!("{} is not there", file.display()),
                    hint: "Give --test a file in your checkout.",
                })?;
            found.texts.insert(file.clone(), text);
        }
        Ok(found)
    }

    /// What the run's base has stays, since the lanes began with it. `None` if the whole file is a lane's.
    fn less_imports(
        &mut self,
        git: &Git,
        run: &Run,
        file: &Path,
        mut text: String,
        arrivals: &[Arrival],
    ) -> Result<Option<String>> {
        let own = unformatted(&text);
        for Arrival { after, paths, .. } in
            arrivals.iter().filter(|one| !one.paths.iter().any(|path| path == file))
        {
            // The user may have moved a file that a lane brought.
            for moved in paths
                .iter()
                .filter(|path| holds_test_cases(path) && !files::exists(&run.checkout().join(path)))
            {
                if git.file_at(after, moved)?.is_some_and(|text| unformatted(&text) == own) {
                    return Ok(None);
                }
            }
        }
        for Arrival { lane, is_of_this_run, before, after, .. } in
            arrivals.iter().rev().filter(|one| one.paths.iter().any(|path| path == file))
        {
            let Some(after) = git.file_at(after, file)? else { continue };
            let import = Import { lane: lane.clone(), before: git.file_at(before, file)?, after };
            let at_base = git.file_at(&run.repo()?.base, file)?;
            let is_same = |other: &str| unformatted(&text) == unformatted(other);
            if !at_base.as_deref().is_some_and(is_same) {
                if is_same(&import.after) {
                    let Some(before) = &import.before else { return Ok(None) };
                    text = format!("{before}\n");
                } else {
                    let committed = if *is_of_this_run { None } else { git.file_at("HEAD", file)? };
                    let kept =
                        [import.before.clone(), at_base, committed].map(Option::unwrap_or_default).join("\n");
                    text = without_tests_of(&text, &import.after, &kept);
                }
            }
            self.brought.entry(file.to_owned()).or_default().push(import);
        }
        Ok(Some(text))
    }
}

fn arrivals(git: &Git, run: &Run, picks: &[Pick], uncommitted: &[PathBuf]) -> Result<Vec<Arrival>> {
    let arrival = |lane: &LaneName, after: &CommitId, is_of_this_run: bool| {
        let before = format!("{after}^");
        let paths = git.edits(&before, after, &[])?.into_iter().map(|edit| edit.path);
        let paths = paths.filter(|path| is_of_this_run || uncommitted.contains(path)).collect();
        Ok::<_, Error>(Arrival { lane: lane.clone(), is_of_this_run, before, after: after.clone(), paths })
    };
    let mut all = Vec::new();
    for lane in run.each_lane().filter(|lane| lane.model.starts_with("branch:")) {
        all.extend(lane.start().map(|start| arrival(&lane.name, start, true)).transpose()?);
    }
    for pick in picks {
        let is_own = run.picks.iter().any(|own| own.commit == pick.commit);
        if is_own || !uncommitted.is_empty() {
            // A pick's commit may have gone with its run.
            all.extend(arrival(&pick.lane, &pick.commit, is_own).ok());
        }
    }
    Ok(all)
}
