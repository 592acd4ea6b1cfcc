//! On a terminal, a race that is the user's call ends with the few questions that would settle it.

use crate::error::Result;
use crate::exec::Context;
use crate::ops::rule::{RuleArgs, rule};
use crate::render::compare::{Raced, comparison};
use crate::text::yes_or_no;

const MOST_QUESTIONS: usize = 3;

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
