//! One scratch worktree, prepared as a lane is, in which one tree after another is checked.

use std::path::PathBuf;
use std::time::Duration;

use super::pristine::Pristine;
use super::reporters::{Reporters, collect_own, relative};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::exec::{Claim, Command, Context, processes};
use crate::files;
use crate::git::Git;
use crate::host::Env;
use crate::lane::{ScratchFolder, Workplace};
use crate::names::TreeId;
use crate::ops::compare::request::CompareRequest;
use crate::rank::Trial;
use crate::results::{OutputReader, Results, Verdict};

const TIME_TO_SET_UP: Duration = Duration::from_secs(30 * 60);
/// Runs its arguments as a command, and ends it with all that it has started once the process that called for it is gone.
/// The mark comes as `$0`, so that the watcher lacks it and is not taken for a server.
const TETHER: &str = r#"( (while kill -0 $PPID; do /bin/sleep 1; done; kill -KILL 0) >/dev/null 2>&1 & ); export MULTI_MODEL_AGENT="$0"; exec "$@""#;

pub(super) struct Worker<'a> {
    scratch: &'a ScratchFolder<'a>,
    request: &'a CompareRequest,
    name: String,
    port: u16,
    place: Workplace<'a>,
    /// Stands for the packages that are installed; `None` until a set-up has succeeded.
    pub packages: Option<TreeId>,
    env: Env,
    pristine: Option<Pristine>,
    /// The tracked files before and after set-up, where it changed any.
    edited: Option<[TreeId; 2]>,
}

pub(super) struct Ran {
    pub trial: Trial,
    pub log: String,
}

impl<'a> Worker<'a> {
    pub fn new(
        scratch: &'a ScratchFolder<'a>,
        request: &'a CompareRequest,
        number: usize,
        port: u16,
    ) -> Self {
        let name = format!("check-{number:02}");
        let place = scratch.workplace(&name);
        Self {
            scratch,
            request,
            name,
            port,
            place,
            packages: None,
            env: Env::new(),
            pristine: None,
            edited: None,
        }
    }

    /// Starts afresh, and runs `setup` on `tree`. Returns its run only if that fails.
    pub fn set_up(&mut self, cx: &Context, tree: &TreeId) -> Result<Option<Ran>> {
        (self.packages, self.pristine) = (None, None);
        let base = &self.scratch.run.basis()?.base;
        self.scratch.end(&self.scratch.claim(&self.name, None))?;
        let git = Git::new(cx, self.scratch.add(cx, &self.name, base)?);
        let copied = self.place.furnish(cx, |_| Ok(()))?;
        self.env = cx.host.env().clone();
        self.env.extend(self.place.environment(&cx.host)?);
        if self.scratch.run.is_sandboxed {
            self.place.write_sandbox(&cx.host, &self.beside("sandbox"), &copied, None)?;
        }
        git.reset_to(tree, tree, base)?;
        if let Some(setup) = &self.request.setup {
            let ran = self.shell(cx, setup, "setup", TIME_TO_SET_UP, None)?;
            if !ran.trial.passed() {
                return Ok(Some(ran));
            }
        }
        let top = files::resolved(&self.place.top);
        let has_server = !self.scratch.claim(&self.name, Some("setup")).among(&processes()).is_empty();
        let untracked = git.untracked()?;
        let tracked = || git.leaving_out(untracked.iter().cloned().collect()).snapshot();
        let after = self.request.setup.is_some().then(tracked).transpose()?.map(|after| after.tree);
        self.edited = after.filter(|after| after != tree).map(|after| [tree.clone(), after]);
        self.pristine = Some(Pristine::record(&top, &untracked, self.beside("backup"), has_server)?);
        Ok(None)
    }

    /// Writes `tree` over what set-up left. Says whether all of that could be put back as it was.
    pub fn load(&self, cx: &Context, tree: &TreeId) -> Result<bool> {
        let git = Git::new(cx, &self.place.top);
        let files = match &self.edited {
            Some([before, after]) => {
                let own = git.edits(before, tree, &[])?;
                git.overlay(tree, after, |file| !own.iter().any(|edit| edit.path == file))?
            }
            None => tree.clone(),
        };
        git.reset_to(tree, &files, &self.scratch.run.basis()?.base)?;
        self.pristine.as_ref().map_or(Ok(false), |pristine| pristine.restore(&git.untracked()?))
    }

    pub fn check(&self, cx: &Context, check: &ShellLine, with_reporters: bool) -> Result<Ran> {
        let mut reporters =
            with_reporters.then(|| Reporters::install(self.place.built.join("reporters"))).transpose()?;
        let ran = self.shell(cx, check, "check", self.request.time_limit, reporters.as_mut());
        // A daemon in the worktree may be set-up's, which later checks need.
        let left = Claim { folder: None, ..self.scratch.claim(&self.name, Some("check")) };
        let mut ran = self.scratch.end(&left).and(ran)?;
        let (top, results) = (files::resolved(&self.place.top), &mut ran.trial.results);
        reporters.map_or(Ok(()), |reporters| reporters.collect(&top, results))?;
        if let Some(pristine) = self
            .pristine
            .as_ref()
            .filter(|_| results.tests.is_empty() || !self.request.report_patterns.is_empty())
        {
            collect_own(
                &top,
                &pristine.added(&Git::new(cx, &top).untracked()?),
                &self.request.reports,
                results,
            );
        }
        Ok(ran)
    }

    fn beside(&self, what: &str) -> PathBuf {
        self.place.top.with_extension(what)
    }

    fn shell(
        &self,
        cx: &Context,
        ShellLine { line, folder }: &ShellLine,
        role: &str,
        time_limit: Duration,
        mut reporters: Option<&mut Reporters>,
    ) -> Result<Ran> {
        let command = Command::new("/bin/sh")
            .args(["-c", TETHER, &self.scratch.claim(&self.name, Some(role)).mark])
            .args(self.scratch.run.is_sandboxed.then(|| self.beside("sandbox").join("run")))
            .args(["/bin/sh", "-c", line])
            .cwd(self.place.folder(folder))
            .envs(self.env.clone())
            .env("PWD", self.place.folder(folder))
            .envs(reporters.as_ref().map(|reporters| reporters.variables(&self.env)).unwrap_or_default())
            .envs(self.scratch.run.variables(&self.name, self.port))
            // Python takes a compiled file for current if the source has the same size and second.
            .env("PYTHONDONTWRITEBYTECODE", "1");
        let (mut reader, top) = (OutputReader::new(), files::resolved(&self.place.top));
        let (ended, output) = cx.run_clipped_lines(command.time_limit(time_limit), |line| {
            reporters.iter_mut().for_each(|reporters| reporters.hear(line));
            reader.read(&relative(line, &top));
        });
        let (verdict, last_line) = match ended {
            Ok(ended) if ended.ok() => (Verdict::Passed, "exit status 0".to_owned()),
            Ok(ended) => (Verdict::Failed, format!("exit status {}", ended.code)),
            Err(Error::TimedOut { .. }) => (Verdict::TimedOut, format!("ended after {time_limit:?}")),
            Err(error) => return Err(error),
        };
        let results = if role == "check" { reader.results } else { Results::default() };
        let log = format!("$ {line}\n{}\n[{last_line}]\n", relative(output.trim_end(), &top));
        Ok(Ran { trial: Trial { verdict, results }, log })
    }
}
