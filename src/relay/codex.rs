//! Codex.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Relayed, events, model_of};
use crate::agent::{Question, Reply, TIME_TO_REPLY};
use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files;
use crate::host::Host;

pub(super) const CODEX: Relayed = Relayed {
    program: "codex",
    title: "Codex",
    counts_cost: false,
    variants: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
    inputs: &["image"],
    project_files: |_| vec![".codex".into(), "AGENTS.override.md".into()],
    has_own_sandbox: |host, _| settings(host)["sandbox_mode"] != "danger-full-access",
    is_signed_in,
    sign_in: "codex login",
    ask,
};

/// The user's own. Null where there are none.
fn settings(host: &Host) -> Value {
    let home = host
        .var("CODEX_HOME")
        .map(PathBuf::from)
        .or(host.var("HOME").map(|home| Path::new(home).join(".codex")));
    let text = home.and_then(|home| files::read(&home.join("config.toml")).ok()?);
    toml::from_str(crate::text::without_bom(&text.unwrap_or_default())).unwrap_or_default()
}

/// `login status` speaks only of OpenAI, and any other provider has a key of its own.
fn is_signed_in(cx: &Context) -> Result<bool> {
    let status = cx.run(Command::new("codex").args(["login", "status"]))?;
    let has_other_provider =
        settings(&cx.host)["model_provider"].as_str().is_some_and(|name| name != "openai");
    Ok(status.answer("ask Codex whether it is signed in")?.is_some() || has_other_provider)
}

/// It reads through a shell, so it is its own sandbox that keeps it to reading.
fn ask(cx: &Context, Question { model, folder, text, pictures, .. }: &Question) -> Result<Reply> {
    let settings = settings(&cx.host);
    let servers = settings["mcp_servers"].as_object().into_iter().flatten();
    let command = Command::new("codex")
        .args(["exec", "--json", "--ephemeral", "--sandbox=read-only", "--ignore-rules"])
        .args(
            ["approval_policy=never", "web_search=disabled", "features.apps=false"]
                .map(|pair| format!("--config={pair}")),
        )
        .args(servers.map(|(name, _)| format!("--config=mcp_servers.{name}.enabled=false")))
        .args(model.variant().map(|effort| format!("--config=model_reasoning_effort={effort}")))
        .args(model_of(model).map(|name| format!("--model={name}")))
        .args(pictures.iter().map(|picture| format!("--image={}", picture.file.display())));
    let output = cx.run(command.input(*text).cwd(folder).time_limit(TIME_TO_REPLY))?;
    if let Some(failed) = events(&output).find(|event| event["type"] == "turn.failed") {
        return Err(Error::Agent(failed["error"]["message"].as_str().unwrap_or("The turn failed.").into()));
    }
    let output = output.or_fail("ask Codex")?;
    let last = events(&output).rfind(|event| event["item"]["type"] == "agent_message").unwrap_or_default();
    Ok(Reply { text: last["item"]["text"].as_str().unwrap_or_default().into(), ..Reply::default() })
}
