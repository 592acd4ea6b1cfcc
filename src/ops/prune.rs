//! `prune`: the one verb that discards work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::{Completion, Conclusion};
use super::runs::Runs;
use super::view::CleanedRun;
use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::store::{self, Archived, Run};

/// git reads all our refs for each command, so runs go together. Each keeps a lock file open meanwhile.
const BATCH: usize = 100;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PruneArgs {
    /// Only runs cleaned at least this many days ago
    #[arg(long, value_name = "DAYS")]
    pub older_than: f64,
    /// In every repository, and not only this one
    #[arg(long, action = SetTrue)]
    pub all: Option<bool>,
    /// Say what would go, and discard nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Pruned {
    pub pruned: Vec<CleanedRun>,
    /// Why others that were old enough are still there.
    pub skipped: Vec<Problem>,
    /// How many that were old enough belong to other repositories, and stay.
    pub elsewhere: usize,
    pub dry_run: bool,
}

impl Conclusion for Pruned {
    fn completion(&self) -> Completion {
        Completion::done_if(self.skipped.is_empty())
    }
}

pub fn prune(cx: &Context, args: PruneArgs) -> Result<Pruned> {
    let age = super::duration("The age", args.older_than * 24.0 * 60.0 * 60.0)?;
    let runs = Runs::of(cx)?;
    let dry_run = args.dry_run == Some(true);
    let mut result = Pruned { pruned: Vec::new(), skipped: Vec::new(), elsewhere: 0, dry_run };
    let is_old =
        |entry: &Archived| u128::from(store::now().saturating_sub(entry.cleaned_at)) >= age.as_millis();
    let old: Vec<_> = runs.store.archived()?.into_iter().filter(is_old).collect();
    for batch in old.chunks(BATCH) {
        let names = BTreeSet::from_iter(batch.iter().map(|entry| &entry.name));
        let locks: BTreeMap<_, _> =
            names.into_iter().map(|name| (name, runs.store.lock_name(cx, name))).collect();
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        for entry in batch.iter().filter(|entry| locks[&entry.name].is_ok()) {
            match runs.load_cleaned(entry) {
                Ok(run) if args.all != Some(true) && !runs.caller.owns(&run) => result.elsewhere += 1,
                Ok(run) if dry_run => result.pruned.push(CleanedRun::new(entry.clone(), &run)),
                Ok(run) => by_repository.entry(place_of(&run)).or_default().push((entry, run)),
                Err(error) => result.skipped.push(error.into()),
            }
        }
        for together in by_repository.values() {
            result.skipped.extend(discard(cx, &runs, together, &mut result.pruned).err().map(Problem::from));
        }
        cx.check_cancelled()?;
        result.skipped.extend(locks.into_values().filter_map(Result::err).map(Problem::from));
    }
    Ok(result)
}

/// The runs share a repository.
fn discard(
    cx: &Context,
    runs: &Runs,
    together: &[(&Archived, Run)],
    pruned: &mut Vec<CleanedRun>,
) -> Result<()> {
    together.iter().try_for_each(|(_, run)| runs.store.remember_once(&crate::lane::summary(run, true)))?;
    if let Some(git) = together.iter().find_map(|(_, run)| Git::of(cx, run).ok()) {
        git.release(&Vec::from_iter(together.iter().map(|(_, run)| run)))?;
    }
    for (entry, run) in together {
        let shown = CleanedRun::new((*entry).clone(), run);
        // The record goes last, so that the next prune can finish what this one does not.
        files::remove(&entry.folder.join("lanes"))?;
        files::remove(&entry.folder)?;
        pruned.push(shown);
    }
    Ok(())
}

/// A folder may have held one repository after another.
fn place_of(run: &Run) -> (PathBuf, Option<PathBuf>) {
    (run.checkout().to_owned(), run.repo.as_ref().map(|repo| repo.git_dir.clone()))
}
