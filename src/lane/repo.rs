//! What is done once for a run, before its first lane is complete.

use std::path::{Path, PathBuf};

use super::left_behind::choose_needed;
use super::{Programs, safeguard};
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::git::Repository;
use crate::names::CommitId;
use crate::store::{Locked, Repo};

/// For a run that was called for in `cwd`.
pub fn repo_at(
    cx: &Context,
    programs: &Programs,
    cwd: &Path,
    Repository { root, git_dir }: Repository,
    base: CommitId,
) -> Result<Repo> {
    let opencode = programs.major(cx)?;
    let folder = files::resolved(cwd).strip_prefix(&root).map(PathBuf::from).unwrap_or_default();
    Ok(Repo { root, git_dir, folder, base, opencode, unknown: Default::default() })
}

/// Decides how the user's repository is protected, and which of its ignored files lanes need.
pub fn prepare_repository(cx: &Context, run: &Locked) -> Result<()> {
    safeguard::confine_or_watch(cx, run)?;
    choose_needed(cx, &run.get())
}
