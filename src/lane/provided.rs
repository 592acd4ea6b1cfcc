//! What is in a lane because we copied it there or set-up made it, and so is not the agent's work.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::Result;
use crate::files::{self, PathSet};
use crate::git::{Git, parse_status};
use crate::opencode::only_added_schema;
use crate::store::Lane;

pub struct Provided {
    top: PathBuf,
    checkout: PathBuf,
    pub copied: PathSet,
    made: PathSet,
    /// Tracked files that set-up changed, such as a lock file.
    edited: PathSet,
    copied_at: Option<SystemTime>,
    set_up_at: Option<SystemTime>,
}

impl Provided {
    /// Set-up may run again among an agent's work, so only what appeared while it ran counts.
    pub fn of(lane: Lane) -> Self {
        let own = lane.files();
        let status = |file: PathBuf| parse_status(&fs::read(file).unwrap_or_default());
        let before = status(own.before_set_up());
        let after = status(own.after_set_up());
        let new = |after: &PathSet, before: &PathSet| {
            after.iter().filter(|path| !before.covers(path)).cloned().collect::<PathSet>()
        };
        let mut made = PathSet::read(&own.made());
        made.extend(new(&after.0, &before.0));
        let mut edited = PathSet::read(&own.edited());
        edited.extend(new(&after.1, &before.1));
        Self {
            top: lane.path(),
            checkout: lane.run.checkout().to_owned(),
            copied_at: modified(&own.copied()),
            copied: PathSet::read(&own.copied()),
            made,
            edited,
            set_up_at: modified(&own.after_set_up()),
        }
    }

    /// Keeps what is known of the last set-up, before another takes its place.
    pub(super) fn begin_set_up(lane: Lane) -> Result<()> {
        let own = lane.files();
        if own.after_set_up().exists() {
            let known = Self::of(lane);
            known.made.write(&own.made())?;
            let untouched = known.edited.iter().filter(|file| !known.is_newer_than_set_up(file));
            untouched.cloned().collect::<PathSet>().write(&own.edited())?;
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

    /// The copied files that are not as the checkout has them, whichever side changed.
    fn differing_copies(&self) -> Vec<PathBuf> {
        let differs = |file: &&PathBuf| {
            let [own, users] = [&self.top, &self.checkout].map(|top| top.join(file));
            let stamp = |file: &Path| file.metadata().ok().map(|found| (found.len(), found.modified().ok()));
            own.is_file() && stamp(&own) != stamp(&users) && !files::same_bytes(&own, &users).unwrap_or(false)
        };
        self.copied.iter().filter(differs).cloned().collect()
    }

    /// Whether set-up made this folder, and nothing in it has been written, added or removed since.
    pub(super) fn is_as_set_up(&self, folder: &Path) -> bool {
        let is_untouched = |entry: walkdir::Result<walkdir::DirEntry>| {
            entry.is_ok_and(|entry| modified(entry.path()).is_some_and(|time| Some(time) <= self.set_up_at))
        };
        self.made.covers(folder) && walkdir::WalkDir::new(self.top.join(folder)).into_iter().all(is_untouched)
    }

    /// The copied files that the agent changed.
    pub fn edited_copies(&self) -> Vec<PathBuf> {
        let mut edited = self.differing_copies();
        edited.retain(|file| {
            let [own, users] =
                [&self.top, &self.checkout].map(|top| files::read(&top.join(file)).ok().flatten());
            modified(&self.top.join(file)) > self.copied_at.max(self.set_up_at)
                && !only_added_schema(&users.unwrap_or_default(), &own.unwrap_or_default())
        });
        edited
    }

    /// Those of the lane's `ignored` paths that the checkout would not ignore. Tools' caches ignore themselves.
    pub fn hidden(&self, git: &Git, mut ignored: Vec<PathBuf>) -> Vec<PathBuf> {
        let in_lane = |path: &Path| self.top.join(path);
        let caches: PathSet = self_ignoring(&ignored).collect();
        ignored.retain(|path| {
            !self.contains(path) && !caches.covers(path) && !in_lane(path).join(".gitignore").exists()
        });
        // git refuses to answer for a path behind a link, and with no checkout there is nobody to ask.
        let users = git.at(&self.checkout).ignored_among(
            ignored.iter().filter(|path| !files::is_past_link(&self.checkout, &path.join("x"))),
        );
        let users: PathSet = users.unwrap_or_default().into_iter().collect();
        ignored.retain(|path| !users.covers(path));
        ignored
    }

    fn is_newer_than_set_up(&self, path: &Path) -> bool {
        self.set_up_at.is_some() && modified(&self.top.join(path)) > self.set_up_at
    }
}

/// The folders that ignore themselves, which git lists entry by entry.
fn self_ignoring(ignored: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let folders = ignored.iter().filter(|path| path.ends_with(".gitignore")).filter_map(|path| path.parent());
    folders.filter(|folder| *folder != "").map(Path::to_owned)
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().and_then(|found| found.modified()).ok()
}
