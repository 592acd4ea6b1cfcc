//! The caller's arguments and the settings, made into one checked request. No command runs here.

use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::builder::TypedValueParser;
use clap::{Args, ValueHint};
use serde::Deserialize;

use crate::config::{Settings, ShellLine};
use crate::error::{Error, Kind, Result};
use crate::names::RunName;
use crate::ops::{caps, given};
use crate::store::{Caps, Origin};
use crate::{models, plan};

#[derive(Debug, Clone, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LaunchArgs {
    /// Names the run, its tmux session and its branches
    #[arg(skip)]
    pub session_name: String,
    /// The task that every lane starts on
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: LaneOptions,
    /// Check everything and show the plan, but make nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
}

/// What `launch` and `race` both take.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
#[command(about = None, long_about = None)]
pub struct LaneOptions {
    /// An id such as openai/gpt-5, a part that only one id has, or claude:MODEL or codex:MODEL. By default the default preset, or for a race those last used here
    #[arg(short, long = "model", value_name = "ID")]
    pub models: Option<Vec<String>>,
    /// An image, a PDF or a text file that goes to every lane with the task
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "files")]
    pub file: Option<Vec<PathBuf>>,
    /// Lanes for each model
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).map(f64::from))]
    pub samples: Option<f64>,
    /// The revision that lanes start from; HEAD by default
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Start the lanes with the checkout's uncommitted work
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub include_changes: Option<bool>,
    /// A list of models from the settings, added to those that are named
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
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
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub no_windows: Option<bool>,
    /// The id of the conversation in opencode that is to hear the verdict
    #[arg(skip)]
    pub conversation: Option<String>,
    /// On opencode 2, start each lane from a copy of that conversation
    #[arg(skip)]
    pub with_conversation: Option<bool>,
}

pub(super) struct LaunchRequest {
    pub name: RunName,
    pub models: Vec<String>,
    pub samples: usize,
    pub prompt: Option<String>,
    pub files: Vec<PathBuf>,
    pub base: Option<String>,
    pub include_changes: bool,
    pub agent: Option<String>,
    pub auto_approve: bool,
    pub setup: Option<ShellLine>,
    pub instructions: Option<String>,
    pub is_unguarded: bool,
    pub caps: Caps,
    /// With neither answer, lanes are confined if they can be.
    pub sandbox: Option<bool>,
    pub is_windowless: bool,
    pub origin: Option<Origin>,
    pub dry_run: bool,
}

impl LaunchRequest {
    pub fn new(
        LaunchArgs { session_name, prompt, options: args, dry_run }: LaunchArgs,
        settings: &Settings,
        setup: Option<ShellLine>,
    ) -> Result<Self> {
        let name = RunName::parse(&session_name)?;
        let models = choose_models(&args.models.unwrap_or_default(), given(args.preset), settings)?;
        let samples = args.samples.or(settings.samples.map(|samples| samples.get().into())).unwrap_or(1.0);
        if samples < 1.0 || samples.fract() != 0.0 {
            let hint = "Give a whole number, 1 or more.";
            return Err(Error::BadArgument { what: "samples", problem: format!("is {samples}"), hint });
        }
        plan::check_lane_count(models.len().saturating_mul(samples as usize))?;
        prompt.as_deref().map(plan::check_prompt).transpose()?;

        let files = args.file.unwrap_or_default();
        if !files.is_empty() && prompt.is_none() {
            let hint = "Give one with --prompt.";
            return Err(Error::BadArgument {
                what: "A file",
                problem: "has no task to go with".into(),
                hint,
            });
        }

        // An argument that contradicts a setting wins over it.
        let base = given(args.base);
        let include_changes = args.include_changes.unwrap_or(settings.include_changes && base.is_none());
        let default_base =
            if args.include_changes == Some(true) { None } else { given(settings.base.clone()) };
        let sandbox = args.sandbox.or(settings.sandbox);
        Ok(Self {
            name,
            models,
            samples: samples as usize,
            prompt,
            files,
            base: base.or(default_base),
            include_changes,
            agent: given(args.agent).or_else(|| given(settings.agent.clone())),
            auto_approve: args.auto_approve.unwrap_or(settings.auto_approve),
            setup,
            instructions: settings.instructions.clone(),
            is_unguarded: settings.guard == Some(false),
            caps: caps::checked(
                args.max_cost.or(settings.max_cost),
                args.max_minutes.or(settings.max_minutes),
            )?,
            sandbox,
            is_windowless: args.no_windows == Some(true),
            origin: given(args.conversation)
                .map(|conversation| Origin { conversation, is_copied: args.with_conversation == Some(true) }),
            dry_run: dry_run.unwrap_or(false),
        })
    }
}

fn choose_models(named: &[String], preset: Option<String>, settings: &Settings) -> Result<Vec<String>> {
    let named = models::normalize(named);
    let listed = match preset {
        Some(name) => Some(settings.presets.get(&name).ok_or_else(|| {
            let close = models::suggest(&name, &settings.presets.keys().collect::<Vec<_>>());
            Error::Unknown { kind: Kind::Preset, name, close }
        })?),
        None if named.is_empty() => settings.presets.get("default"),
        None => None,
    };
    let mut chosen = models::normalize(listed.map_or(&[], Vec::as_slice));
    chosen.retain(|model| !named.contains(model));
    chosen.extend(named);
    match models::duplicates(&chosen) {
        _ if chosen.is_empty() => Err(Error::NoModels),
        repeated if !repeated.is_empty() => Err(Error::DuplicateModels(repeated)),
        _ => Ok(chosen),
    }
}
