//! One module for each verb. An operation returns data and never prints.

pub mod clean;
pub mod compare;
pub mod diff;
pub mod doctor;
pub mod exec;
pub mod follow;
pub mod launch;
pub mod pick;
pub mod prune;
pub mod restore;
pub mod resume;
pub mod send;
pub mod stats;
pub mod status;
pub mod stop;
pub mod view;
pub mod visit;
pub mod wait;
pub mod whereabouts;

use std::path::Path;

use serde::Deserialize;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::store::Store;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct RunArgs {
    pub run: String,
}

/// A number of seconds or days from the caller.
fn duration(what: &'static str, seconds: f64) -> Result<std::time::Duration> {
    let hint = "Give a number, 0 or more.";
    std::time::Duration::try_from_secs_f64(seconds).map_err(|_| Error::BadArgument {
        what,
        problem: "is out of range".into(),
        hint,
    })
}

/// An agent can edit its lane, so for a folder inside one the settings are those of the checkout
/// that the lane came from, which may be a lane in its turn.
fn settings_for(cx: &Context, folder: &Path) -> Result<Settings> {
    let (store, mut folder, mut passed) = (Store::of(&cx.host)?, folder.to_owned(), Vec::new());
    while let Some(name) = store.run_around(&folder).filter(|name| !passed.contains(name))
        && let Some(run) = store.load(&name)?
    {
        folder.clone_from(&run.cwd);
        passed.push(name);
    }
    Settings::load(&cx.host, &folder)
}

/// Blank text counts as none.
fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}
