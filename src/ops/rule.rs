//! `rule`: says whether a disputed test is right, and gives the verdict that follows.

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::Deserialize;

use super::compare::{Report, compare_again};
use super::runs::Runs;
use crate::error::{Error, Result};
use crate::evidence::{Authority, Ruling};
use crate::exec::Context;
use crate::lane::ScratchFolder;
use crate::store::Run;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[command(allow_missing_positional = true)]
pub struct RuleArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// The dispute's, as `compare` shows it
    pub number: usize,
    /// The task asks for what the test demands, so it is trusted from now on
    #[arg(long, action = SetTrue)]
    pub right: Option<bool>,
    /// It does not, so the test is dropped
    #[arg(long, action = SetTrue)]
    pub wrong: Option<bool>,
}

pub fn rule(cx: &Context, args: RuleArgs) -> Result<Report> {
    let is_right = args.right == Some(true);
    if is_right == (args.wrong == Some(true)) {
        let problem = "is missing, or is given twice".into();
        return Err(Error::BadArgument {
            what: "The ruling",
            problem,
            hint: "Give one of --right and --wrong.",
        });
    }
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let by = if cx.host.is_for_agent { Authority::Judge } else { Authority::User };
    record(cx, &run, args.number, Ruling { is_right, by })?;
    // What has run is not run again. A test that is now trusted is confirmed.
    compare_again(cx, &run)
}

fn record(cx: &Context, run: &Run, number: usize, ruling: Ruling) -> Result<()> {
    let _no_comparison = ScratchFolder::take(cx, run)?;
    let mut evidence = run.comparison()?.unwrap_or_default();
    if !evidence.numbered.entry_mut(number).ok_or(Error::NoDispute(number))?.rule(ruling, None) {
        let problem = format!("{number} has been settled by the user");
        return Err(Error::BadArgument { what: "The dispute", problem, hint: "Only they can change that." });
    }
    run.write_comparison(&evidence)
}
