//! What a race was asked to do, and how far it has come. It is written before each step that costs money.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::evidence::Given;
use crate::files;
use crate::names::LaneName;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Race {
    pub given: Given,
    /// As it was given, so it may be `auto` or `none`.
    pub judge: Option<String>,
    pub html: Option<PathBuf>,
    /// How many times the lanes may be sent their failures, and how many times they have been.
    pub rounds: u8,
    pub rounds_begun: u8,
    /// The lanes that may not have been sent the last round's message yet.
    pub unsent: Vec<Unsent>,
    /// That round is for the best lane alone, which gets its faults and its rivals' work too.
    pub is_improving: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    pub lane: LaneName,
    /// What it had used as the round began. If it has used more, it has had the message.
    pub tokens: Option<u64>,
}

impl Run {
    /// What the race's driver last said that it is doing.
    pub fn race_progress(&self) -> Option<String> {
        files::read(&self.own_folder.join("progress")).ok().flatten()
    }

    /// It is only for show, so a failure is none.
    pub fn write_race_progress(&self, message: &str) {
        let _ = files::write(&self.own_folder.join("progress"), message);
    }

    /// `results` stands for every lane's work.
    pub fn has_told_verdict(&self, results: &str) -> bool {
        self.own_folder.join(format!("told-{results}")).exists()
    }

    /// True for only one caller for each set of results.
    pub fn claim_telling(&self, results: &str) -> bool {
        std::fs::File::create_new(self.own_folder.join(format!("told-{results}"))).is_ok()
    }
}
