//! opencode. Nothing outside this module knows that there are two major versions.

mod one;
mod service;
mod two;
mod version;

use std::time::{Duration, SystemTime};

pub use version::version;

use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::host::Env;
use crate::store::Lane;

/// What one major version does in its own way.
pub trait Opencode: Sync {
    /// Prepares a new conversation. No model is called until the starter runs the [`Invocation`].
    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, env: &Env) -> Result<Invocation>;

    /// Takes back what `start` prepared.
    fn discard(&self, cx: &Context, lane: Lane) -> Result<()>;
}

/// How the starter runs opencode in the lane's window.
#[derive(Debug, Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    /// For this opencode alone, not for set-up or the lane's shell.
    pub env: Env,
    /// Arguments for a call to opencode that comes first, once set-up has succeeded.
    pub go_ahead: Option<Vec<String>>,
}

pub fn for_major(major: u8) -> Result<&'static dyn Opencode> {
    match major {
        1 => Ok(&one::One),
        2 => Ok(&two::Two),
        _ => Err(Error::UnsupportedOpencode(major.to_string())),
    }
}

/// The ids that opencode offers in the caller's folder.
///
/// In opencode 1 this also creates the database, which lanes that start together would fight over.
pub fn models(cx: &Context) -> Result<Vec<String>> {
    let command = Command::new("opencode").arg("models").time_limit(Duration::from_secs(90));
    let began = SystemTime::now();
    let listed = cx.run(command);
    one::release_abandoned_locks(&cx.host, began);
    Ok(parse_models(&listed?.or_fail("list models with `opencode models`")?.text()))
}

/// A plugin's `console.log` lands among the ids.
fn parse_models(output: &str) -> Vec<String> {
    let is_id = |line: &&str| {
        line.split_once('/').is_some_and(|(provider, _)| !provider.is_empty() && !provider.contains(' '))
    };
    output.lines().map(str::trim).filter(is_id).map(str::to_owned).collect()
}

/// `--auto` approves what would be asked, and leaves the user's denials in force.
fn approval_flag(lane: Lane) -> Option<String> {
    lane.run.auto_approve.then(|| "--auto".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plugin_chatter_is_not_a_model() {
        let output = "plugin loaded from /home/x\r\nopenai/gpt-4o\r\n\nrouter/meta/llama:free\n/tmp/log\n";
        assert_eq!(parse_models(output), ["openai/gpt-4o", "router/meta/llama:free"]);
    }
}
