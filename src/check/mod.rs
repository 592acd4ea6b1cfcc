//! Runs the check on trees, in scratch worktrees.

mod checker;
mod circumstances;
mod pristine;
mod reporters;
mod trouble;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use checker::{Checker, Job, Printed};
pub use trouble::{cannot_run, hangs_as_a_watcher, is_dead};

use crate::config::ShellLine;
use crate::project::TestFiles;

/// How a run is checked, with the arguments and the settings resolved.
#[derive(Clone)]
pub struct CheckSpec {
    pub check: Option<ShellLine>,
    pub setup: Option<ShellLine>,
    /// With `auto` for the check and no set-up, the one to try if the check cannot run without.
    pub spare_setup: Option<ShellLine>,
    pub teardown: Option<ShellLine>,
    pub measure: Option<ShellLine>,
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

impl CheckSpec {
    pub fn is_test(&self, file: &Path) -> bool {
        self.tests.contains(file) || self.held_out.iter().any(|test| test == file)
    }
}
