//! What a lane has used of its caps. The runtime writes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Detail;
use crate::error::Result;
use crate::files;
use crate::store::Lane;

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct Reading {
    seconds: f64,
    /// By conversation, and of the latest request.
    costs: BTreeMap<String, f64>,
    step: f64,
    /// The cap that ended its last turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    met: Option<Detail>,
}

pub fn cap_met(lane: Lane) -> Option<Detail> {
    files::read_json::<Reading>(&lane.files().meter())?.met
}

/// Leaves what the lane has used as it is.
pub fn forget_cap_met(lane: Lane) -> Result<()> {
    let Some(reading) = files::read_json(&lane.files().meter()) else { return Ok(()) };
    files::write_json(&lane.files().meter(), &Reading { met: None, ..reading })
}
