//! opencode 2: a lane is a conversation on the shared service, and its window only shows it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::conversation::{Conversation, location};
use super::service::Service;
use super::{Opencode, Question, READING_TOOLS, Reply, approval_flag, catalogue, plugins, transcript};
use crate::agent::{self, Abilities, Agent, AgentReport, Invocation, ProcessesOfLanes, Response, mailbox};
use crate::error::{At, Error, Result};
use crate::exec::{Command, Context, Io, Process, is_running};
use crate::files;
use crate::host::Env;
use crate::names::ModelId;
use crate::store::{self, Attachment, Lane};
use crate::text::shell_quote;

pub(super) struct Two;

impl Agent for Two {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, env: &Env) -> Result<Invocation> {
        plugins::install(lane.run)?;
        let id = new_id("ses");
        files::write(&lane.files().conversation(), &id)?;
        let title = format!("{}/{}", lane.run.name, lane.name);
        let mut conversation = conversation(&id, &title, &lane.model, &lane.folder());
        if let Some(agent) = &lane.run.agent {
            conversation["agent"] = agent.as_str().into();
        }
        match lane.run.origin.as_ref().filter(|origin| origin.is_copied) {
            Some(origin) => transcript::copy(cx, &origin.conversation, lane, conversation)?,
            None => Service(cx).must("create the conversation", "POST", "/api/session", &conversation)?,
        }
        if let Some(text) = agent::instructions(lane) {
            // The call is experimental, so a refusal costs only the instructions.
            let path = format!("/api/experimental/session/{id}/instructions/entries/multi-model");
            Service(cx).change("PUT", &path, Some(&json!({ "value": text })))?;
        }
        mailbox::clear(lane)?;
        let held = prompt.map(|text| post(cx, &id, text, &lane.run.attached(), false)).transpose()?;
        invocation(cx, lane, &id, held.as_deref(), env)
    }

    fn resume(&self, cx: &Context, lane: Lane, env: &Env) -> Result<Option<Invocation>> {
        let Some(id) = files::read(&lane.files().conversation())? else { return Ok(None) };
        plugins::install(lane.run)?;
        if !Service(cx).change("GET", &format!("/api/session/{id}"), None)?.ok() {
            return Ok(None);
        }
        let conversation = Conversation::new(cx, &id);
        let waiting = conversation.inbox()?;
        // The launch was killed before it had posted the task.
        if waiting.is_empty() && lane.prompt.is_some() && !conversation.has_begun()? {
            self.discard(cx, lane)?;
            return Ok(None);
        }
        invocation(cx, lane, &id, waiting.first().map(|message| &*message.id), env).map(Some)
    }

    fn discard(&self, cx: &Context, lane: Lane) -> Result<()> {
        if let Some(id) = files::read(&lane.files().conversation())? {
            Service(cx).change("DELETE", &format!("/api/session/{id}"), None)?;
        }
        Ok(())
    }

    /// While the service is down, the figures are the last that were seen, and the state is not known.
    fn state(&self, cx: &Context, lane: Lane) -> Result<AgentReport> {
        let Some(id) = files::read(&lane.files().conversation())? else { return Ok(AgentReport::default()) };
        let last = AgentReport::last(lane);
        // Asking about its commands would load the folder's plugins again after a stop.
        let folder = (!lane.files().stopped().exists()).then(|| lane.folder());
        match Conversation::new(cx, &id).report(last.clone(), folder.as_deref()) {
            Ok(Some(mut report)) => {
                let answer = report.answer.take();
                if report != last {
                    // Both are only copies, for when the service is down.
                    if let Some(text) = answer {
                        let _ = files::write(&lane.files().answer(), text);
                    }
                    let _ = files::write_json(&lane.files().report(), &report);
                }
                Ok(AgentReport { outlives_window: true, ..report })
            }
            Ok(None) | Err(Error::Service(_)) => Ok(AgentReport { state: None, ..last }),
            Err(error) => Err(error),
        }
    }

    fn send(&self, cx: &Context, lane: Lane, text: &str, is_started: &dyn Fn() -> bool) -> Result<()> {
        let id = files::read(&lane.files().conversation())?.ok_or(Error::NotRunning)?;
        let wake = is_started();
        let message = post(cx, &id, text, &[], wake)?;
        if !wake && !lane.files().go_ahead().exists() {
            hold(lane, &id, &message)?;
            // Set-up may have ended, and the starter looked for the file, a moment too soon.
            if is_started() {
                Service(cx).change("PATCH", &inbox_path(&id, &message), Some(&release()))?;
            }
        }
        Ok(())
    }

    fn respond(&self, cx: &Context, lane: Lane, request: &str, response: &Response) -> Result<()> {
        let id = files::read(&lane.files().conversation())?.ok_or(Error::NotRunning)?;
        Conversation::new(cx, &id).respond(request, response)
    }

    fn carries_on_by_itself(&self) -> bool {
        true
    }

    /// The end of a background command wakes its conversation, so each is interrupted again afterwards.
    fn interrupt(&self, cx: &Context, lanes: &[Lane], of_lanes: ProcessesOfLanes) -> Result<()> {
        let interrupt_all = || {
            lanes.iter().try_for_each(|&lane| match files::read(&lane.files().conversation())? {
                Some(id) => Conversation::new(cx, &id).interrupt(&lane.folder()),
                None => Ok(()),
            })
        };
        let interrupted = interrupt_all();
        let service = Service(cx).pid();
        cx.end_processes(|all| without_service(of_lanes(all), lanes, service))?;
        match interrupted.and_then(|()| interrupt_all()) {
            // A service that is down and cannot be started is doing no work.
            Err(Error::Service(_) | Error::MissingProgram(_))
                if !Service(cx).pid().is_some_and(is_running) =>
            {
                Ok(())
            }
            ended => ended,
        }
    }
}

