//! Keeps a run's commits from git's garbage collection without giving them a ref, which
//! `git push --mirror` would publish. They go into packs that a `.keep` file protects.

use std::path::{Path, PathBuf};

use super::Git;
use crate::error::Result;
use crate::files;
use crate::names::CommitId;
use crate::store::Run;

impl Git<'_> {
    /// Keeps these commits, and all that they lead to, until the run is pruned.
    pub fn retain<'c>(&self, run: &Run, commits: impl IntoIterator<Item = &'c CommitId>) -> Result<()> {
        let mut revisions: String = commits.into_iter().map(|commit| format!("{commit}\n")).collect();
        // The user's own history is too large to copy, and is no secret: a ref holds that.
        if let Some(committed) = self.committed_base(run)? {
            self.set_ref(&run.ref_name("history"), &committed)?;
            revisions += &format!("^{committed}\n");
        }
        let folder = packs_in(&self.locate_git_dir()?);
        files::create_folder(&folder)?;
        let command = self.command(["pack-objects", "--revs", "--quiet", "--non-empty", "--window=0"]);
        let packed = self.must("keep a snapshot", command.arg(folder.join(prefix(run))).input(revisions))?;
        for hash in packed.text().lines() {
            files::write(
                &folder.join(format!("{}-{hash}.keep", prefix(run))),
                format!("multi-model {}\n", run.name),
            )?;
        }
        Ok(())
    }

    /// Leaves what these runs kept to the next `git gc`. The packs themselves stay, since a picked
    /// branch may need their objects.
    pub fn release(&self, runs: &[&Run]) -> Result<()> {
        self.delete_refs(&Vec::from_iter(runs.iter().map(|run| run.ref_name(""))))?;
        let prefixes: Vec<_> = runs.iter().map(|run| prefix(run)).collect();
        for file in files::list(&packs_in(&self.locate_git_dir()?))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.ends_with(".keep") && prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                files::remove(&file)?;
            }
        }
        Ok(())
    }

    /// The run's base without the uncommitted work that it may hold, if the repository still has it.
    pub fn committed_base(&self, run: &Run) -> Result<Option<CommitId>> {
        match run.base() {
            Some(base) if run.includes_changes => self.commit(&format!("{base}^")),
            Some(base) => self.commit(base),
            None => self.commit("HEAD"),
        }
    }

    fn locate_git_dir(&self) -> Result<PathBuf> {
        let command = self.command(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        Ok(self.must("find the repository", command)?.text().into())
    }
}

fn packs_in(git_dir: &Path) -> PathBuf {
    git_dir.join("objects/pack")
}

fn prefix(run: &Run) -> String {
    format!("multi-model-{}", run.id)
}
