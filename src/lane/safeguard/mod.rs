//! Protects the user's repository in one of two ways, decided once for a run. Lanes are confined, each with a
//! git folder of its own. Or they are watched: what they could harm is stored first, and changes are reported.

mod hooks;
mod report;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub(super) use hooks::mend_hooks;
use parking_lot::Mutex;
pub use report::{changes_to_repository, close_watch};
use serde::{Deserialize, Serialize};

use super::sandbox::{must_share_git, require_sandbox};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, Folder, PathSet};
use crate::git::{Git, Repository, StashEntry};
use crate::names::CommitId;
use crate::store::{Locked, Run};

/// In bytes. Copying a larger file would hold the launch up.
const LARGEST_FILE: u64 = 256 << 20;
const STATE_FILE: &str = "state.json";

/// The user's repository as the agents started.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AtLaunch {
    pub head: CommitId,
    pub branches: BTreeMap<String, CommitId>,
    #[serde(default)]
    pub tags: BTreeMap<String, CommitId>,
    /// A sandbox keeps lanes from the checkout, so none of its files were stored.
    #[serde(default)]
    pub is_without_files: bool,
    #[serde(default)]
    was_deep: bool,
    #[serde(skip)]
    folder: PathBuf,
}

/// Stored beside the copies of the hooks.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct HooksAndStash {
    hooks_path: Option<PathBuf>,
    stash: Vec<StashEntry>,
}

impl HooksAndStash {
    fn of(run: &Run) -> Option<Self> {
        files::read_json(&run.shared_folder().join(STATE_FILE)).filter(|_| is_watched(run))
    }
}

pub(super) fn confine_or_watch(cx: &Context, locked: &Locked) -> Result<()> {
    let run = locked.get();
    let Some(repository) = Repository::around(run.checkout()) else {
        return locked.update(|record| record.is_sandboxed = false);
    };
    if run.is_sandboxed {
        match require_sandbox(cx, &repository.root) {
            Ok(()) if must_share_git(&cx.host, &repository.git_dir) => {
                locked.update(|record| record.shares_git = true)?
            }
            Err(Error::NoSandbox(why)) => {
                cx.notice(format!(
                    "The lanes are not confined: {why}. Should one harm your files or branches, `multi-model recover {}` brings them back.",
                    run.name
                ));
                locked.update(|record| record.is_sandboxed = false)?
            }
            confined => return confined,
        }
    }
    AtLaunch::store_if_missing(cx, &locked.get())
}

impl AtLaunch {
    pub fn of(run: &Run) -> Option<Self> {
        let folder = folder_of(run);
        Some(Self { folder: folder.clone(), ..files::read_json(&folder.join(STATE_FILE))? })
    }

    /// To be called before anything runs in a lane. It does nothing where lanes have their own git folders.
    pub(super) fn store_if_missing(cx: &Context, run: &Run) -> Result<()> {
        // Lanes start side by side, and each that is watched asks for this.
        static STORING: Mutex<()> = Mutex::new(());
        let _turn = STORING.lock();
        if !is_watched(run) || folder_of(run).join(STATE_FILE).exists() {
            return Ok(());
        }
        let Some(Repository { root, git_dir }) = Repository::around(run.checkout()) else { return Ok(()) };
        let git = Git::new(cx, &root);
        let Some(head) = git.commit("HEAD")? else { return Ok(()) };
        let state = Self {
            head,
            branches: git.users_branches()?,
            tags: git.tags()?,
            is_without_files: run.is_sandboxed && !run.has_own_sandboxes,
            was_deep: !git_dir.join("shallow").exists(),
            folder: folder_of(run),
        };
        if !state.is_without_files {
            state.store_files(&git, &Folder(root))?;
        }
        state.settings().copy_from(&Folder(git_dir.clone()), &["config".into()])?;

        let hooks_path = hooks::store(cx, run, &git)?;
        let shared = HooksAndStash { hooks_path, stash: git.stash(&git_dir)? };
        files::write_json_durably(&run.shared_folder().join(STATE_FILE), &shared)?;

        let tips: BTreeSet<_> = state.branches.values().chain([&state.head]).collect();
        let all = git.commit_tree(&git.tree_of(&state.head)?, tips, "The branches at launch")?;
        git.set_ref(&run.ref_name("branches"), &all)?;
        let loose = Vec::from_iter(state.tags.values().chain(shared.stash.iter().map(|entry| &entry.commit)));
        if !loose.is_empty() {
            git.retain_beyond(run, loose, &all)?;
        }
        files::write_json_durably(&state.folder.join(STATE_FILE), &state)
    }

    fn store_files(&self, git: &Git, checkout: &Folder) -> Result<()> {
        let is_small = |file: &PathBuf| {
            checkout.path(file).symlink_metadata().is_ok_and(|found| found.len() <= LARGEST_FILE)
        };
        self.files().copy_from(checkout, &[])?;
        // A file that cannot be read is no reason not to launch.
        let stored: PathSet = (git.uncommitted()?.into_iter())
            .filter(|file| is_small(file) && checkout.has(file))
            .filter(|file| self.files().copy_from(checkout, std::slice::from_ref(file)).is_ok())
            .collect();
        stored.write(&self.folder.join("paths"))
    }

    /// The files that differed from `head`.
    pub fn uncommitted(&self) -> PathSet {
        PathSet::read(&self.folder.join("paths"))
    }

    pub fn files(&self) -> Folder {
        Folder(self.folder.join("files"))
    }

    /// Stands for the git folder, of which it has `config`.
    pub fn settings(&self) -> Folder {
        Folder(self.folder.join("git"))
    }
}

/// An agent in a sandbox of its own has no view, and may be let out of that sandbox.
fn is_watched(run: &Run) -> bool {
    !run.has_views() || run.has_own_sandboxes
}

fn folder_of(run: &Run) -> PathBuf {
    run.own_folder().join("at-launch")
}
