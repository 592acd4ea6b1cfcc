//! Claude Code.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Relayed, events, model_of};
use crate::agent::{Question, Reply, TIME_TO_REPLY, over_budget};
use crate::error::{At, Error, Result};
use crate::exec::{Command, Context};
use crate::host::Host;
use crate::{files, text};

const SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const OTHERS: [&str; 7] = [
    "CLAUDE.local.md",
    ".mcp.json",
    ".claude/hooks",
    ".claude/agents",
    ".claude/commands",
    ".claude/rules",
    ".claude/skills",
];

pub(super) const CLAUDE: Relayed = Relayed {
    program: "claude",
    title: "Claude Code",
    counts_cost: true,
    variants: &["low", "medium", "high", "xhigh", "max"],
    inputs: &["image", "pdf"],
    project_files,
    has_own_sandbox,
    is_signed_in,
    sign_in: "claude auth login",
    ask,
};

fn read(file: &Path) -> Value {
    text::from_jsonc(&files::read(file).ok().flatten().unwrap_or_default())
}

/// With the scripts that its hooks name. A hook that cannot run forbids nothing.
fn project_files(folder: &Path) -> Vec<PathBuf> {
    let hooks = SETTINGS.map(|name| read(&folder.join(name))["hooks"].to_string()).concat();
    let words = hooks.split(|letter: char| !letter.is_alphanumeric() && !"._-/".contains(letter));
    let named = words.map(|word| word.trim_start_matches("CLAUDE_PROJECT_DIR").trim_start_matches('/'));
    let mut found = Vec::from_iter(SETTINGS.into_iter().chain(OTHERS).map(PathBuf::from));
    for script in named.map(Path::new).filter(|name| folder.join(name).is_file()) {
        found.push(script.into());
        // It may import those beside it.
        let beside = files::list(&folder.join(script).with_file_name("")).unwrap_or_default();
        let beside = beside
            .iter()
            .filter(|file| script.extension().is_some_and(|kind| file.extension() == Some(kind)));
        found.extend(beside.filter_map(|file| Some(script.with_file_name(file.file_name()?))));
    }
    found
}

fn has_own_sandbox(host: &Host, folder: &Path) -> bool {
    let home = host
        .var("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .or(host.var("HOME").map(|home| Path::new(home).join(".claude")));
    let mut all = home
        .map(|home| home.join("settings.json"))
        .into_iter()
        .chain(SETTINGS.map(|name| folder.join(name)))
        .rev();
    all.find_map(|file| read(&file)["sandbox"]["enabled"].as_bool()) == Some(true)
}

fn is_signed_in(cx: &Context) -> Result<bool> {
    let status = cx.run(Command::new("claude").args(["auth", "status"]))?;
    Ok(status.answer("ask Claude Code whether it is signed in")?.is_some())
}

fn ask(cx: &Context, Question { model, folder, budget, text, pictures }: &Question) -> Result<Reply> {
    let mut content = Vec::new();
    for picture in *pictures {
        let data = BASE64_STANDARD.encode(std::fs::read(&picture.file).at("read", &picture.file)?);
        content.push(json!({ "type": "image", "source": { "type": "base64", "media_type": picture.mime, "data": data } }));
    }
    content.push(json!({ "type": "text", "text": text }));
    let command = Command::new("claude")
        .args(["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"])
        .args([
            "--tools=Read,Grep,Glob",
            "--permission-mode=dontAsk",
            "--strict-mcp-config",
            "--setting-sources=user",
        ])
        .args(["--no-session-persistence", r#"--settings={"disableAllHooks":true}"#])
        .args(model_of(model).map(|name| format!("--model={name}")))
        .args(model.variant().map(|effort| format!("--effort={effort}")))
        .args(budget.map(|dollars| format!("--max-budget-usd={dollars}")))
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        .input(format!("{}\n", json!({ "type": "user", "message": { "role": "user", "content": content } })));
    let output = cx.run(command.cwd(folder).time_limit(TIME_TO_REPLY))?;
    let Some(result) = events(&output).rfind(|event| event["type"] == "result") else {
        return Err(Error::Command { action: "ask Claude Code".into(), words: output.words() });
    };
    let text = result["result"].as_str().unwrap_or_default().to_owned();
    let error = match result["subtype"].as_str() {
        Some("error_max_budget_usd") => Some(over_budget()),
        _ => (result["is_error"] == true).then(|| Error::Agent(text.clone())),
    };
    Ok(Reply { text, cost: result["total_cost_usd"].as_f64(), error: error.map(Into::into) })
}
