//! `revise`: compares, then sends each lane the tests that it does not pass.

use std::collections::BTreeSet;

use clap::Args;
use serde::Deserialize;

use super::compare::compare_again;
use super::runs::Runs;
use super::send::{SendArgs, send};
use super::view::{Action, Actions};
use crate::compare::Feedback;
use crate::error::{Error, Result};
use crate::evidence::Evidence;
use crate::exec::Context;
use crate::files;
use crate::store::Lane;
use crate::verdict::Verdict;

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
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let chosen = run.select_agents(&args.lanes.unwrap_or_default())?;
    let evidence = Some(compare_again(cx, &run)?.evidence)
        .filter(|evidence| evidence.table.is_checked())
        .ok_or(Error::BadArgument {
            what: "The run",
            problem: "has no test results to send".into(),
            hint: "Run `multi-model compare --check COMMAND` first, or set `check` in the settings.",
        })?;
    let lanes = chosen.into_iter().map(|lane| send_feedback(cx, &evidence, lane)).collect::<Result<_>>()?;
    Ok(Actions { name: run.name.clone(), lanes, notes: Vec::new() })
}

pub fn send_feedback(cx: &Context, evidence: &Evidence, lane: Lane) -> Result<Action> {
    let id = evidence.table.candidate_of(&lane.name);
    let feedback = id.map(|id| Feedback::of(lane.run, evidence, &Verdict::of(evidence), id));
    let Some(feedback) = feedback.filter(|feedback| !feedback.is_empty()) else {
        return Ok(Action::new(lane, Ok::<_, Error>("nothing to revise")));
    };
    let args = SendArgs {
        run: Some(lane.run.id.clone()),
        text: feedback.message(),
        lanes: Some(vec![lane.name.to_string()]),
    };
    let action = send(cx, args)?.lanes.remove(0);
    if action.error.is_none() {
        let mut shown: BTreeSet<String> = files::read_json(&lane.files().shown_tests()).unwrap_or_default();
        shown.extend(feedback.demands.into_iter().chain(feedback.questions).map(|shortfall| shortfall.test));
        files::write_json(&lane.files().shown_tests(), &shown)?;
    }
    Ok(action)
}
