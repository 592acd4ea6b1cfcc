//! `launch`: one worktree, one window and one agent for each model.

mod add;
mod attachments;
mod bring;
mod request;

use std::path::Path;

use serde::Serialize;

pub use add::{AddArgs, add};
use attachments::Attached;
use request::LaunchRequest;
pub use request::{LaneOptions, LaunchArgs};

use super::view::{LaneView, RunView};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{
    Opener, Place, Programs, VIRTUALENV_VARIABLE, require_sandbox, require_unclaimed, worktree,
};
use crate::names::{CommitId, ModelId};
use crate::ops::outcome::{Completion, Conclusion};
use crate::ops::roster::{self, Demands};
use crate::ops::runs::{Runs, under_a_free_name};
use crate::store::{self, LaneRecord, Locked, Race, Record, Run, Stage, Store};
use crate::tmux::Tmux;
use crate::{files, models, plan};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Launched {
    pub run: RunView,
    pub dry_run: bool,
    /// The command that shows the lanes.
    pub attach: String,
    pub notes: Vec<String>,
}

impl Conclusion for Launched {
    fn completion(&self) -> Completion {
        Completion::of_lanes(self.run.lanes.iter().map(|lane| &lane.error))
    }
}

pub fn launch(cx: &Context, args: LaunchArgs) -> Result<Launched> {
    launch_with(cx, args, None)
}

/// Names the run after its task.
pub fn launch_unnamed(cx: &Context, args: LaunchArgs) -> Result<Launched> {
    let task = args.prompt.as_deref().unwrap_or("run");
    under_a_free_name(task, |session_name| launch(cx, LaunchArgs { session_name, ..args.clone() }))
}

/// A race's run has the usual set-up where the settings name none.
pub fn launch_with(cx: &Context, args: LaunchArgs, race: Option<Race>) -> Result<Launched> {
    let used = super::unless_given([
        ("setup", false),
        ("samples", args.options.samples.is_some()),
        ("presets", args.options.models.is_some() && args.options.preset.is_none()),
    ]);
    let store = Store::of(&cx.host)?;
    let settings = super::settings_for(cx, &cx.host.cwd, &used)?;
    let settings = if race.is_some() { settings.assuming_auto(&cx.host.cwd) } else { settings };
    let mut notes = settings.notes.clone();
    let request = LaunchRequest::new(args, &settings, settings.setup(&cx.host.cwd, &mut notes))?;
    let attached = Attached::read(cx, &request.files)?;

    let git = Git::new(cx, &cx.host.cwd);
    let tmux = Tmux::new(cx, None);

    git.require_work_tree()?;
    let programs = Programs::find(cx, request.is_windowless, &request.models)?;
    let mut base = request
        .base
        .as_deref()
        .map(|revision| resolve(&git, revision, request.include_changes))
        .transpose()?;
    cx.progress("Checking the models");
    let models = roster::resolve(cx, &request.models)?;
    let repeated = models::duplicates(&Vec::from_iter(models.iter().map(ToString::to_string)));
    if !repeated.is_empty() {
        return Err(Error::DuplicateModels(repeated));
    }
    let draft = Record { race, attachments: attached.list.clone(), ..record(cx, &request, &models) };
    notes.extend(roster::require_able(cx, &models, &Demands::of(&draft))?);
    if request.sandbox == Some(true) {
        require_sandbox(cx, &cx.host.cwd)?;
    }
    notes.extend(request.base.as_deref().map(|base| left_in_lane(cx, base)).transpose()?.flatten());

    let lock = (!request.dry_run).then(|| store.lock_name(cx, &request.name)).transpose()?;
    Runs::of(cx)?.require_free(&request.name, !request.is_windowless && tmux.has_session(&request.name)?)?;

    let run = if let Some(lock) = lock {
        let carried =
            if request.include_changes { snapshot_checkout(cx, &git, &draft, &mut notes)? } else { None };
        let includes_changes = carried.is_some();
        base = carried.or(base);
        let record = Record { includes_changes, ..starting_at(base, draft) };
        let run = store.create(cx, store.draft(record), lock)?;
        open_lanes(cx, run, &programs, request.prompt.as_deref(), &attached)?
    } else {
        let base = base.map_or_else(|| git.commit("HEAD")?.ok_or(Error::NoCommits), Ok)?;
        rehearse(cx, &store, starting_at(Some(base), draft))?
    };

    if !request.include_changes && git.is_dirty().unwrap_or(false) {
        notes.push("Your uncommitted work was left behind. To bring it, launch with --include-changes (includeChanges).".into());
    }
    Ok(Launched {
        run: RunView::launched(&run),
        dry_run: request.dry_run,
        attach: attach_line(&tmux, &run),
        notes,
    })
}

fn attach_line(tmux: &Tmux, run: &Run) -> String {
    if run.lanes.iter().all(|lane| !lane.model.has_agent()) {
        return format!("multi-model status {}", run.name);
    }
    if run.is_windowless {
        return format!("multi-model attach {}", run.name);
    }
    format!("tmux {} -t {}", if tmux.is_callers_server() { "switch-client" } else { "attach" }, run.name)
}

/// Agents seldom commit, so a lane's branch is rarely its work.
fn left_in_lane(cx: &Context, base: &str) -> Result<Option<String>> {
    for run in Runs::of(cx)?.live()?.iter().flatten() {
        let Some(lane) = run.each_lane().find(|lane| lane.branch() == base.trim_start_matches("refs/heads/"))
        else {
            continue;
        };
        if worktree(lane).is_ok_and(|folder| Git::new(cx, folder).is_dirty().unwrap_or(false)) {
            return Ok(Some(format!(
                "{0} has work that is not committed, which {base} does not hold. To build on it: multi-model add {1} --from {0} -m MODEL",
                lane.name, run.name
            )));
        }
    }
    Ok(None)
}

