//! `race`: launch, wait, compare and revise, in one command.

mod driver;
mod lineup;
mod news;
mod screen;
mod step;

use clap::Args;
use clap::builder::TypedValueParser;
use serde::Deserialize;

pub use self::screen::{Lineup, Overview, RunOverview, VerdictInShort, conclude, lineup, overview};
use super::compare::{CompareArgs, CompareOptions, CompareRequest, JudgeChoice, Report, offer_judge};
use super::launch::{LaneOptions, LaunchArgs, Launched, launch_with};
use super::runs::{Runs, under_a_free_name};
use super::view::RunView;
use crate::check::can_serve;
use crate::config::AUTO;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::{Windows, is_opencodes};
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
    #[command(flatten)]
    #[serde(flatten)]
    pub lanes: LaneOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub comparing: CompareOptions,
    /// Up to this many more rounds, until the best lane passes every test and has no fault
    #[arg(long, value_name = "N")]
    pub rounds: Option<u8>,
}

/// A race that has come to its verdict.
pub struct Finished {
    pub report: Report,
    pub run: RunView,
    /// What was announced as the lanes started.
    pub launch_notes: Vec<String>,
}

pub fn race(cx: &Context, args: RaceArgs) -> Result<Finished> {
    let wanted = match args.continues.clone() {
        None | Some(Continue::Flag(false)) => return begin(cx, args),
        Some(Continue::Flag(true)) => args.run,
        Some(Continue::Run(run)) => super::given(Some(run)).or(args.run),
    };
    let details = args.comparing.details;
    let has_more = args.task.or(args.name).is_some()
        || args.rounds.is_some()
        || args.lanes != LaneOptions::default()
        || args.comparing != CompareOptions { details, ..CompareOptions::default() };
    if has_more {
        return Err(Error::BadArgument {
            what: "A race that is continued",
            problem: "goes on as it was asked for, and takes no task and no options but --details".into(),
            hint: "Leave them out. `multi-model resume` takes other caps, and `multi-model compare` another check, judge or page.",
        });
    }
    finish(cx, &Runs::of(cx)?.find(wanted.as_deref())?, true, details)
}

/// Waits for the lanes, and compares them with no question to a judge.
pub fn compare_when_done(cx: &Context, run: &str) -> Result<Report> {
    driver::drive(cx, &Runs::of(cx)?.find(Some(run))?, false, false)
}

fn begin(cx: &Context, args: RaceArgs) -> Result<Finished> {
    let task = args.task.clone().unwrap_or_default();
    plan::check_prompt(&task)?;
    let used = super::unless_given([
        ("setup", false),
        ("check", args.comparing.check.is_some()),
        ("measure", args.comparing.measure.is_some()),
        ("preview", args.comparing.screenshot.is_none()),
        ("judge", args.comparing.judge.is_some()),
        ("rounds", args.rounds.is_some()),
        ("samples", args.lanes.samples.is_some()),
        ("presets", args.lanes.models.is_some() && args.lanes.preset.is_none()),
    ]);
    let settings = super::settings_for(cx, &cx.host.cwd, &used)?.assuming_auto(&cx.host.cwd);
    let rounds = args.rounds.or(settings.rounds).unwrap_or(0);
    cx.progress("Checking the models");
    let named = args.lanes.models.as_ref().filter(|_| args.lanes.preset.is_none());
    let is_wanted =
        named.map_or(cx.host.locate("opencode").is_some(), |all| all.iter().any(|model| is_opencodes(model)));
    let available = if is_wanted { opencode::models(cx)? } else { Vec::new() };
    let cx = &if is_wanted { cx.knowing_models(available.clone()) } else { cx.clone() };
    let runs = Runs::of(cx)?;
    let models = lineup::models(cx, &runs, &args.lanes, &settings, &available)?;

    let details = args.comparing.details;
    let mut options = args.comparing;
    if options.judge.is_none() && settings.judge.is_none() {
        let preset = args.lanes.preset.as_deref().or(models.is_empty().then_some("default"));
        let of_preset =
            preset.and_then(|name| settings.presets.get(name)).map(|all| crate::models::normalize(all));
        options.judge = offer_judge(cx, &[models.clone(), of_preset.unwrap_or_default()].concat())?;
    }
    if options.check.is_none() && settings.check().is_none_or(|check| check.line == AUTO) {
        options.check = lineup::last_check(&runs, &cx.host.cwd)?;
    }
    let comparing = CompareArgs { options, ..CompareArgs::default() };
    let CompareRequest { spec, judge, html, given, .. } =
        CompareRequest::ahead_of_launch(cx, comparing, settings)?;
    if !spec.screenshots.is_empty() && spec.preview.is_none() && !can_serve(&cx.host.cwd) {
        cx.announce(
            "No command is known that serves this project, so only a lane that adds a page will be pictured.",
        );
    }
    let race = Race { given, judge: Some(judge.name()), html, rounds, ..Race::default() };
    let options = LaneOptions { models: Some(models), ..args.lanes };
    let launching = LaunchArgs { prompt: Some(task.clone()), options, ..LaunchArgs::default() };
    let launch =
        |session_name| launch_with(cx, LaunchArgs { session_name, ..launching.clone() }, Some(race.clone()));
    let launched = match args.name {
        Some(name) => launch(name)?,
        None => under_a_free_name(&task, launch)?,
    };
    announce(cx, &launched, spec.check.map(|check| check.line));
    if judge != JudgeChoice::Nobody && judge != JudgeChoice::Dismissed {
        cx.announce(format!("The judge is {}; --judge none turns it off.", judge.name()));
    }

    let finished = finish(cx, &runs.find(Some(&launched.run.id))?, false, details)?;
    Ok(Finished { launch_notes: launched.notes, ..finished })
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

fn finish(cx: &Context, run: &Run, may_reopen: bool, details: Option<bool>) -> Result<Finished> {
    let report = driver::drive(cx, run, may_reopen, true).map_err(|cause| match cause {
        Error::RunCleaned(_) | Error::RunStopped(_) => cause,
        _ => Error::RaceLeft { run: run.name.to_string(), cause: cause.into() },
    })?;
    let run = Runs::of(cx)?.reload_live(run)?;
    let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.with_changes(cx, &run)?;
    Ok(Finished {
        report: Report { wants_details: details == Some(true), ..report },
        run: view,
        launch_notes: Vec::new(),
    })
}
