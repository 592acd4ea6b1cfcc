//! What later commands need of a run's latest comparison.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::error::Result;
use crate::files;
use crate::names::{LaneName, TreeId};

const TOLD: &str = "told";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LastComparison {
    /// The lane that the tests or the judge set apart.
    pub winner: Option<LaneName>,
    /// The verdict in a few words.
    pub verdict: String,
    pub lanes: BTreeMap<LaneName, LastResult>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LastResult {
    /// The base with its work, as it was compared.
    pub tree: TreeId,
    /// What was found, in words.
    pub findings: Vec<String>,
    pub shortfalls: Vec<Shortfall>,
}

/// A test that a lane breaks, or that a rival passes and it does not.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shortfall {
    pub test: String,
    pub why: String,
}

impl Run {
    pub fn last_comparison(&self) -> Option<LastComparison> {
        files::read_json(&self.own_folder.join("comparison.json"))
    }

    pub fn has_told_verdict(&self) -> bool {
        self.own_folder.join(TOLD).exists()
    }

    /// True for only one caller, ever.
    pub fn claim_telling(&self) -> bool {
        std::fs::File::create_new(self.own_folder.join(TOLD)).is_ok()
    }

    pub fn write_last_comparison(&self, comparison: &LastComparison) -> Result<()> {
        files::write_json(&self.own_folder.join("comparison.json"), comparison)
    }
}
