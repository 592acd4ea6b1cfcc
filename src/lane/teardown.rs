//! The user's command that undoes, outside a worktree, what set-up or an agent made there: a database, a container.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Provided, Worktree, worktree};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files::PathSet;
use crate::git::Git;
use crate::host::AGENT_VARIABLE;
use crate::store::Lane;
use crate::text::last_lines;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// All that it takes to run it for one worktree. A worker's is stored, since its comparison may be killed.
#[derive(Serialize, Deserialize)]
pub struct Teardown {
    pub command: ShellLine,
    pub name: String,
    pub port: u16,
    pub mark: String,
    /// The sandbox's folder, where there is one.
    pub sandbox: Option<PathBuf>,
}

impl Teardown {
    /// Returns a note if it fails, which stops nothing.
    pub(super) fn run(&self, cx: &Context, place: &Worktree) -> Option<String> {
        let why = match self.attempt(cx, place) {
            Ok(why) => why?,
            Err(Error::TimedOut { .. }) => format!("it was ended after {} seconds", TIME_LIMIT.as_secs()),
            Err(error) => error.to_string(),
        };
        Some(format!("The teardown failed in {}: {why}", self.name))
    }

    fn attempt(&self, cx: &Context, place: &Worktree) -> Result<Option<String>> {
        let folder = place.folder(&self.command.folder);
        let command = match &self.sandbox {
            Some(sandbox) => Command::new(sandbox.join("run")).arg("/bin/sh"),
            None => Command::new("/bin/sh"),
        };
        let command = (command.args(["-c", &self.command.line]))
            .envs(place.environment(&cx.host)?)
            .envs(place.run.variables(&self.name, self.port))
            .env(AGENT_VARIABLE, &self.mark)
            .env("PWD", &folder)
            .cwd(folder);
        let (ended, output) = cx.run_clipped_lines(command.time_limit(TIME_LIMIT), |_| ());
        let ended = ended?;
        if ended.ok() {
            return Ok(None);
        }
        let output = place.secrets(cx, &place.files_to_copy(cx)?)?.mask(&output);
        Ok(Some(format!("exit status {}\n{}", ended.code, last_lines(&output)).trim_end().to_owned()))
    }
}

/// Whatever the command does to the lane's work is taken back.
pub fn tear_down(cx: &Context, lane: Lane, command: &ShellLine) -> Result<Option<String>> {
    if !lane.model.has_agent() {
        return Ok(None);
    }
    let Ok(top) = worktree(lane) else {
        let was_set_up = lane.files().set_up().exists();
        return Ok(
            was_set_up.then(|| format!("No teardown was run for {}, whose folder is gone.", lane.name))
        );
    };
    cx.progress(format!("{}: tearing down", lane.name));
    let (place, own) = (Worktree::of(lane), lane.files());
    let sandbox = lane.run.is_sandboxed.then(|| own.sandbox());
    if let Some(folder) = &sandbox {
        place.write_sandbox(&cx.host, folder, &PathSet::read(&own.copied()), Some(lane))?;
    }
    let steady = cx.uncancellable();
    let git = Git::unstored(&steady, lane.run)?.at(&top).leaving_out(Provided::of(lane).paths());
    let before = git.snapshot()?.tree;
    let teardown = Teardown {
        command: command.clone(),
        name: lane.name.to_string(),
        port: lane.port,
        mark: lane.mark(),
        sandbox,
    };
    let note = teardown.run(cx, &place);

    let changed = git.edits(&before, &git.snapshot()?.tree, &[])?;
    git.export(&before, &Vec::from_iter(changed.into_iter().map(|edit| edit.path)), &top)?;
    Ok(note)
}
