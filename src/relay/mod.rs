//! Agents other than opencode. The lane's window runs `relay.js`, which starts the agent for each turn
//! through its documented interface, and keeps the lane's mailbox. A further agent is one folder here, with
//! a [`Relayed`] and an adapter, and a place in [`AGENTS`].

mod claude;
mod codex;

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::agent::{self, Abilities, Agent, Invocation, mailbox};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::host::{Env, Host};
use crate::names::without_variant;
use crate::store::Lane;

const AGENTS: [&Relayed; 2] = [&claude::CLAUDE, &codex::CODEX];

const SOURCES: [(&str, &str); 4] = [
    ("package.json", r#"{ "type": "module" }"#),
    ("relay.js", include_str!("relay.js")),
    ("mailbox.js", include_str!("mailbox.js")),
    ("child.js", include_str!("child.js")),
];

/// Stands for the model that the agent's own settings choose.
const DEFAULT_MODEL: &str = "default";

pub struct Relayed {
    /// Its command, and what its ids have before the colon.
    pub program: &'static str,
    title: &'static str,
    /// The source of the module that takes one turn. `types.d.ts` says what it is given.
    adapter: &'static str,
    counts_cost: bool,
    /// Its levels of reasoning.
    variants: &'static [&'static str],
    inputs: &'static [&'static str],
    /// What it reads from a project, and git may not track.
    project_files: &'static [&'static str],
    is_signed_in: fn(&Context) -> Result<bool>,
    sign_in: &'static str,
}

/// The agent that an id such as `claude:opus` names. Any other id is opencode's.
pub fn for_model(id: &str) -> Option<&'static Relayed> {
    let (prefix, _) = id.split_once(':')?;
    AGENTS.into_iter().find(|agent| agent.program == prefix)
}

/// An id for each agent on the caller's `PATH`.
pub fn installed(host: &Host) -> Vec<String> {
    let found = AGENTS.iter().filter(|agent| host.locate(agent.program).is_some());
    found.map(|agent| format!("{}:{DEFAULT_MODEL}", agent.program)).collect()
}

/// Where those files may be, for the agents of these models started in `folder`.
pub fn project_files<'a>(models: impl Iterator<Item = &'a str>, folder: &Path) -> Vec<PathBuf> {
    let names = models.filter_map(for_model).flat_map(|agent| agent.project_files);
    names.flat_map(|name| folder.ancestors().map(move |above| above.join(name))).collect()
}

impl Relayed {
    pub fn abilities(&self) -> Abilities {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        Abilities {
            price: None,
            counts_cost: self.counts_cost,
            variants: owned(self.variants),
            inputs: owned(self.inputs),
        }
    }

    /// Refuses an agent that is not installed, or not signed in.
    pub fn require_ready(&self, cx: &Context) -> Result<()> {
        cx.find(self.program)?;
        cx.find("node")?;
        if (self.is_signed_in)(cx)? {
            return Ok(());
        }
        Err(Error::NotSignedIn { agent: self.title, command: self.sign_in })
    }

    /// Installs the relay beside the lane's other files, with what it needs to know.
    fn invocation(&self, cx: &Context, lane: Lane, is_prompted: bool) -> Result<Invocation> {
        let own = lane.files();
        let mut command = Vec::new();
        if lane.run.is_sandboxed {
            command.push(own.sandbox().join("run"));
        }
        command.push(cx.find(self.program)?);
        let model = without_variant(&lane.model).split_once(':').map(|(_, model)| model);
        let brief = json!({
            "title": self.title,
            "id": lane.model,
            "adapter": format!("./{}/adapter.js", self.program),
            "command": command,
            "model": model.filter(|model| *model != DEFAULT_MODEL),
            "variant": lane.model.variant(),
            "instructions": agent::instructions(lane),
            "approves": lane.run.auto_approve,
            "prompt": if is_prompted { lane.prompt_file() } else { None },
            "attachments": lane.run.attached(),
            "files": mailbox::paths(lane),
            "meter": own.meter(),
            "window": own.window(),
            "record": lane.run.record_file(),
        });
        files::write_json(&own.brief(), &brief)?;

        files::create_folder(&own.relay().join(self.program))?;
        files::write(&own.relay().join(self.program).join("adapter.js"), self.adapter)?;
        for (name, source) in SOURCES {
            files::write(&own.relay().join(name), source)?;
        }
        let arguments = [own.relay().join("relay.js"), own.brief()].map(|file| file.display().to_string());
        Ok(Invocation { program: Some(cx.find("node")?), arguments: arguments.into(), env: Env::new() })
    }
}

impl Agent for Relayed {
    fn name(&self) -> &'static str {
        self.title
    }

    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, _: &Env) -> Result<Invocation> {
        mailbox::clear(lane)?;
        self.invocation(cx, lane, prompt.is_some())
    }

    fn resume(&self, cx: &Context, lane: Lane, _: &Env) -> Result<Option<Invocation>> {
        mailbox::reopen(lane)?.map(|_| self.invocation(cx, lane, false)).transpose()
    }
}
