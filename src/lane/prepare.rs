//! Gives a new worktree what git leaves out: its submodules, and the ignored files that the user lists.

use std::path::{Component, Path, PathBuf};

use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::store::Store;

/// Safe to repeat: a file that the worktree already has is left as it is.
pub fn prepare(cx: &Context, checkout: &Path, worktree: &Path) -> Result<()> {
    let git = Git::new(cx, worktree);
    if git.has_submodules() {
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        git.register_submodules()?;
        drop(lock);
        git.check_out_submodules()?;
    }

    let patterns = checkout.join(".worktreeinclude");
    if !patterns.is_file() {
        return Ok(());
    }
    let retarget = |link: &Path, target| retarget(checkout, worktree, link, target);
    for file in Git::new(cx, checkout).ignored_files_matching(&patterns)? {
        cx.check_cancelled()?;
        // On another base, a folder of the path may be a link that leads out of the worktree.
        if !files::is_past_link(worktree, &file) && !files::exists(&worktree.join(&file)) {
            files::copy(&checkout.join(&file), &worktree.join(&file), &retarget)?;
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
            Component::ParentDir => drop(destination.pop()),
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
