//! `revise`: compares, then sends lanes back to work with what was found.

use std::collections::BTreeSet;

use clap::Args;
use serde::Deserialize;

use super::compare::compare_again;
use super::given;
use super::runs::Runs;
use super::send::{SendArgs, send};
use super::view::{Action, Actions};
use crate::agent::AgentReport;
use crate::compare::{Feedback, judges_findings, rivals};
use crate::error::{Error, Result};
use crate::evidence::Evidence;
use crate::exec::Context;
use crate::git::Git;
use crate::lane::Work;
use crate::store::{Lane, Version};
use crate::verdict::{Verdict, faults, shortcomings};
use crate::{files, plan};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReviseArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Improve this lane: it also gets its faults and its rivals' diffs. By default each lane gets its failing tests
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
    /// Your own wish, such as "take beta's toolbar"
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
}

/// How much a lane is sent.
#[derive(Clone, Copy)]
pub enum Revision<'a> {
    FailingTests,
    /// Those, what the judge has found, the user's wish, and the rivals' diffs.
    All {
        wish: Option<&'a str>,
    },
}

pub fn revise(cx: &Context, args: ReviseArgs) -> Result<Actions> {
    let wish = given(args.prompt);
    wish.as_deref().map(plan::check_prompt).transpose()?;
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let names = args.lanes.unwrap_or_default();
    let chosen = run.select_agents(&names)?;
    let evidence = compare_again(cx, &run)?.evidence;
    if !evidence.table.is_checked()
        && evidence.judgement.is_none()
        && evidence.probe.is_none()
        && wish.is_none()
    {
        return Err(Error::BadArgument {
            what: "The run",
            problem: "has no test results to send".into(),
            hint: "Say what you want with -p, or run `multi-model compare --check COMMAND` first.",
        });
    }
    let revision = match names.is_empty() && wish.is_none() {
        true => Revision::FailingTests,
        false => Revision::All { wish: wish.as_deref() },
    };
    let lanes =
        chosen.into_iter().map(|lane| send_back(cx, &evidence, lane, revision)).collect::<Result<_>>()?;
    Ok(Actions { name: run.name.clone(), lanes, notes: Vec::new() })
}

pub fn send_back(cx: &Context, evidence: &Evidence, lane: Lane, revision: Revision) -> Result<Action> {
    let Some(id) = evidence.table.candidate_of(&lane.name) else {
        return Ok(Action::new(lane, Err(Error::NoWorktree(lane.name.to_string()))));
    };
    let verdict = Verdict::of(evidence);
    let feedback = Feedback::of(lane.run, evidence, &verdict, id);
    let mut shown = BTreeSet::from_iter(feedback.shortfalls().map(|shortfall| shortfall.test.clone()));
    let mut paragraphs = Vec::from_iter((!feedback.is_empty()).then(|| feedback.message()));
    if let Revision::All { wish } = revision {
        paragraphs.splice(..0, wish.map(|wish| format!("The user asks for this: {wish}")));
        paragraphs.extend(judges_findings(evidence, id));
        shown.extend(faults(evidence, id).into_iter().map(|case| case.label.clone()));
        if !paragraphs.is_empty() {
            paragraphs.push(rivals(cx, evidence, lane)?);
        }
    }
    if paragraphs.is_empty() {
        return Ok(Action::new(lane, Ok::<_, Error>("nothing to revise")));
    }

    let git = Git::of(cx, lane.run)?;
    let work = Work::of(&git, lane)?;
    let commit = git.commit_tree(&work.to, [&work.fork], &format!("{} before a revision", lane.name))?;
    git.retain(lane.run, [&commit])?;
    let version = Version { commit, tree: work.on_base, shortcomings: shortcomings(evidence, &verdict, id) };
    Runs::of(cx)?.lock_live(lane.run)?.update_lane(lane.index, |lane| {
        lane.versions.pop_if(|last| last.tree == version.tree);
        lane.versions.push(version);
    })?;

    if let Some(answer) = AgentReport::whole_answer(lane).filter(|_| lane.versions.is_empty()) {
        files::write(&lane.files().first_answer(), answer)?;
    }

    let text = paragraphs.join("\n\n").trim_end().to_owned();
    let args = SendArgs { run: Some(lane.run.id.clone()), text, lanes: Some(vec![lane.name.to_string()]) };
    let action = send(cx, args)?.lanes.remove(0);
    if action.error.is_none() {
        shown.extend(files::read_json::<Vec<String>>(&lane.files().shown_tests()).unwrap_or_default());
        files::write_json(&lane.files().shown_tests(), &shown)?;
    }
    Ok(action)
}
