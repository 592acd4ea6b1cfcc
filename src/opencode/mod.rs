//! opencode. Nothing outside this module knows that there are two major versions.

mod catalogue;
mod conversation;
mod locks;
mod observation;
mod one;
mod plugins;
mod project;
mod replies;
mod run_events;
mod service;
mod transcript;
mod two;
mod version;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

pub use project::project_files;
pub use two::show_conversation;
pub use version::usable_version;

use crate::agent::{Abilities, Agent, Question, Reply, TIME_TO_REPLY, over_budget};
use crate::error::{Error, Result};
use crate::exec::{Command, Context, Output};
use crate::store::{Lane, Record};

/// What one major version does in its own way, besides working in lanes.
pub trait Opencode: Agent {
    /// The models that opencode offers in the caller's folder, by id.
    fn catalogue(&self, cx: &Context) -> Result<BTreeMap<String, Abilities>>;

    /// One answer from a model that may read and search its folder, and do nothing else. No conversation is left behind.
    fn ask(&self, cx: &Context, question: &Question) -> Result<Reply>;
}

/// The tools that a [`Question`] leaves a model.
const READING_TOOLS: [&str; 4] = ["read", "grep", "glob", "list"];

pub fn for_major(major: u8) -> Result<&'static dyn Opencode> {
    match major {
        1 => Ok(&one::One),
        2 => Ok(&two::Two),
        _ => Err(Error::UnsupportedOpencode(major.to_string())),
    }
}

/// The one that is first on the caller's `PATH`.
pub fn installed(cx: &Context) -> Result<&'static dyn Opencode> {
    for_major(usable_version(cx, &cx.find("opencode")?)?.major)
}

/// The opencode that holds the run's conversations, once it has any.
pub fn of(run: &Record) -> Result<Option<&'static dyn Opencode>> {
    run.repo.as_ref().and_then(|repo| repo.opencode).map(for_major).transpose()
}

/// The settings files to which opencode 1 adds a `$schema` key as it loads them.
const SETTINGS_FILES: [&str; 4] =
    ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

pub fn is_settings_file(file: &Path) -> bool {
    SETTINGS_FILES.iter().any(|name| file.ends_with(name))
}

/// Whether that is all that happened to such a file, so that it is not the lane's work.
pub fn only_added_schema(before: &str, after: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let key = r#""$schema":"https://opencode.ai/config.json""#;
    let before = squeeze(before);
    let after = squeeze(after);
    after != before
        && [format!("{key},"), format!(",{key}"), key.to_owned()]
            .iter()
            .any(|added| after.replacen(added, "", 1) == before)
}

/// The ids that opencode offers in the caller's folder.
///
/// In opencode 1 this also creates the database, which lanes that start together would fight over.
pub fn models(cx: &Context) -> Result<Vec<String>> {
    if let Some(known) = &cx.host.known_models {
        return Ok(known.clone());
    }
    let models = || Command::new("opencode").arg("models").time_limit(Duration::from_secs(90));
    let ask = || locks::leaving_no_lock(cx, || cx.run(models()));
    let mut listed = ask();
    // opencode 2 waits five seconds for its plugins, which go on starting after it has given up.
    let is_early = |answer: &Output| {
        let said = [&answer.stderr, &answer.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        !answer.ok() && said.iter().any(|text| text.contains("did not finish activating"))
    };
    for _ in 0..12 {
        if listed.as_ref().is_ok_and(is_early) {
            listed = ask();
        }
    }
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
    fn an_added_schema_is_told_from_an_edit() {
        let with_schema = "{\n  \"$schema\": \"https://opencode.ai/config.json\",\n  \"a\": 1\n}";
        assert!(only_added_schema("{ \"a\": 1 }", with_schema));
        assert!(!only_added_schema("{ \"a\": 2 }", with_schema));
    }

    #[test]
    fn plugin_chatter_is_not_a_model() {
        let output = "plugin loaded from /home/x\r\nopenai/gpt-4o\r\n\nrouter/meta/llama:free\n/tmp/log\n";
        assert_eq!(parse_models(output), ["openai/gpt-4o", "router/meta/llama:free"]);
    }
}
