//! Gives a new worktree what git leaves out of the user's project: its submodules, its opencode settings
//! and instructions, its hooks, and the ignored files that it needs or that the user lists.

use std::path::{Component, Path, PathBuf};

use super::Worktree;
use crate::error::Result;
use crate::exec::Context;
use crate::files::{self, PathSet};
use crate::git::Git;
use crate::host::Env;
use crate::store::Lane;
use crate::{opencode, relay};

/// Safe to repeat: a file that the worktree already has is left as it is.
pub fn prepare(cx: &Context, lane: Lane) -> Result<()> {
    let place = Worktree::of(lane);
    let own = lane.files();
    let mut copied = PathSet::read(&own.copied());
    files::create_private_folder(own.folder())?;
    // Written ahead, so that a secret is never there without being known as ours.
    place.prepare(cx, |more| {
        copied.extend(more.iter().cloned());
        copied.write(&own.copied())
    })?;
    Ok(())
}

/// Has the agent's git ignore the lane's copies of the user's files, so that committing everything leaves them out.
pub(super) fn hide_copies_from_git(cx: &Context, lane: Lane, env: &mut Env) -> Result<()> {
    let copied = PathSet::read(&lane.files().copied());
    if copied.iter().next().is_none() {
        return Ok(());
    }
    Git::new(cx, lane.path()).ignore_through(env, &copied, &lane.files().ignore_rules())
}

impl Worktree<'_> {
    /// Returns what was copied, which `announce` hears beforehand.
    pub fn prepare(&self, cx: &Context, announce: impl FnOnce(&PathSet) -> Result<()>) -> Result<PathSet> {
        let checkout = self.run.checkout();
        for empty in Git::new(cx, &self.top).fill_submodules_from(checkout)? {
            cx.notice(format!(
                "The submodule {} is empty in lanes, since your checkout does not have it at that commit.",
                empty.display()
            ));
        }

        let (mut wanted, ignored_folders) = self.wanted(cx)?;
        // On another base, a folder of the path may be a link that leads out of the worktree.
        wanted.retain(|file| !files::is_past_link(&self.top, file) && !files::exists(&self.top.join(file)));
        let loose = wanted.iter().filter(|file| !ignored_folders.covers(file));
        let copied = loose.chain(ignored_folders.iter()).cloned().collect();
        announce(&copied)?;
        let retarget = |link: &Path, target| retarget(checkout, &self.top, link, target);
        for file in wanted {
            cx.check_cancelled()?;
            if !files::exists(&self.top.join(&file)) {
                files::copy_retargeting(&checkout.join(&file), &self.top.join(&file), &retarget)?;
            }
        }
        self.relocate_copies(&cx.host, &copied)?;
        Ok(copied)
    }

    /// Where the settings and instructions of the run's agents may be.
    pub(super) fn agents_files(&self) -> Vec<PathBuf> {
        let folder = self.run.start_folder();
        let mut paths = opencode::project_files(self.run.checkout(), folder);
        paths.extend(relay::project_files(
            self.run.lanes.iter().map(|lane| &*lane.model),
            self.run.checkout(),
            folder,
        ));
        paths
    }

    /// What to copy, and the folders among which that can be summed up because git ignores them whole.
    pub(super) fn wanted(&self, cx: &Context) -> Result<(Vec<PathBuf>, PathSet)> {
        let checkout = self.run.checkout();
        let git = Git::new(cx, checkout);
        let patterns = checkout.join(".worktreeinclude");
        let (mut wanted, folders) =
            if patterns.is_file() { git.ignored_matching(&patterns)? } else { Default::default() };
        let loose: PathSet = wanted.iter().filter(|file| !folders.covers(file)).cloned().collect();
        for file in self.files_named_in_copies(&loose) {
            wanted.extend(files::resolved(&file).strip_prefix(checkout).map(Path::to_owned));
        }
        let mut of_project = self.agents_files();
        of_project.extend(git.hooks_path()?.filter(|hooks| hooks.is_relative()));
        of_project.extend(PathSet::read(&self.run.needed_file()));
        of_project.extend(self.files_named_by_variables(&cx.host));
        for path in of_project.iter().filter(|path| files::stays_inside(path)) {
            add_files(
                checkout,
                &path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>(),
                &mut wanted,
            )?;
        }
        // A copy of a linked worktree would share its HEAD and its index with the original.
        wanted.retain(|path| !checkout.join(path).join(".git").is_file());
        Ok((wanted, folders))
    }
}

/// File by file, so that what an agent adds beside them is still its work. Installed packages go whole.
fn add_files(checkout: &Path, path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let source = checkout.join(path);
    let Ok(kind) = source.symlink_metadata() else { return Ok(()) };
    if !kind.is_dir() || path.ends_with("node_modules") {
        found.push(path.to_owned());
    } else if !files::exists(&source.join(".git")) {
        for entry in files::list(&source)? {
            add_files(checkout, &path.join(entry.file_name().unwrap_or_default()), found)?;
        }
    }
    Ok(())
}

/// A link into the checkout must lead into the worktree instead, or a write through it would reach
/// the user's file. One that leads elsewhere keeps its destination.
fn retarget(checkout: &Path, worktree: &Path, link: &Path, target: PathBuf) -> PathBuf {
    let mut destination = link.parent().unwrap_or(link).to_owned();
    let mut stays_inside = true;
    for component in target.components() {
        match component {
            Component::ParentDir => {
                destination.pop();
            }
            other => destination.push(other),
        }
        stays_inside &= destination.starts_with(checkout);
    }
    if stays_inside {
        return target;
    }
    let ways = [destination.clone(), files::resolved(&destination)];
    ways.iter()
        .find_map(|way| way.strip_prefix(checkout).ok())
        .map_or(destination, |inside| worktree.join(inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_link_leads_back_into_the_checkout() {
        for (target, expected) in [
            ("../lib/x", "../lib/x"),
            ("/no/repo/lib/x", "/no/lane/lib/x"),
            ("../../repo/lib/x", "/no/lane/lib/x"),
            ("../../shared/x", "/no/shared/x"),
            ("/no/python", "/no/python"),
        ] {
            let link = Path::new("/no/repo/bin/link");
            assert_eq!(
                retarget("/no/repo".as_ref(), "/no/lane".as_ref(), link, target.into()),
                Path::new(expected)
            );
        }
    }
}
