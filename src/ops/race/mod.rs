//! `race`: launch, wait, compare and revise, in one command.

mod driver;
mod lineup;
mod news;
mod questions;
mod screen;
mod step;

use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::builder::TypedValueParser;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};

pub use self::screen::{Concluded, Lineup, Overview, RunOverview, conclude, lineup, overview};
use super::compare::{CompareArgs, CompareRequest, Comparison};
use super::launch::{LaunchArgs, Launched, launch_with};
use super::outcome::{Conclusion, Outcome};
use super::runs::{Runs, under_a_free_name};
use super::view::RunView;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::Windows;
use crate::store::{Race, Run};
use crate::text::listed;
use crate::{opencode, plan};

/// The run to take up, or only that one is to be.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum Continue {
    Flag(bool),
    Run(String),
}

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RaceArgs {
    /// What every lane is to do
    #[arg(required_unless_present = "continues")]
    pub task: Option<String>,
    /// Take up a race after Ctrl-C, a kill or a reboot, as it was asked for
    #[arg(long = "continue", value_name = "RUN", num_args = 0..=1, default_missing_value = "")]
    #[arg(value_parser = clap::builder::StringValueParser::new().map(Continue::Run))]
    #[serde(rename = "continue")]
    #[cfg_attr(test, ts(optional, type = "boolean | string"))]
    pub continues: Option<Continue>,
    /// With `continue`, the run
    #[arg(skip)]
    pub run: Option<String>,
    /// Names the run; a few words of the task by default
    #[arg(long, value_name = "RUN")]
    pub name: Option<String>,
    /// An id such as openai/gpt-5, a part that only one id has, or claude:MODEL or codex:MODEL. By default the default preset, or else those last used here
    #[arg(short, long = "model", value_name = "ID")]
    pub models: Option<Vec<String>>,
    /// An image, a PDF or a text file that goes to every lane with the task
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "files")]
    pub file: Option<Vec<PathBuf>>,
    /// A list of models from the settings, added to those that are named
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// Lanes for each model
    #[arg(long, value_name = "N")]
    pub samples: Option<u32>,
    /// The revision that lanes start from; HEAD by default
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Start the lanes with the checkout's uncommitted work
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub include_changes: Option<bool>,
    /// The opencode agent
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Approve whatever a lane asks for, unless the user's permissions deny it
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub auto_approve: Option<bool>,
    /// Stop a lane once it has spent this much, its subagents included
    #[arg(long, value_name = "DOLLARS")]
    pub max_cost: Option<f64>,
    /// Stop a lane once it has worked this long
    #[arg(long, value_name = "N")]
    pub max_minutes: Option<f64>,
    /// Refuse to start unless the lanes can be kept from writing to your checkout, as by default they are
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub sandbox: Option<bool>,
    /// On opencode 2, do without tmux: lanes get no windows
    #[arg(long, action = SetTrue)]
    pub no_windows: Option<bool>,
    /// The id of the conversation in opencode that is to hear the verdict
    #[arg(skip)]
    pub conversation: Option<String>,
    /// On opencode 2, start each lane from a copy of that conversation
    #[arg(skip)]
    pub with_conversation: Option<bool>,
    /// The command that runs the tests; `check` in the settings, or else the project's usual one
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// A test file of your own, which no lane sees or can change
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "tests")]
    pub test: Option<Vec<PathBuf>>,
    /// A shell command whose last number is shown for the base and for each result
    #[arg(long, value_name = "CMD")]
    pub measure: Option<String>,
    /// A model that weighs what the tests leave open, or "auto" for one of those that race
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Send the lanes their failures up to this many times, until one passes every test
    #[arg(long, value_name = "N")]
    pub rounds: Option<u8>,
    /// Also write the comparison to this file, as one page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Raced {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub run: RunView,
    /// What was announced as the lanes started.
    pub launch_notes: Vec<String>,
}

impl Conclusion for Raced {
    fn outcome(&self) -> Outcome {
        self.comparison.outcome()
    }
}

