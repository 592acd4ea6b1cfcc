//! The lane: one model's attempt, with its worktree, its window and its agent. The verbs are built on this.

mod agents;
mod basis;
mod environment;
mod facts;
mod furnish;
mod halt;
mod left_behind;
mod local_settings;
mod open;
mod provided;
mod put_away;
mod remains;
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
mod workplace;

use std::path::PathBuf;

pub use agents::{agent_of, end_agents, is_at_work, is_cut_short};
pub use basis::{basis_at, prepare_repository};
pub use facts::{Observation, observe};
pub use furnish::furnish;
pub use halt::{Halt, until_halted};
pub use left_behind::left_behind;
pub use open::{Opener, Place, require_unclaimed};
pub use provided::Provided;
pub use put_away::put_away;
pub use remains::{return_files, return_folder, return_large_files};
pub use safeguard::{AtLaunch, changes_to_repository, close_watch};
pub use sandbox::{require_sandbox, take_up_view};
pub use scratch::{ScratchFolder, stop_previews};
pub use starter::{Phase, PhaseEntry};
pub use summary::summary;
pub use teardown::{Teardown, tear_down};
pub use virtualenv::ACTIVE as VIRTUALENV_VARIABLE;
pub use windows::Windows;
pub use work::{Work, changes, part_of, worktree};
pub use workplace::Workplace;

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::opencode;
use crate::store::Run;

/// What a lane's window needs, by full path, since its own `PATH` may be anything.
pub struct Programs {
    /// None for lanes with no windows.
    pub tmux: Option<PathBuf>,
    pub opencode: PathBuf,
    /// The tmux server to use in place of the caller's.
    pub socket: Option<PathBuf>,
}

impl Programs {
    pub fn find(cx: &Context, is_windowless: bool) -> Result<Self> {
        Ok(Self {
            tmux: (!is_windowless).then(|| cx.find("tmux")).transpose()?,
            opencode: cx.find("opencode")?,
            socket: None,
        })
    }

    /// For more windows in a run that exists.
    pub fn for_reopening(cx: &Context, run: &Run, windows: &Windows) -> Result<Self> {
        // After a reboot the old server is gone, and its socket's folder may be too.
        let programs = Self {
            socket: if windows.has_any(run) { run.tmux_socket.clone() } else { None },
            ..Self::find(cx, run.is_windowless)?
        };
        match (
            run.basis.as_ref().map(|basis| basis.opencode),
            opencode::usable_version(cx, &programs.opencode)?,
        ) {
            (Some(major), found) if major != found.major => Err(Error::BadArgument {
                what: "The run",
                problem: format!("has its conversations in opencode {major}, and PATH has {}", found.text),
                hint: "Put the opencode that it was launched with first on PATH.",
            }),
            _ => Ok(programs),
        }
    }
}
