//! Verdicts and answers that have been paid for once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::files;
use crate::store::Run;

/// The place for whatever comes of one question.
pub(super) struct CacheEntry(PathBuf);

impl CacheEntry {
    /// Another release may hash otherwise, which only costs asking again.
    pub fn of(run: &Run, question: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        question.hash(&mut hasher);
        Self(run.checks_folder().join(format!("{:016x}.json", hasher.finish())))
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
