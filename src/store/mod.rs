//! The data folder: where runs live, their records, and the locks between commands.

mod archive;
mod history;
mod lane_files;
mod lock;
mod migration;
mod ports;
mod record;
mod run;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

pub use archive::Archived;
pub use history::{LaneSummary, Summary};
pub use lane_files::LaneFiles;
pub use lock::Lock;
pub use record::{Basis, Kept, LaneRecord, Pick, Record, Stage, UnknownFields};
pub use run::{Lane, Locked, Run};

use crate::error::{Error, Kind, Result};
use crate::exec::Context;
use crate::host::Host;
use crate::names::RunName;
use crate::{files, models};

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

    /// A run that exists only in memory until it is given to [`Store::create`].
    pub fn draft(&self, record: Record) -> Run {
        Run::live(self.root.join(&*record.name), record)
    }

    pub fn load(&self, name: &RunName) -> Result<Option<Run>> {
        Run::load(self.root.join(&**name))
    }

    /// The run that the user means by `name`.
    pub fn find(&self, name: &str) -> Result<Run> {
        let name = RunName::parse(name)?;
        match self.load(&name)? {
            Some(run) => Ok(run),
            None if self.newest_archived(&name).is_ok() => Err(Error::RunCleaned(name.to_string())),
            None => {
                let known: Vec<_> =
                    self.runs()?.into_iter().flatten().map(|run| run.name.to_string()).collect();
                Err(Error::Unknown {
                    kind: Kind::Run,
                    close: models::suggest(&name, &known),
                    name: name.to_string(),
                })
            }
        }
    }

    /// As [`Store::find`], in order to change it.
    pub fn open(&self, cx: &Context, name: &str) -> Result<Locked> {
        let lock = self.lock_name(cx, &RunName::parse(name)?)?;
        Ok(Locked::new(self.find(name)?, lock))
    }

    /// As [`Store::open`], or else the newest cleaned run of that name.
    pub fn open_or_cleaned(&self, cx: &Context, name: &str) -> Result<Locked> {
        let parsed = RunName::parse(name)?;
        let lock = self.lock_name(cx, &parsed)?;
        let run = match self.find(name) {
            Err(Error::RunCleaned(_)) => self.load_archived(&self.newest_archived(&parsed)?),
            found => found,
        };
        Ok(Locked::new(run?, lock))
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

    /// Held by whoever uses or removes the run's scratch worktrees. Other commands go on meanwhile.
    pub fn lock_scratch(&self, cx: &Context, name: &RunName) -> Result<Lock> {
        self.lock(cx, &format!("scratch-{}", name.to_lowercase()), &format!("the checks of {name}"))
    }

    /// Held from reading a user's checkout until its files have been changed.
    pub fn lock_checkouts(&self, cx: &Context) -> Result<Lock> {
        self.lock(cx, "checkouts", "your checkout")
    }

    fn lock(&self, cx: &Context, name: &str, what: &str) -> Result<Lock> {
        Lock::acquire(cx, self.root.join(".locks").join(name), what)
    }

    pub fn require_free(&self, name: &RunName) -> Result<()> {
        match self.load(name) {
            Ok(None) => Ok(()),
            _ => Err(Error::RunExists(name.to_string())),
        }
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
