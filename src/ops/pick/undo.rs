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
    let pick = run.picks.last().ok_or_else(|| Error::NothingToUndo(run.name.to_string()))?;
    let git = Git::of(cx, &run)?;
    let mut undone = Picked { undone: true, ..Picked::new(&run, &pick.lane, None, args.dry_run) };

    if let Some(branch) = &pick.branch {
        match git.branch_tip(branch)? {
            Some(tip) if tip == pick.commit => undone.branch = Some(branch.clone()),
            Some(_) => {
                undone.notes.push(format!("The branch {branch} has moved since the pick, so it stays."))
            }
            None => undone.notes.push(format!("The branch {branch} is gone already.")),
        }
        if undone.branch.is_some() && !undone.dry_run {
            git.delete_branch(branch)?;
        }
    } else {
        let (before, adopted) = reversal(&git, &pick.commit)?;
        let change = Change {
            name: "before-the-pick",
            from: &pick.commit,
            to: &before,
            adopted,
            replaces: Vec::new(),
        };
        let merge = Merge::plan(cx, &run, change, args.conflicts.unwrap_or(false))?;
        if !undone.dry_run {
            merge.keep(cx, &format!("undoing the pick of {}", pick.lane))?;
            merge.write(cx)?;
        }
        undone = undone.with(&merge);
    }
    if !undone.dry_run {
        locked.update(|record| drop(record.picks.pop()))?;
    }
    Ok(undone)
}
