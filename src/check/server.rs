//! A project's dev server in a worker, with a check's powers.

use std::path::Path;
use std::time::{Duration, Instant};

use super::worker::{Shared, Worker};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::exec::{Command, Context, Endpoint, listener};
use crate::files;
use crate::project::usual_preview;
use crate::text::last_lines;

const TIME_TO_ANSWER: Duration = Duration::from_secs(120);
/// For a command that has ended well, and may have left its server to a daemon.
const TIME_TO_LINGER: Duration = Duration::from_secs(5);
/// Nuxt gives this status to a loading screen. An app that never gives another is shown as it is.
const STILL_BUILDING: i32 = 503;

impl Worker {
    /// Returns its address once it answers. Unless it `lasts`, it ends when this process does.
    pub fn serve(&self, cx: &Context, shared: &Shared, lasts: bool) -> Result<String> {
        let place = shared.scratch.worktree(&self.name);
        let command = shared.spec.preview.clone().or_else(|| usual(&place.top, place.run.start_folder()));
        let command = command.ok_or(Error::NoPreview)?;
        let log = self.beside(shared, "log");
        // As in a package's own scripts, and in an active virtualenv.
        let folders = command.folder.ancestors().map(|folder| place.top.join(folder));
        let tools = folders.flat_map(|folder| ["node_modules/.bin", ".venv/bin"].map(|bin| folder.join(bin)));
        let path = tools.map(|bin| bin.display().to_string()).chain(self.env.get("PATH").cloned());
        let start =
            Command::in_background(&log, &shared.scratch.claim(&self.name, Some("check")).mark, lasts);
        let start = (self.confined(shared, start, &command).env("PATH", Vec::from_iter(path).join(":")))
            .env("PORT", self.port.to_string())
            .env("HOST", "127.0.0.1")
            .env("BROWSER", "none")
            // Several servers quit at the end of their input unless this is set.
            .env("CI", "true");
        cx.run(start)?.or_fail("start the server")?;

        let limit = TIME_TO_ANSWER.min(shared.spec.time_limit);
        let mut deadline = Instant::now() + limit;
        let (mut status, mut unready) = (None, None);
        while Instant::now() < deadline && status.is_none_or(|status| status == 0) {
            match self.answer(cx, deadline) {
                Some((origin, STILL_BUILDING)) => unready = Some(origin),
                Some((origin, _)) => return Ok(origin),
                None => {}
            }
            status = Command::status_in_background(&log);
            deadline = status.map_or(deadline, |_| deadline.min(Instant::now() + TIME_TO_LINGER));
            cx.sleep(Duration::from_millis(20))?;
        }
        let how = match (status, unready) {
            (Some(status), _) => format!("ended with status {status}"),
            (None, Some(origin)) => return Ok(origin),
            (None, None) => format!("did not answer on port {} in {} seconds", self.port, limit.as_secs()),
        };
        let printed = String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()).into_owned();
        Err(Error::ServerFailed { how, log: last_lines(&self.shown(shared, &printed)) })
    }

    /// Its address, and the status of its first page unless that is a success.
    fn answer(&self, cx: &Context, deadline: Instant) -> Option<(String, i32)> {
        let origin = format!("http://{}", listener(self.port)?);
        let request = Command::http("GET", "/", Endpoint { origin: origin.clone(), login: None });
        let reply = cx.run(request.time_limit(deadline.saturating_duration_since(Instant::now()))).ok()?;
        Some((origin, reply.code))
    }
}

/// Whether a command is known for this folder of a checkout.
pub fn can_serve(folder: &Path) -> bool {
    let top = folder.ancestors().find(|top| files::exists(&top.join(".git"))).unwrap_or(folder);
    usual(top, folder.strip_prefix(top).unwrap_or(folder)).is_some()
}

/// From the nearest folder that has one. A lane may have made the project's first page, so each tree is asked.
fn usual(top: &Path, start: &Path) -> Option<ShellLine> {
    start.ancestors().find_map(|folder| {
        let line = usual_preview(&|name| files::read(&top.join(folder).join(name)).ok()?)?;
        Some(ShellLine { line, folder: folder.to_owned() })
    })
}
