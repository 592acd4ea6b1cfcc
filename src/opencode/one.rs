//! opencode 1: the agent lives in its window's process, and a small plugin there, the bridge,
//! trades files with us.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::locks::leaving_no_lock;
use super::run_events::{RunEvent, RunEventKind};
use super::{
    Opencode, Question, READING_TOOLS, Reply, TIME_TO_REPLY, approval_flag, catalogue, over_budget, plugins,
};
use crate::agent::runtime::{BridgeBrief, sandboxed_shell};
use crate::agent::{self, Abilities, Agent, Invocation, mailbox};
use crate::error::{Error, Result};
use crate::exec::{Cancel, Command, Context, Output};
use crate::files;
use crate::host::Env;
use crate::names::without_variant;
use crate::store::Lane;

const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
/// The name of an agent that exists for one question.
const READER: &str = "multi-model-judge";
/// opencode reads `--prompt` as if it were typed, so it gets this, and the bridge puts the task in its place.
const PLACEHOLDER: &str = "The task of this lane could not be loaded. Say so and do nothing.";

pub(super) struct One;

impl Agent for One {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, _: &Env) -> Result<Invocation> {
        let mut arguments = vec!["--model".to_owned(), without_variant(&lane.model).to_owned()];
        if let Some(agent) = &lane.run.agent {
            arguments.push(format!("--agent={agent}"));
        }
        if prompt.is_some() {
            arguments.push(format!("--prompt={PLACEHOLDER}"));
        }
        mailbox::clear(lane)?;
        invocation(cx, lane, arguments, prompt.is_some())
    }

    /// By id, since `--continue` may choose another lane's conversation.
    fn resume(&self, cx: &Context, lane: Lane, _: &Env) -> Result<Option<Invocation>> {
        let Some(id) = mailbox::reopen(lane)? else { return Ok(None) };
        invocation(cx, lane, vec!["--session".into(), id], false).map(Some)
    }
}

impl Opencode for One {
    fn catalogue(&self, cx: &Context) -> Result<BTreeMap<String, Abilities>> {
        let command =
            Command::new("opencode").args(["models", "--verbose"]).time_limit(Duration::from_secs(90));
        let listed = leaving_no_lock(cx, || cx.run(command))?.or_fail("list the models' prices")?;
        Ok(catalogue::of_one(&listed.text()))
    }

    fn ask(&self, cx: &Context, question: &Question) -> Result<Reply> {
        let over = Cancel::default();
        let mut reply = Reply::default();
        let mut session = None;
        let mut failure = None;
        let hear = |event: RunEvent| {
            session = Some(event.session);
            match event.kind {
                RunEventKind::Text { part } => reply.text += &part.text,
                RunEventKind::StepFinish { part } => {
                    *reply.cost.get_or_insert_default() += part.cost;
                    if part.reason.as_deref() == Some("tool-calls")
                        && question.budget.is_some()
                        && reply.cost >= question.budget
                    {
                        failure = Some(over_budget());
                        over.cancel();
                    }
                }
                RunEventKind::Error { error } => failure = Some(Error::Agent(error.data.message)),
                RunEventKind::Other => {}
            }
        };
        let asking = cx.also_cancelled_by(over.clone());
        let ended = leaving_no_lock(cx, || read_events(&asking, reader_command(cx, question)?, hear));
        if let Some(session) = session {
            let delete = Command::new("opencode").args(["session", "delete", &session]).cwd(question.folder);
            let _ = leaving_no_lock(cx, || cx.uncancellable().run(delete));
        }
        reply.cost = reply.cost.filter(|&cost| cost > 0.0);
        reply.error =
            failure.or(ended.and_then(|output| output.or_fail("ask opencode")).err()).map(Into::into);
        Ok(reply)
    }
}

fn reader_command<'c>(
    cx: &Context,
    Question { model, folder, text, pictures, .. }: &Question,
) -> Result<Command<'c>> {
    let mut permission = json!({ "*": "deny", "external_directory": "deny" });
    for tool in READING_TOOLS {
        permission[tool] = "allow".into();
    }
    let mut config = inline_config(cx.host.var(INLINE_CONFIG))?;
    let agent = json!({ "mode": "primary", "prompt": "Answer the question.", "permission": permission });
    config.insert("agent".into(), json!({ READER: agent }));
    let mut command = Command::new("opencode")
        .args(["run", "--format", "json", "--agent", READER, "--title", READER])
        .args(["--model", without_variant(model)])
        .args(model.variant().map(|variant| format!("--variant={variant}")))
        .args(pictures.iter().map(|picture| format!("--file={}", picture.file.display())))
        .env(INLINE_CONFIG, Value::from(config).to_string());
    // opencode 1 looks for settings no higher than the top of the repository.
    for (variable, name) in [
        ("OPENCODE_CONFIG", "opencode.json"),
        ("OPENCODE_CONFIG", "opencode.jsonc"),
        ("OPENCODE_CONFIG_DIR", ".opencode"),
    ] {
        if folder.with_file_name(name).exists() && cx.host.var(variable).is_none() {
            command = command.env(variable, folder.with_file_name(name));
        }
    }
    Ok(command.cwd(folder).input(*text).time_limit(TIME_TO_REPLY))
}

