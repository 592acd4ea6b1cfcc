//! Keeps a run's commits from git's garbage collection without giving them a ref, which
//! `git push --mirror` would publish. They go into packs that a `.keep` file protects, with a line for each
//! run that needs it.

use std::path::{Path, PathBuf};

use super::{Git, View};
use crate::error::{At, Result};
use crate::files;
use crate::names::CommitId;
use crate::store::Run;

/// The index is last, since it is what makes git see a pack.
const PARTS: [&str; 3] = ["pack", "rev", "idx"];

impl Git<'_> {
    /// Keeps these commits, and all that they lead to, until the run is pruned.
    pub fn retain<'c>(&self, run: &Run, commits: impl IntoIterator<Item = &'c CommitId>) -> Result<()> {
        // The user's own history is too large to copy, and is no secret: a ref holds that.
        let committed = self.committed_base(run)?;
        if let Some(committed) = &committed {
            self.set_ref(&run.ref_name("history"), committed)?;
        }
        self.keep_in_pack(run, commits, committed.as_ref())
    }

    /// As [`Git::retain`], but for the history of `held`, which a ref holds.
    pub fn retain_beyond(&self, run: &Run, objects: Vec<&CommitId>, held: &CommitId) -> Result<()> {
        self.keep_in_pack(run, objects, Some(held))
    }

    fn keep_in_pack<'c>(
        &self,
        run: &Run,
        objects: impl IntoIterator<Item = &'c CommitId>,
        held: Option<&CommitId>,
    ) -> Result<()> {
        let action = "keep a snapshot";
        let gaps = String::from_iter(run.each_lane().map(|lane| View::of(lane).shallow()));
        let mut revisions: String = gaps.lines().map(|commit| format!("--shallow {commit}\n")).collect();
        revisions.extend(objects.into_iter().map(|object| format!("{object}\n")));
        revisions.extend(held.map(|held| format!("^{held}\n")));
        let folder = packs_in(&self.locate_git_dir()?);
        files::create_folder(&folder)?;
        give_usual_names(&folder, run)?;

        let stored = keeps_of(&folder, run)?.into_iter().map(|keep| {
            format!("--keep-pack={}", keep.with_extension("pack").file_name().unwrap_or_default().display())
        });
        // A partial clone lacks files that nobody has touched, and its remote still has them.
        let flags = ["--revs", "--quiet", "--non-empty", "--window=0", "--missing=allow-promisor"];
        let command = self.command(["pack-objects"]).args(flags).args(stored).arg(folder.join("pack"));
        for hash in self.must(action, command.input(revisions))?.text().lines() {
            add_owner(&folder.join(format!("pack-{hash}.keep")), run)?;
        }
        self.must(action, self.command(["prune-packed", "--quiet"])).map(drop)
    }

    /// Leaves what these runs kept to the next `git gc`. The packs themselves stay, since a picked
    /// branch may need their objects.
    pub fn release(&self, runs: &[&Run]) -> Result<()> {
        self.delete_refs(&Vec::from_iter(runs.iter().map(|run| run.ref_name(""))))?;
        let folder = packs_in(&self.locate_git_dir()?);
        for run in runs {
            give_usual_names(&folder, run)?;
            for keep in keeps_of(&folder, run)? {
                let others = owners(&keep).replace(&owner(run), "");
                if others.is_empty() || is_named_for(&keep, run) {
                    files::remove(&keep)?;
                } else {
                    files::write_durably(&keep, others)?;
                }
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

/// What the run keeps in the repository.
pub fn retained_bytes(run: &Run) -> u64 {
    let keeps = run.repo.iter().flat_map(|repo| keeps_of(&packs_in(&repo.git_dir), run)).flatten();
    keeps.filter_map(|keep| keep.with_extension("pack").metadata().ok()).map(|found| found.len()).sum()
}

fn packs_in(git_dir: &Path) -> PathBuf {
    git_dir.join("objects/pack")
}

fn owner(run: &Run) -> String {
    format!("multi-model {} {}\n", run.name, run.id)
}

fn owners(keep: &Path) -> String {
    files::read(keep).ok().flatten().unwrap_or_default()
}

/// Two runs that keep the same objects make the same pack.
fn add_owner(keep: &Path, run: &Run) -> Result<()> {
    files::write_durably(keep, owners(keep).replace(&owner(run), "") + &owner(run))
}

fn keeps_of(folder: &Path, run: &Run) -> Result<Vec<PathBuf>> {
    let mut found = files::list(folder)?;
    found.retain(|file| {
        file.extension().is_some_and(|ending| ending == "keep")
            && (is_named_for(file, run) || owners(file).contains(&owner(run)))
    });
    Ok(found)
}

/// The first format had the run's id in a pack's name: `multi-model-<id>-<hash>`.
fn is_named_for(keep: &Path, run: &Run) -> bool {
    keep.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(&format!("multi-model-{}-", run.id)))
}

/// Other programs read only packs that are named as git names them. One that an index of packs lists keeps its name.
fn give_usual_names(folder: &Path, run: &Run) -> Result<()> {
    if folder.join("multi-pack-index").exists() {
        return Ok(());
    }
    for old in keeps_of(folder, run)?.iter().filter(|keep| is_named_for(keep, run)) {
        let name = old.file_name().unwrap_or_default().to_string_lossy();
        let new = folder.join(format!("pack-{}", name.rsplit('-').next().unwrap_or_default()));
        add_owner(&new, run)?;
        for (from, to) in PARTS.map(|part| (old.with_extension(part), new.with_extension(part))) {
            if from.exists() && !to.exists() {
                std::fs::hard_link(&from, &to)
                    .or_else(|_| std::fs::copy(&from, &to).map(drop))
                    .at("copy", from)?;
            }
        }
        PARTS.iter().rev().chain(&["keep"]).try_for_each(|part| files::remove(&old.with_extension(part)))?;
    }
    Ok(())
}
