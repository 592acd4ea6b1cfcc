//! `add --branch` and `add --patch`: work that was done elsewhere becomes a lane with no agent.

use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;

use super::launched;
use super::{LaneOptions, LaunchArgs, LaunchRequest, Launched, record};
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::git::{Applied, Git, Refusal, Repository, of_series};
use crate::lane::{Opener, Place, Programs, prepare_repository, repo_at};
use crate::names::{CommitId, LaneName, ModelId, RunName, TreeId};
use crate::ops::runs::{Runs, under_a_free_name};
use crate::ops::settings_for;
use crate::store::{LaneRecord, Locked, Record, Run, Stage};
use crate::text::count;
use crate::{files, plan};

/// In bytes.
const LARGEST_PATCH: u64 = 64 << 20;

pub(super) enum Elsewhere {
    Branch(String),
    Patch(PathBuf),
}

/// A source's work as one commit on a base.
struct Brought {
    start: CommitId,
    note: Option<String>,
    /// That of its commits, where it had any.
    message: Option<String>,
}

pub(super) fn bring(
    cx: &Context,
    run: Option<&str>,
    source: &Elsewhere,
    task: Option<String>,
) -> Result<Launched> {
    let runs = Runs::of(cx)?;
    match (runs.find_if_any(run)?, run) {
        (Some(found), _) => join(cx, &runs, &found, source, task.as_deref()),
        (None, Some(name)) => begin(cx, &runs, name.to_owned(), source, task),
        (None, None) => {
            let words = task.clone().unwrap_or(source.lane_name().to_string());
            under_a_free_name(&words, |name| begin(cx, &runs, name, source, task.clone()))
        }
    }
}

fn join(cx: &Context, runs: &Runs, found: &Run, source: &Elsewhere, task: Option<&str>) -> Result<Launched> {
    let locked = runs.lock_live(found)?;
    let run = locked.get();
    plan::check_lane_count(run.lanes.len() + 1)?;
    if task.is_some() && run.prompt_file().exists() {
        let hint = "Leave out --prompt.";
        return Err(Error::BadArgument { what: "The run", problem: "has its task already".into(), hint });
    }
    let programs = Programs::find(cx, true, &[source.id()?])?;
    let Brought { start, note, message } = source.onto(cx, &Git::of(cx, &run)?, &run.repo()?.base)?;

    let name = plan::free_name(source.lane_name(), &Vec::from_iter(run.lanes.iter().map(|lane| &lane.name)));
    let mut lane = LaneRecord::planned(name, source.id()?, Some(start), false);
    let mut ports = runs.store.free_ports(cx)?;
    lane.port = ports.take()?;
    locked.update(|record| record.lanes.push(lane))?;
    drop(ports);

    let index = run.lanes.len();
    // A lane that fails to open says so itself.
    let _ = open(cx, &locked, &programs, index, task, message);
    Ok(launched(cx, &locked, index..index + 1, Vec::from_iter(note)))
}

fn begin(
    cx: &Context,
    runs: &Runs,
    name: String,
    source: &Elsewhere,
    task: Option<String>,
) -> Result<Launched> {
    let git = Git::new(cx, &cx.host.cwd);
    git.require_work_tree()?;
    let (root, git_dir) = git.locate()?;
    let git = git.at(&root);

    // The rest of the request is for the agents that may be added later.
    let settings = settings_for(cx, &cx.host.cwd, &["setup"])?;
    let args = LaunchArgs {
        session_name: name,
        options: LaneOptions {
            models: Some(vec![source.id()?.to_string()]),
            samples: Some(1.0),
            no_windows: Some(cx.host.locate("tmux").is_none()),
            ..LaneOptions::default()
        },
        ..LaunchArgs::default()
    };
    let request = LaunchRequest::new(args, &settings, settings.setup(&cx.host.cwd, &mut Vec::new()))?;
    let programs = Programs::find(cx, true, &[source.id()?])?;
    let lock = runs.store.lock_name(cx, &request.name)?;
    runs.require_free(&request.name, false)?;

    let base = source.base(&git, request.base.as_deref())?;
    let Brought { start, note, message } = source.onto(cx, &git, &base)?;
    let draft = Record {
        repo: Some(repo_at(cx, &programs, &cx.host.cwd, Repository { root, git_dir }, base)?),
        lanes: vec![LaneRecord::planned(source.lane_name(), source.id()?, Some(start), false)],
        ..record(cx, &request, &[])
    };
    let locked = runs.store.create(cx, runs.store.draft(draft), lock)?;
    let opened = prepare_repository(cx, &locked)
        .and_then(|()| open(cx, &locked, &programs, 0, task.as_deref(), message));
    if let Err(error) = opened {
        let run = locked.get();
        if run.lanes[0].stage == Stage::Planned {
            let _ = git.release(&[&run]);
            let _ = locked.discard();
        }
        return Err(error);
    }
    Ok(launched(cx, &locked, 0..1, note.into_iter().chain([what_next(&request.name)]).collect()))
}

fn open(
    cx: &Context,
    locked: &Locked,
    programs: &Programs,
    index: usize,
    task: Option<&str>,
    message: Option<String>,
) -> Result<()> {
    let run = locked.get();
    let stored = task.map_or(Ok(()), |task| files::write_durably(&run.prompt_file(), task));
    let kept = stored.and_then(|()| Git::of(cx, &run)?.retain(&run, run.lane(index).start()));
    if let Err(error) = kept {
        locked.update_lane(index, |lane| lane.error = Some((&error).into()))?;
        return Err(error);
    }
    Opener { run: locked, programs, carries_on: false }.open_one(cx, index, Place::Nowhere)?;
    message.map_or(Ok(()), |message| files::write(&run.lane(index).files().message(), message))
}

