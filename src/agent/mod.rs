//! The seam between a lane and whichever program works in it.

mod asked;
pub mod mailbox;
mod meter;
mod question;
mod report;
pub mod runtime;

use std::path::PathBuf;

pub use asked::{Asked, Inquiry, Response};
#[cfg(test)]
pub use meter::Reading;
pub use meter::{cap_met, forget_cap_met};
pub use question::{Question, Reply, TIME_TO_REPLY, over_budget};
pub use report::{AgentReport, Detail, LAST_WORDS, State};
use serde::Deserialize;

use crate::error::Result;
use crate::exec::{Context, Process};
use crate::host::{Env, Host};
use crate::store::Lane;

const USUAL_INSTRUCTIONS: &str = "\
Your working folder is a complete copy of the project, made for this task. Change files only there, even where \
the task gives a path in another copy.
When you change behaviour, add tests for it to the project's own test suite. Test through the public interface, \
so that the tests would suit any correct solution.
If the task changes what an existing test expects, update that test. Do not delete or skip a test to make the suite pass.
Before you finish, remove any scratch scripts, notes and summaries that you made.";

/// Finds some lanes' processes among all.
pub type ProcessesOfLanes<'a> = &'a dyn Fn(&[Process]) -> Vec<&Process>;

pub trait Agent: Sync {
    /// As users call it.
    fn name(&self) -> &'static str;

    /// Prepares a new conversation. No model is called until the starter runs the [`Invocation`].
    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, env: &Env) -> Result<Invocation>;

    /// As `start`, on the conversation that the lane has, or `None` if it has none.
    fn resume(&self, cx: &Context, lane: Lane, env: &Env) -> Result<Option<Invocation>>;

    /// Takes back what `start` prepared.
    fn discard(&self, _: &Context, _: Lane) -> Result<()> {
        Ok(())
    }

    /// Its state, last answer and cost. This starts nothing, and changes nothing in the agent.
    fn state(&self, _: &Context, lane: Lane) -> Result<AgentReport> {
        mailbox::report(lane)
    }

    /// Queues a message behind whatever the agent is doing. None is taken up until `is_started`.
    fn send(&self, _: &Context, lane: Lane, text: &str, _is_started: &dyn Fn() -> bool) -> Result<()> {
        mailbox::send(lane, text)
    }

    /// Gives what the lane is waiting for.
    fn respond(&self, cx: &Context, lane: Lane, request: &str, response: &Response) -> Result<()> {
        mailbox::respond(cx, lane, request, response)
    }

    /// Whether it runs in a sandbox of its own, and so outside ours.
    fn is_in_own_sandbox(&self, _: &Host, _: Lane) -> bool {
        false
    }

    /// Whether a turn that was under way goes on by itself after a crash or a reboot.
    fn carries_on_by_itself(&self) -> bool {
        false
    }

    /// Ends the lanes' work, and their processes.
    fn interrupt(&self, cx: &Context, _: &[Lane], of_lanes: ProcessesOfLanes) -> Result<()> {
        cx.end_processes(of_lanes)
    }
}

/// How the starter runs the agent in the lane's window.
#[derive(Debug, Default)]
pub struct Invocation {
    /// `None` for opencode.
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    /// For this program alone, not for set-up or the lane's shell.
    pub env: Env,
}

/// What a model can do, as far as a launch must know beforehand.
#[derive(Debug, Clone, Default)]
pub struct Abilities {
    pub price: Option<Price>,
    /// Whether its agent says what it spends, which a cap on cost needs.
    pub counts_cost: bool,
    pub variants: Vec<String>,
    /// The kinds of file that it takes, such as `image` and `pdf`.
    pub inputs: Vec<String>,
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

/// For the system prompt of a lane that has a task.
pub fn instructions<'a>(lane: Lane<'a>) -> Option<&'a str> {
    let text = lane.run.instructions.as_deref().unwrap_or(USUAL_INSTRUCTIONS).trim();
    (lane.prompt.is_some() && !text.is_empty()).then_some(text)
}
