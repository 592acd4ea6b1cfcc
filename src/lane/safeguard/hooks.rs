//! The user's hooks, where lanes share them. An installer that runs in a lane may point one at that lane,
//! which would break the user's commits once the lane has gone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::HooksAndStash;
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::store::{Run, Store};

/// A hook that is not as it was at the launch.
struct Changed {
    now: PathBuf,
    /// The copy, which is missing if the hook is new.
    then: PathBuf,
}

/// Copies the hooks, and returns `core.hooksPath`. What another run has done to them must not pass for the user's.
pub(super) fn store(cx: &Context, run: &Run, git: &Git) -> Result<Option<PathBuf>> {
    let git_dir = &run.repo()?.git_dir;
    let copies = run.shared_folder().join("hooks");
    files::remove(&run.shared_folder())?;
    files::create_folder(&copies)?;
    for name in hooks_in(&git_dir.join("hooks"))? {
        files::copy(&git_dir.join("hooks").join(&name), &copies.join(name))?;
    }
    let mut hooks_path = git.hooks_path()?;
    for other in Store::of(&cx.host)?.runs()?.iter().flatten() {
        let is_beside = other.repo.as_ref().is_some_and(|repo| repo.git_dir == *git_dir);
        let Some(stored) = HooksAndStash::of(other).filter(|_| is_beside) else { continue };
        for hook in changed(other)?.iter().filter(|hook| hook.leads_into(other.folder())) {
            hook.put_back_as(&copies.join(hook.now.file_name().unwrap_or_default()))?;
        }
        if hooks_path.as_ref().is_some_and(|path| is_path_into(other, path, other.folder())) {
            hooks_path = stored.hooks_path;
        }
    }
    Ok(hooks_path)
}

/// A note for each hook that has changed.
pub(super) fn report(run: &Run) -> Result<Vec<String>> {
    let note = |hook: &Changed| {
        let name = hook.now.file_name().unwrap_or_default().display();
        if hook.leads_into(run.folder()) {
            format!("Your {name} hook points into a lane. `multi-model clean {}` puts it right.", run.name)
        } else if files::exists(&hook.then) {
            format!(
                "Your {name} hook has changed since the launch; the earlier one is {}.",
                hook.then.display()
            )
        } else {
            format!("The hook {} is new since the launch, and runs for you too.", hook.now.display())
        }
    };
    Ok(changed(run)?.iter().map(note).collect())
}

/// Puts back what points into `going`, a folder of worktrees that are about to be removed, and says so.
pub fn mend_hooks(cx: &Context, run: &Run, going: &Path) -> Result<Vec<String>> {
    let (Some(stored), Ok(git)) = (HooksAndStash::of(run), Git::of(cx, run)) else { return Ok(Vec::new()) };
    let mut notes = Vec::new();
    for hook in changed(run)?.iter().filter(|hook| hook.leads_into(going)) {
        hook.put_back_as(&hook.now)?;
        // Installers move the hook that they find to another name.
        for moved in ["legacy", "old"].map(|ending| hook.now.with_extension(ending)) {
            if content(&moved) == content(&hook.then) {
                files::remove(&moved)?;
            }
        }
        let name = hook.now.file_name().unwrap_or_default().display();
        notes.push(format!("Set-up or a lane pointed your {name} hook at itself; it is as it was again."));
    }
    let now = git.hooks_path()?;
    if now != stored.hooks_path && now.is_some_and(|path| is_path_into(run, &path, going)) {
        git.set_hooks_path(stored.hooks_path.as_deref())?;
        notes.push(
            "Set-up or a lane set core.hooksPath to a folder of its own; it is as it was again.".into(),
        );
    }
    Ok(notes)
}

impl Changed {
    fn leads_into(&self, folder: &Path) -> bool {
        content(&self.now).is_some_and(|text| mentions(&text, folder))
    }

    fn put_back_as(&self, file: &Path) -> Result<()> {
        files::remove(file)?;
        if files::exists(&self.then) { files::copy(&self.then, file) } else { Ok(()) }
    }
}

fn changed(run: &Run) -> Result<Vec<Changed>> {
    let (now, then) = (run.repo()?.git_dir.join("hooks"), run.shared_folder().join("hooks"));
    let names = BTreeSet::from_iter([hooks_in(&now)?, hooks_in(&then)?].concat());
    let hooks = names.iter().map(|name| Changed { now: now.join(name), then: then.join(name) });
    Ok(hooks.filter(|hook| content(&hook.now) != content(&hook.then)).collect())
}

/// A relative folder that is nowhere yet may be one that the user is about to make.
fn is_path_into(run: &Run, hooks: &Path, worktrees: &Path) -> bool {
    let has_it = |worktree: &PathBuf| worktree.join(hooks).is_dir();
    let is_only_there = hooks.is_relative()
        && !run.checkout().join(hooks).exists()
        && files::list(worktrees).is_ok_and(|all| all.iter().any(has_it));
    is_only_there || mentions(&hooks.to_string_lossy(), worktrees)
}

fn mentions(text: &str, folder: &Path) -> bool {
    [folder, &files::resolved(folder)].iter().any(|folder| text.contains(&*folder.join("").to_string_lossy()))
}

/// git runs no file whose name has an ending, such as `.sample`.
fn hooks_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let hooks = files::list(folder)?.into_iter().filter(|file| file.extension().is_none());
    Ok(hooks.filter_map(|file| Some(file.file_name()?.into())).collect())
}

/// A hook's text, or where it is a link, its target.
fn content(hook: &Path) -> Option<String> {
    let target = hook.read_link().map(|target| target.display().to_string());
    target.or_else(|_| std::fs::read(hook).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())).ok()
}
