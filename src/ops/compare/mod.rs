//! `compare`: snapshots the lanes, gathers evidence on each distinct result, and ranks them.

mod ahead;
mod attempt;
mod blend;
mod cache;
mod check;
mod details;
mod evidence;
mod judge;
mod reasons;
mod remembered;
mod request;
mod scores;
mod summing_up;
mod view;

pub use ahead::{check_base, check_lanes};
pub use attempt::Role;
pub use details::Details;
pub use request::{CompareArgs, NO_JUDGE};
pub use view::{Cell, Compared, Comparison, Judgement, TestRow};

use self::attempt::Attempts;
use self::evidence::Evidence;
use self::reasons::Reasons;
use self::request::CompareRequest;
use super::view::RunView;
use crate::config::{AUTO, Settings};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{ScratchFolder, Windows, mend_shared};
use crate::ops::runs::Runs;
use crate::rank;
use crate::store::Run;

pub fn compare(cx: &Context, args: CompareArgs) -> Result<Comparison> {
    with_scratch(cx, args, |runs, run, scratch, request| compare_in(cx, runs, run, scratch, request))
}

/// Does `work` on the run that `args` name, with the sole right to its scratch folder.
fn with_scratch<T>(
    cx: &Context,
    args: CompareArgs,
    work: impl FnOnce(&Runs, &Run, &ScratchFolder, CompareRequest) -> Result<T>,
) -> Result<T> {
    let runs = Runs::of(cx)?;
    let run = runs.find(args.run.as_deref())?;
    let scratch = ScratchFolder::take(cx, &run)?;
    // The wait for that may have been behind a clean.
    let run = runs.reload_live(&run)?;
    let used = super::unless_given([
        ("setup", false),
        ("check", args.check.is_some()),
        ("judge", args.judge.is_some()),
    ]);
    let request = CompareRequest::new(cx, args, &run, super::settings_of(cx, &run, &used)?)?;
    work(&runs, &run, &scratch, request)
}

fn compare_in(
    cx: &Context,
    runs: &Runs,
    run: &Run,
    scratch: &ScratchFolder,
    mut request: CompareRequest,
) -> Result<Comparison> {
    let lanes = RunView::observed(cx, run, &Windows::of(cx, run)?)?.lanes;
    let attempts = Attempts::gather(cx, run, &request, |_| true)?;
    let evidence = match (Evidence::gather(cx, scratch, &attempts, &request), request.spare_setup.take()) {
        (Err(Error::CheckCannotRun { .. }), Some(setup)) => {
            request
                .notes
                .push(format!("The check could not run as it was, so the set-up is `{}`.", setup.line));
            request.setup = Some(setup);
            Evidence::gather(cx, scratch, &attempts, &request)?
        }
        (evidence, _) => evidence?,
    };
    let mut scores = scores::scores(&attempts, evidence.as_ref());
    let history: Vec<_> = runs.summaries()?.into_iter().flatten().collect();
    scores::add_guesses(&Git::of(cx, run)?, &attempts, &history, &mut scores)?;
    let ranking = rank::rank(&scores);
    let reasons =
        Reasons { attempts: &attempts, evidence: evidence.as_ref(), scores: &scores, ranking: &ranking };
    if evidence.is_some() {
        run.write_passes(&reasons.passes())?;
    }

    let mut comparison = reasons.sum_up(&lanes, &request);
    judge::consult(cx, scratch, &attempts, &request, &mut comparison)?;
    if let Some(first) = comparison.lanes.first_mut() {
        first.reasons.extend(comparison.guess.clone());
    }
    run.write_last_comparison(&remembered::remembered(&attempts, &comparison))?;
    comparison.notes.extend(mend_shared(cx, run));
    if request.html.is_some() {
        cx.progress("Writing the page");
        comparison.details =
            Some(Details::gather(cx, &attempts, comparison.cells.iter().map(|cell| &cell.log))?);
    }
    Ok(comparison)
}

/// Refuses what `compare` would, before there is a run. Returns the check that it would use, if any.
pub fn rehearse(cx: &Context, args: CompareArgs, settings: Settings) -> Result<Option<String>> {
    let check = super::given(args.check.clone()).or(settings.check().map(|check| check.line));
    let usual = settings.usual_check(&cx.host.cwd);
    CompareRequest::with_check(cx, args, None, &cx.host.cwd, settings)?;
    match check.as_deref() {
        Some(AUTO) => Ok(Some(usual.ok_or(Error::NoUsualCheck)?.line)),
        _ => Ok(check),
    }
}
