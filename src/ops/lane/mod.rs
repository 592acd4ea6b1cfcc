//! The steps that bring one lane to life, and the undoing of them.

mod open;
mod prepare;
mod starter;
mod undo;

use std::path::PathBuf;

pub use open::{Opener, require_unclaimed};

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
