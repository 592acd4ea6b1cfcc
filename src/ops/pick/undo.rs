//! Takes the last pick back by merging its reverse, so that later edits stay.

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::Deserialize;

use super::Picked;
use super::merge::{Change, Merge, reversal};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::ops::runs::Runs;
use crate::store::{Pick, Run};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UndoArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Write conflict markers instead of refusing
    #[arg(long, action = SetTrue)]
    pub conflicts: Option<bool>,
    /// Say what would change, and change nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
}

pub fn undo(cx: &Context, args: UndoArgs) -> Result<Picked> {
    let runs = Runs::of(cx)?;
    let locked = runs.lock(&runs.find_any(args.run.as_deref())?)?;
    let run = locked.get();
    for (index, pick) in run.picks.iter().enumerate().rev() {
        let mut undone = Picked { undone: true, ..Picked::new(&run, &pick.lane, None, args.dry_run) };
        let was_there = match &pick.branch {
            Some(branch) => delete_branch(&Git::of(cx, &run)?, pick, branch, &mut undone).map(|()| true)?,
            None => reverse(cx, &run, pick, args.conflicts.unwrap_or(false), &mut undone)?,
        };
        if !was_there && pick.was_absent {
            continue;
        }
        if !undone.dry_run {
            locked.update(|record| match was_there {
                true => {
                    record.picks.remove(index);
                }
                false => record.picks[index].was_absent = true,
            })?;
        }
        return Ok(undone);
    }
    Err(Error::NothingToUndo(run.name.to_string()))
}

fn delete_branch(git: &Git, pick: &Pick, branch: &str, undone: &mut Picked) -> Result<()> {
    match git.branch_tip(branch)? {
        Some(tip) if tip == pick.commit => undone.branch = Some(branch.to_owned()),
        Some(_) => undone.notes.push(format!("The branch {branch} has moved since the pick, so it stays.")),
        None => undone.notes.push(format!("The branch {branch} is gone already.")),
    }
    if undone.branch.is_some() && !undone.dry_run {
        git.delete_branch(branch)?;
    }
    Ok(())
}

/// Says whether the checkout had any of the pick.
fn reverse(cx: &Context, run: &Run, pick: &Pick, with_markers: bool, undone: &mut Picked) -> Result<bool> {
    let (before, adopted) = reversal(&Git::of(cx, run)?, &pick.commit, 1)?;
    let change = Change {
        name: "before-the-pick",
        from: &pick.commit,
        to: &before,
        adopted,
        replaces: Vec::new(),
        instead_of: None,
    };
    let merge = Merge::plan(cx, run, change, with_markers)?;
    let steady = cx.uncancellable();
    let git = Git::new(&steady, run.checkout());
    if let Some(made) = &pick.made {
        undone.commit = git.can_take_back(made)?.then(|| made.clone());
        let stays =
            || format!("Its commit {} stays, since it is pushed or is no longer the tip.", made.short());
        undone.notes.extend(undone.commit.is_none().then(stays));
    }
    if merge.files.is_empty() && undone.commit.is_none() {
        undone.notes.push(
            "Your checkout has none of that pick now. If it is stashed, undo again once it is back.".into(),
        );
        return Ok(false);
    }
    if !undone.dry_run {
        let kept = merge.keep(cx, &format!("undoing the pick of {}", pick.lane), Some(&pick.commit))?;
        merge.write(&kept)?;
        undone.commit.iter().try_for_each(|made| git.take_back(made))?;
    }
    undone.describe(&merge);
    if let Some(earlier) = run.picks.iter().rfind(|earlier| pick.replaces.contains(&earlier.commit)) {
        undone.notes.push(format!("The earlier pick of {} is back.", earlier.lane));
    }
    Ok(true)
}