/// What it prints that is no event becomes the output.
fn read_events(cx: &Context, command: Command, mut hear: impl FnMut(RunEvent) + Send) -> Result<Output> {
    let mut line = String::new();
    let mut rest = String::new();
    let ended = cx.run_lines(command, |piece| {
        line += piece;
        if line.ends_with('\n') {
            match serde_json::from_str(&line) {
                Ok(event) => hear(event),
                Err(_) => rest = crate::text::last_lines(&format!("{rest}\n{line}")),
            }
            line.clear();
        }
    })?;
    Ok(Output { stderr: rest.into(), ..ended })
}

/// Tells the bridge what it needs to know, and has opencode load it.
fn invocation(cx: &Context, lane: Lane, mut arguments: Vec<String>, prompted: bool) -> Result<Invocation> {
    if matches!(cx.host.var("OPENCODE_PURE"), Some("1" | "true")) {
        let problem = "turns off the plugin that keeps a lane on its model".into();
        return Err(Error::BadArgument { what: "OPENCODE_PURE", problem, hint: "Unset it and try again." });
    }
    let own = lane.files();
    let brief = BridgeBrief {
        title: format!("{}/{}", lane.run.name, lane.name),
        provider: lane.model.provider().into(),
        model: lane.model.model().into(),
        variant: lane.model.variant().map(String::from),
        agent: lane.run.agent.clone(),
        instructions: agent::instructions(lane).map(String::from),
        prompt: lane.prompt_file().filter(|_| prompted),
        placeholder: PLACEHOLDER,
        attachments: lane.run.attached(),
    };
    files::write_json(&own.brief(), &brief)?;
    files::remove(&own.owner())?;

    arguments.extend(approval_flag(lane));
    let ours = plugins::install(lane.run)?;
    let mut config = inline_config(cx.host.var(INLINE_CONFIG))?;
    let mut env = Env::new();
    if let Some(shell) = sandboxed_shell(lane) {
        config.insert("shell".into(), json!(shell));
        env.insert("SHELL".into(), shell.display().to_string());
    }
    env.insert(INLINE_CONFIG.into(), with_plugins(config, ours));
    // With this set, opencode shows its `--prompt` and never sends it.
    env.insert("OPENCODE_FAST_BOOT".into(), String::new());
    Ok(Invocation { program: None, arguments, env })
}

/// The caller's own inline settings, to which ours are added.
fn inline_config(text: Option<&str>) -> Result<Map<String, Value>> {
    jsonc_parser::parse_to_serde_value(text.unwrap_or("{}"), &Default::default()).map_err(|error| {
        let problem = format!("is not a JSON object (line {})", error.line_display());
        Error::BadArgument { what: INLINE_CONFIG, problem, hint: "Correct it or unset it." }
    })
}

fn with_plugins(mut config: Map<String, Value>, ours: impl IntoIterator<Item = PathBuf>) -> String {
    let mut plugins = config.get("plugin").and_then(Value::as_array).cloned().unwrap_or_default();
    plugins.extend(ours.into_iter().map(|plugin| file_url(&plugin).into()));
    config.insert("plugin".into(), plugins.into());
    Value::from(config).to_string()
}

/// Escaping also keeps opencode from reading `{env:...}` or `{file:...}` in the path.
fn file_url(path: &Path) -> String {
    const KEPT: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-');
    format!("file://{}", percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), KEPT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bridge_joins_the_callers_inline_settings() {
        let config = inline_config(Some(r#"{ "theme": "x", "plugin": ["mine",] }"#)).unwrap();
        assert_eq!(
            with_plugins(config, ["/a b/{env:X}/bridge.js".into()]),
            r#"{"theme":"x","plugin":["mine","file:///a%20b/%7Benv%3AX%7D/bridge.js"]}"#
        );
    }
}
