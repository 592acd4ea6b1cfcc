//! What a lane has changed.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::{FileChange, Git, is_checked_out};
use crate::names::CommitId;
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
    match (&lane.run.base, lane.stage) {
        (_, Stage::Cleaned | Stage::Restoring) => Err(Error::LaneCleaned(lane.name.to_string())),
        (Some(base), Stage::Creating | Stage::Ready) if is_checked_out(&lane.path()) => {
            Ok((Git::new(cx, lane.path()), base))
        }
        _ => Err(Error::NoWorktree(lane.name.to_string())),
    }
}

pub fn changes(cx: &Context, lane: Lane) -> Result<Changes> {
    let (git, base) = worktree(cx, lane)?;
    let files = git.changes_since(base)?;
    let not_work = opencodes_own_edits(&git, lane, base, &files)?;
    Ok(Changes::of(files.iter().filter(|file| !not_work.contains(&file.path))))
}

/// The changed files that opencode itself touched, and the agent did not.
fn opencodes_own_edits(
    git: &Git,
    lane: Lane,
    base: &CommitId,
    changed: &[FileChange],
) -> Result<Vec<std::path::PathBuf>> {
    let mut own = Vec::new();
    for name in SETTINGS_FILES.into_iter().filter(|&name| changed.iter().any(|file| file.path == *name)) {
        let now = std::fs::read_to_string(lane.path().join(name)).unwrap_or_default();
        if git.file_at(base, name)?.is_some_and(|before| only_added_schema(&before, &now)) {
            own.push(name.into());
        }
    }
    Ok(own)
}
