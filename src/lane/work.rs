//! What a lane has changed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Provided;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::{FileChange, Git, is_checked_out};
use crate::names::{CommitId, TreeId};
use crate::opencode::{SETTINGS_FILES, only_added_schema};
use crate::store::{Lane, Stage};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Changes {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

impl Changes {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a FileChange>) -> Self {
        files.into_iter().fold(Self::default(), |sum, file| {
            let (added, removed) = file.lines.unwrap_or_default();
            Self { files: sum.files + 1, added: sum.added + added, removed: sum.removed + removed }
        })
    }
}

/// git in the lane's worktree, and the base that it started from.
pub fn worktree<'a>(cx: &'a Context, lane: Lane<'a>) -> Result<(Git<'a>, &'a CommitId)> {
    if lane.stage.is_put_away() {
        return Err(Error::LaneCleaned(lane.name.to_string()));
    }
    if lane.stage == Stage::Planned || !is_checked_out(&lane.path()) {
        return Err(Error::NoWorktree(lane.name.to_string()));
    }
    Ok((Git::new(cx, lane.path()), &lane.run.basis()?.base))
}

pub fn changes(cx: &Context, lane: Lane) -> Result<Changes> {
    let (git, base) = worktree(cx, lane)?;
    let provided = Provided::of(lane);
    let mut files = git.clone().leaving_out(provided.paths()).changes_since(base)?;
    files.retain(|file| !provided.contains(&file.path));
    let not_work = opencodes_own_edits(&git, lane, base, |name| files.iter().any(|file| file.path == name))?;
    Ok(Changes::of(files.iter().filter(|file| !not_work.contains(&&*file.path))))
}

/// A lane's work at one moment: committed, uncommitted and untracked together.
pub struct Work {
    pub base: TreeId,
    pub tree: TreeId,
    /// Submodules and other repositories in the lane, whose changes a tree cannot carry.
    pub left_out: Vec<PathBuf>,
}

impl Work {
    pub fn of(cx: &Context, lane: Lane) -> Result<Self> {
        let (git, start) = worktree(cx, lane)?;
        let (base, (mut tree, mut left_out)) = (git.tree_of(start)?, git.snapshot_and_gaps(start)?);
        let edits = git.edits(&base, &tree, &[])?;
        let not_work =
            opencodes_own_edits(&git, lane, start, |name| edits.iter().any(|edit| edit.path == name))?;
        if !not_work.is_empty() {
            tree = git.overlay(&tree, &base, |file| not_work.contains(&file))?;
        }
        left_out.extend(edits.into_iter().filter(|edit| edit.is_submodule()).map(|edit| edit.path));
        left_out.sort();
        left_out.dedup();
        Ok(Self { base, tree, left_out })
    }

    pub fn notes(&self, lane: Lane) -> impl Iterator<Item = String> {
        let note = move |path: &PathBuf| {
            format!(
                "{} in {} is a repository of its own; its changes are left out.",
                path.display(),
                lane.name
            )
        };
        self.left_out.iter().map(note)
    }
}

/// The changed files that opencode itself touched, and the agent did not.
fn opencodes_own_edits(
    git: &Git,
    lane: Lane,
    base: &CommitId,
    is_changed: impl Fn(&Path) -> bool,
) -> Result<Vec<&'static Path>> {
    let mut own = Vec::new();
    for name in SETTINGS_FILES.into_iter().map(Path::new).filter(|name| is_changed(name)) {
        let now = crate::files::read(&lane.path().join(name)).unwrap_or_default().unwrap_or_default();
        if git.file_at(base, name)?.is_some_and(|before| only_added_schema(&before, &now)) {
            own.push(name);
        }
    }
    Ok(own)
}
