//! One module for each verb. An operation returns data and never prints.

pub mod answer;
mod caller;
mod caps;
pub mod clean;
pub mod compare;
pub mod consent;
pub mod diff;
pub mod doctor;
pub mod exec;
pub mod launch;
pub mod outcome;
pub mod pick;
pub mod preview;
pub mod prune;
pub mod race;
pub mod read;
pub mod recover;
pub mod restore;
pub mod resume;
pub mod revise;
mod roster;
pub mod rule;
mod runs;
pub mod send;
pub mod stats;
pub mod status;
pub mod stop;
pub mod view;
pub mod visit;
pub mod wait;

use clap::Args;
use serde::Deserialize;

use self::consent::{settings_for, settings_of};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::store::Store;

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

/// For a call on a model's behalf.
pub fn require_outside_lanes(cx: &Context) -> Result<()> {
    match Store::of(&cx.host)?.run_around(&cx.host.cwd) {
        Some(run) => Err(Error::InsideLane(run.to_string())),
        None => Ok(()),
    }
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

/// Blank text counts as none.
fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The keys of the settings that will be used, from each key and whether an argument takes its place.
fn unless_given<const N: usize>(keys: [(&'static str, bool); N]) -> Vec<&'static str> {
    keys.into_iter().filter(|(_, is_given)| !is_given).map(|(key, _)| key).collect()
}
