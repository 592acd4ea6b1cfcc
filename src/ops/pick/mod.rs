//! `pick` and `undo`: a lane's work into the user's checkout, or onto a branch, and out again.

mod choice;
mod commit;
mod lines;
mod merge;
mod message;
mod rewrite;
mod undo;

use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
pub use undo::{UndoArgs, undo};

use self::commit::{Planned, usual_message, with_mends};
use self::merge::{Change, Merge, without};
use super::compare::check_merged;
use super::given;
use crate::compare::MergedCheck;
use crate::error::{Error, Problem, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{ScratchFolder, Windows, Work, observe};
use crate::names::{CommitId, LaneName, RunName, TreeId};
use crate::ops::outcome::{Completion, Conclusion};
use crate::ops::runs::Runs;
use crate::store::{Lane, Locked, Pick, Run, split_version};
use crate::{files, project};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PickArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// By default the winner of the last comparison. LANE@1 is a lane as it was before its first revision
    pub lane: Option<String>,
    /// Only the changes that match these pathspecs
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Option<Vec<String>>,
    /// Commit the lane's work, and nothing else, on your branch
    #[arg(long, action = SetTrue, conflicts_with_all = ["branch", "conflicts"])]
    pub commit: Option<bool>,
    /// Choose hunks at git's own prompt
    #[arg(long, action = SetTrue)]
    pub patch: Option<bool>,
    /// Make this branch of the work, and leave the checkout alone
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// For the commit that --commit or --branch makes
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Take the last pick back and apply this one, or do neither
    #[arg(long, action = SetTrue, conflicts_with = "branch")]
    pub instead: Option<bool>,
    /// Write conflict markers instead of refusing
    #[arg(long, action = SetTrue, conflicts_with = "branch")]
    pub conflicts: Option<bool>,
    /// Do not run the check where the result is not what was compared
    #[arg(long, action = SetTrue)]
    pub no_check: Option<bool>,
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
    /// Those of `files` that look like an agent's summaries or scratch.
    pub strays: Vec<String>,
    /// The commit that was made on the user's branch, or taken back.
    pub commit: Option<CommitId>,
    /// That commit's message. A dry run has it too.
    pub message: Option<String>,
    /// Why the files were picked and not committed.
    pub refusal: Option<Problem>,
    /// The check's outcome, where it was run because the files are not those that were compared.
    pub merged: Option<MergedCheck>,
    pub undone: bool,
    pub dry_run: bool,
    pub notes: Vec<String>,
}

impl Conclusion for Picked {
    fn completion(&self) -> Completion {
        Completion::done_if(
            self.conflicts.is_empty()
                && self.refusal.is_none()
                && self.merged.as_ref().is_none_or(|merged| merged.is_no_worse),
        )
    }
}

/// A part of one lane's work, on its way home.
struct Taken<'a> {
    locked: &'a Locked,
    lane: Lane<'a>,
    work: Work,
    /// The tree of the work's fork with that part.
    tree: TreeId,
    args: &'a PickArgs,
}

pub fn pick(cx: &Context, args: PickArgs) -> Result<Picked> {
    require_agreement(&args)?;
    let runs = Runs::of(cx)?;
    let [run, lane] = runs.sort_words([args.run.clone(), args.lane.clone()]);
    // An earlier version needs no worktree, and so outlasts `clean`.
    let is_version = lane.as_deref().is_some_and(|name| split_version(name).1.is_some());
    let locked =
        if is_version { runs.lock(&runs.find_any(run.as_deref())?)? } else { runs.open(run.as_deref())? };
    let run = locked.get();
    let mut notes = Vec::new();
    let (lane, version) = match lane {
        Some(name) => run.find_version(&name)?,
        None => (choice::winner(cx, &run, &mut notes)?, None),
    };
    let work = Work::at(&Git::of(cx, &run)?, lane, version)?;
    let tree = choice::part(cx, lane, &work, &args, &mut notes)?;
    notes.extend(work.circumstances.iter().map(ToString::to_string));
    let seen = Windows::of(cx, &run).and_then(|windows| observe(cx, lane, &windows));
    if !is_version && seen.is_ok_and(|seen| seen.state.is_under_way()) {
        notes.push(format!("{} is still working; this is its work so far.", lane.name));
    }

    let mut picked =
        Picked { notes, ..Picked::new(&run, &lane.name, given(args.branch.clone()), args.dry_run) };
    let whole = (tree == work.to && !is_version).then_some(&lane.name);
    let taken = Taken { locked: &locked, lane, work, tree, args: &args };
    let trees = match picked.branch.clone() {
        Some(branch) => taken.make_branch(cx, &branch, is_version, &mut picked)?,
        None => taken.merge_into_checkout(cx, &mut picked)?,
    };
    drop(locked);

    let is_sound = picked.conflicts.is_empty() && picked.refusal.is_none() && trees[0] != trees[1];
    if is_sound && !picked.dry_run && args.no_check != Some(true) && !run.is_archived() {
        match check_merged(cx, &run, trees.each_ref(), whole) {
            Ok(merged) => picked.merged = merged,
            Err(error) => picked.notes.push(format!("The result has not been checked. {error}")),
        }
    }
    Ok(picked)
}

