//! What a lane has used of its caps. Our code beside the agent writes the meter; this reads it.

use serde::Deserialize;
use serde_json::Map;

use super::Detail;
use crate::error::Result;
use crate::files;
use crate::store::Lane;

/// The cap that ended the lane's last turn.
pub fn cap_met(lane: Lane) -> Option<Detail> {
    #[derive(Deserialize)]
    struct Meter {
        met: Detail,
    }
    files::read_json(&lane.files().meter()).map(|Meter { met }| met)
}

/// Leaves what the lane has used as it is.
pub fn forget_cap_met(lane: Lane) -> Result<()> {
    let Some(mut meter) = files::read_json::<Map<_, _>>(&lane.files().meter()) else { return Ok(()) };
    meter.remove("met");
    files::write_json(&lane.files().meter(), &meter)
}
