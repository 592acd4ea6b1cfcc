//! The caller's arguments and the settings, checked once, before any check runs.

use std::path::{Path, PathBuf};

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::Deserialize;

use super::judges::JudgeChoice;
use crate::check::CheckSpec;
use crate::config::{AUTO, Settings, ShellLine};
use crate::error::{At, Error, Result};
use crate::evidence::{Circumstance, Evidence, Given};
use crate::exec::Context;
use crate::git::{Git, Repository};
use crate::ops::{duration, given, settings_of, unless_given};
use crate::plan::MAX_LANES;
use crate::store::Run;
use crate::{browser, files};

const MOST_SCREENSHOTS: usize = 8;

#[derive(Debug, Clone, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompareArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: CompareOptions,
    /// How many checks run at once; by default one for each processor, up to 4
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<usize>,
    /// The seconds that one check may take; `checkTimeout` in the settings, or 600
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Ignore the results and answers of earlier comparisons
    #[arg(long, action = SetTrue)]
    pub rerun: Option<bool>,
}

/// What `compare` and `race` both take.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
#[command(about = None, long_about = None)]
pub struct CompareOptions {
    /// The command that runs the tests, or "auto" for the project's usual one; by default the last one given
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// A test file of your own, which no lane sees or can change
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "tests")]
    pub test: Option<Vec<PathBuf>>,
    /// A shell command whose last number is shown for the base and for each result
    #[arg(long, value_name = "CMD")]
    pub measure: Option<String>,
    /// Take pictures of this page of a web project, such as /, on the base and on each result
    #[arg(long, value_name = "PATH")]
    #[serde(alias = "screenshots")]
    pub screenshot: Option<Vec<String>>,
    /// A model that weighs what the tests leave open, "auto" or "none"; `judge` in the settings by default
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Also write the comparison to this file, as one page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
    /// Show all that was found, and not only one screen
    #[arg(long, action = SetTrue)]
    pub details: Option<bool>,
}

pub struct CompareRequest {
    pub spec: CheckSpec,
    pub judge: JudgeChoice,
    pub html: Option<PathBuf>,
    /// What later comparisons are to keep of the arguments, and `check` in the settings as they were given.
    pub given: Given,
    pub check_in_settings: Option<String>,
    pub unchecked: Option<Circumstance>,
    pub wants_details: bool,
    /// Whether this very call asks to see them, so that the page is opened.
    pub wants_pictures: bool,
}

impl CompareOptions {
    /// Those that later comparisons keep. A test must be a file of `checkout`.
    pub fn given(&self, cx: &Context, checkout: &Path) -> Result<Given> {
        let inside = |file: &PathBuf| {
            let whole = files::resolved(&cx.host.cwd.join(file));
            let inside = whole.strip_prefix(checkout).ok().filter(|_| whole.is_file());
            inside.map(Path::to_owned).ok_or_else(|| Error::BadArgument {
                what: "The test",
                problem: format!("{} is not a file in {}", file.display(), checkout.display()),
                hint: "Put it where the project's other tests are; it need not be committed.",
            })
        };
        let tests = self.test.as_ref().map(|tests| tests.iter().map(inside).collect()).transpose()?;
        // An empty measure, or an empty path, takes the last away.
        let screenshots = self.screenshot.as_deref().map(paths_of_pages).transpose()?;
        Ok(Given { check: given(self.check.clone()), tests, measure: self.measure.clone(), screenshots })
    }
}

impl CompareRequest {
    /// What is not given is as for the `earlier` comparison, or else as for the run's race.
    pub fn new(cx: &Context, args: CompareArgs, run: &Run, earlier: Option<Evidence>) -> Result<Self> {
        let own = args.options.given(cx, run.checkout())?;
        let before = earlier.as_ref().map(|earlier| earlier.given.clone());
        let mut before = before.or(run.race.as_ref().map(|race| race.given.clone())).unwrap_or_default();
        let used = unless_given([
            ("setup", false),
            ("check", own.check.is_some() || before.check.is_some()),
            ("measure", own.measure.is_some() || before.measure.is_some()),
            ("preview", own.screenshots.as_ref().or(before.screenshots.as_ref()).is_none_or(Vec::is_empty)),
            ("judge", args.options.judge.is_some()),
        ]);
        let settings = settings_of(cx, run, &used)?;
        // The last check that was given stands until the one in the settings changes.
        if earlier
            .is_some_and(|earlier| earlier.check_in_settings != settings.check().map(|check| check.line))
        {
            before.check = None;
        }
        Self::resolve(cx, args, own.or(before), &run.cwd, settings)
    }