fn require_agreement(args: &PickArgs) -> Result<()> {
    let [commits, is_instead, has_markers] =
        [args.commit, args.instead, args.conflicts].map(|flag| flag == Some(true));
    let [has_branch, has_message] = [&args.branch, &args.message].map(|text| given(text.clone()).is_some());
    let (what, problem, hint) = if has_message && !has_branch && !commits {
        ("The message", "has no commit, since a plain pick makes none", "Add --commit, or --branch NAME.")
    } else if has_branch && (is_instead || commits) {
        (
            "--branch",
            "leaves your checkout alone, which --instead and --commit do not",
            "Give one of the two.",
        )
    } else if commits && has_markers {
        ("--commit", "would commit the markers of --conflicts", "Give one of the two.")
    } else {
        return Ok(());
    };
    Err(Error::BadArgument { what, problem: problem.into(), hint })
}

/// Each way home returns the trees before and after it.
impl Taken<'_> {
    fn message(&self, cx: &Context, planned: &Planned) -> Result<String> {
        given(self.args.message.clone())
            .map_or_else(|| usual_message(cx, self.lane, &self.work, &self.tree, &planned.parent), Ok)
    }

    fn make_branch(
        &self,
        cx: &Context,
        branch: &str,
        is_version: bool,
        picked: &mut Picked,
    ) -> Result<[TreeId; 2]> {
        let Self { locked, lane, work, tree, args } = self;
        let git = Git::of(cx, lane.run)?;
        // A killed pick may have left that branch there.
        let scratch = ScratchFolder::for_commit(cx, lane.run)?;
        git.require_new_branch(branch)?;
        let is_one = is_version || given(args.message.clone()).is_some();
        let planned = Planned::for_branch(cx, *lane, work, tree, is_one)?;
        if !picked.dry_run {
            let tip = planned.commit_aside(cx, scratch, branch, &self.message(cx, &planned)?)?;
            git.retain(lane.run, [&tip])?;
            recorded(locked, picked, &tip, Vec::new(), || {
                Git::of(&cx.uncancellable(), lane.run)?.create_branch(branch, &tip)
            })?;
        }
        Ok([work.from.clone(), planned.tree])
    }

    fn merge_into_checkout(&self, cx: &Context, picked: &mut Picked) -> Result<[TreeId; 2]> {
        let Self { locked, lane, work, tree, args } = self;
        let run = lane.run;
        let instead_of = (args.instead == Some(true)).then(|| last_in_checkout(run)).transpose()?;
        // Work that began as an earlier pick, of this lane or of one that it was made from, would conflict with that.
        let line = std::iter::successors(Some(*lane), |lane| run.find_lane(lane.parent.as_ref()?).ok());
        let git = Git::new(cx, run.checkout());
        let left_out = git.changed_paths(tree, &work.to)?;
        let is_superseded = |pick: &Pick| {
            line.clone().any(|lane| lane.name == pick.lane)
                && without(&git, &pick.commit)
                    .is_ok_and(|(_, files)| !files.iter().any(|file| left_out.contains(file)))
        };
        let tree = &if args.commit == Some(true) { with_mends(cx, *lane, tree)? } else { tree.clone() };
        let is_last = |pick: &Pick| instead_of.is_some_and(|last| last.commit == pick.commit);
        let replaced = run
            .standing_picks()
            .rev()
            .filter(|pick| pick.branch.is_none() && (is_last(pick) || is_superseded(pick)));
        let replaces = Vec::from_iter(replaced.map(|pick| pick.commit.clone()));
        picked.instead_of = instead_of.map(|pick| pick.lane.clone());
        let instead_of = instead_of.map(|pick| &pick.commit);
        let change = Change {
            name: &lane.name,
            from: &work.fork,
            to: tree,
            adopted: Vec::new(),
            replaces: replaces.iter().collect(),
            instead_of,
        };

        let mut planned = None;
        if args.commit == Some(true) {
            let commit = Planned::on_head(cx, *lane, &change)?;
            planned = (commit.tree != git.tree_of(&commit.parent)?).then_some(commit);
        }
        let merge = Merge::plan(cx, run, change, args.conflicts == Some(true))?;
        picked.describe(&merge);
        picked.strays = self.strays(&git, &merge.files)?;
        picked.message = planned.as_ref().map(|planned| self.message(cx, planned)).transpose()?;
        picked.notes.extend(without_markers(&git, *lane, &merge)?);
        if !picked.dry_run && (!merge.files.is_empty() || planned.is_some()) {
            let kept = merge.keep(cx, &format!("picking {}", lane.name), instead_of)?;
            recorded(locked, picked, &kept, replaces.clone(), || merge.write(&kept))?;
            if let Some((planned, message)) = planned.as_ref().zip(picked.message.clone()) {
                let after = self.commit(cx, planned, &merge, kept, &message, picked)?;
                return Ok([merge.before.clone(), after]);
            }
        }
        Ok([merge.before.clone(), merge.after.clone()])
    }

    /// Commits the pick that is `kept`, and records how that went. Returns the checkout as the hooks left it.
    fn commit(
        &self,
        cx: &Context,
        planned: &Planned,
        merge: &Merge,
        kept: CommitId,
        message: &str,
        picked: &mut Picked,
    ) -> Result<TreeId> {
        cx.progress("Committing");
        let checkout = self.lane.run.checkout();
        match planned.commit_here(&Git::new(cx, checkout), &merge.after, message) {
            Ok(made) => picked.commit = Some(made),
            Err(error) => picked.refusal = Some(error.into()),
        }
        let steady = cx.uncancellable();
        let hooked = merge.keep_after_hooks(&steady, &kept, &planned.tree, picked.commit.as_ref())?;
        let amend = |pick: &mut Pick| {
            pick.commit = hooked.clone();
            pick.made = picked.commit.clone();
            pick.refused = pick.made.is_none().then_some(kept);
        };
        self.locked.update(|record| record.picks.last_mut().map_or((), amend))?;
        Git::new(&steady, checkout).tree_of(&hooked)
    }

    fn strays(&self, git: &Git, changed: &[PathBuf]) -> Result<Vec<String>> {
        let tests = project::TestFiles::new(None)?;
        let works_in_folders = changed.iter().any(|file| file.iter().count() > 1 && !tests.contains(file));
        let mut strays = Vec::new();
        for file in changed.iter().filter(|file| project::is_stray(file, works_in_folders)) {
            strays.extend(git.file_at(&self.work.from, file)?.is_none().then(|| file.display().to_string()));
        }
        Ok(strays)
    }
}

