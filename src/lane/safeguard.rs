//! Where lanes are not confined, the user's uncommitted work, branches and git settings are stored before
//! any agent starts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::require_sandbox;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, PathSet, Shelf};
use crate::git::{Git, Repository};
use crate::names::CommitId;
use crate::store::{Locked, Run};

/// In bytes. Copying a larger file would hold the launch up.
const LARGEST_FILE: u64 = 256 << 20;

/// The user's repository as the agents started.
#[derive(Serialize, Deserialize)]
pub struct AtLaunch {
    pub head: CommitId,
    pub branches: BTreeMap<String, CommitId>,
    #[serde(skip)]
    folder: PathBuf,
}

/// Decides whether the run's lanes are confined.
pub(super) fn confine_or_store(cx: &Context, locked: &Locked) -> Result<()> {
    let run = locked.get();
    let Some(repository) = Repository::around(run.checkout()) else {
        return locked.update(|record| record.is_sandboxed = false);
    };
    if run.is_sandboxed {
        match require_sandbox(cx, &repository.root) {
            Err(Error::NoSandbox(why)) => cx.notice(format!(
                "The lanes are not confined: {why}. Should one harm your files or branches, `multi-model recover {}` brings them back.",
                run.name
            )),
            confined => return confined,
        }
        locked.update(|record| record.is_sandboxed = false)?;
    }
    AtLaunch::store(cx, &run, &repository)
}

impl AtLaunch {
    pub fn of(run: &Run) -> Option<Self> {
        let folder = run.own_folder().join("at-launch");
        Some(Self { folder: folder.clone(), ..files::read_json(&folder.join("state.json"))? })
    }

    fn store(cx: &Context, run: &Run, repository: &Repository) -> Result<()> {
        let git = Git::new(cx, &repository.root);
        let Some(head) = git.commit("HEAD")? else { return Ok(()) };
        let state =
            Self { head, branches: git.users_branches()?, folder: run.own_folder().join("at-launch") };

        let uncommitted = git.uncommitted()?;
        let is_small = |file: &PathBuf| {
            repository.root.join(file).symlink_metadata().is_ok_and(|found| found.len() <= LARGEST_FILE)
        };
        let small: Vec<_> = uncommitted.into_iter().filter(is_small).collect();
        let checkout = Shelf(repository.root.clone());
        state.files().copy_from(&checkout, &[])?;
        // A file that cannot be read is no reason not to launch.
        let mut stored = PathSet::default();
        for file in small.into_iter().filter(|file| checkout.has(file)) {
            if state.files().copy_from(&checkout, std::slice::from_ref(&file)).is_ok() {
                stored.extend([file]);
            }
        }
        stored.write(&state.folder.join("paths"))?;
        state.settings().copy_from(&Shelf(repository.git_dir.clone()), &["config".into()])?;

        let tips: std::collections::BTreeSet<_> = state.branches.values().chain([&state.head]).collect();
        let all = git.commit_tree(&git.tree_of(&state.head)?, tips, "The branches at launch")?;
        git.set_ref(&run.ref_name("branches"), &all)?;
        files::write_json(&state.folder.join("state.json"), &state)
    }

    /// The files that differed from `head`.
    pub fn uncommitted(&self) -> PathSet {
        PathSet::read(&self.folder.join("paths"))
    }

    pub fn files(&self) -> Shelf {
        Shelf(self.folder.join("files"))
    }

    /// Stands for the git folder, of which it has `config`.
    pub fn settings(&self) -> Shelf {
        Shelf(self.folder.join("git"))
    }

    /// What the user should hear of branches that are gone.
    pub fn note(&self, git: &Git, run: &Run) -> Result<Option<String>> {
        let now = git.users_branches()?;
        let gone: Vec<_> = self.branches.keys().filter(|name| !now.contains_key(*name)).collect();
        Ok((!gone.is_empty()).then(|| {
            format!(
                "These branches are gone since the launch: {}. If a lane deleted them: multi-model recover {}",
                crate::text::some_of(gone),
                run.name
            )
        }))
    }
}