    /// Before there is a run, so that a race is refused before it spends.
    pub fn ahead_of_launch(cx: &Context, args: CompareArgs, settings: Settings) -> Result<Self> {
        let checkout =
            Repository::around(&cx.host.cwd).map_or(cx.host.cwd.clone(), |repository| repository.root);
        let given = args.options.given(cx, &checkout)?;
        for test in given.tests.iter().flatten() {
            if Git::new(cx, &checkout).file_at("HEAD", test)?.is_some() {
                cx.notice(format!("The lanes can read {} as it is committed.", test.display()));
            }
        }
        Self::resolve(cx, args, given, &cx.host.cwd, settings)
    }

    /// `cwd` is the folder of the launch.
    fn resolve(
        cx: &Context,
        args: CompareArgs,
        given_now: Given,
        cwd: &Path,
        settings: Settings,
    ) -> Result<Self> {
        let mut spec = CheckSpec::of(&settings, cwd)?;
        let jobs = args.jobs.unwrap_or(spec.jobs);
        if !(1..=MAX_LANES).contains(&jobs) {
            let hint = "Give a whole number from 1 to 32.";
            return Err(Error::BadArgument { what: "jobs", problem: format!("is {jobs}"), hint });
        }
        let mut check =
            given_now.check.clone().map(|line| ShellLine::typed_in(cwd, line)).or(settings.check());
        if check.as_ref().is_some_and(|check| check.line == AUTO) {
            check = Some(settings.usual_check(cwd).ok_or(Error::NoUsualCheck)?);
        }
        let unchecked = check
            .is_none()
            .then(|| Circumstance::Unchecked(settings.usual_check(cwd).map(|usual| usual.line)));
        if let Some(line) = given_now.measure.clone() {
            spec.measure = given(Some(line)).map(|line| ShellLine::typed_in(cwd, line));
        }
        if let Some(seconds) = args.timeout {
            spec.time_limit = duration("The timeout", seconds)?;
        }
        let screenshots = given_now.screenshots.clone().unwrap_or_default();
        let wants_pictures = args.options.screenshot.is_some() && !screenshots.is_empty();
        if wants_pictures {
            browser::find(&cx.host)?;
        }
        let held_out = given_now.tests.clone().unwrap_or_default();
        let spec = CheckSpec { check, screenshots, held_out, jobs, rerun: args.rerun == Some(true), ..spec };
        Ok(Self {
            spec,
            html: args.options.html.map(|file| page_file(cx, &file)).transpose()?,
            check_in_settings: settings.check().map(|check| check.line),
            judge: JudgeChoice::of(cx, given(args.options.judge), given(settings.judge))?,
            given: given_now,
            unchecked,
            wants_pictures,
            wants_details: args.options.details == Some(true),
        })
    }
}

fn paths_of_pages(named: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for path in named.iter().cloned().filter_map(|path| given(Some(path))) {
        if path.split('?').next().is_some_and(|start| start.contains("://")) {
            let hint = "Give only the path, such as /settings. Each result has an address of its own.";
            return Err(Error::BadArgument {
                what: "The screenshot",
                problem: format!("{path} is a whole address"),
                hint,
            });
        }
        let path = format!("/{}", path.trim_start_matches('/'));
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    if paths.len() > MOST_SCREENSHOTS {
        return Err(Error::Limit { what: "The number of pages".into(), limit: "8" });
    }
    Ok(paths)
}

fn page_file(cx: &Context, given: &Path) -> Result<PathBuf> {
    let file = cx.host.cwd.join(given);
    if file.is_dir() || given.as_os_str().as_encoded_bytes().ends_with(b"/") {
        let problem = format!("{} is a folder", given.display());
        return Err(Error::BadArgument {
            what: "The page",
            problem,
            hint: "Name a file, such as verdict.html.",
        });
    }
    let folder = file.parent().unwrap_or(&file);
    tempfile::tempfile_in(folder).at("write the page in", folder)?;
    Ok(file)
}
