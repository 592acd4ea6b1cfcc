//! What is left of a run for statistics, after everything else of it has been discarded.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::error::{Error, Result};
use crate::files;
use crate::names::ModelId;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub version: u64,
    pub id: String,
    /// The repository's git folder.
    pub repository: Option<PathBuf>,
    pub lanes: Vec<LaneSummary>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaneSummary {
    pub model: ModelId,
    pub cost: Option<f64>,
    pub seconds: Option<f64>,
    /// Whether it had changed something and passed the check, when last it was checked.
    pub passed: Option<bool>,
    pub picked: bool,
    /// Whether the judge put it first; absent where no judge chose a lane.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_best: Option<bool>,
}

impl Summary {
    pub const VERSION: u64 = 1;
}

impl Store {
    /// The first summary stands, since a second is made from what a killed prune left.
    pub fn remember_once(&self, summary: &Summary) -> Result<()> {
        let folder = self.root.join(".history");
        let file = folder.join(format!("{}.json", summary.id));
        files::create_private_folder(&folder)?;
        if file.exists() { Ok(()) } else { files::write_json_durably(&file, summary) }
    }

    /// The runs that have been pruned. A file that cannot be read is an entry of its own.
    pub fn remembered(&self) -> Result<Vec<Result<Summary>>> {
        let read = |file: PathBuf| {
            let summary = files::read_json::<Summary>(&file).filter(|read| read.version <= Summary::VERSION);
            summary.ok_or(Error::DamagedRecord { file, problem: "it is not a summary of a run".into() })
        };
        let listed = files::list(&self.root.join(".history"))?.into_iter();
        Ok(listed.filter(|file| file.extension().is_some_and(|kind| kind == "json")).map(read).collect())
    }
}
