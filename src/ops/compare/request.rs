//! The caller's arguments and the settings, checked before any check runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::Deserialize;

use crate::config::Settings;
use crate::conventions::TestFiles;
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::names::ModelId;
use crate::ops::{duration, given};
use crate::plan::MAX_LANES;
use crate::store::Run;
use crate::{models, opencode};

const DEFAULT_SECONDS: f64 = 600.0;
/// Test runners use several processors each.
const MOST_DEFAULT_JOBS: usize = 4;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompareArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// A shell command that succeeds on good code; `check` in the settings by default
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// A model that orders the lanes which the checks leave tied
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// How many checks run at once; by default one for each processor, up to 4
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<usize>,
    /// The seconds that one check may take; `checkTimeout` in the settings, or 600
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Ignore the results and answers of earlier comparisons
    #[arg(long, action = SetTrue)]
    pub rerun: Option<bool>,
    /// Also write the comparison to this file, as one page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
}

pub(super) struct CompareRequest {
    pub check: Option<String>,
    pub setup: Option<String>,
    /// Where each of the two runs, below the top of a worktree.
    pub check_folder: PathBuf,
    pub setup_folder: PathBuf,
    pub tests: TestFiles,
    pub judge: Option<ModelId>,
    pub jobs: usize,
    pub time_limit: Duration,
    pub rerun: bool,
    pub html: Option<PathBuf>,
}

impl CompareRequest {
    pub fn new(cx: &Context, args: CompareArgs, run: &Run, settings: Settings) -> Result<Self> {
        let processors = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let jobs = args.jobs.unwrap_or(processors.min(MOST_DEFAULT_JOBS));
        if !(1..=MAX_LANES).contains(&jobs) {
            let hint = "Give a whole number from 1 to 32.";
            return Err(Error::BadArgument { what: "jobs", problem: format!("is {jobs}"), hint });
        }
        let seconds = args.timeout.or(settings.check_timeout.map(|seconds| seconds.get().into()));
        let html = args.html.map(|file| cx.host.cwd.join(file));
        if let Some(file) = &html {
            let folder = file.parent().unwrap_or(file);
            folder.read_dir().at("write the page in", folder)?;
        }
        let check = given(args.check);
        Ok(Self {
            check_folder: if check.is_some() {
                run.start_folder().into()
            } else {
                settings.folder_of("check")
            },
            setup_folder: settings.folder_of("setup"),
            check: check.or(given(settings.check)),
            setup: given(settings.setup),
            tests: TestFiles::new(settings.test_paths.as_deref())?,
            time_limit: duration("The timeout", seconds.unwrap_or(DEFAULT_SECONDS))?,
            judge: given(args.judge).map(|model| offered(cx, model)).transpose()?,
            jobs,
            rerun: args.rerun.unwrap_or(false),
            html,
        })
    }
}

fn offered(cx: &Context, model: String) -> Result<ModelId> {
    cx.progress("Checking the judge's model");
    let available = opencode::models(cx)?;
    Ok(models::validate(&[model], &available)?.remove(0))
}
