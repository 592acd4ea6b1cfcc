//! Claude Code, through `claude --print` with streams of JSON both ways.

use super::Relayed;
use crate::error::Result;
use crate::exec::{Command, Context};

pub(super) const CLAUDE: Relayed = Relayed {
    program: "claude",
    title: "Claude Code",
    adapter: include_str!("adapter.js"),
    counts_cost: true,
    variants: &["low", "medium", "high", "xhigh", "max"],
    inputs: &["image", "pdf"],
    project_files: &[".claude/settings.json", ".claude/settings.local.json", "CLAUDE.local.md", ".mcp.json"],
    is_signed_in,
    sign_in: "claude auth login",
};

fn is_signed_in(cx: &Context) -> Result<bool> {
    let status = cx.run(Command::new("claude").args(["auth", "status"]))?;
    Ok(status.answer("ask Claude Code whether it is signed in")?.is_some())
}
