//! Which lane a pick means, and which part of its work.

use super::PickArgs;
use crate::compare::present_results;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{Windows, Work, part_of};
use crate::names::TreeId;
use crate::ops::view::RunView;
use crate::store::{Lane, Run};
use crate::text::{listed, some_paths};
use crate::verdict::Verdict;

/// With no choice, a user who is there is asked.
pub(super) fn winner<'a>(cx: &Context, run: &'a Run, notes: &mut Vec<String>) -> Result<Lane<'a>> {
    let lanes: Vec<_> = run.lanes.iter().map(|lane| lane.name.to_string()).collect();
    let why = match run.comparison()? {
        None => "the run has not been compared",
        Some(evidence) if evidence.results() != present_results(cx, run)? => {
            "the verdict is old: a lane has changed since the last comparison"
        }
        _ if RunView::observed(cx, run, &Windows::of(cx, run)?)?.is_at_work() => "a lane is still at work",
        Some(evidence) => {
            let outcome = Verdict::of(&evidence).outcome;
            if let Some(choice) = outcome.choice() {
                let lane = run.find_lane(evidence.table.name(choice))?;
                let note = format!("{} is no clear winner, but it is the only sound result.", lane.name);
                notes.extend(outcome.winner().is_none().then_some(note));
                return Ok(lane);
            }
            "the last comparison has no winner"
        }
    };
    let question = format!("No lane was named, and {why}. Which do you take: {}?", listed(&lanes));
    match cx.ask(&question)?.filter(|reply| !reply.is_empty()) {
        Some(reply) => run.find_lane(&reply),
        None => Err(Error::NoWinner { why, lanes }),
    }
}

/// The tree of the work's fork with the changes that the user takes.
pub(super) fn part(
    cx: &Context,
    lane: Lane,
    work: &Work,
    args: &PickArgs,
    notes: &mut Vec<String>,
) -> Result<TreeId> {
    let paths = args.paths.as_deref().unwrap_or_default();
    // Whoever names paths has chosen to take a part.
    if paths.is_empty() && !work.left_out.is_empty() {
        return Err(Error::WorkLeftOut(work.left_out.clone()));
    }
    if work.to == work.from {
        return Err(Error::NothingToPick(lane.name.to_string()));
    }
    let git = Git::of(cx, lane.run)?;
    let named = part_of(&git, lane, [&work.from, &work.to], paths)?;
    let named = git.overlay(&named, &work.from, |file| work.left_out.iter().any(|path| path == file))?;
    if args.patch != Some(true) {
        return Ok(named);
    }
    if !cx.host.has_streams {
        let problem = "asks through git's own prompt, which needs the command without --json".into();
        return Err(Error::BadArgument { what: "--patch", problem, hint: "Name paths instead." });
    }
    let chosen = git.choose_hunks(&work.from, &named)?;
    if chosen == work.from {
        return Err(Error::BadArgument {
            what: "No hunk",
            problem: "was taken, so nothing has changed".into(),
            hint: "",
        });
    }
    let left = git.changes_between(&chosen, &named)?;
    let binary = Vec::from_iter(left.iter().filter(|file| file.lines.is_none()).map(|file| &file.path));
    if !binary.is_empty() {
        notes.push(format!(
            "git's prompt passes over binary files; pick these by their paths: {}.",
            some_paths(binary)
        ));
    }
    Ok(chosen)
}
