//! `revise`: compares, then sends each lane the tests that it does not pass.

use std::collections::BTreeSet;

use clap::Args;
use serde::Deserialize;

use super::compare::{CompareArgs, NO_JUDGE, compare};
use super::runs::Runs;
use super::send::{SendArgs, send};
use super::view::{Action, Actions};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::store::{Run, Shortfall};

const MOST_SENT: usize = 20;
const OPENING: &str = "Your work was tested, with the project's tests and with those that other attempts at this task wrote. \
It does not pass these. Correct the code where a test is right about the task, and add any such test that you lack. \
Where a test is wrong, say so, and do not bend the code to it. Do not delete or skip a test.";

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReviseArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
}

pub fn revise(cx: &Context, args: ReviseArgs) -> Result<Actions> {
    let (run, lanes) = (Runs::of(cx)?.find(args.run.as_deref())?, args.lanes.unwrap_or_default());
    run.select(&lanes)?;
    let compared = compare(
        cx,
        CompareArgs { run: Some(run.id.clone()), judge: Some(NO_JUDGE.into()), ..Default::default() },
    )?;
    if compared.check.is_none() {
        let hint = "Run `multi-model compare --check COMMAND` first, or set `check` in the settings.";
        return Err(Error::BadArgument {
            what: "The run",
            problem: "has no test results to send".into(),
            hint,
        });
    }
    send_shortfalls(cx, &run, &lanes)
}

/// Those of the run's last comparison.
pub fn send_shortfalls(cx: &Context, run: &Run, names: &[String]) -> Result<Actions> {
    let (compared, mut lanes) = (run.last_comparison().unwrap_or_default(), Vec::new());
    for lane in run.select(names)? {
        let all = compared.lanes.get(&lane.name).map_or(&[][..], |result| &result.shortfalls);
        let shortfalls = &all[..all.len().min(MOST_SENT)];
        if shortfalls.is_empty() {
            lanes.push(Action::new(lane, Ok::<_, Error>("nothing to revise")));
            continue;
        }
        let list: String =
            shortfalls.iter().map(|Shortfall { test, why }| format!("\n\n- {test}\n  {why}")).collect();
        let sent = send(
            cx,
            SendArgs {
                run: run.id.clone(),
                text: format!("{OPENING}{list}"),
                lanes: Some(vec![lane.name.to_string()]),
            },
        )?;
        if sent.lanes.iter().all(|action| action.error.is_none()) {
            let mut shown: BTreeSet<String> =
                files::read_json(&lane.files().shown_tests()).unwrap_or_default();
            shown.extend(shortfalls.iter().map(|short| short.test.clone()));
            files::write_json(&lane.files().shown_tests(), &shown)?;
        }
        lanes.extend(sent.lanes);
    }
    Ok(Actions { name: run.name.clone(), lanes, notes: Vec::new() })
}
