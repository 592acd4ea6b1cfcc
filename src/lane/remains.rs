//! A cleaned lane's own folder, which is moved aside whole and so keeps every byte, ignored or not.
//! Only what can be shown to be a cache, or to be as set-up left it, is dropped.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Provided;
use crate::error::Result;
use crate::exec::Context;
use crate::files::{self, PathSet};
use crate::git::Git;
use crate::names::CommitId;
use crate::store::Lane;

/// Deleting mostly waits for the disk, so it goes faster on more threads than there are processors.
const DELETERS: usize = 4;
/// Tools mark a folder with this to say that they can make all of it again.
const CACHE_TAG: &str = "CACHEDIR.TAG";
const INSTALLED: [&str; 2] = ["node_modules", "__pycache__"];

/// The folders of a live lane that hold no work.
pub(super) fn disposable(git: &Git, lane: Lane) -> Result<PathSet> {
    let provided = Provided::of(lane);
    let mut found = PathSet::default();
    for path in git.ignored_whole()?.into_iter().filter(|path| !lane.path().join(path).is_symlink()) {
        let folder = lane.path().join(&path);
        // uv tags its virtualenvs too, and an agent may well patch a package there.
        let is_virtualenv = folder.join("pyvenv.cfg").exists();
        let is_cache = path.ends_with("__pycache__") || (folder.join(CACHE_TAG).exists() && !is_virtualenv);
        let is_installed = is_virtualenv || INSTALLED.iter().any(|name| path.ends_with(name));
        if (is_cache && !holds_foreign_files(&folder)) || (is_installed && provided.is_as_set_up(&path)) {
            found.extend([path]);
        }
    }
    Ok(found)
}

/// A tool keeps its cache in folders and hidden files. Anything else at the top was put there by somebody.
fn holds_foreign_files(cache: &Path) -> bool {
    let is_foreign = |entry: &PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_tools =
            name.starts_with('.') || name.ends_with(".pyc") || [CACHE_TAG, "README.md"].contains(&&*name);
        !entry.is_dir() && !is_tools
    };
    files::list(cache).map_or(true, |entries| entries.iter().any(is_foreign))
}

pub(super) fn remove_large(cx: &Context, folder: &Path) -> Result<()> {
    let inside = WalkDir::new(folder).follow_root_links(false).min_depth(2).max_depth(2);
    let parts: Vec<_> = inside.into_iter().flatten().filter(|entry| entry.file_type().is_dir()).collect();
    // What fails here is tried again below, with an error that names it.
    cx.parallel(DELETERS, parts, |_, part| std::fs::remove_dir_all(part.path()).ok());
    files::remove(folder)
}

/// What goes with the worktree's entry in the repository: its index, its reflog, and to `git lfs prune`
/// the contents of its large files.
pub(super) fn save_git_state(git: &Git, lane: Lane, kept: &CommitId) -> Result<()> {
    let own = lane.files();
    git.save_state(&own.kept_git_state())?;

    let mut commits = git.commits_made_here()?;
    commits.extend(files::read(&own.own_commits())?.iter().flat_map(|text| text.lines()).map(str::to_owned));
    files::write(&own.own_commits(), Vec::from_iter(commits).join("\n"))?;

    if let Some(repo) = lane.run.repo.as_ref().filter(|repo| repo.git_dir.join("lfs/objects").is_dir()) {
        copy_missing(&git.large_files(&repo.base, kept)?, &repo.git_dir, &own.kept_large_files())?;
    }
    Ok(())
}

/// Before the worktree is made again, since checking it out needs them.
pub fn return_large_files(lane: Lane) -> Result<()> {
    let Some(repo) = &lane.run.repo else { return Ok(()) };
    copy_folder(&lane.files().kept_large_files(), &repo.git_dir)
}

/// Puts the lane's own folder in the place of a new, empty worktree.
pub fn return_folder(git: &Git, lane: Lane) -> Result<()> {
    let own = lane.files();
    let top = lane.path();
    files::remove(&own.remains().join(".git"))?;
    files::copy(&top.join(".git"), &own.remains().join(".git"))?;
    files::remove(&top)?;
    files::rename(&own.remains(), &top)?;
    git.load_state(&own.kept_git_state())
}

/// For a lane that was cleaned into a snapshot, with copies of the files that no snapshot holds.
pub fn return_files(lane: Lane) -> Result<()> {
    copy_folder(&lane.files().kept_files(), &lane.path())
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    copy_missing(&Vec::from_iter(files::below(from).map(|(file, _)| file)), from, to)
}

fn copy_missing(paths: &[PathBuf], from: &Path, to: &Path) -> Result<()> {
    for path in paths {
        if files::exists(&from.join(path)) && !files::exists(&to.join(path)) {
            files::copy(&from.join(path), &to.join(path))?;
        }
    }
    Ok(())
}
