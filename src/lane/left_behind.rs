//! The checkout's ignored files, which git gives to no new worktree, and those of them that the project
//! cannot run without.

use std::path::{Path, PathBuf};

use super::Worktree;
use crate::error::Result;
use crate::exec::Context;
use crate::files::{self, PathSet};
use crate::git::Git;
use crate::secrets;
use crate::store::Run;
use crate::text::some_paths;

const MOST_IN_A_FOLDER: usize = 200;
const MOST_FILES: usize = 2000;
const LARGEST_FILE: u64 = 16 << 20;
const BUILT: [&str; 8] =
    ["node_modules", "__pycache__", "target", "build", "dist", "out", "coverage", "htmlcov"];
const LITTER: [&str; 6] = [".pyc", ".log", ".swp", ".DS_Store", ".coverage", ".tsbuildinfo"];
/// They choose which runtime a command finds.
const VERSION_FILES: [&str; 9] = [
    ".tool-versions",
    ".python-version",
    ".nvmrc",
    ".node-version",
    ".ruby-version",
    ".java-version",
    ".go-version",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// Those that no worktree gets, and that are neither packages, a build nor a cache. `copied` is sorted.
pub fn left_behind(cx: &Context, run: &Run, copied: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = plain_files(run.checkout(), &ignored(cx, run));
    found.retain(|file| copied.binary_search(file).is_err());
    found
}

/// Notes the files that every worktree of the run is to get, and tells the user of the rest.
pub(super) fn choose_needed(cx: &Context, run: &Run) -> Result<()> {
    let checkout = run.checkout();
    let ignored = ignored(cx, run);
    let (needed, mut rest): (Vec<_>, Vec<_>) =
        plain_files(checkout, &ignored).into_iter().partition(|file| is_needed(checkout, &ignored, file));
    if !needed.is_empty() {
        PathSet::from_iter(needed).write(&run.needed_file())?;
    }
    rest.retain(|file| !secrets::is_report(file));
    if !rest.is_empty() {
        let wanted = PathSet::from_iter(Worktree::of(run.lane(0)).wanted(cx)?.0);
        rest.retain(|file| !wanted.covers(file));
    }
    if !rest.is_empty() {
        cx.notice(format!(
            "Lanes lack these ignored files: {}. If the project needs one, name it in .worktreeinclude.",
            some_paths(&rest)
        ));
    }
    Ok(())
}

/// None where the checkout has been removed since the launch.
fn ignored(cx: &Context, run: &Run) -> PathSet {
    let is_there = files::exists(&run.checkout().join(".git"));
    let listed = is_there.then(|| Git::new(cx, run.checkout()).ignored_whole().ok());
    listed.into_iter().flatten().flatten().collect()
}

fn plain_files(checkout: &Path, ignored: &PathSet) -> Vec<PathBuf> {
    let is_tools = |folder: &std::ffi::OsStr| {
        let name = folder.to_string_lossy();
        name.starts_with('.') || name.ends_with(".egg-info") || BUILT.contains(&&*name)
    };
    let mut found = Vec::new();
    for path in ignored.iter() {
        let own = checkout.join(path);
        if files::is_plain(&own) {
            found.push(path.clone());
        } else if !own.is_symlink() && !path.file_name().is_some_and(is_tools) {
            let inside: Vec<_> =
                files::below(&own).take(MOST_IN_A_FOLDER + 1).map(|(file, _)| path.join(file)).collect();
            if inside.len() <= MOST_IN_A_FOLDER {
                found.extend(inside);
            }
        }
    }
    found.retain(|file| {
        let found = checkout.join(file).symlink_metadata();
        found.is_ok_and(|found| found.is_file() && found.len() <= LARGEST_FILE)
            && !LITTER.iter().any(|ending| file.to_string_lossy().ends_with(ending))
            && !file.parent().is_some_and(|folder| folder.iter().any(is_tools))
    });
    found.sort();
    found.dedup();
    found.truncate(MOST_FILES);
    found
}

/// Source that a build or an install has written among the project's own, such as `_version.py`.
/// What holds a secret is the user's to hand over.
fn is_needed(checkout: &Path, ignored: &PathSet, file: &Path) -> bool {
    if VERSION_FILES.iter().any(|name| file.ends_with(name)) {
        return true;
    }
    let Some(home) = file.ancestors().find(|folder| !ignored.covers(folder)) else { return false };
    if !secrets::is_source(file) || home == "" {
        return false;
    }
    let mut neighbours = files::list(&checkout.join(home)).unwrap_or_default();
    neighbours.retain(|entry| {
        entry.is_file() && !entry.strip_prefix(checkout).is_ok_and(|name| ignored.covers(name))
    });
    // One that is compiled from its neighbour would go stale, and might be loaded in its place.
    neighbours.iter().any(|other| other.extension() == file.extension())
        && !neighbours
            .iter()
            .any(|other| other.file_prefix() == file.file_prefix() && Some(home) == file.parent())
        && files::read(&checkout.join(file))
            .is_ok_and(|text| secrets::named_in(&text.unwrap_or_default()).is_empty())
}
