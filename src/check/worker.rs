//! One scratch worktree, prepared as a lane is, in which one tree after another is checked.

use std::path::PathBuf;
use std::time::Duration;

use super::pristine::Pristine;
use super::reporters::{Reporters, collect_own, relative, with_hook, without_hook};
use super::{CheckSpec, circumstances};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::exec::{Claim, Command, Context, processes};
use crate::files;
use crate::git::{Git, View};
use crate::host::Env;
use crate::lane::{ScratchFolder, Teardown};
use crate::names::TreeId;
use crate::runners::{Ending, OutputReader, Results};
use crate::secrets::Secrets;
use crate::text::last_lines;

const TIME_TO_SET_UP: Duration = Duration::from_secs(30 * 60);
/// Runs its arguments as a command, and ends it with all that it has started once the process that called for it is gone.
/// The mark comes as `$0`, so that the watcher lacks it and is not taken for a server.
const TETHER: &str = r#"( (while kill -0 $PPID; do /bin/sleep 1; done; kill -KILL 0) >/dev/null 2>&1 & ); export MULTI_MODEL_AGENT="$0"; exec "$@""#;

/// What all workers share.
pub(super) struct Shared {
    pub scratch: ScratchFolder,
    pub spec: CheckSpec,
    pub secrets: Secrets,
    /// Stands for what an outcome depends on besides the tree and the commands.
    pub circumstances: String,
    pub left_behind: Vec<PathBuf>,
    pub with_left_behind: bool,
    pub with_reporters: bool,
}

impl Shared {
    pub fn new(cx: &Context, scratch: ScratchFolder, spec: CheckSpec) -> Result<Self> {
        let place = scratch.worktree("none");
        let copied = place.files_to_copy(cx)?;
        let left_behind = crate::lane::left_behind(cx, &scratch.run, &copied);
        let secrets = place.secrets(cx, &[&*copied, &left_behind].concat())?;
        let circumstances = circumstances::of(cx.host.env(), scratch.run.checkout(), &copied);
        Ok(Self {
            scratch,
            spec,
            secrets,
            circumstances,
            left_behind,
            with_reporters: true,
            with_left_behind: false,
        })
    }
}

pub(super) struct Worker {
    pub name: String,
    pub port: u16,
    /// Stands for the packages that are installed; `None` until a set-up has succeeded.
    pub packages: Option<TreeId>,
    pub env: Env,
    pristine: Option<Pristine>,
    /// The tracked files before and after set-up, where it changed any.
    edited: Option<[TreeId; 2]>,
}

pub(super) struct Ran {
    pub ending: Ending,
    pub results: Results,
    pub log: String,
    /// The last lines that it printed.
    pub end: String,
}

/// One command of a worker's.
struct WorkerCommand<'a> {
    command: &'a ShellLine,
    role: &'a str,
    time_limit: Duration,
    /// Beyond the worker's own.
    variables: Env,
}

impl Worker {
    pub fn new(name: String, port: u16) -> Self {
        Self { name, port, packages: None, env: Env::new(), pristine: None, edited: None }
    }

    /// Starts afresh, with `tree` and what a lane is given besides.
    pub fn prepare(&mut self, cx: &Context, shared: &Shared, tree: &TreeId) -> Result<()> {
        let scratch = &shared.scratch;
        let place = shared.scratch.worktree(&self.name);
        self.packages = None;
        self.pristine = None;
        if place.top.exists() {
            scratch.discard(&self.name)?;
        }
        let git = Git::new(cx, scratch.add(cx, &self.name)?);
        let mut copied = place.prepare(cx, |_| Ok(()))?;
        self.env = cx.host.env().clone();
        self.env.extend(place.environment(&cx.host)?);
        if scratch.run.is_sandboxed {
            copied.extend(shared.left_behind.iter().cloned());
            files::remove(&self.beside(shared, "sandbox"))?;
            place.write_sandbox(&cx.host, &self.beside(shared, "sandbox"), &copied, None)?;
        }
        git.reset_to(tree, tree, &scratch.run.repo()?.base)?;
        if let Some(command) = shared.spec.teardown.clone() {
            scratch.arrange(&Teardown {
                command,
                name: self.name.clone(),
                port: self.port,
                mark: scratch.claim(&self.name, Some("teardown")).mark,
                sandbox: scratch.run.is_sandboxed.then(|| self.beside(shared, "sandbox")),
            })?;
        }
        Ok(())
    }