fn what_next(run: &RunName) -> String {
    format!("This began the run {run}. Add rivals to it, then: multi-model compare {run} --check auto")
}

impl Elsewhere {
    fn id(&self) -> Result<ModelId> {
        ModelId::try_from(match self {
            Self::Branch(revision) => format!("branch:{revision}"),
            Self::Patch(file) => format!("patch:{}", file.file_name().unwrap_or_default().display()),
        })
    }

    fn lane_name(&self) -> LaneName {
        match self {
            Self::Branch(revision) => plan::lane_name(revision.trim_start_matches("refs/heads/")),
            Self::Patch(file) => plan::lane_name(&file.file_stem().unwrap_or_default().to_string_lossy()),
        }
    }

    /// For a new run: `HEAD`, unless the user is on the very work that they bring.
    fn base(&self, git: &Git, setting: Option<&str>) -> Result<CommitId> {
        let base = match setting {
            Some(revision) => git.commit(revision)?.ok_or_else(|| Error::BadRevision(revision.into()))?,
            None => git.commit("HEAD")?.ok_or(Error::NoCommits)?,
        };
        if let Self::Branch(revision) = self
            && let Some(tip) = git.commit(revision)?
            && git.is_ancestor(&tip, &base)?
        {
            return Ok(git.fork_of_branch(&tip, &base)?.unwrap_or(base));
        }
        Ok(base)
    }

    fn onto(&self, cx: &Context, git: &Git, base: &CommitId) -> Result<Brought> {
        let before = git.tree_of(base)?;
        let (Applied { tree, message }, note) = match self {
            Self::Branch(revision) => self.merge_branch(git, revision, base)?,
            Self::Patch(file) => (self.apply_patch(cx, git, file, &before)?, None),
        };
        if tree == before {
            return Err(self.adds_nothing());
        }
        Ok(Brought {
            start: git.commit_tree(&tree, [base], &format!("The work of {}", self.id()?))?,
            note,
            message,
        })
    }

    /// Also returns which of its commits that took.
    fn merge_branch(&self, git: &Git, revision: &str, base: &CommitId) -> Result<(Applied, Option<String>)> {
        let tip = git.commit(revision)?.ok_or_else(|| Error::BadRevision(revision.into()))?;
        let fork = git.fork_of_branch(&tip, base)?.ok_or_else(|| self.adds_nothing())?;
        let merged =
            git.merge(&fork, [("base", &git.tree_of(base)?), (&self.lane_name(), &git.tree_of(&tip)?)])?;
        if !merged.conflicts.is_empty() {
            return Err(Error::DoesNotApply { what: self.name(), files: merged.conflicts });
        }
        let commits = git.commits_between(&fork, &tip)?;
        let note =
            format!("The lane holds the {} of {revision} since {}.", count(commits, "commit"), fork.short());
        let message = match commits {
            1 => Some(git.message_of(&tip)?),
            _ => of_series(git.subjects(&fork, &tip)?.lines()),
        };
        Ok((Applied { tree: merged.tree, message }, Some(note)))
    }

    fn apply_patch(&self, cx: &Context, git: &Git, file: &Path, tree: &TreeId) -> Result<Applied> {
        let mut patch = Vec::new();
        let opened = files::open_plain(&cx.host.cwd.join(file), LARGEST_PATCH);
        opened.and_then(|file| DecodeReaderBytes::new(file).read_to_end(&mut patch)).at("read", file)?;
        let cwd = files::resolved(&cx.host.cwd);
        let here = Repository::around(&cwd)
            .and_then(|repository| Some(cwd.strip_prefix(repository.root).ok()?.to_owned()));
        git.apply_patch(tree, &patch, &here.unwrap_or_default())?.map_err(|refusal| {
            let (problem, hint) = match refusal {
                Refusal::DoesNotApply(files) => return Error::DoesNotApply { what: self.name(), files },
                Refusal::NoDiff => {
                    ("holds no whole diff".into(), "Give what git diff, git format-patch or diff -u wrote.")
                }
                Refusal::Miscounted(line) => (
                    format!("has a line that its hunk does not count, {line:?}"),
                    "Make the patch again, or correct its @@ line.",
                ),
                Refusal::Omits(line) => (
                    format!("leaves a change out, {line:?}"),
                    "Make it with git diff --binary, or with diff -ruN.",
                ),
                Refusal::SeveralDiffs => (
                    "holds several diffs, in no known order".into(),
                    "Make it with git format-patch --stdout.",
                ),
                Refusal::NoContext => (
                    "has no context, so its lines could land in the wrong place".into(),
                    "Make it without -U0.",
                ),
                Refusal::FitsTwice(file) => (
                    format!("has a hunk that fits more than one place of {}", file.display()),
                    "Make it with more context, as by -U10, or add the work as a branch.",
                ),
                Refusal::Unplaced => (
                    "applies both in this folder and at the top".into(),
                    "Make it at the top of the checkout, without --relative, and add it from there.",
                ),
            };
            Error::BadArgument { what: "The patch", problem: format!("{} {problem}", file.display()), hint }
        })
    }

    fn adds_nothing(&self) -> Error {
        Error::BadArgument {
            what: "There is no work to add:",
            problem: format!(
                "{} changes nothing that the base lacks, or shares no history with it",
                self.name()
            ),
            hint: "Commit the work first, or give it as a patch.",
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Branch(revision) => revision.clone(),
            Self::Patch(file) => file.display().to_string(),
        }
    }
}
