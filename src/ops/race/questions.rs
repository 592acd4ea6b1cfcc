//! On a terminal, a race that the tests have not decided ends with the few questions that would.

use crate::error::Result;
use crate::exec::Context;
use crate::ops::compare::{self, CompareArgs, Comparison};
use crate::ops::rule;
use crate::ops::runs::Runs;
use crate::store::Run;
use crate::verdict::{Authority, Confidence, Ruling};

const MOST_QUESTIONS: usize = 5;

pub(super) fn settle(cx: &Context, run: &Run, mut comparison: Comparison) -> Result<Comparison> {
    let is_decided = |comparison: &Comparison| {
        matches!(comparison.confidence, Some(Confidence::Clear | Confidence::Judged))
    };
    let checks_run = comparison.checks_run;
    let again = |judge: Option<&str>| {
        let html = run.race.as_ref().and_then(|race| race.html.clone());
        CompareArgs {
            run: Some(run.id.clone()),
            judge: judge.map(String::from),
            html,
            ..CompareArgs::default()
        }
    };
    let mut skipped = Vec::new();
    let mut has_ruled = false;
    for _ in 0..MOST_QUESTIONS {
        let mut open =
            comparison.disputes.iter().filter(|dispute| dispute.ruling.is_none() && dispute.matters);
        // To skip one is to skip those that split the lanes in the same way.
        let Some(dispute) =
            open.find(|dispute| !skipped.contains(&(dispute.passing.clone(), dispute.failing.clone())))
        else {
            break;
        };
        if is_decided(&comparison) {
            break;
        }
        let question = format!(
            "\n{}\nDoes the task ask for what this test demands? [y]es, [n]o, or Enter to skip:",
            dispute.text
        );
        let Some(reply) = cx.ask(&question)? else { return Ok(comparison) };
        match yes_or_no(&reply) {
            Some(is_right) => {
                let contested =
                    rule::record(cx, run, dispute.number, Ruling { is_right, by: Authority::User })?;
                comparison = compare::describe(cx, run, &contested)?;
                has_ruled = true;
            }
            None => skipped.push((dispute.passing.clone(), dispute.failing.clone())),
        }
    }

    if comparison.confidence == Some(Confidence::Tie) && comparison.judge.is_none() && offer_judge(cx, run)? {
        comparison = compare::compare(cx, again(Some("auto")))?;
    } else if has_ruled && again(None).html.is_some() {
        comparison = compare::compare_as(cx, again(None), |_| compare::JudgeChoice::Nobody)?;
    }
    Ok(Comparison { checks_run, ..comparison })
}

fn offer_judge(cx: &Context, run: &Run) -> Result<bool> {
    if !cx.can_ask() || !run.lanes.iter().any(|lane| compare::can_judge(&lane.model)) {
        return Ok(false);
    }
    let contested = run.comparison()?.unwrap_or_default();
    let (model, cost) = compare::estimate(cx, run, &Runs::of(cx)?.history()?, &contested)?;
    let cost =
        cost.map_or("at a cost that is not known".into(), |dollars| format!("for roughly ${dollars:.2}"));
    let reply = cx.ask(&format!("\nThe tests leave a tie. Have {model} judge it, {cost}? [y/N]"))?;
    Ok(reply.as_deref().and_then(yes_or_no) == Some(true))
}

fn yes_or_no(reply: &str) -> Option<bool> {
    match &*reply.to_lowercase() {
        "y" | "yes" | "r" | "right" => Some(true),
        "n" | "no" | "w" | "wrong" => Some(false),
        _ => None,
    }
}
