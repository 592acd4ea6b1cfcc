//! Runs one command on one tree, in a scratch worktree: the check, a measure, a probe or a server.

mod checker;
mod circumstances;
mod preview;
mod pristine;
mod reporters;
mod server;
mod trouble;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use checker::{Checker, Job, Printed};
pub use preview::{Packages, Previewer};
pub use server::can_serve;
pub use trouble::{cannot_run, failed_outright, hangs_as_a_watcher};

use crate::config::{Settings, ShellLine};
use crate::error::Result;
use crate::project::TestFiles;

/// How a run is checked, with the arguments and the settings resolved.
#[derive(Clone)]
pub struct CheckSpec {
    pub check: Option<ShellLine>,
    pub setup: Option<ShellLine>,
    /// Where there is no set-up, the one to try if a command cannot run without.
    pub spare_setup: Option<ShellLine>,
    pub teardown: Option<ShellLine>,
    pub measure: Option<ShellLine>,
    /// With none, each tree is served by its usual command.
    pub preview: Option<ShellLine>,
    /// The paths of the pages to take pictures of.
    pub screenshots: Vec<String>,
    pub tests: TestFiles,
    /// The user's own tests, relative to the checkout, that lanes are not to hear of.
    pub held_out: Vec<PathBuf>,
    pub reports: TestFiles,
    pub report_patterns: Vec<String>,
    /// How many checks run at once.
    pub jobs: usize,
    pub time_limit: Duration,
    pub rerun: bool,
    /// Whether a judge is asked for a probe.
    pub probes: bool,
}

/// Test runners use several processors each.
const MOST_DEFAULT_JOBS: usize = 4;
const DEFAULT_SECONDS: u32 = 600;

impl CheckSpec {
    /// With no check yet, and all else as the settings have it. `cwd` is the folder of the launch.
    pub fn of(settings: &Settings, cwd: &Path) -> Result<Self> {
        let report_patterns = settings.test_reports.clone().unwrap_or_default();
        Ok(Self {
            check: None,
            setup: settings.setup(cwd, &mut Vec::new()),
            spare_setup: settings.spare_setup(cwd),
            teardown: settings.teardown(),
            measure: settings.measure(),
            preview: settings.preview(),
            screenshots: Vec::new(),
            tests: TestFiles::new(settings.test_paths.as_deref())?,
            held_out: Vec::new(),
            reports: TestFiles::reports(&report_patterns)?,
            report_patterns,
            jobs: std::thread::available_parallelism().map_or(1, usize::from).min(MOST_DEFAULT_JOBS),
            time_limit: Duration::from_secs(settings.check_timeout.map_or(DEFAULT_SECONDS, u32::from).into()),
            rerun: false,
            probes: settings.probe != Some(false),
        })
    }

    pub fn is_test(&self, file: &Path) -> bool {
        self.tests.contains(file) || self.held_out.iter().any(|test| test == file)
    }
}
