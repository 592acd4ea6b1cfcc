//! `race`: launch, wait, compare and revise, in one command.

mod follow;
mod lineup;
mod queue;
mod screen;

use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};

pub use self::screen::{Concluded, Lineup, Overview, RunOverview, conclude, lineup, overview};
use super::compare::{self, CompareArgs, Comparison};
use super::launch::{ForRace, LaunchArgs, launch_with};
use super::outcome::{Conclusion, Outcome};
use super::revise::send_shortfalls;
use super::runs::Runs;
use super::view::{RunView, State};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::text::listed;
use crate::{models, opencode, plan};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RaceArgs {
    /// What every lane is to do
    pub task: String,
    /// Names the run; a few words of the task by default
    #[arg(long, value_name = "RUN")]
    pub name: Option<String>,
    /// An id, or a part that only one id has. By default the default preset, or else those last used here
    #[arg(short, long = "model", value_name = "ID")]
    pub models: Option<Vec<String>>,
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
    /// A model that weighs every result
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
pub struct Raced {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub run: RunView,
}

impl Conclusion for Raced {
    fn outcome(&self) -> Outcome {
        self.comparison.outcome()
    }
}

pub fn race(cx: &Context, args: RaceArgs) -> Result<Raced> {
    plan::check_prompt(&args.task)?;
    let used = super::unless_given([
        ("setup", false),
        ("check", args.check.is_some()),
        ("judge", args.judge.is_some()),
        ("rounds", args.rounds.is_some()),
        ("samples", args.samples.is_some()),
        ("presets", args.models.is_some() && args.preset.is_none()),
    ]);
    let settings = super::settings_for(cx, &cx.host.cwd, &used)?.assuming_auto(&cx.host.cwd);
    let rounds = args.rounds.or(settings.rounds).unwrap_or(0);
    cx.progress("Checking the models");
    let available = opencode::models(cx)?;
    let (cx, runs) = (&cx.knowing_models(available.clone()), Runs::of(cx)?);
    let models = lineup::models(cx, &runs, &args, &settings, &available)?;
    let judge = args
        .judge
        .map(|judge| if judge == compare::NO_JUDGE { Ok(judge) } else { models::expand(&judge, &available) })
        .transpose()?;
    let mut comparing = CompareArgs { check: args.check, judge, html: args.html, ..Default::default() };
    let check = compare::rehearse(cx, comparing.clone(), settings)?;

    let launching = LaunchArgs {
        session_name: args.name.map_or_else(|| lineup::free_name(cx, &runs, &args.task), Ok)?,
        models: Some(models),
        prompt: Some(args.task),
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
    let launched = launch_with(cx, launching, Some(ForRace { judge: comparing.judge.clone() }))?;
    let RunView { id, name, lanes, .. } = &launched.run;
    cx.announce(format!(
        "Racing {} as {name}. Look on with: multi-model watch {name}",
        listed(lanes.iter().map(|lane| &lane.model))
    ));
    launched.notes.iter().for_each(|note| cx.announce(note));
    cx.announce(check.map_or("No check is known for this project; give one with --check.".into(), |check| {
        format!("The check is `{check}`.")
    }));

    comparing.run = Some(id.clone());
    let mut raced = finish(cx, &runs, comparing, rounds)
        .map_err(|cause| Error::RaceLeft { run: name.to_string(), cause: cause.into() })?;
    raced.comparison.notes.retain(|note| !launched.notes.contains(note));
    raced.comparison.notes.splice(..0, launched.notes);
    Ok(raced)
}

/// The judge is asked only once the rounds are over.
fn finish(cx: &Context, runs: &Runs, comparing: CompareArgs, rounds: u8) -> Result<Raced> {
    let run = runs.find(comparing.run.as_deref())?;
    let quietly = CompareArgs { judge: Some(compare::NO_JUDGE.into()), html: None, ..comparing.clone() };
    let mut view = follow::until_done(cx, runs, &run, &quietly)?;
    for round in 1..=rounds {
        let recommended = compare::compare(cx, quietly.clone())?.recommended;
        let compared = run.last_comparison().unwrap_or_default().lanes;
        let falls_short = |name| compared.get(name).is_some_and(|result| !result.shortfalls.is_empty());
        let able = view.lanes.iter().filter(|lane| lane.state == State::Idle && falls_short(&lane.name));
        let able: Vec<_> = able.map(|lane| lane.name.to_string()).collect();
        if able.is_empty() || recommended.as_ref().is_some_and(|best| !falls_short(best)) {
            break;
        }
        cx.announce(format!(
            "No lane passes every test. Sending {} their failures, round {round} of {rounds}.",
            listed(&able)
        ));
        let sent = send_shortfalls(cx, &run, &able)?.lanes;
        let failures: Vec<_> =
            sent.iter().filter_map(|lane| Some((&lane.name, lane.error.as_ref()?))).collect();
        failures.iter().for_each(|(name, error)| cx.announce(format!("{name}: {}", error.message)));
        if failures.len() == sent.len() {
            break;
        }
        view = follow::until_done(cx, runs, &run, &quietly)?;
    }
    Ok(Raced {
        comparison: compare::compare(cx, comparing)?,
        run: view.with_changes(cx, &runs.reload_live(&run)?)?,
    })
}
