//! What is in a lane because we copied it there or set-up made it, and so is not the agent's work.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::Result;
use crate::files::{self, PathSet};
use crate::git::parse_status;
use crate::store::Lane;

pub struct Provided {
    top: PathBuf,
    pub copied: PathSet,
    made: PathSet,
    /// Tracked files that set-up changed, such as a lock file.
    edited: PathSet,
    set_up_at: Option<SystemTime>,
}

impl Provided {
    /// Set-up may run again among an agent's work, so only what appeared while it ran counts.
    pub fn of(lane: Lane) -> Self {
        let own = lane.files();
        let status = |file: PathBuf| parse_status(&std::fs::read(file).unwrap_or_default());
        let (before, after) = (status(own.before_set_up()), status(own.after_set_up()));
        let new = |after: &PathSet, before: &PathSet| {
            after.iter().filter(|path| !before.covers(path)).cloned().collect::<PathSet>()
        };
        let mut made = PathSet::read(&own.made());
        made.extend(new(&after.0, &before.0).iter().cloned());
        Self {
            top: lane.path(),
            copied: PathSet::read(&own.copied()),
            made,
            edited: new(&after.1, &before.1),
            set_up_at: modified(&own.after_set_up()),
        }
    }

    /// Keeps what is known of the last set-up, before another takes its place.
    pub(super) fn begin_set_up(lane: Lane) -> Result<()> {
        let own = lane.files();
        if own.after_set_up().exists() {
            Self::of(lane).made.write(&own.made())?;
        }
        files::remove(&own.after_set_up())
    }

    /// An untracked file stays ours whatever is done to it, since it may be a secret. A tracked one
    /// becomes work when it is edited again.
    pub fn contains(&self, path: &Path) -> bool {
        self.copied.covers(path)
            || self.made.covers(path)
            || (self.edited.covers(path) && !self.is_newer_than_set_up(path))
    }

    /// The untracked paths.
    pub fn paths(&self) -> PathSet {
        self.copied.iter().chain(self.made.iter()).cloned().collect()
    }

    fn is_newer_than_set_up(&self, path: &Path) -> bool {
        modified(&self.top.join(path)) > self.set_up_at
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().and_then(|found| found.modified()).ok()
}
