//! `answer`: a reply to the permission or the question that a lane is waiting on.

use std::fs::OpenOptions;
use std::io::Write;

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::Deserialize;

use super::given;
use super::runs::Runs;
use super::view::{Action, Actions};
use crate::agent::{Asked, Response, State};
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::lane::{Windows, agent_of, observe};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AnswerArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    pub lane: Option<String>,
    /// The answer to a question. For a permission, it denies that and tells the agent why
    pub text: Option<String>,
    /// Grant the permission, this once
    #[arg(long, action = SetTrue)]
    pub allow: Option<bool>,
    /// Grant it, and its kind in every lane for the rest of the run
    #[arg(long, action = SetTrue)]
    pub always: Option<bool>,
    /// Refuse the permission, or decline the question
    #[arg(long, action = SetTrue)]
    pub deny: Option<bool>,
    /// Answer only the request with this id, as `status` gave it
    #[arg(long, value_name = "ID")]
    pub request: Option<String>,
}

pub fn answer(cx: &Context, args: AnswerArgs) -> Result<Actions> {
    let bad = |problem: &str, hint| Error::BadArgument { what: "The answer", problem: problem.into(), hint };
    let runs = Runs::of(cx)?;
    let [run, lane, text] = runs.sort_words([args.run, args.lane, args.text]);
    let is_for_good = args.always == Some(true);
    let is_allowed = is_for_good || args.allow == Some(true);
    let text = given(text);
    if [is_allowed, args.deny == Some(true), text.is_some()].iter().filter(|is_given| **is_given).count() != 1
    {
        return Err(bad(
            "is missing, or is given twice",
            "Give one of --allow, --always, --deny and a text.",
        ));
    }
    let run = runs.find(run.as_deref())?;
    let lane = run.require_lane(lane.as_deref())?;
    let seen = observe(cx, lane, &Windows::of(cx, &run)?)?;
    let asked = seen
        .report
        .asked
        .filter(|asked| seen.state == State::NeedsInput && args.request.is_none_or(|id| id == asked.id));
    let asked = asked.ok_or(Error::NotAsking)?;
    let (response, done) = match text {
        Some(text) if asked.is_permission => (Some(Response::Reason(text)), "denied, with your words"),
        Some(text) => (asked.answer(lane, text)?, "answered"),
        None if !is_allowed => (Some(Response::Deny), "denied"),
        None if asked.is_permission && is_for_good => {
            let file = run.grants_file();
            let opened = OpenOptions::new().create(true).append(true).open(&file);
            let line = format!("{}\n", serde_json::Value::from(&*asked.text));
            opened.and_then(|mut grants| grants.write_all(line.as_bytes())).at("write", &file)?;
            (Some(Response::Allow), "allowed, as is its kind in every lane from now on")
        }
        None if asked.is_permission => (Some(Response::Allow), "allowed"),
        None => return Err(bad("to a question is a text", "Give it in words.")),
    };
    let mut notes = Vec::new();
    match response {
        Some(response) => {
            match agent_of(lane)?.ok_or(Error::NotAsking)?.respond(cx, lane, asked.request(), &response) {
                // The lane may have seen the grant first.
                Err(Error::NotAsking | Error::Command { .. }) if is_for_good => {}
                responded => responded?,
            }
        }
        None => notes.push(format!("{}: {}", lane.name, Asked::questions(asked.id, asked.following))),
    }
    Ok(Actions { name: run.name.clone(), lanes: vec![Action::new(lane, Ok::<_, Error>(done))], notes })
}
