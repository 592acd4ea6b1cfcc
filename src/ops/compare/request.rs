//! The caller's arguments and the settings, checked before any check runs.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};

use crate::config::{AUTO, Settings, ShellLine};
use crate::conventions::TestFiles;
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::names::ModelId;
use crate::ops::{duration, given};
use crate::plan::MAX_LANES;
use crate::store::Run;
use crate::{files, models, opencode};

const DEFAULT_SECONDS: f64 = 600.0;
/// Test runners use several processors each.
const MOST_DEFAULT_JOBS: usize = 4;

/// As the judge, it overrides the setting.
pub const NO_JUDGE: &str = "none";

#[derive(Debug, Clone, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompareArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// A shell command that succeeds on good code, or "auto"; by default the run's last, or `check` in the settings
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// A model that weighs every result, or "none"; `judge` in the settings by default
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
    pub check: Option<ShellLine>,
    pub setup: Option<ShellLine>,
    /// With `auto` for the check and no set-up, the one to try if the check cannot run without.
    pub spare_setup: Option<ShellLine>,
    pub reports: TestFiles,
    pub report_patterns: Vec<String>,
    pub notes: Vec<String>,
    pub tests: TestFiles,
    pub judge: Option<ModelId>,
    pub jobs: usize,
    pub time_limit: Duration,
    pub rerun: bool,
    pub html: Option<PathBuf>,
}

impl CompareRequest {
    pub fn new(cx: &Context, args: CompareArgs, run: &Run, settings: Settings) -> Result<Self> {
        let check = chosen_check(run, given(args.check.clone()), settings.check())?;
        Self::with_check(cx, args, check, &run.cwd, settings)
    }

    pub fn with_check(
        cx: &Context,
        args: CompareArgs,
        mut check: Option<ShellLine>,
        cwd: &Path,
        settings: Settings,
    ) -> Result<Self> {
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
        let mut notes = Vec::new();
        let setup = settings.setup(cwd, &mut notes);
        let is_auto = check.as_ref().is_some_and(|check| check.line == AUTO);
        match settings.usual_check(cwd) {
            usual if is_auto => check = Some(usual.ok_or(Error::NoUsualCheck)?),
            _ if check.is_some() => {}
            Some(usual) => notes.push(format!(
                "Nothing was checked. With --check auto, the check would be `{}`.",
                usual.line
            )),
            None => notes
                .push("Nothing was checked. Give --check COMMAND, or set `check` in the settings.".into()),
        }
        let spare_setup = settings.usual_setup(cwd).filter(|_| is_auto && setup.is_none());
        let report_patterns = settings.test_reports.unwrap_or_default();
        Ok(Self {
            check,
            spare_setup,
            setup,
            reports: TestFiles::reports(&report_patterns)?,
            report_patterns,
            notes,
            tests: TestFiles::new(settings.test_paths.as_deref())?,
            time_limit: duration("The timeout", seconds.unwrap_or(DEFAULT_SECONDS))?,
            judge: given(args.judge)
                .or(given(settings.judge))
                .filter(|model| model != NO_JUDGE)
                .map(|model| offered(cx, model))
                .transpose()?,
            jobs,
            rerun: args.rerun.unwrap_or(false),
            html,
        })
    }
}

/// The last check that was given for a run stands until the one in the settings changes.
#[derive(Serialize, Deserialize)]
struct LastCheck {
    given: ShellLine,
    in_settings: Option<ShellLine>,
}

fn chosen_check(
    run: &Run,
    given: Option<String>,
    in_settings: Option<ShellLine>,
) -> Result<Option<ShellLine>> {
    let last = match given {
        Some(line) => {
            let given = ShellLine { line, folder: run.start_folder().into() };
            let last = LastCheck { given, in_settings: in_settings.clone() };
            files::write_json(&run.last_check_file(), &last).map(|()| Some(last))?
        }
        None => files::read_json(&run.last_check_file()),
    };
    Ok(last.filter(|last| last.in_settings == in_settings).map(|last| last.given).or(in_settings))
}

fn offered(cx: &Context, model: String) -> Result<ModelId> {
    cx.progress("Checking the judge's model");
    let available = opencode::models(cx)?;
    Ok(models::validate(&[model], &available)?.remove(0))
}
