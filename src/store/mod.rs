//! The data folder: where runs live, their records, and the locks between commands.

mod archive;
mod cache;
mod comparison;
mod history;
mod lane_files;
mod lock;
mod migration;
mod ports;
mod previews;
mod race;
mod record;
mod run;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use archive::Archived;
pub use cache::CacheEntry;
pub use history::{LaneSummary, Summary};
pub use lane_files::LaneFiles;
pub use lock::Lock;
pub use previews::Preview;
pub use race::{Race, Unsent};
pub use record::{
    Attachment, Caps, Kept, LaneRecord, Origin, Pick, Record, Repo, Stage, UnknownFields, Version,
};
pub use run::{Lane, Locked, REFS, Run, split_version};

use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::host::Host;
use crate::names::RunName;

/// The locks of one run beside that on its record. Most are also signals, which other commands watch.
#[derive(Debug, Clone, Copy)]
pub enum RunLock {
    /// Held by whoever uses the scratch worktrees, or writes the comparison.
    Scratch,
    /// Held while waiting for that, so that a race with nothing to check gives it up.
    Waiting,
    /// Held while previews are started or ended.
    Previews,
    /// Held while a pick's commit is made in a worktree of its own.
    Commit,
    /// Held by the one process that drives the race.
    Driver,
    /// Held by `stop` and by `clean`. Whatever checks or races then ends at once.
    Stopping,
    Cleaning,
}

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn of(host: &Host) -> Result<Self> {
        Ok(Self { root: host.opencode_data()?.join("multi-model") })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Holds the user's answer to whether races on a terminal are to have a judge.
    pub fn judge_answer(&self) -> PathBuf {
        self.root.join(".judge")
    }

    /// Holds a mark for each setting of a project's that the user has allowed.
    pub fn allowed_folder(&self) -> PathBuf {
        self.root.join(".allowed")
    }

    /// A run that exists only in memory until it is given to [`Store::create`].
    pub fn draft(&self, record: Record) -> Run {
        Run::live(self.root.join(&*record.name), record)
    }

    pub fn load(&self, name: &RunName) -> Result<Option<Run>> {
        Run::load(self.root.join(&**name))
    }

    /// Whether a command is changing the run at this moment.
    pub fn is_busy(&self, name: &RunName) -> bool {
        Lock::is_held(&self.root.join(".locks").join(name_lock(name)))
    }

    /// Every run that has not been cleaned. A record that cannot be read is an entry of its own.
    pub fn runs(&self) -> Result<Vec<Result<Run>>> {
        Ok(files::list(&self.root)?.into_iter().filter_map(|folder| Run::load(folder).transpose()).collect())
    }

    /// Held by whichever command may change the run of this name, or make one.
    pub fn lock_name(&self, cx: &Context, name: &RunName) -> Result<Lock> {
        self.lock(cx, &name_lock(name), &format!("the run {name}"))
    }

    /// Held while git adds or removes a worktree's entry, which it cannot do twice at once.
    /// One lock serves every repository, since a launch needs it before it knows which it is in.
    pub fn lock_worktrees(&self, cx: &Context) -> Result<Lock> {
        self.lock(cx, "worktrees", "git's list of worktrees")
    }

    pub fn hold(&self, cx: &Context, name: &RunName, role: RunLock) -> Result<Lock> {
        let (what, patience) = match role {
            RunLock::Driver => ("the race", Duration::from_secs(10)),
            RunLock::Commit => ("the commit", Duration::from_secs(60 * 60)),
            RunLock::Previews => ("the previews", Duration::from_secs(60 * 60)),
            _ => ("the checks", Duration::from_secs(60 * 60)),
        };
        Lock::acquire_within(cx, self.path_of(name, role), &format!("{what} of {name}"), patience)
    }

    pub fn is_held(&self, name: &RunName, role: RunLock) -> bool {
        Lock::is_held(&self.path_of(name, role))
    }

    fn path_of(&self, name: &RunName, role: RunLock) -> PathBuf {
        self.root.join(".locks").join(format!("{role:?}-{name}").to_lowercase())
    }

    /// Held from reading a user's checkout until its files have been changed.
    pub fn lock_checkouts(&self, cx: &Context) -> Result<Lock> {
        self.lock(cx, "checkouts", "your checkout")
    }

    fn lock(&self, cx: &Context, name: &str, what: &str) -> Result<Lock> {
        Lock::acquire(cx, self.root.join(".locks").join(name), what)
    }

    /// Gives the lanes their ports and writes the first record.
    pub fn create(&self, cx: &Context, mut run: Run, lock: Lock) -> Result<Locked> {
        let mut ports = self.free_ports(cx)?;
        for lane in &mut run.record.lanes {
            lane.port = ports.take()?;
        }
        let run = Locked::new(run, lock);
        let create = || {
            files::create_private_folder(run.get().own_folder())?;
            run.update(|_| ())
        };
        match create() {
            Ok(()) => Ok(run),
            Err(error) => run.discard().and(Err(error)),
        }
    }

    /// The folder of the run that `path` is inside, if any. A lane is known by its folder alone.
    pub fn run_around(&self, path: &Path) -> Option<RunName> {
        let path = files::resolved(path);
        let name = path.strip_prefix(files::resolved(&self.root)).ok()?.iter().next()?;
        RunName::try_from(name.to_str()?.to_owned()).ok()
    }
}

/// Names that differ only in letter case share a folder on macOS.
fn name_lock(name: &RunName) -> String {
    format!("run-{}", name.to_lowercase())
}

/// Milliseconds since 1970, the unit of every time in a record.
pub fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub fn now() -> u64 {
    millis(SystemTime::now())
}

/// For names that must not repeat; not for secrets.
pub fn random_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}