    /// Returns its run only if it fails.
    pub fn run_setup(&self, cx: &Context, shared: &Shared, setup: Option<&ShellLine>) -> Result<Option<Ran>> {
        let Some(command) = setup else { return Ok(None) };
        let call =
            WorkerCommand { command, role: "setup", time_limit: TIME_TO_SET_UP, variables: Env::new() };
        Ok(Some(self.shell(cx, shared, call, |_| ())?).filter(|ran| ran.ending != Ending::Passed))
    }

    /// Both of those, after which it notes what set-up left, to put that back between checks.
    pub fn set_up(&mut self, cx: &Context, shared: &Shared, tree: &TreeId) -> Result<Option<Ran>> {
        self.prepare(cx, shared, tree)?;
        if let Some(failed) = self.run_setup(cx, shared, shared.spec.setup.as_ref())? {
            return Ok(Some(failed));
        }
        let (scratch, place) = (&shared.scratch, shared.scratch.worktree(&self.name));
        let git = Git::new(cx, &place.top);
        let untracked = git.untracked()?;
        self.edited = None;
        if shared.spec.setup.is_some() {
            let after = git.leaving_out(untracked.iter().cloned().collect()).snapshot()?.tree;
            self.edited = (after != *tree).then(|| [tree.clone(), after]);
        }
        let has_server = !scratch.claim(&self.name, Some("setup")).among(&processes()).is_empty();
        let top = files::resolved(&place.top);
        self.pristine = Some(Pristine::record(&top, &untracked, self.beside(shared, "backup"), has_server)?);
        Ok(None)
    }

    /// Writes `tree` over what set-up left, or with `keeps_build` over what the last check left.
    /// Says whether all that set-up left could be put back.
    pub fn load(&self, cx: &Context, shared: &Shared, tree: &TreeId, keeps_build: bool) -> Result<bool> {
        let place = shared.scratch.worktree(&self.name);
        let git = Git::new(cx, &place.top);
        let files = match &self.edited {
            Some([before, after]) => {
                let own = git.edits(before, tree, &[])?;
                git.overlay(tree, after, |file| !own.iter().any(|edit| edit.path == file))?
            }
            None => tree.clone(),
        };
        git.reset_to(tree, &files, &shared.scratch.run.repo()?.base)?;
        View::in_folder(&self.beside(shared, "sandbox")).forget_refs()?;
        let Some(pristine) = &self.pristine else { return Ok(false) };
        let is_restored = keeps_build || pristine.restore(&git.untracked()?)?;
        if shared.with_left_behind {
            place.bring(&cx.host, &shared.left_behind)?;
        }
        Ok(is_restored)
    }

    pub fn check(&self, cx: &Context, shared: &Shared) -> Result<Ran> {
        let command =
            shared.spec.check.as_ref().ok_or_else(|| Error::Internal("there is no check".into()))?;
        let place = shared.scratch.worktree(&self.name);
        let top = files::resolved(&place.top);
        let mut reporters =
            Reporters::install(place.built.join("reporters"), place.folder(&command.folder), &self.env)?;
        let variables =
            if shared.with_reporters { reporters.variables(&self.env, &place) } else { Env::new() };

        let mut reader = OutputReader::new();
        let command = &if shared.with_reporters { with_hook(command) } else { command.clone() };
        let call = WorkerCommand { command, role: "check", time_limit: shared.spec.time_limit, variables };
        let ran = self.shell(cx, shared, call, |line| {
            reporters.hear(line);
            reader.read(&relative(line, &top));
        });
        let ran = self.end_leftovers(shared).and(ran)?;

        let log = without_hook(&ran.log);
        let mut results = reader.results;
        if !reporters.has_heard_node() {
            results.absorb(reader.node_results);
        }
        reporters.collect(&top, &mut results)?;
        if let Some(pristine) = &self.pristine {
            let made = pristine.added(&Git::new(cx, &top).untracked()?);
            let reads_usual = results.tests.is_empty() || !shared.spec.report_patterns.is_empty();
            collect_own(&top, &made, reads_usual.then_some(&shared.spec.reports), &mut results)?;
        }
        Ok(Ran { results: results.masked(&shared.secrets), log, ..ran })
    }

