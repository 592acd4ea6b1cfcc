//! `status` and `list`: how runs stand. Neither takes a lock or changes a lane.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::Serialize;

use super::RunArgs;
use super::view::RunView;
use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::lane::Windows;
use crate::store::{Archived, Store};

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
    let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
    Ok(Status { run: view.with_changes(cx, &run)? })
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
