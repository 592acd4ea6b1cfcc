//! One module for each verb. An operation returns data and never prints.

pub mod answer;
mod caller;
mod caps;
pub mod clean;
pub mod compare;
pub mod diff;
pub mod doctor;
pub mod exec;
pub mod launch;
pub mod outcome;
pub mod pick;
pub mod prune;
pub mod race;
pub mod read;
pub mod restore;
pub mod resume;
pub mod revise;
mod runs;
pub mod send;
pub mod stats;
pub mod status;
pub mod stop;
pub mod view;
pub mod visit;
pub mod wait;
pub mod whereabouts;

use std::path::Path;

use clap::Args;
use serde::Deserialize;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::store::{Run, Store};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
}

#[derive(Debug, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct NoArgs {}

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

fn settings_of(cx: &Context, run: &Run) -> Result<Settings> {
    let settings = settings_for(cx, &run.cwd)?;
    Ok(if run.assumes_auto { settings.assuming_auto(&run.cwd) } else { settings })
}

/// Blank text counts as none.
fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}
