//! Our side of `starter.sh`: gets it running in a pane exactly once, and reads how far it has come.
//!
//! What the starter needs, the caller's environment included, waits in a private start file.
//! Whoever renames the start file has it: the starter, to begin, or we, to try another way or give up.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Programs, Provided};
use crate::agent::Invocation;
use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files;
use crate::git::STATUS_ARGUMENTS;
use crate::host::Env;
use crate::store::{self, Lane, LaneFiles};
use crate::text::{quote_path, shell_quote};
use crate::tmux::{PaneId, Tmux};

const SCRIPT: &str = include_str!("starter.sh");
/// How long the user's shell has to finish its start-up files and run a typed line.
const TYPED_LIMIT: Duration = Duration::from_secs(3);
const DIRECT_LIMIT: Duration = Duration::from_secs(20);

pub struct Starter<'a> {
    pub lane: Lane<'a>,
    pub pane: Option<&'a PaneId>,
    pub programs: &'a Programs,
    pub env: &'a Env,
    pub invocation: Invocation,
    /// Whether the pane has just been opened, and so has a shell waiting for a line.
    pub is_new: bool,
}

impl Starter<'_> {
    /// Returns once the starter has the start file. After an error, it never will.
    pub fn run(&self, cx: &Context) -> Result<()> {
        let own = self.lane.files();
        let script = own.starter();
        let channel = format!("multi-model-{}", store::random_id());
        files::write(&script, script_for(&own))?;

        if !own.set_up().exists() {
            Provided::begin_set_up(self.lane)?;
        }

        let Some(pane) = self.pane else { return self.run_without_window(cx) };
        let tmux = Tmux::new(cx, self.programs.socket.as_deref());
        let mark = self.lane.mark();
        let attempt = |name: &str, limit, begin: &dyn Fn() -> Result<()>| {
            let start_file = own.start_file_for(name);
            files::write(&start_file, self.start_file(&channel))?;
            let answered = begin().and_then(|()| tmux.wait_for(&format!("{channel}-{name}"), limit));
            let taken = fs::remove_file(&start_file).is_err();
            match answered {
                // From here on the agent may be at work, so the lane is never undone.
                _ if taken => Ok(true),
                Ok(true) => tmux.require_pane(pane).map(|()| true),
                answered => answered,
            }
        };

        // Line editors act on control characters, and without a UTF-8 locale on all that is not ASCII.
        let line = format!(" exec /bin/sh {} typed", quote_path(&script));
        let can_type = self.is_new && line.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        let direct = ["/bin/sh".as_ref(), script.as_os_str(), "direct".as_ref()];
        let started = (can_type && attempt("typed", TYPED_LIMIT, &|| tmux.type_line(pane, &line, &mark))?)
            || attempt("direct", DIRECT_LIMIT, &|| tmux.respawn(pane, direct, &mark))?;

        match PhaseEntry::of(self.lane).map(|progress| progress.phase) {
            _ if !started => Err(Error::NotStarted("nothing answered from its window")),
            Some(Phase::Lost) => Err(Error::NotStarted("its window could not enter the worktree")),
            _ => Ok(()),
        }
    }

    fn run_without_window(&self, cx: &Context) -> Result<()> {
        let own = self.lane.files();
        let began = Instant::now();
        let start_file = own.start_file_for("direct");
        files::write(&start_file, self.start_file(""))?;
        let detach = Command::new("/bin/sh").args(["-c", r#"/bin/sh "$0" direct >"$1" 2>&1 &"#]);
        let mut waited = cx.run(detach.args([own.starter(), own.log()]).cwd(self.lane.path())).map(drop);
        while waited.is_ok() && PhaseEntry::of(self.lane).is_none() && began.elapsed() < DIRECT_LIMIT {
            waited = cx.sleep(Duration::from_millis(5));
        }
        match fs::remove_file(start_file) {
            Ok(()) => waited.and(Err(Error::NotStarted("its starter did not answer"))),
            Err(_) => Ok(()),
        }
    }

    fn start_file(&self, channel: &str) -> String {
        let run = self.lane.run;
        let arguments: String =
            self.invocation.arguments.iter().map(|word| shell_quote(word) + " ").collect();
        let opencode = self.programs.opencode.clone().unwrap_or_default();
        let program = quote_path(self.invocation.program.as_ref().unwrap_or(&opencode));
        let assignment = |(name, value): (&String, &String)| format!("{name}={}", shell_quote(value));
        let setup = if self.lane.files().set_up().exists() { None } else { run.setup.as_deref() };

        // `command` keeps a read-only name, such as bash's UID, from ending the script.
        let exported = self.env.iter().filter(|(name, _)| is_passed_on(name));
        let mut lines: Vec<_> =
            exported.map(|pair| format!("command export {} 2>/dev/null", assignment(pair))).collect();
        let agent_env: String =
            self.invocation.env.iter().map(|pair| format!("export {}; ", assignment(pair))).collect();
        lines.extend([
            format!("mm_tmux={}", quote_path(self.programs.tmux.as_deref().unwrap_or("true".as_ref()))),
            format!("mm_socket={}", quote_path(run.tmux_socket.as_deref().unwrap_or("".as_ref()))),
            format!("mm_pane={}", self.pane.map(ToString::to_string).unwrap_or_default()),
            format!("mm_channel={channel}"),
            format!("mm_worktree={}", quote_path(self.lane.path())),
            format!("mm_setup={}", shell_quote(setup.unwrap_or(""))),
            format!(
                "mm_setup_folder={}",
                quote_path(files::nearest_folder(&self.lane.path(), &run.setup_folder))
            ),
            format!("mm_agent_folder={}", quote_path(self.lane.folder())),
            format!(
                "mm_sandbox={}",
                if run.is_sandboxed {
                    quote_path(self.lane.files().sandbox().join("run"))
                } else {
                    String::new()
                }
            ),
            format!("mm_list_changes() {{ git {STATUS_ARGUMENTS}; }}"),
            format!("mm_opencode={}", quote_path(&opencode)),
            format!("mm_become_agent() {{ {agent_env}exec {program} {arguments}; }}\n"),
        ]);
        lines.join("\n")
    }
}

/// The script, below the paths that it needs.
fn script_for(own: &LaneFiles) -> String {
    let paths = [
        ("start", own.start_file()),
        ("phase", own.phase()),
        ("set_up", own.set_up()),
        ("stopped", own.stopped()),
        ("go_ahead", own.go_ahead()),
        ("before", own.before_set_up()),
        ("after", own.after_set_up()),
        ("window", own.window()),
    ];
    let line = |(name, path): (&str, PathBuf)| format!("mm_{name}_file={}\n", quote_path(&path));
    paths.map(line).concat() + SCRIPT
}

/// Leaves out what describes the caller's terminal or shell, and names that `sh` cannot hold.
fn is_passed_on(name: &str) -> bool {
    const THE_PANES_OWN: [&str; 12] = [
        "COLUMNS",
        "LINES",
        "OLDPWD",
        "OPTIND",
        "PWD",
        "SHLVL",
        "TERM",
        "TERM_PROGRAM",
        "TERM_PROGRAM_VERSION",
        "TMUX",
        "TMUX_PANE",
        "_",
    ];
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_identifier && !THE_PANES_OWN.contains(&name)
}

/// Keeps a starter from going any further. A launch that was killed may also have left a start file,
/// with its environment in it.
pub fn call_off(lane: Lane) -> Result<()> {
    let own = lane.files();
    if !own.folder().is_dir() {
        return Ok(());
    }
    files::write(&own.stopped(), "")?;
    ["typed", "direct"].iter().try_for_each(|attempt| files::remove(&own.start_file_for(attempt)))
}

pub(super) fn forget_last_start(lane: Lane) -> Result<()> {
    files::remove(&lane.files().phase())?;
    files::remove(&lane.files().stopped())
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    /// It could not enter the worktree.
    Lost,
    Setup,
    SetupFailed(i32),
    Agent,
    Exited(i32),
}

/// The last thing that the starter wrote down.
#[derive(Debug, Clone, Copy)]
pub struct PhaseEntry {
    /// The starter's, which is also its pane's.
    pub pid: u32,
    pub phase: Phase,
    pub age: Duration,
}

impl PhaseEntry {
    /// Only a whole line counts, since the starter may be in the middle of adding one.
    pub fn of(lane: Lane) -> Option<Self> {
        let file = lane.files().phase();
        let text = fs::read_to_string(&file).ok()?;
        let words: Vec<_> = text.rsplit_once('\n')?.0.lines().last()?.split(' ').collect();
        let phase = match words[1..] {
            ["lost"] => Phase::Lost,
            ["setup"] => Phase::Setup,
            ["setup-failed", status] => Phase::SetupFailed(status.parse().ok()?),
            ["agent"] => Phase::Agent,
            ["exited", status] => Phase::Exited(status.parse().ok()?),
            _ => return None,
        };
        let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some(Self { pid: words[0].parse().ok()?, phase, age })
    }
}
