//! Which files have changed since a moment, by the file system's own clock.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::error::{At, Result};

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Moment(i64, i64);

impl Moment {
    /// That clock moves in steps, so this waits for the next: all that is written afterwards is later.
    pub fn now(folder: &Path) -> Result<Self> {
        let read = || tempfile::tempfile_in(folder)?.metadata().map(|found| Self::of(&found));
        let now = read().at("write in", folder)?;
        while read().at("write in", folder)? == now {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Ok(now)
    }

    /// Unlike the time of modification, this one cannot be set.
    fn of(found: &Metadata) -> Self {
        Self(found.ctime(), found.ctime_nsec())
    }

    /// A file's own time is asked too, since removing another link to it moves the first.
    pub fn precedes(self, found: &Metadata) -> bool {
        self < Self::of(found) && self < Self(found.mtime(), found.mtime_nsec())
    }
}
