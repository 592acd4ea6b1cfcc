//! Worktrees that hold nobody's work, and last no longer than one comparison.

use std::path::{Path, PathBuf};

use super::Workplace;
use crate::error::Result;
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::Checkout;
use crate::git::Git;
use crate::names::CommitId;
use crate::store::{Lock, Run, Store};

/// The sole right to a run's scratch folder. Dropping it removes all that is there.
pub struct ScratchFolder<'a> {
    cx: Context,
    pub run: &'a Run,
    _lock: Lock,
}

impl<'a> ScratchFolder<'a> {
    /// Begins by removing what a killed comparison left.
    pub fn take(cx: &Context, run: &'a Run) -> Result<Self> {
        let lock = Store::of(&cx.host)?.lock_scratch(cx, &run.name)?;
        let scratch = Self { cx: cx.uncancellable(), run, _lock: lock };
        scratch.clear().map(|()| scratch)
    }

    /// A new worktree at `base`, in place of any that had the name.
    pub fn add(&self, cx: &Context, name: &str, base: &CommitId) -> Result<PathBuf> {
        let folder = self.run.scratch_folder().join(name);
        if files::exists(&folder) {
            self.remove(&self.cx, &folder)?;
        }
        files::remove(&self.workplace(name).built)?;
        files::create_folder(&self.run.scratch_folder())?;
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        Git::of(cx, self.run)?.add_worktree(&folder, Checkout::Detached(base), lock).map(|()| folder)
    }

    pub fn workplace(&self, name: &str) -> Workplace<'a> {
        let top = self.run.scratch_folder().join(name);
        Workplace { run: self.run, built: top.with_extension("built"), top }
    }

    /// Marks the processes that run in one of these worktrees.
    pub fn mark(&self, name: &str) -> String {
        format!("{}-scratch-{name}", self.run.id)
    }

    /// Ends the processes whose mark begins with that of `name`, and the daemons in a folder of that name.
    pub fn end_processes(&self, name: &str) -> Result<()> {
        let (start, folder) = (self.mark(name), files::resolved(&self.run.scratch_folder().join(name)));
        self.cx.end_processes(|mut all| {
            all.retain(|process| {
                process.mark().map_or(process.is_daemon_in(&folder), |mark| mark.starts_with(&start))
            });
            all
        })
    }

    fn remove(&self, cx: &Context, folder: &Path) -> Result<()> {
        files::remove(folder)?;
        let _lock = Store::of(&cx.host)?.lock_worktrees(cx).ok();
        Git::of(cx, self.run).map_or(Ok(()), |git| git.forget_worktree(folder))
    }

    fn clear(&self) -> Result<()> {
        let folder = self.run.scratch_folder();
        if !folder.exists() {
            return Ok(());
        }
        self.end_processes("")?;
        super::mend_shared(&self.cx, self.run);
        if let Ok(git) = Git::of(&self.cx, self.run) {
            let (all, inside) = (git.worktrees()?, files::resolved(&folder));
            let ours = all.iter().filter(|entry| entry.folder.starts_with(&inside));
            let removed = self.cx.parallel(default_jobs(), ours, |cx, entry| self.remove(cx, &entry.folder));
            removed.into_iter().collect::<Result<()>>()?;
        }
        files::remove(&folder)
    }
}

impl Drop for ScratchFolder<'_> {
    /// What cannot be removed now is tried again by the next comparison, or by `clean`.
    fn drop(&mut self) {
        let _ = self.clear();
    }
}
