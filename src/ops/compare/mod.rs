//! `compare`: reads the arguments, holds a contest, and returns its verdict.

mod describe;
mod details;
mod headline;
mod judges;
mod remarks;
mod request;
mod view;

pub use describe::describe;
pub use details::Details;
pub use judges::{JudgeChoice, can_judge, estimate};
pub use request::{CompareArgs, CompareRequest};
pub use view::{Cell, Compared, Comparison, DisputeView, TestRow};

use super::runs::Runs;
use super::view::RunView;
use crate::contest::{Contest, Held};
use crate::error::Result;
use crate::exec::Context;
use crate::lane::{ScratchFolder, Windows, changes_to_repository, until_halted};
use crate::runners::Ending;
use crate::store::{Contested, Run};
use crate::verdict::Confidence;

pub fn compare(cx: &Context, args: CompareArgs) -> Result<Comparison> {
    compare_as(cx, args, |choice| choice)
}

/// With the choice of a judge changed by `judge`.
pub fn compare_as(
    cx: &Context,
    args: CompareArgs,
    judge: fn(JudgeChoice) -> JudgeChoice,
) -> Result<Comparison> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let mut request = CompareRequest::new(cx, args, &run, run.comparison()?.as_ref())?;
    request.judge = judge(request.judge);
    until_halted(cx, &run, |cx| {
        let mut contest = open(cx, &run, &request)?;
        let mut held = hold(cx, &mut contest, &run, &request)?;
        consult(cx, &contest, &request, &mut held)?;
        report(cx, &held, &request, contest.checks_run())
    })
}

pub fn open(cx: &Context, run: &Run, request: &CompareRequest) -> Result<Contest> {
    let scratch = ScratchFolder::take(cx, run)?;
    // The wait for that may have been behind a clean.
    Runs::of(cx)?.reload_live(run)?;
    Contest::open(cx, scratch, request.spec.clone())
}

/// Checks the lanes as they are now, and stores the result.
pub fn hold(cx: &Context, contest: &mut Contest, run: &Run, request: &CompareRequest) -> Result<Held> {
    let runs = Runs::of(cx)?;
    let run = runs.reload_live(run)?;
    let is_final = !RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.is_at_work();
    let earlier = run.comparison()?.unwrap_or_default();
    let mut held = contest.hold(cx, &run, is_final, &runs.history()?, earlier)?;

    let contested = &mut held.contested;
    contested.given = request.given.clone();
    contested.check_in_settings = request.check_in_settings.clone();
    if !contested.are_answers() {
        contested.notes.splice(..0, request.notes.clone());
    }
    if request.judge == JudgeChoice::Dismissed {
        contested.dismiss_judge();
    }
    run.write_comparison(contested)?;
    if contested.table.is_checked() {
        write_passes(&run, contested)?;
    }
    Ok(held)
}

/// Whether the request has a judge, and a question that is open and has not been put to it.
pub fn awaits_judge(request: &CompareRequest, contested: &Contested) -> bool {
    let JudgeChoice::Asked { model, insists } = &request.judge else { return false };
    let has_judged = contested.judgement.as_ref().is_some_and(|earlier| {
        let is_other = model.as_ref().is_some_and(|model| *model != earlier.model);
        !(request.spec.rerun || (*insists && (is_other || earlier.has_failed())))
    });
    !has_judged && contested.verdict().confidence != Some(Confidence::Clear)
}

pub fn consult(cx: &Context, contest: &Contest, request: &CompareRequest, held: &mut Held) -> Result<()> {
    let run = held.attempts.run.clone();
    if awaits_judge(request, &held.contested)
        && let Some(model) = request.judge.model(cx, &run, &Runs::of(cx)?.history()?)?
    {
        contest.consult(cx, &model, held)?;
        run.write_comparison(&held.contested)?;
    }
    Ok(())
}

pub fn report(
    cx: &Context,
    Held { attempts, contested }: &Held,
    request: &CompareRequest,
    checks_run: usize,
) -> Result<Comparison> {
    let mut comparison = describe(cx, &attempts.run, contested)?;
    comparison.checks_run = checks_run;
    comparison.notes.extend(changes_to_repository(cx, &attempts.run));
    if request.html.is_some() {
        cx.progress("Writing the page");
        comparison.html.clone_from(&request.html);
        comparison.details =
            Some(Details::gather(cx, attempts, comparison.cells.iter().map(|cell| &cell.log))?);
    }
    Ok(comparison)
}

/// For statistics. A lane that changed nothing, or hid a failure, has passed nothing, whatever the check says.
fn write_passes(run: &Run, contested: &Contested) -> Result<()> {
    let mut passes = std::collections::BTreeMap::new();
    for (entrant, standing) in contested.table.attempts.iter().zip(contested.verdict().standings) {
        let has_shown_it = standing.ending == Some(Ending::Passed) || !standing.fixes.is_empty();
        let has_passed = entrant.has_changes && standing.is_sound() && has_shown_it;
        passes.extend(entrant.lanes.iter().map(|lane| (lane.clone(), has_passed)));
    }
    run.write_passes(&passes)
}
