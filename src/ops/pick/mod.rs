//! `pick` and `undo`: a lane's work into the user's checkout, or onto a branch, and out again.

mod merge;
mod undo;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
pub use undo::{UndoArgs, undo};

use self::merge::{Change, Merge};
use super::given;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::lane::{Provided, Windows, Work, observe, worktree};
use crate::names::{CommitId, LaneName, RunName, TreeId};
use crate::ops::outcome::{Conclusion, Outcome};
use crate::ops::runs::Runs;
use crate::store::{Lane, Locked, Pick, Run};
use crate::text::excerpt;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PickArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    pub lane: Option<String>,
    /// Only the changes that match these pathspecs
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Option<Vec<String>>,
    /// Make this branch of the work, and leave the checkout alone
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Write conflict markers instead of refusing
    #[arg(long, action = SetTrue, conflicts_with = "branch")]
    pub conflicts: Option<bool>,
    /// Say what would change, and change nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
}

/// What a pick or an undo did.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Picked {
    pub name: RunName,
    pub lane: LaneName,
    pub checkout: PathBuf,
    /// The branch that was made or deleted, in which case no file was changed.
    pub branch: Option<String>,
    /// Relative to `checkout`.
    pub files: Vec<String>,
    /// The files that are left for the user to resolve.
    pub conflicts: Vec<String>,
    pub undone: bool,
    pub dry_run: bool,
    pub notes: Vec<String>,
}

impl Conclusion for Picked {
    fn outcome(&self) -> Outcome {
        Outcome::done_if(self.conflicts.is_empty())
    }
}

pub fn pick(cx: &Context, args: PickArgs) -> Result<Picked> {
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run, args.lane]);
    let locked = runs.open(run.as_deref())?;
    let run = locked.get();
    let lane = run.require_lane(lane.as_deref())?;
    worktree(lane)?;
    let work = Work::of(&Git::of(cx, &run)?, lane)?;
    if work.to == work.from {
        return Err(Error::NothingToPick(lane.name.to_string()));
    }
    let tree = chosen_part(cx, lane, &work, &args.paths.unwrap_or_default())?;

    let mut picked = Picked::new(&run, &lane.name, given(args.branch), args.dry_run);
    picked.notes.clone_from(&work.notes);
    let seen = Windows::of(cx, &run).and_then(|windows| observe(cx, lane, &windows));
    if seen.is_ok_and(|seen| seen.state.is_under_way()) {
        picked.notes.push(format!("{} is still working; this is its work so far.", lane.name));
    }

    if let Some(branch) = &picked.branch {
        let git = Git::of(cx, &run)?;
        git.require_new_branch(branch)?;
        if run.includes_changes {
            picked.notes.push("The branch begins with a commit of your uncommitted work at launch.".into());
        }
        if !picked.dry_run {
            let tip = commit(cx, lane, &work, &tree)?;
            keep(&git, &run, &tip)?;
            recorded(&locked, &picked, &tip, || {
                Git::of(&cx.uncancellable(), &run)?.create_branch(branch, &tip)
            })?;
        }
        return Ok(picked);
    }

    // Without the earlier picks of it, a lane that has worked on since does not conflict with itself.
    let is_replaced = |pick: &&Pick| tree == work.to && pick.lane == lane.name && pick.branch.is_none();
    let replaces = run.picks.iter().rev().filter(is_replaced).map(|pick| &pick.commit).collect();
    let to = Git::of(cx, &run)?
        .overlay(&tree, &work.from, |file| work.left_out.iter().any(|path| path == file))?;
    let change = Change { name: &lane.name, from: &work.fork, to: &to, adopted: Vec::new(), replaces };
    let merge = Merge::plan(cx, &run, change, args.conflicts.unwrap_or(false))?;
    if !picked.dry_run && !merge.files.is_empty() {
        recorded(&locked, &picked, &merge.keep(cx, &format!("picking {}", lane.name))?, || merge.write(cx))?;
    }
    picked.describe(&merge);
    Ok(picked)
}

