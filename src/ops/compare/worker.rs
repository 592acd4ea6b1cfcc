//! One scratch worktree, prepared as a lane is, in which one tree after another is checked.

use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files;
use crate::git::Git;
use crate::host::AGENT_VARIABLE;
use crate::lane::ScratchFolder;
use crate::names::{CommitId, TreeId};
use crate::rank::Verdict;

const TIME_TO_SET_UP: Duration = Duration::from_secs(30 * 60);

pub(super) struct Worker<'a> {
    scratch: &'a ScratchFolder<'a>,
    name: String,
    port: u16,
    env: crate::host::Env,
    folder: PathBuf,
    /// Stands for the packages that are installed; `None` until a set-up has succeeded.
    pub packages: Option<TreeId>,
    /// What was there besides tracked files when set-up ended.
    installed: Vec<PathBuf>,
}

pub(super) struct Ran {
    pub verdict: Verdict,
    pub log: String,
}

impl<'a> Worker<'a> {
    pub fn new(scratch: &'a ScratchFolder<'a>, number: usize, port: u16) -> Self {
        let name = format!("check-{number:02}");
        Self {
            scratch,
            name,
            port,
            env: Default::default(),
            folder: PathBuf::new(),
            packages: None,
            installed: Vec::new(),
        }
    }

    /// Starts afresh, and runs `setup` on `tree`. Returns its run only if that fails.
    pub fn set_up(
        &mut self,
        cx: &Context,
        base: &CommitId,
        tree: &TreeId,
        request: &super::request::CompareRequest,
    ) -> Result<Option<Ran>> {
        self.packages = None;
        self.scratch.end_processes(&self.name)?;
        self.folder = self.scratch.add(cx, &self.name, base)?;
        let git = Git::new(cx, &self.folder);
        let place = self.scratch.workplace(&self.name);
        place.furnish(cx, |_| Ok(()))?;
        self.env = place.environment(&cx.host)?;
        git.reset_files(tree)?;
        let ran = request
            .setup
            .as_ref()
            .map(|setup| self.shell(cx, setup, &request.setup_folder, "setup", TIME_TO_SET_UP))
            .transpose()?;
        self.installed = git.untracked()?;
        Ok(ran.filter(|ran| ran.verdict != Verdict::Passed))
    }

    /// Writes `tree`, and removes what earlier checks left. Says whether all that set-up made is still
    /// there: a check may delete some of it, and so does leaving a tree that has it as a file of its own.
    pub fn load(&self, cx: &Context, tree: &TreeId) -> Result<bool> {
        let git = Git::new(cx, &self.folder);
        git.reset_files(tree)?;
        for stray in git.untracked()? {
            if !self.installed.iter().any(|kept| kept.starts_with(&stray) || stray.starts_with(kept)) {
                files::remove(&self.folder.join(stray))?;
            }
        }
        Ok(self.installed.iter().all(|made| files::exists(&self.folder.join(made))))
    }

    pub fn check(
        &self,
        cx: &Context,
        check: &str,
        folder: &std::path::Path,
        time_limit: Duration,
    ) -> Result<Ran> {
        let ran = self.shell(cx, check, folder, "check", time_limit);
        self.scratch.end_processes(&format!("{}-check", self.name)).and(ran)
    }

    fn shell(
        &self,
        cx: &Context,
        line: &str,
        folder: &std::path::Path,
        role: &str,
        time_limit: Duration,
    ) -> Result<Ran> {
        let command = Command::new("/bin/sh")
            .args(["-c", line])
            .cwd(self.scratch.workplace(&self.name).folder(folder))
            .envs(self.env.clone())
            .envs(self.scratch.run.variables(&self.name, self.port))
            .env(AGENT_VARIABLE, self.scratch.mark(&format!("{}-{role}", self.name)))
            // Python takes a compiled file for current if the source has the same size and second.
            .env("PYTHONDONTWRITEBYTECODE", "1");
        let (ended, output) = cx.run_clipped(command.time_limit(time_limit));
        let (verdict, last_line) = match ended {
            Ok(ended) if ended.ok() => (Verdict::Passed, "exit status 0".to_owned()),
            Ok(ended) => (Verdict::Failed, format!("exit status {}", ended.code)),
            Err(Error::TimedOut { .. }) => (Verdict::TimedOut, format!("ended after {time_limit:?}")),
            Err(error) => return Err(error),
        };
        Ok(Ran { verdict, log: format!("$ {line}\n{}\n[{last_line}]\n", output.trim_end()) })
    }
}
