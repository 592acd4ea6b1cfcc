//! The file that holds a run's latest comparison. `pick`, `revise`, the judge and every screen work from it.

use std::io::BufReader;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::{Run, migration};
use crate::error::{At, Error, Result};
use crate::evidence::Evidence;
use crate::files;

const FILE: &str = "table.json";

impl Run {
    /// It holds the user's rulings, so one that cannot be read is an error, and is not written over.
    pub fn comparison(&self) -> Result<Option<Evidence>> {
        let file = self.own_folder.join(FILE);
        if !file.exists() {
            return Ok(migration::comparison_of_version_2(self));
        }
        match read::<Evidence>(&file)? {
            Evidence { version, .. } if version > Evidence::VERSION => {
                Err(Error::NewerRecord { file, version })
            }
            evidence if evidence.version == 1 => Ok(Some(migration::from_table_1(evidence, read(&file)?))),
            evidence => Ok(Some(evidence)),
        }
    }

    pub fn write_comparison(&self, evidence: &Evidence) -> Result<()> {
        files::write_json_durably(&self.own_folder.join(FILE), evidence)
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_reader(BufReader::new(std::fs::File::open(file).at("read", file)?))
        .map_err(|error| Error::DamagedRecord { file: file.into(), problem: error.to_string() })
}
