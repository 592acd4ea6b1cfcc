//! The lane: one model's attempt, with its worktree, its window and its agent. The verbs are built on this.

mod agents;
mod environment;
mod facts;
mod halt;
mod left_behind;
mod local_settings;
mod open;
mod prepare;
mod provided;
mod put_away;
mod remains;
mod repo;
mod safeguard;
mod sandbox;
mod scratch;
mod starter;
mod state;
mod summary;
mod teardown;
mod undo;
mod virtualenv;
mod windows;
mod work;
mod worktree;

use std::path::PathBuf;

pub use agents::{agent_of, end_agents, is_at_work, is_cut_short, is_opencodes};
pub use facts::{Observation, observe};
pub use halt::{Halt, until_halted};
pub use left_behind::left_behind;
pub use open::{Opener, Place, require_unclaimed};
pub use prepare::prepare;
pub use provided::Provided;
pub use put_away::put_away;
pub use remains::{return_files, return_folder, return_large_files};
pub use repo::{prepare_repository, repo_at};
pub use safeguard::{AtLaunch, changes_to_repository, close_watch};
pub use sandbox::{require_sandbox, restore_view};
pub use scratch::{ScratchFolder, stop_previews};
pub use starter::{Phase, PhaseEntry};
pub use summary::summary;
pub use teardown::{Teardown, tear_down};
pub use virtualenv::ACTIVE as VIRTUALENV_VARIABLE;
pub use windows::Windows;
pub use work::{Work, changes, part_of, worktree};
pub use worktree::Worktree;

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::names::ModelId;
use crate::opencode;
use crate::store::Run;

/// What a lane's window needs, by full path, since its own `PATH` may be anything.
pub struct Programs {
    /// None for lanes with no windows.
    pub tmux: Option<PathBuf>,
    /// None where no lane is opencode's.
    pub opencode: Option<PathBuf>,
    /// The tmux server to use in place of the caller's.
    pub socket: Option<PathBuf>,
}

impl Programs {
    /// For lanes of these models, as the user names them.
    pub fn find(
        cx: &Context,
        is_windowless: bool,
        models: &[impl std::ops::Deref<Target = str>],
    ) -> Result<Self> {
        Ok(Self {
            tmux: (!is_windowless).then(|| cx.find("tmux")).transpose()?,
            opencode: models
                .iter()
                .any(|model| is_opencodes(model))
                .then(|| cx.find("opencode"))
                .transpose()?,
            socket: None,
        })
    }

    /// For more windows in a run that exists, and may get lanes of `more` models.
    pub fn for_reopening(cx: &Context, run: &Run, windows: &Windows, more: &[ModelId]) -> Result<Self> {
        let models = Vec::from_iter(run.lanes.iter().map(|lane| &lane.model).chain(more).cloned());
        let is_windowless = run.is_windowless || models.iter().all(|model| !model.has_agent());
        // After a reboot the old server is gone, and its socket's folder may be too.
        let socket = if windows.has_any(run) { run.tmux_socket.clone() } else { None };
        let programs = Self { socket, ..Self::find(cx, is_windowless, &models)? };
        match run.repo.as_ref().and_then(|repo| repo.opencode).zip(programs.major(cx)?) {
            Some((major, found)) if major != found => Err(Error::BadArgument {
                what: "The run",
                problem: format!("has its conversations in opencode {major}, and PATH has opencode {found}"),
                hint: "Put the opencode that it was launched with first on PATH.",
            }),
            _ => Ok(programs),
        }
    }

    fn major(&self, cx: &Context) -> Result<Option<u8>> {
        self.opencode.as_ref().map(|program| Ok(opencode::usable_version(cx, program)?.major)).transpose()
    }
}
