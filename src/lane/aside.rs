//! What a lane's snapshot cannot hold, and `clean` keeps as plain files beside the record.

use std::path::{Path, PathBuf};

use super::provided::self_ignoring;
use super::{Provided, virtualenv};
use crate::error::Result;
use crate::exec::Context;
use crate::files::{self, PathSet};
use crate::git::Git;
use crate::store::Lane;

/// A copied folder with more new files than this has been built or installed into, not edited.
const MOST_EDITS: usize = 100;

/// Returns the ignored paths that are neither kept nor as they were provided.
pub(super) fn set_aside(cx: &Context, lane: Lane) -> Result<Vec<PathBuf>> {
    let (own, git, provided) = (lane.files(), Git::new(cx, lane.path()), Provided::of(lane));
    let mut ignored = git.ignored()?;
    let mut kept: PathSet =
        provided.hidden(&git, ignored.clone()).into_iter().chain(provided.differing_copies()).collect();
    let mut rebuilt = Vec::new();
    for (folder, written) in provided.written_in_copied_folders() {
        if written.len() > MOST_EDITS { rebuilt.push(folder.clone()) } else { kept.extend(written) }
    }
    files::remove(&own.kept_files())?;
    copy_all(kept.iter(), &lane.path(), &own.kept_files())?;

    let mut commits = git.commits_made_here()?;
    commits.extend(files::read(&own.own_commits())?.iter().flat_map(|text| text.lines()).map(str::to_owned));
    files::write(&own.own_commits(), Vec::from_iter(commits).join("\n"))?;

    if let Some(basis) = lane.run.basis.as_ref().filter(|basis| basis.git_dir.join("lfs/objects").is_dir()) {
        copy_all(&git.large_files(&basis.base, &lane.kept_ref())?, &basis.git_dir, &own.kept_large_files())?;
    }
    let is_remade = |path: &Path| {
        path.ends_with("__pycache__")
            || path.ancestors().any(|folder| virtualenv::is_ours(&lane.path().join(folder)))
    };
    ignored.retain(|path| !kept.covers(path) && !provided.contains(path) && !is_remade(path));
    let ignored: PathSet = self_ignoring(&ignored).chain(ignored.iter().cloned()).chain(rebuilt).collect();
    Ok(ignored.outermost().into_iter().collect())
}

/// Before the worktree is made again, since checking it out needs them.
pub fn return_large_files(lane: Lane) -> Result<()> {
    let Some(basis) = &lane.run.basis else { return Ok(()) };
    copy_folder(&lane.files().kept_large_files(), &basis.git_dir)
}

pub fn return_files(lane: Lane) -> Result<()> {
    copy_folder(&lane.files().kept_files(), &lane.path())
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    copy_all(&files::below(from).map(|(file, _)| file).collect::<Vec<_>>(), from, to)
}

/// Passes over what is missing on the one side, or there already on the other.
fn copy_all<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, from: &Path, to: &Path) -> Result<()> {
    let mut wanted =
        paths.into_iter().filter(|path| files::exists(&from.join(path)) && !files::exists(&to.join(path)));
    wanted.try_for_each(|path| files::copy(&from.join(path), &to.join(path)))
}
