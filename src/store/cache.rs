//! Checks' results and the judge's answers that have been paid for once.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Run;
use crate::error::Result;
use crate::{digest, files};

/// The place for whatever comes of one question.
pub struct CacheEntry(PathBuf);

impl CacheEntry {
    pub fn of(run: &Run, question: &impl Serialize) -> Self {
        Self(run.checks_folder().join(digest::of(question)).with_extension("json"))
    }

    pub fn log(&self) -> PathBuf {
        self.0.with_extension("log")
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        files::read_json(&self.0)
    }

    /// The log comes first.
    pub fn write(&self, answer: &impl Serialize) -> Result<()> {
        files::write_json(&self.0, answer)
    }

    pub fn write_log(&self, log: &str) -> Result<()> {
        files::create_folder(self.0.parent().unwrap_or(&self.0))?;
        files::write(&self.log(), log)
    }

    /// The log stays.
    pub fn remove(&self) -> Result<()> {
        files::remove(&self.0)
    }
}
