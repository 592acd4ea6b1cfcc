//! `prune`: the one verb that discards work.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Problem, Result};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::store::{self, Archived, Store};

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PruneArgs {
    /// Days since the run was cleaned.
    pub older_than: f64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pruned {
    pub pruned: Vec<Archived>,
    /// Why others that were old enough are still there.
    pub skipped: Vec<Problem>,
}

pub fn prune(cx: &Context, args: PruneArgs) -> Result<Pruned> {
    let age = super::duration("The age", args.older_than * 24.0 * 60.0 * 60.0)?;
    let store = Store::of(&cx.host)?;
    let mut result = Pruned { pruned: Vec::new(), skipped: Vec::new() };
    let is_old =
        |entry: &Archived| u128::from(store::now().saturating_sub(entry.cleaned_at)) >= age.as_millis();
    for entry in store.archived()?.into_iter().filter(is_old) {
        match discard(cx, &store, &entry) {
            Ok(()) => result.pruned.push(entry),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => result.skipped.push(error.into()),
        }
    }
    Ok(result)
}

fn discard(cx: &Context, store: &Store, entry: &Archived) -> Result<()> {
    cx.check_cancelled()?;
    let _lock = store.lock_name(cx, &entry.name)?;
    let run = store.load_archived(entry)?;
    store.remember_once(&crate::lane::summary(&run))?;
    if let Ok(git) = Git::of(cx, &run) {
        git.delete_refs(&run.ref_name(""))?;
    }
    // The record goes last, so that the next prune can finish what this one does not.
    files::remove(&entry.folder.join("lanes"))?;
    files::remove(&entry.folder)
}
