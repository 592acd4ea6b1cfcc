//! `pick` and `undo`: a lane's work into the user's checkout, or onto a branch, and out again.

mod commit;
mod lines;
mod merge;
mod rewrite;
mod undo;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
pub use undo::{UndoArgs, undo};

use self::commit::commit;
use self::merge::{Change, Merge};
use super::given;
use crate::compare::present_results;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::lane::{Windows, Work, observe, worktree};
use crate::names::{CommitId, LaneName, RunName, TreeId};
use crate::ops::outcome::{Completion, Conclusion};
use crate::ops::runs::Runs;
use crate::ops::view::RunView;
use crate::store::{Lane, Locked, Pick, Run};
use crate::text::listed;
use crate::verdict::Verdict;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PickArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// By default the winner of the last comparison
    pub lane: Option<String>,
    /// Only the changes that match these pathspecs
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Option<Vec<String>>,
    /// Make this branch of the work, and leave the checkout alone
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// For the commit that --branch makes
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Take the last pick back and apply this one, or do neither
    #[arg(long, action = SetTrue, conflicts_with = "branch")]
    pub instead: Option<bool>,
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
    /// The lane whose pick it took back.
    pub instead_of: Option<LaneName>,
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
    fn completion(&self) -> Completion {
        Completion::done_if(self.conflicts.is_empty())
    }
}

pub fn pick(cx: &Context, args: PickArgs) -> Result<Picked> {
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run, args.lane]);
    let locked = runs.open(run.as_deref())?;
    let run = locked.get();
    let (lane, grounds) = match lane {
        Some(name) => (run.find_lane(&name)?, None),
        None => winner(cx, &run)?,
    };
    let branch = given(args.branch);
    let message = given(args.message);
    let is_instead = args.instead == Some(true);
    if message.is_some() && branch.is_none() {
        let hint = "Add --branch NAME, or commit the picked changes yourself.";
        return Err(Error::BadArgument {
            what: "The message",
            problem: "has no commit, since a plain pick makes none".into(),
            hint,
        });
    }
    worktree(lane)?;
    let work = Work::of(&Git::of(cx, &run)?, lane)?;
    let paths = args.paths.unwrap_or_default();
    // Whoever names paths has chosen to take a part.
    if paths.is_empty() && !work.left_out.is_empty() {
        return Err(Error::WorkLeftOut(work.left_out));
    }
    if work.to == work.from {
        return Err(Error::NothingToPick(lane.name.to_string()));
    }
    let tree = chosen_part(cx, lane, &work, &paths)?;

    let to = Git::of(cx, &run)?
        .overlay(&tree, &work.from, |file| work.left_out.iter().any(|path| path == file))?;

    let mut picked = Picked::new(&run, &lane.name, branch, args.dry_run);
    picked.notes.extend(grounds.into_iter().chain(work.circumstances.iter().map(ToString::to_string)));
    let seen = Windows::of(cx, &run).and_then(|windows| observe(cx, lane, &windows));
    if seen.is_ok_and(|seen| seen.state.is_under_way()) {
        picked.notes.push(format!("{} is still working; this is its work so far.", lane.name));
    }

    match picked.branch.clone() {
        Some(_) if is_instead => {
            let problem = "replaces a pick in your checkout, and --branch makes none".into();
            return Err(Error::BadArgument { what: "--instead", problem, hint: "Give one of the two." });
        }
        Some(branch) => {
            let git = Git::of(cx, &run)?;
            git.require_new_branch(&branch)?;
            if !picked.dry_run {
                let tip = commit(cx, lane, &work, &to, message)?;
                git.retain(&run, [&tip])?;
                recorded(&locked, &picked, &tip, Vec::new(), || {
                    Git::of(&cx.uncancellable(), &run)?.create_branch(&branch, &tip)
                })?;
            }
        }
        None => {
            let instead_of = if is_instead { Some(last_in_checkout(&run)?) } else { None };
            // Without the earlier picks of it, a lane that has worked on since does not conflict with itself.
            let is_superseded =
                |pick: &Pick| tree == work.to && pick.lane == lane.name && pick.branch.is_none();
            let is_last = |pick: &Pick| instead_of.is_some_and(|last| last.commit == pick.commit);
            let replaced = run.standing_picks().rev().filter(|pick| is_last(pick) || is_superseded(pick));
            let change = Change {
                name: &lane.name,
                from: &work.fork,
                to: &to,
                adopted: Vec::new(),
                replaces: replaced.map(|pick| &pick.commit).collect(),
                instead_of: instead_of.map(|pick| &pick.commit),
            };
            picked.instead_of = instead_of.map(|pick| pick.lane.clone());
            merge_into_checkout(cx, &locked, lane, change, args.conflicts == Some(true), &mut picked)?;
        }
    }
    Ok(picked)
}

fn last_in_checkout(run: &Run) -> Result<&Pick> {
    run.standing_picks().rfind(|pick| pick.branch.is_none() && !pick.was_absent).ok_or(Error::BadArgument {
        what: "The run",
        problem: "has no pick in your checkout to replace".into(),
        hint: "Leave out --instead.",
    })
}

