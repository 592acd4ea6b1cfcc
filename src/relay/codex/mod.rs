//! Codex, through `codex app-server`. Unlike `codex exec`, that passes its questions on.

use serde::Deserialize;

use super::Relayed;
use crate::error::Result;
use crate::exec::{Command, Context};
use crate::files;

pub(super) const CODEX: Relayed = Relayed {
    program: "codex",
    title: "Codex",
    adapter: include_str!("adapter.js"),
    counts_cost: false,
    variants: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
    inputs: &["image"],
    project_files: &[".codex", "AGENTS.override.md"],
    is_signed_in,
    sign_in: "codex login",
};

fn is_signed_in(cx: &Context) -> Result<bool> {
    let status = cx.run(Command::new("codex").args(["login", "status"]))?;
    Ok(status.answer("ask Codex whether it is signed in")?.is_some() || has_other_provider(cx)?)
}

/// `login status` speaks only of OpenAI, and any other provider has a key of its own.
fn has_other_provider(cx: &Context) -> Result<bool> {
    #[derive(Deserialize)]
    struct CodexSettings {
        model_provider: String,
    }
    let usual = || Some(std::path::Path::new(cx.host.var("HOME")?).join(".codex"));
    let Some(home) = cx.host.var("CODEX_HOME").map(Into::into).or_else(usual) else { return Ok(false) };
    let text = files::read(&home.join("config.toml"))?.unwrap_or_default();
    Ok(toml::from_str(&text).is_ok_and(|settings: CodexSettings| settings.model_provider != "openai"))
}