fn last_in_checkout(run: &Run) -> Result<&Pick> {
    run.standing_picks().rfind(|pick| pick.branch.is_none() && !pick.was_absent).ok_or(Error::BadArgument {
        what: "The run",
        problem: "has no pick in your checkout to replace".into(),
        hint: "Leave out --instead.",
    })
}

/// A note on each conflict that could get no markers.
fn without_markers(git: &Git, lane: Lane, merge: &Merge) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for file in &merge.conflicts {
        if !git.file_at(&merge.after, file)?.is_some_and(|text| text.contains("<<<<<<< ")) {
            let theirs = lane.path().join(file);
            let way = if files::exists(&theirs) {
                format!("copy {} over it", theirs.display())
            } else {
                "delete it".into()
            };
            notes.push(format!(
                "{} has no markers, as it is binary or one side deleted it. To take {}'s side, {way}.",
                file.display(),
                lane.name
            ));
        }
    }
    Ok(notes)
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
            strays: Vec::new(),
            commit: None,
            message: None,
            refusal: None,
            merged: None,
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
        made: None,
        refused: None,
        unknown: Default::default(),
    };
    locked.update(|record| record.picks.push(pick))?;
    make().inspect_err(|error| {
        if !matches!(error, Error::HalfWritten { .. }) {
            let _ = locked.update(|record| drop(record.picks.pop()));
        }
    })
}
