//! Agents other than opencode. The lane's window runs the runtime's relay, which speaks to the agent through its
//! documented interface. A further agent is a [`Relayed`] here, an adapter there, and a place in [`AGENTS`].

mod claude;
mod codex;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agent::runtime::{self, RelayBrief};
use crate::agent::{self, Abilities, Agent, Invocation, ProcessesOfLanes, Question, Reply, mailbox};
use crate::error::{Error, Result};
use crate::exec::{Context, Output, processes};
use crate::files;
use crate::host::{Env, Host};
use crate::names::{ModelId, without_variant};
use crate::store::Lane;

const AGENTS: [&Relayed; 2] = [&claude::CLAUDE, &codex::CODEX];

/// For an agent to end its commands and write its conversation down.
const TIME_TO_LEAVE: Duration = Duration::from_secs(15);
/// Stands for the model that the agent's own settings choose.
const DEFAULT_MODEL: &str = "default";

pub struct Relayed {
    /// Its command, and what its ids have before the colon.
    pub program: &'static str,
    title: &'static str,
    counts_cost: bool,
    /// Its levels of reasoning.
    variants: &'static [&'static str],
    inputs: &'static [&'static str],
    /// What it reads from a project's folder, and git may not track.
    project_files: fn(&Path) -> Vec<PathBuf>,
    /// Whether its settings for that folder have its own sandbox on.
    has_own_sandbox: fn(&Host, &Path) -> bool,
    is_signed_in: fn(&Context) -> Result<bool>,
    sign_in: &'static str,
    pub ask: fn(&Context, &Question) -> Result<Reply>,
}

/// The agent that an id such as `claude:opus` or `claude` names. Any other id is opencode's.
pub fn for_model(id: &str) -> Option<&'static Relayed> {
    let prefix = id.split([':', '#']).next()?;
    AGENTS.into_iter().find(|agent| agent.program == prefix)
}

/// The model as its program calls it, unless that is left to the program's own settings.
fn model_of(id: &ModelId) -> Option<&str> {
    without_variant(id).split_once(':').map(|(_, model)| model).filter(|model| *model != DEFAULT_MODEL)
}

fn events(output: &Output) -> impl DoubleEndedIterator<Item = Value> {
    output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// An id for each agent on the caller's `PATH`.
pub fn installed(host: &Host) -> Vec<String> {
    let found = AGENTS.iter().filter(|agent| host.locate(agent.program).is_some());
    found.map(|agent| format!("{}:{DEFAULT_MODEL}", agent.program)).collect()
}

/// Where those files may be, for the agents of these models started in `folder`.
pub fn project_files<'a>(
    models: impl Iterator<Item = &'a str>,
    checkout: &Path,
    folder: &Path,
) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (agent, above) in
        models.filter_map(for_model).flat_map(|agent| folder.ancestors().map(move |above| (agent, above)))
    {
        found.extend((agent.project_files)(&checkout.join(above)).iter().map(|file| above.join(file)));
    }
    found
}

impl Relayed {
    /// With `default` where the name gives no model.
    pub fn whole_id(&self, name: &str) -> String {
        let rest = &name[self.program.len()..];
        if rest.starts_with(':') { name.into() } else { format!("{}:{DEFAULT_MODEL}{rest}", self.program) }
    }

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

    fn invocation(&self, cx: &Context, lane: Lane, is_prompted: bool) -> Result<Invocation> {
        let own = lane.files();
        let is_in_own_sandbox = self.is_in_own_sandbox(&cx.host, lane);
        let ours = (lane.run.is_sandboxed && !is_in_own_sandbox).then(|| own.sandbox().join("run"));
        let brief = RelayBrief {
            title: self.title,
            program: self.program,
            carry: (ours.is_some() && lane.run.has_views()).then(|| own.sandbox().join("carry")),
            command: ours.into_iter().chain([cx.find(self.program)?]).collect(),
            model: model_of(&lane.model).map(String::from),
            variant: lane.model.variant().map(String::from),
            instructions: agent::instructions(lane).map(String::from),
            prompt: lane.prompt_file().filter(|_| is_prompted),
            attachments: lane.run.attached(),
            has_own_sandbox: (self.has_own_sandbox)(&cx.host, &lane.folder()),
            is_in_own_sandbox,
            writable: writable(lane)?,
        };
        files::write_json(&own.brief(), &brief)?;
        let relay = runtime::install(lane.run)?.join("relay/relay.js");
        Ok(Invocation {
            program: Some(cx.find("node")?),
            arguments: vec![relay.display().to_string()],
            env: Env::new(),
        })
    }
}

/// The lane's folders, and as much of the repository as a commit on its branch needs.
fn writable(lane: Lane) -> Result<Vec<PathBuf>> {
    let git_dir = &lane.run.repo()?.git_dir;
    let branches = Path::new("refs/heads").join(lane.branch()).with_file_name("");
    let mut folders = vec![lane.path(), lane.files().built(), git_dir.join("objects")];
    folders.extend([git_dir.join(&branches), git_dir.join("logs").join(&branches)]);
    folders.iter().try_for_each(|folder| files::create_folder(folder))?;
    let link = files::read(&lane.path().join(".git"))?.unwrap_or_default();
    folders.extend(link.trim_end().strip_prefix("gitdir: ").map(|own| lane.path().join(own)));
    folders.extend(
        ["lfs", "reftable"].map(|name| git_dir.join(name)).into_iter().filter(|folder| folder.exists()),
    );
    Ok(folders.iter().map(|folder| files::resolved(folder)).collect())
}

impl Agent for Relayed {
    fn name(&self) -> &'static str {
        self.title
    }

    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, _: &Env) -> Result<Invocation> {
        mailbox::clear(lane)?;
        self.invocation(cx, lane, prompt.is_some())
    }

    /// Sandboxes do not nest everywhere. With nobody to approve its way out of its own, ours takes that one's place.
    fn is_in_own_sandbox(&self, host: &Host, lane: Lane) -> bool {
        (self.has_own_sandbox)(host, &lane.folder()) && !(lane.run.auto_approve && lane.run.is_sandboxed)
    }

    /// The relay has seen that its lane is stopped, and is ending the agent in the agent's own way.
    fn interrupt(&self, cx: &Context, lanes: &[Lane], of_lanes: ProcessesOfLanes) -> Result<()> {
        let relays =
            Vec::from_iter(lanes.iter().filter_map(|lane| files::read_json::<i32>(&lane.files().owner())));
        let began = Instant::now();
        while began.elapsed() < TIME_TO_LEAVE
            && of_lanes(&processes()).iter().any(|process| relays.contains(&process.pid))
        {
            cx.sleep(Duration::from_millis(50))?;
        }
        cx.end_processes(of_lanes)
    }

    fn resume(&self, cx: &Context, lane: Lane, _: &Env) -> Result<Option<Invocation>> {
        mailbox::reopen(lane)?.map(|_| self.invocation(cx, lane, false)).transpose()
    }
}
