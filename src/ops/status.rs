//! `status` and `list`: how runs stand. Neither takes a lock or changes a lane.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::Serialize;

use super::RunArgs;
use super::lane::{Windows, changes, observe};
use super::view::{LaneView, RunView};
use crate::error::{Problem, Result};
use crate::exec::{Context, default_jobs};
use crate::store::{Archived, Run, Store};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Status {
    pub run: RunView,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listing {
    /// Newest first. Their lanes' `changes` are left out; `status` counts them.
    pub runs: Vec<RunView>,
    pub cleaned: Vec<Archived>,
    /// The records that could not be read.
    pub unreadable: Vec<Problem>,
}

pub fn status(cx: &Context, args: RunArgs) -> Result<Status> {
    let run = Store::of(&cx.host)?.find(&args.run)?;
    let mut view = states(cx, &run, &Windows::of(cx, &run)?)?;
    add_changes(cx, &run, &mut view)?;
    Ok(Status { run: view })
}

pub fn list(cx: &Context) -> Result<Listing> {
    let store = Store::of(&cx.host)?;
    let mut listing = Listing { runs: Vec::new(), cleaned: store.archived()?, unreadable: Vec::new() };
    let mut servers = HashMap::new();
    for run in store.runs()? {
        let view = run.and_then(|run| {
            let windows = match servers.entry(run.tmux_socket.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Windows::of(cx, &run)?),
            };
            states(cx, &run, windows)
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

/// All but the changes, which cost far more to learn.
pub(super) fn states(cx: &Context, run: &Run, windows: &Windows) -> Result<RunView> {
    let lanes = run.each_lane().map(|lane| Ok(LaneView::observed(lane, observe(cx, lane, windows)?)));
    Ok(RunView::new(run, lanes.collect::<Result<_>>()?))
}

/// A lane whose changes cannot be counted has none to show, which is not the same as zero.
pub(super) fn add_changes(cx: &Context, run: &Run, view: &mut RunView) -> Result<()> {
    let counted = cx.parallel(default_jobs(), run.each_lane(), |cx, lane| changes(cx, lane).ok());
    view.lanes.iter_mut().zip(counted).for_each(|(lane, changes)| lane.changes = changes);
    cx.check_cancelled()
}