impl Picked {
    fn new(run: &Run, lane: &LaneName, branch: Option<String>, dry_run: Option<bool>) -> Self {
        Self {
            name: run.name.clone(),
            lane: lane.clone(),
            checkout: run.checkout().to_owned(),
            branch,
            files: Vec::new(),
            conflicts: Vec::new(),
            undone: false,
            dry_run: dry_run.unwrap_or(false),
            notes: Vec::new(),
        }
    }

    fn describe(&mut self, merge: &Merge) {
        let shown = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        (self.files, self.conflicts) = (shown(&merge.files), shown(&merge.conflicts));
    }
}

/// The base with only the changes that match. Naming either side of a rename takes both.
fn chosen_part(cx: &Context, lane: Lane, work: &Work, pathspecs: &[String]) -> Result<TreeId> {
    if pathspecs.is_empty() {
        return Ok(work.to.clone());
    }
    let (here, top) = (files::resolved(&cx.host.cwd), lane.run.checkout());
    let is_inside = [top, &lane.path()].iter().any(|folder| here.starts_with(files::resolved(folder)));
    let (from_caller, git) = (Git::new(cx, if is_inside { &here } else { top }), Git::of(cx, lane.run)?);
    let mut matched = HashSet::new();
    for pathspec in pathspecs {
        let edits = from_caller.edits(&work.from, &work.to, std::slice::from_ref(pathspec))?;
        if edits.is_empty() {
            return Err(Error::NothingMatches(pathspec.clone()));
        }
        matched.extend(edits.into_iter().map(|edit| edit.path));
    }
    let changes = git.changes_between(&work.from, &work.to)?;
    let chosen = changes.iter().filter(|file| file.paths().any(|path| matched.contains(path)));
    let chosen: HashSet<&Path> = chosen.flat_map(|file| file.paths()).collect();
    git.overlay(&work.from, &work.to, |file| chosen.contains(file))
}

/// The whole of a lane keeps the lane's own commits, with one more for what they lack, unless one of
/// them holds a file that was provided.
fn commit(cx: &Context, lane: Lane, work: &Work, tree: &TreeId) -> Result<CommitId> {
    let (git, provided) = (Git::new(cx, lane.path()), Provided::of(lane).paths());
    let parent = match git.commit("HEAD")? {
        Some(head)
            if *tree == work.to
                && git.is_ancestor(&work.fork, &head)?
                && !git.touched(&work.fork, &head)?.iter().any(|file| provided.covers(file)) =>
        {
            head
        }
        _ => work.fork.clone(),
    };
    if git.tree_of(&parent)? == *tree {
        return Ok(parent);
    }
    let task = lane.prompt_file().map(|file| files::read(&file)).transpose()?.flatten().unwrap_or_default();
    let subject = task.lines().find(|line| !line.trim().is_empty()).unwrap_or(&lane.run.name);
    git.commit_as_user(tree, &parent, &format!("{}\n\nWritten by {}.", excerpt(subject, 72), lane.model))
}

fn keep(git: &Git, run: &Run, commit: &CommitId) -> Result<()> {
    git.set_ref(&run.ref_name(&format!("picks/{}", &commit[..12])), commit)
}

/// Records the pick, makes it, and takes the record back if that changes nothing.
fn recorded(
    locked: &Locked,
    picked: &Picked,
    commit: &CommitId,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let pick = Pick {
        lane: picked.lane.clone(),
        commit: commit.clone(),
        branch: picked.branch.clone(),
        was_absent: false,
        unknown: Default::default(),
    };
    locked.update(|record| record.picks.push(pick))?;
    make().inspect_err(|error| {
        if !matches!(error, Error::HalfWritten { .. }) {
            let _ = locked.update(|record| drop(record.picks.pop()));
        }
    })
}
