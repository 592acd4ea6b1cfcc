//! What the verbs share about one lane: opening it, undoing that, and finding out how it stands.

mod observe;
mod open;
mod prepare;
mod scratch;
mod starter;
mod undo;
mod windows;
mod work;

use std::path::PathBuf;

pub use observe::{Observation, observe};
pub use open::{Opener, Place, require_unclaimed};
pub use prepare::prepare;
pub use scratch::ScratchFolder;
pub use starter::{Phase, PhaseEntry, call_off, set_up_marker, stopped_marker};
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
