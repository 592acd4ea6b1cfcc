//! The one way out to other programs: every process and every request passes through a [`Runner`].

mod command;
mod context;
mod http;
mod log;
mod parallel;
mod processes;
mod scripted;
mod socket;
mod streams;
mod system;

pub use command::{Command, Endpoint, Io, Output};
pub use context::{Asker, Cancel, Context, Progress};
pub use log::{Entry, Log};
pub use parallel::{Relay, Turn, default_jobs};
pub use processes::{Claim, Process, is_running, processes};
pub use scripted::{Answer, Scripted};
pub use socket::{Socket, listener, listens_everywhere};
pub use system::System;

use crate::error::Result;
use crate::host::Host;

pub trait Runner: Send + Sync {
    /// Runs the command to its end. An exit status other than zero is an [`Output`], not an error.
    fn run(&self, command: &Command, host: &Host, cancel: &Cancel) -> Result<Output>;
}
