//! The JavaScript that runs beside a run's agents, and what it is told. `npm run types` declares these structs for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::Result;
use crate::files;
use crate::host::{AGENT_VARIABLE, Env};
use crate::store::{Attachment, Caps, Lane, Run};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

const SOURCES: [(&str, &str); 14] = embedded![
    "package.json",
    "brief.js",
    "grants.js",
    "mailbox.js",
    "meter.js",
    "opencode/attendant.js",
    "opencode/bridge.js",
    "opencode/guard.js",
    "relay/child.js",
    "relay/claude.js",
    "relay/codex.js",
    "relay/questions.js",
    "relay/relay.js",
    "relay/terminal.js"
];

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunBrief {
    /// The folder that holds the lanes. It and the checkout have their links resolved.
    run: PathBuf,
    checkout: PathBuf,
    caps: Caps,
    approves: bool,
    has_windows: bool,
    shares_stash: bool,
    /// Has a line of JSON for each request that was allowed for good.
    grants: PathBuf,
    lanes: BTreeMap<String, LaneBrief>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct LaneBrief {
    files: BriefedFiles,
    /// The one that runs a command in the sandbox.
    shell: Option<PathBuf>,
    variables: Env,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LaneFiles"))]
struct BriefedFiles {
    brief: PathBuf,
    report: PathBuf,
    answer: PathBuf,
    reply: PathBuf,
    inbox: PathBuf,
    meter: PathBuf,
    window: PathBuf,
    owner: PathBuf,
    stopped: PathBuf,
}

/// For one start of an opencode 1.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BridgeBrief {
    pub title: String,
    pub provider: String,
    pub model: String,
    pub variant: Option<String>,
    pub agent: Option<String>,
    pub instructions: Option<String>,
    /// The file with the task, unless the lane has had it, and the words that it is to replace.
    pub prompt: Option<PathBuf>,
    pub placeholder: &'static str,
    pub attachments: Vec<Attachment>,
}

/// For one start of another agent.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RelayBrief {
    pub title: &'static str,
    pub program: &'static str,
    /// That program, behind our sandbox where it is in that.
    pub command: Vec<PathBuf>,
    /// What takes its commits out of our sandbox, where that gives it a git folder of its own.
    pub carry: Option<PathBuf>,
    pub model: Option<String>,
    pub variant: Option<String>,
    pub instructions: Option<String>,
    /// The file with the task, unless the lane has had it.
    pub prompt: Option<PathBuf>,
    pub attachments: Vec<Attachment>,
    /// Whether the user's settings have its own sandbox on, and whether that stays on.
    pub has_own_sandbox: bool,
    pub is_in_own_sandbox: bool,
    /// What that must then let it write.
    pub writable: Vec<PathBuf>,
}

/// Writes the package and its brief, and returns its folder.
pub fn install(run: &Run) -> Result<PathBuf> {
    let folder = run.own_folder().join("runtime");
    let brief = RunBrief {
        run: files::resolved(run.folder()),
        checkout: files::resolved(run.checkout()),
        caps: run.caps,
        approves: run.auto_approve,
        has_windows: !run.is_windowless,
        shares_stash: !run.has_views(),
        grants: run.grants_file(),
        lanes: run.each_lane().map(|lane| (lane.name.to_string(), of_lane(lane))).collect(),
    };
    SOURCES.iter().try_for_each(|(name, text)| write_if_new(&folder.join(name), text))?;
    files::write_json(&folder.join("brief.json"), &brief).map(|()| folder)
}

/// opencode 2 loads a plugin again whenever it is written.
pub fn write_if_new(file: &Path, text: &str) -> Result<()> {
    if files::read(file)?.as_deref() == Some(text) {
        return Ok(());
    }
    files::create_folder(&file.with_file_name(""))?;
    files::write(file, text)
}

fn of_lane(lane: Lane) -> LaneBrief {
    let own = lane.files();
    let mut variables = lane.variables();
    variables.insert(AGENT_VARIABLE.into(), lane.mark());
    let files = BriefedFiles {
        brief: own.brief(),
        report: own.report(),
        answer: own.answer(),
        reply: own.reply(),
        inbox: own.inbox(),
        meter: own.meter(),
        window: own.window(),
        owner: own.owner(),
        stopped: own.stopped(),
    };
    LaneBrief { files, shell: sandboxed_shell(lane), variables }
}

pub fn sandboxed_shell(lane: Lane) -> Option<PathBuf> {
    lane.run.is_sandboxed.then(|| lane.files().sandbox().join("shell"))
}
