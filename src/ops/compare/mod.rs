//! `compare`: reads the arguments, has the lanes compared, and reports.

mod judges;
mod report;
mod request;

pub use judges::{JUDGES_TOKENS, JudgeChoice, offer_judge};
pub use report::{Page, Report};
pub use request::{CompareArgs, CompareOptions, CompareRequest};

use super::RunArgs;
use super::runs::Runs;
use super::view::RunView;
use crate::compare::{Comparer, MergedCheck};
use crate::error::Result;
use crate::evidence::Evidence;
use crate::exec::Context;
use crate::lane::{ScratchFolder, Windows, until_halted};
use crate::names::{LaneName, TreeId};
use crate::store::Run;
use crate::verdict::Verdict;

pub fn compare(cx: &Context, args: CompareArgs) -> Result<Report> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    carry_out(cx, &run, CompareRequest::new(cx, args, &run, run.comparison()?)?)
}

/// As the run was last compared, and with no question to a judge.
pub fn compare_again(cx: &Context, run: &Run) -> Result<Report> {
    let request = CompareRequest::new(cx, CompareArgs::default(), run, run.comparison()?)?;
    carry_out(cx, run, CompareRequest { judge: JudgeChoice::Nobody, ..request })
}

/// The run's check on the second tree, unless there is no check, or that is a result which has been compared.
/// It holds the `whole` work of that lane, or else a part.
pub fn check_merged(
    cx: &Context,
    run: &Run,
    trees @ [_, after]: [&TreeId; 2],
    whole: Option<&LaneName>,
) -> Result<Option<MergedCheck>> {
    let earlier = run.comparison()?;
    let table = earlier.as_ref().map(|earlier| &earlier.table).filter(|table| table.is_checked());
    if table
        .is_some_and(|table| table.candidates.iter().any(|one| [&one.tree, &one.checked].contains(&after)))
    {
        return Ok(None);
    }
    let learnt = earlier.as_ref().filter(|_| table.is_some()).map(|earlier| earlier.circumstances.clone());
    let fixes =
        earlier.as_ref().zip(whole).map(|(earlier, lane)| fixes_of(earlier, lane)).unwrap_or_default();
    let options = CompareOptions { judge: Some("none".into()), ..CompareOptions::default() };
    let request = CompareRequest::new(cx, CompareArgs { options, ..CompareArgs::default() }, run, earlier)?;
    if request.spec.check.is_none() {
        return Ok(None);
    }
    until_halted(cx, run, |cx| {
        open(cx, run, &request)?.check_merged(cx, trees, learnt.as_deref(), &fixes).map(Some)
    })
}

/// The tests that the base failed, and that lane passed.
fn fixes_of(evidence: &Evidence, lane: &LaneName) -> Vec<String> {
    let fixes = |id| Vec::from_iter(Verdict::of(evidence).standing(id).fixes.clone());
    evidence.table.candidate_of(lane).map(fixes).unwrap_or_default()
}

fn carry_out(cx: &Context, run: &Run, request: CompareRequest) -> Result<Report> {
    until_halted(cx, run, |cx| {
        let mut comparer = open(cx, run, &request)?;
        let mut evidence = check(cx, &mut comparer, run, &request)?;
        consult(cx, &mut comparer, run, &request, &mut evidence)?;
        report(cx, run, evidence, &request, comparer.checks_run())
    })
}

pub fn open(cx: &Context, run: &Run, request: &CompareRequest) -> Result<Comparer> {
    let scratch = ScratchFolder::take(cx, run)?;
    let runs = Runs::of(cx)?;
    // The wait for that may have been behind a clean.
    runs.reload_live(run)?;
    Comparer::open(cx, scratch, request.spec.clone(), runs.picks_beside(run)?)
}

/// Checks the lanes as they are now, and stores the result.
pub fn check(cx: &Context, comparer: &mut Comparer, run: &Run, request: &CompareRequest) -> Result<Evidence> {
    let runs = Runs::of(cx)?;
    let run = runs.reload_live(run)?;
    let is_final = !RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.is_at_work();
    let earlier = run.comparison()?.unwrap_or_default();
    let mut evidence = comparer.compare(cx, &run, is_final, &runs.history()?, earlier)?;

    evidence.given = request.given.clone();
    evidence.check_in_settings = request.check_in_settings.clone();
    if !evidence.are_answers() {
        evidence.circumstances.splice(..0, request.unchecked.clone());
    }
    if request.judge == JudgeChoice::Dismissed {
        evidence.dismiss_judge();
        evidence.probe = None;
    }
    run.write_comparison(&evidence)?;
    Ok(evidence)
}

/// Whether the request has a judge, and a question that is open and has not been put to it.
pub fn awaits_judge(request: &CompareRequest, evidence: &Evidence) -> bool {
    let JudgeChoice::Asked { model, insists } = &request.judge else { return false };
    let has_judged = evidence.judgement.as_ref().is_some_and(|earlier| {
        let is_other = model.as_ref().is_some_and(|model| *model != earlier.model);
        !(request.spec.rerun || (*insists && (is_other || earlier.has_failed())))
    });
    !has_judged && !Verdict::of(evidence).outcome.is_clear()
}

pub fn consult(
    cx: &Context,
    comparer: &mut Comparer,
    run: &Run,
    request: &CompareRequest,
    evidence: &mut Evidence,
) -> Result<()> {
    if awaits_judge(request, evidence)
        && let Some(model) = request.judge.model(cx, run, &Runs::of(cx)?.history()?)?
    {
        comparer.consult(cx, &model, evidence)?;
        run.write_comparison(evidence)?;
    }
    Ok(())
}

pub fn report(
    cx: &Context,
    run: &Run,
    evidence: Evidence,
    request: &CompareRequest,
    checks_run: usize,
) -> Result<Report> {
    let report = Report::new(cx, &Runs::of(cx)?.reload_live(run)?, evidence, checks_run)?;
    // Pictures are of no use in a terminal, so they come with a page.
    let own_page = (!report.evidence.looks.is_empty()).then(|| run.page_file());
    let mut report = report.with_page(cx, request.html.clone().or(own_page))?;
    if let Some(page) = &mut report.page {
        page.is_to_be_opened = request.wants_pictures;
    }
    Ok(Report { wants_details: request.wants_details, ..report })
}

pub fn page(cx: &Context, args: RunArgs) -> Result<Report> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let request = CompareRequest::new(cx, CompareArgs::default(), &run, run.comparison()?)?;
    let html = Some(run.page_file());
    carry_out(cx, &run, CompareRequest { judge: JudgeChoice::Nobody, html, wants_pictures: true, ..request })
}