    /// Any other command, with a check's powers and limits.
    pub fn run(
        &self,
        cx: &Context,
        shared: &Shared,
        command: &ShellLine,
        on_line: impl FnMut(&str) + Send,
    ) -> Result<Ran> {
        let variables = [("CI".into(), self.env.get("CI").cloned().unwrap_or("true".into()))].into();
        let call = WorkerCommand { command, role: "check", time_limit: shared.spec.time_limit, variables };
        let ran = self.shell(cx, shared, call, on_line);
        self.end_leftovers(shared).and(ran)
    }

    /// Whether a build is there that outlasts the change of tree.
    pub fn has_build(&self, shared: &Shared) -> bool {
        let place = shared.scratch.worktree(&self.name);
        let is_build = |folder: &PathBuf| folder.join(".rustc_info.json").exists();
        is_build(&place.top.join("target"))
            || files::list(&place.built).is_ok_and(|all| all.iter().any(is_build))
    }

    /// A daemon in the worktree may be set-up's, which later checks need.
    pub fn end_leftovers(&self, shared: &Shared) -> Result<()> {
        shared.scratch.end(&Claim { folder: None, ..shared.scratch.claim(&self.name, Some("check")) })
    }

    pub fn beside(&self, shared: &Shared, what: &str) -> PathBuf {
        shared.scratch.worktree(&format!("{}-{what}", self.name)).top
    }

    /// Completes `start`, which runs its further arguments, so that it runs this line in the worktree and its sandbox.
    pub fn confined<'c>(&self, shared: &Shared, start: Command<'c>, command: &ShellLine) -> Command<'c> {
        let place = shared.scratch.worktree(&self.name);
        let trusted = with_path(self.env.get("MISE_TRUSTED_CONFIG_PATHS"), &place.top);
        (start.args(place.run.is_sandboxed.then(|| self.beside(shared, "sandbox").join("run"))))
            .args(["/bin/sh", "-c", &command.line])
            .cwd(place.folder(&command.folder))
            .envs(self.env.clone())
            .env("PWD", place.folder(&command.folder))
            .envs(place.run.variables(&self.name, self.port))
            // mise distrusts the project's settings at any new path.
            .env("MISE_TRUSTED_CONFIG_PATHS", trusted)
            // Python takes a compiled file for current if the source has the same size and second.
            .env("PYTHONDONTWRITEBYTECODE", "1")
    }

    /// Output without the user's secrets, or the worktree's path.
    pub fn shown(&self, shared: &Shared, output: &str) -> String {
        let top = files::resolved(&shared.scratch.worktree(&self.name).top);
        shared.secrets.mask(&relative(output.trim_end(), &top))
    }

    fn shell(
        &self,
        cx: &Context,
        shared: &Shared,
        WorkerCommand { command, role, time_limit, variables }: WorkerCommand,
        on_line: impl FnMut(&str) + Send,
    ) -> Result<Ran> {
        let start =
            Command::new("/bin/sh").args(["-c", TETHER, &shared.scratch.claim(&self.name, Some(role)).mark]);
        let (line, command) = (&command.line, self.confined(shared, start, command).envs(variables));
        let (ended, output) = cx.run_clipped_lines(command.time_limit(time_limit), on_line);
        let (ending, last_line) = match ended {
            Ok(ended) if ended.ok() => (Ending::Passed, "exit status 0".to_owned()),
            Ok(ended) => (Ending::Failed, format!("exit status {}", ended.code)),
            Err(Error::TimedOut { .. }) => (Ending::TimedOut, format!("ended after {time_limit:?}")),
            Err(error) => return Err(error),
        };
        let output = self.shown(shared, &output);
        let log = format!("$ {line}\n{output}\n[{last_line}]\n");
        Ok(Ran { ending, results: Results::default(), log, end: last_lines(&output) })
    }
}

fn with_path(list: Option<&String>, path: &std::path::Path) -> String {
    Vec::from_iter(list.cloned().into_iter().chain([path.display().to_string()])).join(":")
}
