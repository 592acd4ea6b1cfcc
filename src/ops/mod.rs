//! One module for each verb. An operation returns data and never prints.

pub mod doctor;
mod lane;
pub mod launch;
pub mod view;
pub mod whereabouts;

use crate::config::Settings;
use crate::error::Result;
use crate::exec::Context;
use crate::store::Store;

/// The settings for the caller's folder. An agent can edit its lane, so inside one they are read
/// from the checkout that the lane came from.
fn settings_here(cx: &Context, store: &Store) -> Result<Settings> {
    let around = store.run_around(&cx.host.cwd).map(|name| store.load(&name)).transpose()?.flatten();
    Settings::load(&cx.host, around.as_ref().map_or(&cx.host.cwd, |run| &run.cwd))
}
