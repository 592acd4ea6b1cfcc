//! A git folder of a worktree's own, which a sandbox puts in the place of the user's.
//!
//! Refs, settings, hooks and `shallow` only make sense together, so the view has all of them. It shares the
//! objects and the worktree's own folder. `carry.sh` takes the lane's branch out, and the user's refs in.

use std::path::{Path, PathBuf};

use super::{Git, admin_folder};
use crate::error::Result;
use crate::files;
use crate::names::CommitId;
use crate::store::Lane;
use crate::text::{quote_path, shell_quote};

const CARRY: &str = include_str!("carry.sh");
const SHARED: [&str; 2] = ["objects", "lfs"];
const COPIED: [&str; 3] = ["hooks", "info", "rr-cache"];
/// The checkout's own state, and what the carry provides.
const NOT_BROUGHT: [&str; 12] = [
    "refs",
    "logs",
    "packed-refs",
    "worktrees",
    "index",
    "sharedindex",
    "rebase-",
    "sequencer",
    "config.worktree",
    "commondir",
    "gc.",
    "fsmonitor",
];
/// git does not see the user's refs from here, so it must not collect garbage. git-lfs is told to prune only
/// what a remote has, and is given one that does not exist.
const OWN_SETTINGS: &str = "
[gc]
\tauto = 0
\twriteCommitGraph = false
[fetch]
\twriteCommitGraph = false
[maintenance]
\tauto = false
[extensions]
\tpreciousObjects = true
[core]
\tfilesRefLockTimeout = 2000
[lfs]
\tpruneRemoteToCheck = none
\tpruneVerifyRemoteAlways = true
\tpruneVerifyUnreachableAlways = true
";
const STASH: [&str; 2] = ["refs/stash", "logs/refs/stash"];
const PINS: &str = "logs/refs/worktree/multi-model";

/// Its files are in a sandbox's folder.
pub struct View(PathBuf);

impl View {
    pub fn in_folder(sandbox: &Path) -> Self {
        Self(sandbox.to_owned())
    }

    pub fn of(lane: Lane) -> Self {
        Self(lane.files().sandbox())
    }

    pub fn git_dir(&self) -> PathBuf {
        self.0.join("git")
    }

    pub fn carry(&self) -> PathBuf {
        self.0.join("carry")
    }

    /// The commits whose parents it has not fetched.
    pub(super) fn shallow(&self) -> String {
        files::read(&self.git_dir().join("shallow")).ok().flatten().unwrap_or_default()
    }

    fn notes(&self) -> PathBuf {
        self.0.join("carried")
    }

    pub fn exists(&self) -> bool {
        self.notes().exists()
    }

    /// The parts of the real git folder that a worktree writes to.
    pub fn shared(real: &Path, worktree: &Path) -> Vec<PathBuf> {
        let admin = admin_folder(worktree).map(|folder| files::resolved(&folder));
        SHARED.map(|name| real.join(name)).into_iter().chain(admin).collect()
    }

    /// The folders that other tools keep there, which may be too large to copy.
    pub fn lent(real: &Path) -> Result<Vec<PathBuf>> {
        let is_ours = |folder: &Path| SHARED.iter().chain(&COPIED).any(|name| folder.ends_with(name));
        Ok(brought(real)?.into_iter().filter(|entry| entry.is_dir() && !is_ours(entry)).collect())
    }

