//! What a command does besides when a user is at the terminal.

use crate::call::Product;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::race::compare_when_done;
use crate::ops::revise::{ReviseArgs, revise};
use crate::ops::rule::{RuleArgs, rule};
use crate::render::Render;
use crate::render::compare::{Raced, comparison};
use crate::text::yes_or_no;

const MOST_QUESTIONS: usize = 3;

/// A race that is the user's call ends with the few questions that would settle it.
pub(super) fn settle(cx: &Context, mut raced: Raced) -> Result<Raced> {
    let mut skipped = Vec::new();
    for _ in 0..MOST_QUESTIONS {
        let open: Vec<_> = raced.comparison.open_disputes().filter(|dispute| dispute.matters).collect();
        // To skip one is to skip those that split the lanes in the same way.
        let Some(dispute) =
            open.iter().find(|one| !skipped.contains(&(one.passing.clone(), one.failing.clone())))
        else {
            break;
        };
        // After a judge's table, or among many, no few answers would settle it.
        if raced.comparison.judge.is_some() || open.len() > MOST_QUESTIONS {
            break;
        }
        let question = "Does the task ask for what this test demands? [y]es, [n]o, or Enter to skip:";
        let Some(reply) = cx.ask(&format!("\n{}\n{question}", dispute.text))? else { break };
        match yes_or_no(&reply) {
            Some(is_right) => {
                let run = Some(raced.run.id.clone());
                let args =
                    RuleArgs { run, number: dispute.number, right: Some(is_right), wrong: Some(!is_right) };
                let mut report = rule(cx, args)?;
                report.checks_run += raced.comparison.checks_run;
                report.wants_details = raced.comparison.wants_details;
                raced.comparison = comparison(cx, report.with_page(cx, raced.comparison.html.clone())?)?;
            }
            None => skipped.push((dispute.passing.clone(), dispute.failing.clone())),
        }
    }
    Ok(raced)
}

/// A user who is there sees what comes of it. A script gets its answer at once, and waits for itself.
pub(super) fn revise_and_follow(cx: &Context, args: ReviseArgs) -> Result<Box<dyn Product>> {
    let sent = revise(cx, args)?;
    if !cx.can_ask() || sent.lanes.iter().all(|lane| lane.done != Some("sent")) {
        return Ok(Box::new(sent));
    }
    cx.announce(sent.text(usize::MAX));
    cx.announce("Waiting to compare again. After Ctrl-C the work goes on.");
    Ok(Box::new(comparison(cx, compare_when_done(cx, &sent.name)?)?))
}