impl Opencode for Two {
    fn catalogue(&self, cx: &Context) -> Result<BTreeMap<String, Abilities>> {
        let path = format!("/api/model?{}", location(&cx.host.cwd).unwrap_or_default());
        // Only a change starts the service.
        Service(cx).change("GET", &path, None)?;
        Ok(catalogue::of_two(Service(cx).list(&path)?))
    }

    fn ask(
        &self,
        cx: &Context,
        Question { model, folder, text, budget, pictures }: &Question,
    ) -> Result<Reply> {
        let id = new_id("ses");
        let mut conversation = conversation(&id, "multi-model-judge", model, folder);
        let rule = |action, effect| json!({ "action": action, "resource": "*", "effect": effect });
        let rules = [rule("*", "deny")].into_iter().chain(READING_TOOLS.map(|tool| rule(tool, "allow")));
        conversation["permissions"] = rules.chain([rule("external_directory", "deny")]).collect();
        Service(cx).must("create the conversation", "POST", "/api/session", &conversation)?;
        let reply =
            post(cx, &id, text, pictures, true).and_then(|_| Conversation::new(cx, &id).await_reply(*budget));
        let cx = &cx.uncancellable();
        let _ = Conversation::new(cx, &id).interrupt(folder);
        let _ = Service(cx).change("DELETE", &format!("/api/session/{id}"), None);
        reply
    }
}

/// Hands the terminal to opencode, on the lane's conversation.
pub fn show_conversation(cx: &Context, lane: Lane) -> Result<()> {
    let id = files::read(&lane.files().conversation())?.ok_or(Error::NotRunning)?;
    let command = Command::new("opencode").args(["--session", &id]).cwd(lane.folder());
    cx.uncancellable()
        .run(command.io(Io::Terminal).time_limit(Duration::MAX))?
        .or_fail("open the conversation")
        .map(drop)
}

/// A lane's window restarts a stopped service, which then has the lane's mark and passes it on to
/// what it runs for other folders. Those are not the lane's to end.
fn without_service<'a>(
    mut marked: Vec<&'a Process>,
    lanes: &[Lane],
    service: Option<i32>,
) -> Vec<&'a Process> {
    if marked.iter().any(|process| Some(process.pid) == service) {
        let folders: Vec<_> = lanes.iter().map(|lane| files::resolved(&lane.path())).collect();
        let is_inside =
            |folder: &String| folders.iter().any(|lane| files::resolved(folder.as_ref()).starts_with(lane));
        marked.retain(|process| {
            Some(process.pid) != service
                && (folders.iter().any(|lane| process.is_in(lane))
                    || process.env.get("PWD").is_some_and(is_inside))
        });
    }
    marked
}

/// With a title of ours, opencode calls no other model to write one.
fn conversation(id: &str, title: &str, model: &ModelId, folder: &Path) -> Value {
    let mut chosen = json!({ "providerID": model.provider(), "id": model.model() });
    if let Some(variant) = model.variant() {
        chosen["variant"] = variant.into();
    }
    json!({ "id": id, "title": title, "model": chosen, "location": { "directory": folder } })
}

/// Gives the conversation the lane's environment, and says how to show it.
fn invocation(cx: &Context, lane: Lane, id: &str, held: Option<&str>, env: &Env) -> Result<Invocation> {
    let path = format!("/api/session/{id}/environment");
    Service(cx).must("set the lane's environment", "PUT", &path, &json!({ "variables": env }))?;
    match held {
        Some(message) => hold(lane, id, message)?,
        None => files::remove(&lane.files().go_ahead())?,
    }
    let arguments = ["--session", id].map(String::from).into_iter().chain(approval_flag(lane)).collect();
    Ok(Invocation { arguments, ..Invocation::default() })
}

/// Leaves it to the starter to release the message, once set-up has succeeded.
fn hold(lane: Lane, id: &str, message: &str) -> Result<()> {
    let arguments = ["api", "PATCH", &inbox_path(id, message), "-d", &release().to_string()].map(shell_quote);
    files::write(&lane.files().go_ahead(), format!("set -- {}\n", arguments.join(" ")))
}

/// Queues a message and returns its id. Unless `wake` is set, it waits there until it is released.
fn post(cx: &Context, id: &str, text: &str, attachments: &[Attachment], wake: bool) -> Result<String> {
    let mut files = Vec::new();
    for Attachment { file, name, mime } in attachments {
        let content = BASE64_STANDARD.encode(std::fs::read(file).at("read", file)?);
        files.push(json!({ "uri": format!("data:{mime};base64,{content}"), "name": name }));
    }
    let message = new_id("msg");
    let body = json!({ "id": message, "text": text, "files": files, "delivery": "queue", "resume": wake });
    Service(cx).must("send the prompt", "POST", &format!("/api/session/{id}/prompt"), &body)?;
    Ok(message)
}

/// Turns a queued message into one that is taken up at once.
fn release() -> Value {
    json!({ "delivery": "steer" })
}

fn inbox_path(id: &str, message: &str) -> String {
    format!("/api/session/{id}/inbox/{message}")
}

/// In opencode's own form, which sorts by time.
fn new_id(kind: &str) -> String {
    format!("{kind}_{:012x}mm{}", (store::now() << 12) & 0xffff_ffff_ffff, store::random_id())
}
