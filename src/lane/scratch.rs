//! Worktrees that hold nobody's work, and last no longer than one comparison.

use std::path::{Path, PathBuf};

use super::Workplace;
use crate::error::Result;
use crate::exec::{Claim, Context, default_jobs};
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

    /// The processes that run in one of these worktrees, in one role or in any.
    pub fn claim(&self, name: &str, role: Option<&str>) -> Claim {
        let all = self.claim_of_all();
        let mark = [&*all.mark, name].into_iter().chain(role).collect::<Vec<_>>().join("-");
        Claim { mark, folder: all.folder.map(|folder| folder.join(name)), starter: None }
    }

    fn claim_of_all(&self) -> Claim {
        let folder = Some(files::resolved(&self.run.scratch_folder()));
        Claim { mark: format!("{}-scratch", self.run.id), folder, starter: None }
    }

    /// It cannot be cancelled.
    pub fn end(&self, claim: &Claim) -> Result<()> {
        self.cx.end_processes(|all| claim.among(all))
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
        self.end(&self.claim_of_all())?;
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