pub fn race(cx: &Context, args: RaceArgs) -> Result<Raced> {
    let wanted = match args.continues.clone() {
        None | Some(Continue::Flag(false)) => return begin(cx, args),
        Some(Continue::Flag(true)) => args.run,
        Some(Continue::Run(run)) => super::given(Some(run)).or(args.run),
    };
    let has_more = args.task.is_some()
        || args.models.is_some()
        || args.check.is_some()
        || args.judge.is_some()
        || args.rounds.is_some();
    if has_more {
        return Err(Error::BadArgument {
            what: "A race that is continued",
            problem: "goes on as it was asked for, and takes no task, models, check, judge or rounds".into(),
            hint: "Leave them out; `multi-model compare` takes another check or judge.",
        });
    }
    finish(cx, &Runs::of(cx)?.find(wanted.as_deref())?, true)
}

fn begin(cx: &Context, args: RaceArgs) -> Result<Raced> {
    let task = args.task.clone().unwrap_or_default();
    plan::check_prompt(&task)?;
    let used = super::unless_given([
        ("setup", false),
        ("check", args.check.is_some()),
        ("measure", args.measure.is_some()),
        ("judge", args.judge.is_some()),
        ("rounds", args.rounds.is_some()),
        ("samples", args.samples.is_some()),
        ("presets", args.models.is_some() && args.preset.is_none()),
    ]);
    let settings = super::settings_for(cx, &cx.host.cwd, &used)?.assuming_auto(&cx.host.cwd);
    let rounds = args.rounds.or(settings.rounds).unwrap_or(0);
    cx.progress("Checking the models");
    let available = opencode::models(cx)?;
    let cx = &cx.knowing_models(available.clone());
    let runs = Runs::of(cx)?;
    let models = lineup::models(cx, &runs, &args, &settings, &available)?;

    let comparing = CompareArgs {
        check: args.check,
        test: args.test,
        measure: args.measure,
        judge: args.judge,
        html: args.html,
        ..CompareArgs::default()
    };
    let CompareRequest { spec, judge, html, given, .. } =
        CompareRequest::ahead_of_launch(cx, comparing, settings)?;
    let race = Race { given, judge: Some(judge.name()), html, rounds, ..Race::default() };
    let launching = LaunchArgs {
        session_name: String::new(),
        models: Some(models),
        prompt: Some(task.clone()),
        file: args.file,
        samples: args.samples.map(f64::from),
        base: args.base,
        include_changes: args.include_changes,
        preset: args.preset,
        agent: args.agent,
        auto_approve: args.auto_approve,
        max_cost: args.max_cost,
        max_minutes: args.max_minutes,
        sandbox: args.sandbox,
        no_windows: args.no_windows,
        conversation: args.conversation,
        with_conversation: args.with_conversation,
        dry_run: None,
    };
    let launch =
        |session_name| launch_with(cx, LaunchArgs { session_name, ..launching.clone() }, Some(race.clone()));
    let launched = match args.name {
        Some(name) => launch(name)?,
        None => under_a_free_name(&task, launch)?,
    };
    announce(cx, &launched, spec.check.map(|check| check.line));

    let mut raced = finish(cx, &runs.find(Some(&launched.run.id))?, false)?;
    raced.comparison.notes.retain(|note| !launched.notes.contains(note));
    raced.launch_notes = launched.notes;
    Ok(raced)
}

fn announce(cx: &Context, Launched { run, notes, .. }: &Launched, check: Option<String>) {
    let models = listed(run.lanes.iter().map(|lane| &lane.model));
    cx.announce(format!("Racing {models} as {0}. Follow it with: multi-model watch {0}", run.name));
    for note in notes {
        cx.announce(note);
    }
    cx.announce(match check {
        Some(check) => format!("The check is `{check}`."),
        None => "No check is known for this project; give one with --check.".into(),
    });
}

fn finish(cx: &Context, run: &Run, may_reopen: bool) -> Result<Raced> {
    let comparison =
        driver::drive(cx, run, may_reopen).and_then(|comparison| questions::settle(cx, run, comparison));
    let comparison = comparison.map_err(|cause| match cause {
        Error::RunCleaned(_) | Error::RunStopped(_) => cause,
        _ => Error::RaceLeft { run: run.name.to_string(), cause: cause.into() },
    })?;
    let run = Runs::of(cx)?.reload_live(run)?;
    let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.with_changes(cx, &run)?;
    Ok(Raced { comparison, run: view, launch_notes: Vec::new() })
}
