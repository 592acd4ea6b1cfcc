//! opencode 1: the agent lives in its window's process, and a small plugin there, the bridge,
//! trades files with us.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::locks::leaving_no_lock;
use super::run_events::{RunEvent, RunEventKind};
use super::{
    AgentReport, Asked, Invocation, Opencode, Price, PricedModel, ProcessesOfLanes, Question, READING_TOOLS,
    Reply, Response, State, TIME_TO_REPLY, approval_flag, over_budget, plugins,
};
use crate::error::{Error, Result};
use crate::exec::{Cancel, Command, Context, Output};
use crate::files;
use crate::host::Env;
use crate::names::without_variant;
use crate::store::{self, Lane};

const BRIDGE: &str = include_str!("bridge.js");
const TIME_TO_RESPOND: Duration = Duration::from_secs(10);
const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
/// The name of an agent that exists for one question.
const READER: &str = "multi-model-judge";
/// opencode reads `--prompt` as if it were typed, so it gets this, and the bridge puts the task in its place.
const PLACEHOLDER: &str = "The task of this lane could not be loaded. Say so and do nothing.";

pub(super) struct One;

impl Opencode for One {
    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, _: &Env) -> Result<Invocation> {
        if lane.model.variant().is_some() {
            let problem = format!("{} names a variant, which opencode 1 cannot start on", lane.model);
            return Err(Error::BadArgument { what: "The model", problem, hint: "Leave out the #variant." });
        }
        let mut arguments = vec!["--model".to_owned(), lane.model.to_string()];
        arguments.extend(lane.run.agent.iter().map(|agent| format!("--agent={agent}")));
        arguments.extend(prompt.map(|_| format!("--prompt={PLACEHOLDER}")));
        files::remove(&lane.files().report())?;
        files::remove(&lane.files().answer())?;
        invocation(cx, lane, arguments, prompt.is_some())
    }

    /// By id, since `--continue` may choose another lane's conversation.
    fn resume(&self, cx: &Context, lane: Lane, _: &Env) -> Result<Option<Invocation>> {
        let last = AgentReport::last(lane);
        let Some(id) = last.conversation.clone() else { return Ok(None) };
        files::write_json(
            &lane.files().report(),
            &AgentReport { state: None, error: None, parked: None, ..last },
        )?;
        invocation(cx, lane, vec!["--session".into(), id], false).map(Some)
    }

    fn discard(&self, _: &Context, _: Lane) -> Result<()> {
        Ok(())
    }

    /// The inbox is read first: the bridge reports "working" before it takes a message out.
    fn state(&self, _: &Context, lane: Lane) -> Result<AgentReport> {
        let mut inbox = files::list(&lane.files().inbox())?;
        let mut report = AgentReport::last(lane);
        let parked = report.parked.as_ref().map(|name| lane.files().inbox().join(name));
        inbox.retain(|file| file.extension().is_some() && Some(file) > parked.as_ref());
        let has_mail = !inbox.is_empty();
        let is_unprompted =
            matches!(report.state, None | Some(State::Starting)) && report.conversation.is_none();
        report.pending = has_mail || (is_unprompted && lane.prompt.is_some());
        if has_mail && matches!(report.state, Some(State::Idle | State::Failed)) {
            (report.state, report.error) = (Some(State::Working), None);
        }
        Ok(report)
    }

    fn send(&self, _: &Context, lane: Lane, text: &str, _: &dyn Fn() -> bool) -> Result<()> {
        files::create_folder(&lane.files().inbox())?;
        files::write(&lane.files().inbox().join(format!("{}-{}.txt", store::now(), store::random_id())), text)
    }

    /// The bridge takes the file once opencode has the response.
    fn respond(&self, cx: &Context, lane: Lane, asked: &Asked, response: &Response) -> Result<()> {
        let file = lane.files().reply();
        files::write_json(&file, &json!({ "id": asked.id, "response": response }))?;
        let began = Instant::now();
        while file.exists() && began.elapsed() < TIME_TO_RESPOND {
            cx.sleep(Duration::from_millis(50))?;
        }
        match std::fs::remove_file(file) {
            Ok(()) => Err(Error::Agent(
                "Its opencode did not take the answer; give it in the lane's window.".into(),
            )),
            Err(_) => Ok(()),
        }
    }

    /// Each model is printed as its id, then a JSON object that ends at the margin.
    fn prices(&self, cx: &Context) -> Result<BTreeMap<String, Price>> {
        let command =
            Command::new("opencode").args(["models", "--verbose"]).time_limit(Duration::from_secs(90));
        let listed = leaving_no_lock(cx, || cx.run(command))?.or_fail("list the models' prices")?.text();
        let read = |(start, _)| {
            serde_json::Deserializer::from_str(&listed[start..])
                .into_iter::<PricedModel<Price>>()
                .next()?
                .ok()
        };
        Ok(listed
            .match_indices("\n{")
            .filter_map(read)
            .filter_map(|model| model.entry(Some(&model.cost)))
            .collect())
    }

    fn carries_on_by_itself(&self) -> bool {
        false
    }

    fn interrupt(&self, cx: &Context, _: &[Lane], of_lanes: ProcessesOfLanes) -> Result<()> {
        cx.end_processes(of_lanes)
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
        reply.error =
            failure.or(ended.and_then(|output| output.or_fail("ask opencode")).err()).map(Into::into);
        Ok(reply)
    }
}

fn reader_command<'c>(cx: &Context, Question { model, folder, text, .. }: &Question) -> Result<Command<'c>> {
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

/// Installs the bridge beside the lane's other files, with what it needs to know.
fn invocation(cx: &Context, lane: Lane, mut arguments: Vec<String>, prompted: bool) -> Result<Invocation> {
    if matches!(cx.host.var("OPENCODE_PURE"), Some("1" | "true")) {
        let problem = "turns off the plugin that keeps a lane on its model".into();
        return Err(Error::BadArgument { what: "OPENCODE_PURE", problem, hint: "Unset it and try again." });
    }
    let own = lane.files();
    let brief = json!({
        "title": format!("{}/{}", lane.run.name, lane.name),
        "model": { "providerID": lane.model.provider(), "modelID": lane.model.model() },
        "agent": lane.run.agent,
        "instructions": plugins::instructions(lane),
        "files": { "report": own.report(), "reply": own.reply(), "answer": own.answer(), "inbox": own.inbox(), "owner": own.bridge_owner() },
        "prompt": prompted.then(|| json!({ "placeholder": PLACEHOLDER, "file": lane.prompt_file() })),
    });
    files::write_json(&own.brief(), &brief)?;
    files::write(&own.bridge(), BRIDGE)?;
    files::remove(&own.bridge_owner())?;

    arguments.extend(approval_flag(lane));
    let ours = [own.bridge()].into_iter().chain(plugins::install(lane.run)?);
    let (mut config, mut env) = (inline_config(cx.host.var(INLINE_CONFIG))?, Env::new());
    if let Some(shell) = plugins::sandboxed_shell(lane) {
        config.insert("shell".into(), json!(shell));
        env.insert("SHELL".into(), shell.display().to_string());
    }
    env.insert(INLINE_CONFIG.into(), with_plugins(config, ours));
    // With this set, opencode shows its `--prompt` and never sends it.
    env.insert("OPENCODE_FAST_BOOT".into(), String::new());
    Ok(Invocation { arguments, env })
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
