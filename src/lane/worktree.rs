//! A worktree that commands run in, a lane's or a check's, and how it stands to the user's checkout.

use std::path::{Path, PathBuf};

use crate::store::{Lane, Run};

pub struct Worktree<'a> {
    pub run: &'a Run,
    pub top: PathBuf,
    /// A folder outside the worktree for its build output.
    pub built: PathBuf,
}

impl<'a> Worktree<'a> {
    pub fn of(lane: Lane<'a>) -> Self {
        Self { run: lane.run, top: lane.path(), built: lane.files().built() }
    }

    /// Its own counterpart of a folder of the checkout, or the nearest above that it has.
    pub fn folder(&self, below_top: &Path) -> PathBuf {
        crate::files::nearest_folder(&self.top, below_top)
    }
}
