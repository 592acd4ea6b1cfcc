//! The lane: one model's attempt, with its worktree, its window and its agent. The verbs are built on this.

mod agents;
mod facts;
mod open;
mod prepare;
mod put_away;
mod scratch;
mod starter;
mod state;
mod summary;
mod undo;
mod windows;
mod work;

use std::path::PathBuf;

pub use agents::end_agents;
pub use facts::{Observation, observe};
pub use open::{Opener, Place, require_unclaimed};
pub use prepare::prepare;
pub use put_away::put_away;
pub use scratch::ScratchFolder;
pub use starter::{Phase, PhaseEntry};
pub use summary::summary;
pub use windows::Windows;
pub use work::{Changes, Work, changes, worktree};

use crate::error::Result;
use crate::exec::Context;

/// What a lane's window needs, by full path, since its own `PATH` may be anything.
pub struct Programs {
    pub tmux: PathBuf,
    pub opencode: PathBuf,
    /// The tmux server to use in place of the caller's.
    pub socket: Option<PathBuf>,
}

impl Programs {
    pub fn find(cx: &Context) -> Result<Self> {
        Ok(Self { tmux: cx.find("tmux")?, opencode: cx.find("opencode")?, socket: None })
    }
}