fn merge_into_checkout(
    cx: &Context,
    locked: &Locked,
    lane: Lane,
    change: Change,
    with_markers: bool,
    picked: &mut Picked,
) -> Result<()> {
    let replaces = change.replaces.iter().copied().cloned().collect();
    let instead_of = change.instead_of;
    let merge = Merge::plan(cx, lane.run, change, with_markers)?;
    if !picked.dry_run && !merge.files.is_empty() {
        let kept = merge.keep(cx, &format!("picking {}", lane.name), instead_of)?;
        recorded(locked, picked, &kept, replaces, || merge.write(&kept))?;
    }
    picked.describe(&merge);

    let git = Git::of(cx, lane.run)?;
    for file in &merge.conflicts {
        if !git.file_at(&merge.after, file)?.is_some_and(|text| text.contains("<<<<<<< ")) {
            let theirs = lane.path().join(file);
            let way = if files::exists(&theirs) {
                format!("copy {} over it", theirs.display())
            } else {
                "delete it".into()
            };
            picked.notes.push(format!(
                "{} has no markers, as it is binary or one side deleted it. To take {}'s side, {way}.",
                file.display(),
                lane.name
            ));
        }
    }
    Ok(())
}

/// Also returns a note, where it is less than a winner. With no choice, a user who is there is asked.
fn winner<'a>(cx: &Context, run: &'a Run) -> Result<(Lane<'a>, Option<String>)> {
    let lanes: Vec<_> = run.lanes.iter().map(|lane| lane.name.to_string()).collect();
    let why = match run.comparison()? {
        None => "the run has not been compared",
        Some(evidence) if evidence.results() != present_results(cx, run)? => {
            "the verdict is old: a lane has changed since the last comparison"
        }
        _ if RunView::observed(cx, run, &Windows::of(cx, run)?)?.is_at_work() => "a lane is still at work",
        Some(evidence) => {
            let outcome = Verdict::of(&evidence).outcome;
            if let Some(choice) = outcome.choice() {
                let lane = run.find_lane(evidence.table.name(choice))?;
                let note = format!("{} is no clear winner, but it is the only sound result.", lane.name);
                return Ok((lane, outcome.winner().is_none().then_some(note)));
            }
            "the last comparison has no winner"
        }
    };
    let question = format!("No lane was named, and {why}. Which do you take: {}?", listed(&lanes));
    match cx.ask(&question)?.filter(|reply| !reply.is_empty()) {
        Some(reply) => Ok((run.find_lane(&reply)?, None)),
        None => Err(Error::NoWinner { why, lanes }),
    }
}

impl Picked {
    fn new(run: &Run, lane: &LaneName, branch: Option<String>, dry_run: Option<bool>) -> Self {
        Self {
            name: run.name.clone(),
            lane: lane.clone(),
            instead_of: None,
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
        self.files = shown(&merge.files);
        self.conflicts = shown(&merge.conflicts);
    }
}

/// The base with only the changes that match. Naming either side of a rename takes both.
fn chosen_part(cx: &Context, lane: Lane, work: &Work, pathspecs: &[String]) -> Result<TreeId> {
    if pathspecs.is_empty() {
        return Ok(work.to.clone());
    }
    let here = files::resolved(&cx.host.cwd);
    let top = lane.run.checkout();
    let is_inside = [top, &lane.path()].iter().any(|folder| here.starts_with(files::resolved(folder)));
    let from_caller = Git::new(cx, if is_inside { &here } else { top });
    let git = Git::of(cx, lane.run)?;
    let is_exclusion =
        |pathspec: &&String| [":!", ":^", ":(exclude"].iter().any(|start| pathspec.starts_with(start));
    for pathspec in pathspecs.iter().filter(|pathspec| !is_exclusion(pathspec)) {
        if from_caller.edits(&work.from, &work.to, std::slice::from_ref(pathspec))?.is_empty() {
            return Err(Error::NothingMatches(pathspec.clone()));
        }
    }
    let matched: HashSet<_> =
        from_caller.edits(&work.from, &work.to, pathspecs)?.into_iter().map(|edit| edit.path).collect();
    if matched.is_empty() {
        return Err(Error::NothingMatches(pathspecs.join(" ")));
    }
    let changes = git.changes_between(&work.from, &work.to)?;
    let chosen = changes.iter().filter(|file| file.paths().any(|path| matched.contains(path)));
    let chosen: HashSet<&Path> = chosen.flat_map(|file| file.paths()).collect();
    git.overlay(&work.from, &work.to, |file| chosen.contains(file))
}

/// Records the pick, makes it, and takes the record back if that changes nothing.
fn recorded(
    locked: &Locked,
    picked: &Picked,
    commit: &CommitId,
    replaces: Vec<CommitId>,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let pick = Pick {
        lane: picked.lane.clone(),
        commit: commit.clone(),
        branch: picked.branch.clone(),
        was_absent: false,
        replaces,
        unknown: Default::default(),
    };
    locked.update(|record| record.picks.push(pick))?;
    make().inspect_err(|error| {
        if !matches!(error, Error::HalfWritten { .. }) {
            let _ = locked.update(|record| drop(record.picks.pop()));
        }
    })
}