/// The first lane is the gate: if it cannot start, the rest are not tried and nothing is left.
fn open_lanes(
    cx: &Context,
    run: Locked,
    programs: &Programs,
    prompt: Option<&str>,
    attached: &Attached,
) -> Result<Run> {
    let opener = Opener { run: &run, programs, carries_on: false };
    let draft = run.get();
    let stored = prompt.map_or(Ok(()), |prompt| files::write_durably(&draft.prompt_file(), prompt));
    let stored = stored.and_then(|()| attached.store(&draft));
    if let Err(error) = stored.and_then(|()| opener.open_one(cx, 0, Place::NewSession)) {
        if run.get().lanes[0].stage == Stage::Planned {
            let _ = run.discard();
        }
        return Err(error);
    }
    opener.open_all(cx, (1..draft.lanes.len()).map(|index| (index, Place::NewWindow)));

    if let Some(base) = draft.lanes[0].start.as_ref()
        && draft.includes_changes
    {
        // The lanes hold the snapshot too, but only until an agent rewrites their history.
        let _ = Git::new(&cx.uncancellable(), &draft.cwd).retain(&draft, [base]);
    }
    Ok(run.get())
}

/// The run that a launch would make, with the failures that can be foreseen.
fn rehearse(cx: &Context, store: &Store, mut record: Record) -> Result<Run> {
    let run = store.draft(record.clone());
    let git = Git::new(cx, &cx.host.cwd);
    for lane in run.each_lane() {
        match require_unclaimed(&git, lane) {
            Err(error) if lane.index == 0 => return Err(error),
            result => record.lanes[lane.index].error = result.err().map(Into::into),
        }
    }
    Ok(store.draft(Record { cwd: git.locate()?.0, ..record }))
}

fn resolve(git: &Git, revision: &str, include_changes: bool) -> Result<CommitId> {
    let commit = git.commit(revision)?.ok_or_else(|| Error::BadRevision(revision.to_owned()))?;
    if include_changes && git.commit("HEAD")?.as_ref() != Some(&commit) {
        let problem = format!("{revision:?} is not HEAD, which your uncommitted work is based on");
        return Err(Error::BadArgument {
            what: "The base",
            problem,
            hint: "Give either base or includeChanges.",
        });
    }
    Ok(commit)
}

/// The user's uncommitted work as a commit on top of `HEAD`, or `None` if there is none. Hidden tests stay behind.
fn snapshot_checkout(
    cx: &Context,
    git: &Git,
    draft: &Record,
    notes: &mut Vec<String>,
) -> Result<Option<CommitId>> {
    let head = git.commit("HEAD")?.ok_or(Error::NoCommits)?;
    let snapshot = Git::new(cx, git.locate()?.0).snapshot()?;
    notes.extend(
        snapshot
            .nested
            .iter()
            .map(|path| format!("{} is a repository of its own and was left behind.", path.display())),
    );
    let hidden = draft.race.as_ref().and_then(|race| race.given.tests.as_deref()).unwrap_or_default();
    let (mut tree, committed) = (snapshot.tree, git.tree_of(&head)?);
    if !hidden.is_empty() {
        // Its snapshots are named after it.
        let is_hidden = |file: &Path| {
            hidden.iter().any(|test| {
                test == file || file.file_stem().is_some_and(|stem| Some(stem) == test.file_name())
            })
        };
        tree = git.overlay(&tree, &committed, is_hidden)?;
    }
    (tree != committed).then(|| git.commit_tree(&tree, [&head], "Uncommitted work at launch")).transpose()
}

fn starting_at(base: Option<CommitId>, mut record: Record) -> Record {
    for lane in &mut record.lanes {
        lane.start.clone_from(&base);
    }
    record
}

fn record(cx: &Context, request: &LaunchRequest, models: &[ModelId]) -> Record {
    let models: Vec<_> =
        models.iter().flat_map(|model| std::iter::repeat_n(model, request.samples)).collect();
    let names = plan::lane_names(&models.iter().map(|model| &***model).collect::<Vec<_>>());
    Record {
        version: Record::VERSION,
        id: store::random_id(),
        name: request.name.clone(),
        created_at: store::now(),
        cwd: cx.host.cwd.clone(),
        repo: None,
        includes_changes: false,
        tmux_socket: None,
        agent: request.agent.clone(),
        auto_approve: request.auto_approve,
        setup: request.setup.as_ref().map(|setup| setup.line.clone()),
        setup_folder: request.setup.as_ref().map(|setup| setup.folder.clone()).unwrap_or_default(),
        virtualenv: cx.host.var(VIRTUALENV_VARIABLE).map(Into::into),
        instructions: request.instructions.clone(),
        is_unguarded: request.is_unguarded,
        caps: request.caps,
        is_sandboxed: request.sandbox != Some(false),
        shares_git: false,
        has_own_sandboxes: false,
        race: None,
        is_windowless: request.is_windowless,
        origin: request.origin.clone(),
        attachments: Vec::new(),
        picks: Vec::new(),
        lanes: names
            .into_iter()
            .zip(models)
            .map(|(name, model)| LaneRecord::planned(name, model.clone(), None, request.prompt.is_some()))
            .collect(),
        unknown: Default::default(),
    }
}

/// What `add` returns for the `new` lanes of a run.
fn launched(cx: &Context, locked: &Locked, new: std::ops::Range<usize>, notes: Vec<String>) -> Launched {
    let run = locked.get();
    let lanes = new.map(|index| LaneView::launched(run.lane(index))).collect();
    let attach = attach_line(&Tmux::new(cx, run.tmux_socket.as_deref()), &run);
    Launched { run: RunView::new(&run, lanes), dry_run: false, attach, notes }
}
