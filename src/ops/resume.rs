//! `resume`: gives every lane that lacks one a window and an agent again.

use std::path::Path;

use super::RunArgs;
use super::runs::Runs;
use super::view::{Action, Actions, State};
use crate::lane::{Opener, Place, Programs, Windows, end_agents, observe};

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::opencode;
use crate::store::{Lane, Run};
use crate::tmux::{Pane, Tmux};

pub fn resume(cx: &Context, args: RunArgs) -> Result<Actions> {
    let locked = Runs::of(cx)?.open(args.run.as_deref())?;
    let run = locked.get();
    Git::of(cx, &run)?;
    let windows = Windows::of(cx, &run)?;
    // After a reboot the old server is gone, and its socket's folder may be too.
    let socket = run.tmux_socket.clone().filter(|_| windows.has_any(&run));
    let programs = Programs { socket, ..Programs::find(cx)? };
    require_same_opencode(cx, &run, &programs.opencode)?;

    let (mut to_open, mut to_restart) = (Vec::new(), Vec::new());
    for lane in run.each_lane() {
        let seen = observe(cx, lane, &windows)?;
        let has_failed = seen.state == State::Failed;
        to_restart.extend((has_failed && seen.is_running).then_some(lane));
        to_open.extend(
            (has_failed || !seen.is_running)
                .then(|| (lane.index, place(cx, lane, &windows, seen.is_running))),
        );
    }
    let mut has_session = windows.in_session(&run).next().is_some();
    let needs_session = to_open.iter().any(|(_, place)| matches!(place, Place::NewWindow));
    if needs_session && !has_session && Tmux::new(cx, programs.socket.as_deref()).has_session(&run.name)? {
        return Err(Error::SessionExists(run.name.to_string()));
    }

    // Correcting `setup` is the usual remedy for a set-up that failed.
    let mut notes = Vec::new();
    let setup = super::settings_for(cx, &run.cwd)?.setup(&run.cwd, &mut notes);
    let (line, folder) = setup.map(|setup| (setup.line, setup.folder)).unzip();
    locked.update(|record| (record.setup, record.setup_folder) = (line, folder.unwrap_or_default()))?;
    end_agents(cx, &run, &to_restart)?;
    let opened: Vec<_> = to_open.iter().map(|(index, _)| *index).collect();
    let opener = Opener { run: &locked, programs: &programs };
    let mut rest = Vec::new();
    for (index, place) in to_open {
        match place {
            Place::NewWindow if !has_session => {
                has_session = opener.open_one(cx, index, Place::NewSession).is_ok()
            }
            place => rest.push((index, place)),
        }
    }
    opener.open_all(cx, rest);

    let run = locked.get();
    let outcome = |lane: Lane| match opened.contains(&lane.index) {
        true => lane.error.clone().map_or(Ok("resumed"), Err),
        false => Ok("already running"),
    };
    let lanes = run.each_lane().map(|lane| Action::new(lane, outcome(lane))).collect();
    notes.push(format!("Attach with: multi-model attach {}", run.name));
    Ok(Actions { name: run.name.clone(), lanes, notes })
}

/// The lane's old pane, unless the user has something of their own running there.
fn place(cx: &Context, lane: Lane, windows: &Windows, is_running: bool) -> Place {
    let is_free = |pane: &&Pane| is_running || !pane.is_busy(&cx.host);
    windows.of_lane(lane).pop().filter(is_free).map_or(Place::NewWindow, |pane| Place::Pane(pane.id.clone()))
}

fn require_same_opencode(cx: &Context, run: &Run, program: &Path) -> Result<()> {
    match (run.basis.as_ref().map(|basis| basis.opencode), opencode::usable_version(cx, program)?) {
        (Some(major), found) if major != found.major => Err(Error::BadArgument {
            what: "The run",
            problem: format!("has its conversations in opencode {major}, and PATH has {}", found.text),
            hint: "Put the opencode that it was launched with first on PATH.",
        }),
        _ => Ok(()),
    }
}
