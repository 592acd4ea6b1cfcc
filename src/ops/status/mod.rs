//! `status` and `list`: how runs stand. Neither takes a lock or changes a lane.

mod follow;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub use follow::{Follower, Update};
use serde::Serialize;

use super::RunArgs;
use super::outcome::Conclusion;
use super::runs::Runs;
use super::view::{CleanedRun, PreviewView, RunView, addresses};
use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::lane::{Windows, changes_to_repository};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Status {
    pub run: RunView,
    /// The dev servers that are running.
    pub previews: Vec<PreviewView>,
    /// What lanes have done to the hooks and the stash that they share with the user.
    pub notes: Vec<String>,
}

impl Conclusion for Status {}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listing {
    /// Newest first. Their lanes' `changes` are left out; `status` counts them.
    pub runs: Vec<RunView>,
    pub cleaned: Vec<CleanedRun>,
    /// The records that could not be read.
    pub unreadable: Vec<Problem>,
}

impl Conclusion for Listing {}

pub fn status(cx: &Context, args: RunArgs) -> Result<Status> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
    Ok(Status {
        run: view.with_changes(cx, &run)?,
        previews: addresses(&run),
        notes: changes_to_repository(cx, &run),
    })
}

pub fn list(cx: &Context) -> Result<Listing> {
    let runs = Runs::of(cx)?;
    let mut listing = list_live(cx)?;
    for run in &mut listing.runs {
        let stored = runs.store.load(&run.name)?;
        run.size = stored.map(|run| crate::files::disk_use(run.folder()) + crate::git::retained_bytes(&run));
    }
    for entry in runs.store.archived()? {
        match runs.load_cleaned(&entry) {
            Ok(run) => listing.cleaned.push(CleanedRun::new(entry, &run)),
            Err(error) => listing.unreadable.push(error.into()),
        }
    }
    Ok(listing)
}

fn list_live(cx: &Context) -> Result<Listing> {
    let mut listing = Listing { runs: Vec::new(), cleaned: Vec::new(), unreadable: Vec::new() };
    let mut servers = HashMap::new();
    for run in Runs::of(cx)?.live()? {
        let view = run.and_then(|run| {
            let windows = match servers.entry((run.tmux_socket.clone(), run.is_windowless)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Windows::of(cx, &run)?),
            };
            RunView::observed(cx, &run, windows)
        });
        cx.check_cancelled()?;
        match view {
            Ok(view) => listing.runs.push(view),
            Err(error) => listing.unreadable.push(error.into()),
        }
    }
    listing.runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
    Ok(listing)
}
