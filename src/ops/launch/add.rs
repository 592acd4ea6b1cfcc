//! `add`: more lanes for a run, from the base, from another lane's present work, or from outside.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use serde::Deserialize;

use super::Launched;
use super::bring::{Elsewhere, bring};
use super::launched;
use crate::compare::{Feedback, judges_findings, rivals};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{Opener, Place, Programs, Windows, Work};
use crate::names::CommitId;
use crate::ops::roster::{self, Demands};
use crate::ops::runs::Runs;
use crate::store::{Lane, LaneRecord, Run};
use crate::verdict::Verdict;
use crate::{files, models, plan};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// An id such as openai/gpt-5, a part that only one id has, or claude:MODEL or codex:MODEL
    #[arg(short, long = "model", value_name = "ID", required_unless_present_any = ["branch", "patch"])]
    pub models: Option<Vec<String>>,
    /// Make a lane of this branch's own changes. With no run, this begins one
    #[arg(long, value_name = "REF")]
    pub branch: Option<String>,
    /// The same for a patch from git diff, git format-patch or diff -u
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub patch: Option<PathBuf>,
    /// Start from this lane's work, committed or not
    #[arg(long, value_name = "LANE")]
    pub from: Option<String>,
    /// In place of the run's task, and with --from, of what the last comparison found. With --branch or --patch, the task of a run that has none
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
}

/// The result's run has only the new lanes.
pub fn add(cx: &Context, args: AddArgs) -> Result<Launched> {
    args.prompt.as_deref().map(plan::check_prompt).transpose()?;
    let named = models::normalize(args.models.as_deref().unwrap_or_default());
    let has_agents = !named.is_empty() || args.from.is_some();
    let source = match (args.branch.clone(), args.patch.clone()) {
        (None, None) => return add_agents(cx, args, &named),
        (Some(revision), None) if !has_agents => Elsewhere::Branch(revision),
        (None, Some(file)) if !has_agents => Elsewhere::Patch(file),
        _ => {
            let problem = "has more than one of --branch, --patch, and --model or --from".into();
            return Err(Error::BadArgument { what: "The call", problem, hint: "Add them one at a time." });
        }
    };
    bring(cx, args.run.as_deref(), &source, args.prompt)
}

fn add_agents(cx: &Context, args: AddArgs, named: &[String]) -> Result<Launched> {
    let runs = Runs::of(cx)?;
    let found = runs.find(args.run.as_deref())?;
    if named.is_empty() {
        return Err(Error::NoModels);
    }
    let models = roster::resolve(cx, named)?;

    let locked = runs.lock_live(&found)?;
    let run = locked.get();
    plan::check_lane_count(run.lanes.len() + models.len())?;
    let windows = Windows::of(cx, &run)?;
    let programs = Programs::for_reopening(cx, &run, &windows, &models)?;
    let notes = Vec::from_iter(roster::require_able(cx, &models, &Demands::of(&run))?);

    let parent = args.from.map(|name| run.find_lane(&name)).transpose()?;
    let start = parent.map(|parent| commit_of_work(cx, parent)).transpose()?;
    let prompt = match (args.prompt, parent) {
        (None, Some(parent)) => Some(briefing(cx, &run, parent)?),
        (given, _) => given,
    };
    let mut ports = runs.store.free_ports(cx)?;
    for model in models {
        let name = plan::free_name(
            plan::base_name(&model),
            &locked.get().lanes.iter().map(|lane| &lane.name).collect::<Vec<_>>(),
        );
        let mut lane = LaneRecord::planned(name, model, start.clone(), run.prompt_file().exists());
        lane.port = ports.take()?;
        lane.parent = parent.map(|parent| parent.name.clone());
        if let Some(prompt) = &prompt {
            let file = lane.prompt.insert(format!("prompt-{}", lane.name).into());
            files::write_durably(&run.own_folder().join(file), prompt)?;
        }
        locked.update(|record| record.lanes.push(lane))?;
    }
    drop(ports);

    let new = run.lanes.len()..locked.get().lanes.len();
    let opener = Opener { run: &locked, programs: &programs, carries_on: false };
    opener.reopen(cx, new.clone().map(|index| (index, Place::NewWindow)).collect(), &windows)?;
    Ok(launched(cx, &locked, new, notes))
}

/// On top of the run's base, from which the new lane's work is then measured as any other's is.
fn commit_of_work(cx: &Context, parent: Lane) -> Result<CommitId> {
    let git = Git::of(cx, parent.run)?;
    let tree = Work::of(&git, parent)?.on_base;
    let commit = git.commit_tree(&tree, [&parent.run.repo()?.base], "An earlier attempt at the task")?;
    git.retain(parent.run, [&commit])?;
    Ok(commit)
}

fn briefing(cx: &Context, run: &Run, parent: Lane) -> Result<String> {
    let task = files::read(&run.prompt_file())?.ok_or(Error::BadArgument {
        what: "The run",
        problem: "was launched with no task".into(),
        hint: "Give the new lane one with -p.",
    })?;
    let evidence = run.comparison()?.unwrap_or_default();
    let opening =
        "This folder already holds one attempt at that task, as its last commit. Finish and improve it.";
    let mut paragraphs = vec![task, "---".into(), opening.into()];
    if let Some(id) = evidence.table.candidate_of(&parent.name) {
        paragraphs.push(Feedback::of(run, &evidence, &Verdict::of(&evidence), id).message());
        paragraphs.extend(judges_findings(&evidence, id));
    }
    paragraphs.push(rivals(cx, &evidence, parent)?);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(paragraphs.join("\n\n"))
}
