//! `prune`: the one verb that discards work.

use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::{Conclusion, Outcome};
use super::runs::Runs;
use super::view::CleanedRun;
use crate::error::{Error, Problem, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::store::{self, Archived};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PruneArgs {
    /// Only runs cleaned at least this many days ago
    #[arg(long, value_name = "DAYS")]
    pub older_than: f64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pruned {
    pub pruned: Vec<CleanedRun>,
    /// Why others that were old enough are still there.
    pub skipped: Vec<Problem>,
}

impl Conclusion for Pruned {
    fn outcome(&self) -> Outcome {
        Outcome::done_if(self.skipped.is_empty())
    }
}

pub fn prune(cx: &Context, args: PruneArgs) -> Result<Pruned> {
    let age = super::duration("The age", args.older_than * 24.0 * 60.0 * 60.0)?;
    let runs = Runs::of(cx)?;
    let mut result = Pruned { pruned: Vec::new(), skipped: Vec::new() };
    let is_old =
        |entry: &Archived| u128::from(store::now().saturating_sub(entry.cleaned_at)) >= age.as_millis();
    for entry in runs.store.archived()?.into_iter().filter(is_old) {
        match discard(cx, &runs, entry) {
            Ok(run) => result.pruned.push(run),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => result.skipped.push(error.into()),
        }
    }
    Ok(result)
}

fn discard(cx: &Context, runs: &Runs, entry: Archived) -> Result<CleanedRun> {
    cx.check_cancelled()?;
    let _lock = runs.store.lock_name(cx, &entry.name)?;
    let run = runs.load_cleaned(&entry)?;
    runs.store.remember_once(&crate::lane::summary(&run))?;
    if let Ok(git) = Git::of(cx, &run) {
        git.delete_refs(&run.ref_name(""))?;
    }
    // The record goes last, so that the next prune can finish what this one does not.
    files::remove(&entry.folder.join("lanes"))?;
    files::remove(&entry.folder)?;
    Ok(CleanedRun::new(entry, &run))
}
