//! A lane's work: what its agent did, and not what we copied, set-up made, or upstream brought.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Provided;
use crate::error::{Error, Result};
use crate::evidence::{Changes, Circumstance, Omission};
use crate::exec::Context;
use crate::files;
use crate::git::{Git, is_checked_out};
use crate::names::{CommitId, TreeId};
use crate::opencode::{is_settings_file, only_added_schema};
use crate::store::{Lane, Stage, Version};

/// The lane's folder, if git can work there.
pub fn worktree(lane: Lane) -> Result<PathBuf> {
    if lane.stage.is_put_away() {
        return Err(Error::LaneCleaned(lane.name.to_string()));
    }
    if lane.stage == Stage::Planned || !is_checked_out(&lane.path()) {
        return Err(Error::NoWorktree(lane.name.to_string()));
    }
    Ok(lane.path())
}

/// The size of [`Work`], without the cost of a snapshot.
pub fn changes(cx: &Context, lane: Lane) -> Result<Changes> {
    let provided = Provided::of(lane);
    let git = Git::unstored(cx, lane.run)?.at(worktree(lane)?).leaving_out(provided.paths());
    let fork = fork(&git, lane)?;
    let files = git.changes_since(&fork)?;
    let others = not_the_agents(&git, lane, &fork, &provided, files.iter().map(|file| &*file.path))?;
    Ok(Changes::of(files.iter().filter(|file| !others.contains(&*file.path))))
}

/// At one moment, committed, uncommitted and untracked together: the way from `from` to `to`.
#[derive(Clone)]
pub struct Work {
    /// The run's base, unless the lane has merged, rebased or changed branch.
    pub fork: CommitId,
    /// The tree of that commit.
    pub from: TreeId,
    pub to: TreeId,
    /// The base with this work, and nothing else of the lane's.
    pub on_base: TreeId,
    /// Submodules, other repositories and unreadable folders, whose changes a tree cannot carry.
    pub left_out: Vec<PathBuf>,
    /// What the user should know is not in it.
    pub circumstances: Vec<Circumstance>,
}

impl Work {
    /// As it was in `version`, or as it is now.
    pub fn at(git: &Git, lane: Lane, version: Option<&Version>) -> Result<Self> {
        let Some(Version { commit, tree, .. }) = version else { return Self::of(git, lane) };
        let fork =
            git.commit(&format!("{commit}^"))?.ok_or_else(|| Error::BadRevision(commit.to_string()))?;
        let [from, to] = [git.tree_of(&fork)?, git.tree_of(commit)?];
        let left_out =
            git.edits(&from, &to, &[])?.into_iter().filter(|edit| edit.is_submodule()).map(|edit| edit.path);
        Ok(Self {
            left_out: left_out.collect(),
            fork,
            from,
            to,
            on_base: tree.clone(),
            circumstances: Vec::new(),
        })
    }

    /// The trees are stored wherever `git` stores things.
    pub fn of(git: &Git, lane: Lane) -> Result<Self> {
        let provided = Provided::of(lane);
        let base = &lane.run.repo()?.base;
        let git = git.at(worktree(lane)?).leaving_out(provided.paths());
        let fork = fork(&git, lane)?;
        let from = git.tree_of(&fork)?;
        let (all, mut left_out) = git.snapshot_and_gaps(&fork)?;
        let edits = git.edits(&from, &all, &[])?;
        let others = not_the_agents(&git, lane, &fork, &provided, edits.iter().map(|edit| &*edit.path))?;
        let mut to =
            if others.is_empty() { all } else { git.overlay(&all, &from, |file| others.contains(file))? };
        for file in edits.iter().map(|edit| &*edit.path).filter(|file| !others.contains(file)) {
            if let Some(text) = lock_file_as_at_home(&git, lane, &fork, file)? {
                to = git.with_file(&to, file, text)?;
            }
        }
        left_out.extend(edits.iter().filter(|edit| edit.is_submodule()).map(|edit| edit.path.clone()));
        left_out.sort();
        left_out.dedup();

        let name = &lane.name;
        let mut circumstances = Vec::new();
        let mut on_base = to.clone();
        if fork != *base {
            circumstances.push(Circumstance::Moved(name.clone()));
            let merged = git.merge(&fork, [("base", &git.tree_of(base)?), (name, &to)])?;
            on_base =
                git.overlay(&merged.tree, &to, |file| merged.conflicts.iter().any(|path| path == file))?;
        }
        let hidden = match edits.iter().any(|edit| edit.path.ends_with(".gitignore")) {
            true => provided.hidden(&git, git.ignored()?),
            false => Vec::new(),
        };
        let omitted = [
            (Omission::Nested, left_out.clone()),
            (Omission::EditedCopy, provided.edited_copies()),
            (Omission::Ignored, hidden),
        ];
        let omitted = omitted.into_iter().filter(|(_, paths)| !paths.is_empty());
        circumstances.extend(omitted.map(|(why, paths)| Circumstance::LeftOut(name.clone(), why, paths)));
        Ok(Self { fork, from, to, on_base, left_out, circumstances })
    }
}