    /// Once only, so that what the lane keeps there is still there when it is resumed.
    pub fn fill(&self, real: &Path, base: &CommitId) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        let own = self.git_dir();
        let earlier = self.0.join("earlier");
        if own.exists() && !earlier.exists() {
            files::rename(&own, &earlier)?;
        }
        files::remove(&own)?;
        files::create_folder(&own.join("refs"))?;
        for entry in brought(real)? {
            let name = entry.strip_prefix(real).unwrap_or(&entry);
            if entry.is_file() || COPIED.iter().any(|copied| name == *copied) {
                copy_settings(&entry, &own.join(name))?;
            }
        }
        // A lane that was begun with half a git folder had these to itself.
        for name in ["config", "hooks"].iter().chain(&STASH).filter(|name| earlier.join(name).exists()) {
            files::remove(&own.join(name))?;
            files::copy(&earlier.join(name), &own.join(name))?;
        }
        let settings = std::fs::read(own.join("config")).unwrap_or_default();
        files::write(&own.join("config"), [&settings, OWN_SETTINGS.as_bytes()].concat())?;
        // On no branch, so that the lane may check out any.
        files::write(&own.join("HEAD"), format!("{base}\n"))?;
        files::create_folder(&self.notes())?;
        files::remove(&earlier)
    }

    /// The next carry fills it with the user's refs again.
    pub fn forget_refs(&self) -> Result<()> {
        if !self.exists() {
            return Ok(());
        }
        for path in [self.git_dir().join("refs"), self.git_dir().join("logs"), self.notes().join("seen")] {
            files::remove(&path)?;
        }
        files::create_folder(&self.git_dir().join("refs"))
    }

    /// `tools` is where the script looks for git.
    pub fn write_carry(&self, real: &Path, worktree: &Path, lane: Option<Lane>, tools: &str) -> Result<()> {
        let branch = lane.map(|lane| format!("refs/heads/{}", lane.branch())).unwrap_or_default();
        let rivals = branch.rsplit_once('/').map_or("none".into(), |(run, _)| format!("{run}/"));
        let is_private = lane.is_some_and(|lane| lane.run.includes_changes);
        let variables = [
            ("PATH", shell_quote(tools)),
            ("real", quote_path(real)),
            ("view", quote_path(self.git_dir())),
            ("admin", quote_path(admin_folder(worktree).unwrap_or_else(|| worktree.join(".git")))),
            ("notes", quote_path(self.notes())),
            ("branch", shell_quote(&branch)),
            ("is_private", if is_private { "yes".into() } else { String::new() }),
            ("rivals", shell_quote(&rivals)),
            ("alias", shell_quote(&lane.map(alias).unwrap_or_default())),
        ];
        let variables: String = variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
        files::write_script(&self.carry(), &(variables + CARRY))
    }

    /// What only the view's own refs and stash lead to.
    pub fn own_objects(&self, worktree: &Path) -> Vec<CommitId> {
        let pins = admin_folder(worktree).map(|admin| admin.join(PINS));
        let logs = pins.into_iter().chain([self.git_dir().join(STASH[1])]);
        let text: String = logs.filter_map(|log| files::read(&log).ok()?).collect();
        text.lines().filter_map(|line| line.split(' ').nth(1)?.to_owned().try_into().ok()).collect()
    }

    /// For a worktree that has been made again: puts it back on the branch that was only the view's.
    pub fn reattach(&self, lane: Lane) -> Result<()> {
        let Some(admin) = admin_folder(&lane.path()).filter(|_| self.exists()) else { return Ok(()) };
        files::remove(&self.notes().join("last"))?;
        let is_on_its_branch =
            files::read(&admin.join("HEAD"))? == Some(format!("ref: refs/heads/{}\n", lane.branch()));
        if is_on_its_branch && self.git_dir().join(alias(lane)).exists() {
            files::write(&admin.join("HEAD"), format!("ref: {}\n", alias(lane)))?;
        }
        Ok(())
    }
}

impl Git<'_> {
    /// Before the lane's branch goes, since a ref that leads nowhere fails `git fsck`.
    pub fn forget_alias(&self, lane: Lane) -> Result<()> {
        if !lane.run.repo.as_ref().is_some_and(|repo| files::exists(&repo.git_dir.join(alias(lane)))) {
            return Ok(());
        }
        self.must("delete a ref", self.command(["symbolic-ref", "-d", &alias(lane)])).map(drop)
    }
}

/// What `HEAD` names while the lane is on a branch that only its view has.
fn alias(lane: Lane) -> String {
    lane.run.ref_name(&format!("on/{}", lane.name))
}

/// Names in capitals, such as `MERGE_HEAD`, are the checkout's own.
fn brought(real: &Path) -> Result<Vec<PathBuf>> {
    let is_brought = |entry: &PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with(char::is_uppercase)
            && !name.ends_with(".lock")
            && !NOT_BROUGHT.iter().any(|start| name.starts_with(start))
    };
    Ok(files::list(real)?.into_iter().filter(is_brought).collect())
}

/// A link is followed, since a write through it would reach the user's file.
fn copy_settings(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return files::copy(&files::resolved(from), to);
    }
    files::create_folder(to)?;
    for entry in files::list(from)?.iter().filter(|file| file.extension().is_none_or(|end| end != "sample")) {
        files::copy(entry, &to.join(entry.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