/// `from` with only the changes that match. Naming either side of a rename takes both.
pub fn part_of(git: &Git, lane: Lane, [from, to]: [&TreeId; 2], pathspecs: &[String]) -> Result<TreeId> {
    if pathspecs.is_empty() {
        return Ok(to.clone());
    }
    let here = files::resolved(&git.context().host.cwd);
    let top = lane.run.checkout();
    let is_inside = [top, &lane.path()].iter().any(|folder| here.starts_with(files::resolved(folder)));
    let from_caller = git.at(if is_inside { &here } else { top });
    let is_exclusion =
        |pathspec: &&String| [":!", ":^", ":(exclude"].iter().any(|start| pathspec.starts_with(start));
    for pathspec in pathspecs.iter().filter(|pathspec| !is_exclusion(pathspec)) {
        if from_caller.edits(from, to, std::slice::from_ref(pathspec))?.is_empty() {
            return Err(Error::NothingMatches(pathspec.clone()));
        }
    }
    let matched: BTreeSet<_> =
        from_caller.edits(from, to, pathspecs)?.into_iter().map(|edit| edit.path).collect();
    if matched.is_empty() {
        return Err(Error::NothingMatches(pathspecs.join(" ")));
    }
    let changes = git.changes_between(from, to)?;
    let chosen = changes.iter().filter(|file| file.paths().any(|path| matched.contains(path)));
    let chosen: BTreeSet<&Path> = chosen.flat_map(|file| file.paths()).collect();
    git.overlay(from, to, |file| chosen.contains(file))
}

fn fork(git: &Git, lane: Lane) -> Result<CommitId> {
    let base = &lane.run.repo()?.base;
    let fork = git.fork_point(base, &files::read(&lane.files().own_commits())?.unwrap_or_default())?;
    if fork == *base || !git.is_ancestor(&fork, base)? {
        return Ok(fork);
    }
    // An amended or uncommitted base looks like a step back, but the files are still the base's.
    let distance = |commit| {
        git.changes_since(commit).map(|files| Changes::of(&files)).map(|sum| sum.added + sum.removed)
    };
    Ok(if distance(base)? <= distance(&fork)? { base.clone() } else { fork })
}

/// Those of the `changed` files that were provided, or that only opencode itself touched.
fn not_the_agents<'a>(
    git: &Git,
    lane: Lane,
    fork: &CommitId,
    provided: &Provided,
    changed: impl Iterator<Item = &'a Path>,
) -> Result<BTreeSet<&'a Path>> {
    let mut found = BTreeSet::new();
    for file in changed {
        let is_opencodes = is_settings_file(file) && {
            let now = files::read(&lane.path().join(file)).unwrap_or_default().unwrap_or_default();
            git.file_at(fork, file)?.is_some_and(|before| only_added_schema(&before, &now))
        };
        // Agents link the checkout's packages to save an install. Whatever followed such a link would harm them.
        let own = lane.path().join(file);
        let is_borrowed = own.is_symlink()
            && files::resolved(&own).starts_with(lane.run.checkout())
            && !files::resolved(&own).starts_with(files::resolved(&lane.path()));
        let is_only_renamed = match lock_file_as_at_home(git, lane, fork, file)? {
            Some(text) => git.file_at(fork, file)?.as_deref() == Some(text.trim_end()),
            None => false,
        };
        // Another program's sandbox mounts over files that are not there, and leaves these while a command runs.
        let is_placeholder = lane.run.has_own_sandboxes
            && own.symlink_metadata().is_ok_and(|found| found.len() == 0 && found.permissions().readonly())
            && git.file_at(fork, file)?.is_none();
        if is_opencodes || is_placeholder || is_only_renamed || is_borrowed || provided.contains(file) {
            found.insert(file);
        }
    }
    Ok(found)
}

/// Where `package.json` has no name, npm writes that of the folder into its lock file. This is the file
/// with the name that it had, or would have had in the checkout.
fn lock_file_as_at_home(git: &Git, lane: Lane, fork: &CommitId, file: &Path) -> Result<Option<String>> {
    if file != "package-lock.json" && file != "npm-shrinkwrap.json" {
        return Ok(None);
    }
    let name_in = |text: &str| serde_json::from_str::<Value>(text).ok()?.get("name").cloned();
    let read = |file: &Path| files::read(&lane.path().join(file)).ok().flatten().unwrap_or_default();
    let (text, own) = (read(file), json!(lane.name));
    if name_in(&text).as_ref() != Some(&own) || name_in(&read("package.json".as_ref())).is_some() {
        return Ok(None);
    }
    let folder = json!(lane.run.checkout().file_name().unwrap_or_default().to_string_lossy());
    let usual = git.file_at(fork, file)?.and_then(|before| name_in(&before)).unwrap_or(folder);
    Ok(Some(text.replacen(&format!("\"name\": {own}"), &format!("\"name\": {usual}"), 1)))
}
