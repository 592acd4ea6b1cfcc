//! `compare`: snapshots the lanes, gathers evidence on each distinct result, and ranks them.

mod attempt;
mod cache;
mod checker;
mod details;
mod evidence;
mod judge;
mod reasons;
mod request;
mod view;
mod worker;

pub use details::Details;
pub use request::CompareArgs;
pub use view::{Cell, Compared, Comparison, Judgement};

use self::attempt::Attempts;
use self::evidence::Evidence;
use self::request::CompareRequest;
use super::view::RunView;
use crate::lane::{ScratchFolder, Windows};
use crate::ops::runs::Runs;

use crate::error::Result;
use crate::exec::Context;
use crate::rank;

pub fn compare(cx: &Context, args: CompareArgs) -> Result<Comparison> {
    let runs = Runs::of(cx)?;
    let run = runs.find(args.run.as_deref())?;
    let request = CompareRequest::new(cx, args, &run, super::settings_for(cx, &run.cwd)?)?;
    let scratch = ScratchFolder::take(cx, &run)?;
    // The wait for that may have been behind a clean.
    let run = runs.reload_live(&run)?;

    let lanes = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?.lanes;
    let attempts = Attempts::gather(cx, &run, &request)?;
    let evidence = Evidence::gather(cx, &scratch, &attempts, &request)?;
    let mut scores = evidence.scores(&attempts);
    let judgement = judge::consult(cx, &scratch, &attempts, &request, &mut scores)?;
    let ranking = rank::rank(&scores);

    let mut comparison = Comparison::new(&attempts, lanes, evidence, judgement, &scores, &ranking, &request);
    comparison.notes.extend(crate::lane::mend_shared(cx, &run));
    if request.check.is_some() {
        run.write_passes(&comparison.passes())?;
    }
    if request.html.is_some() {
        cx.progress("Writing the page");
        comparison.details = Some(Details::gather(cx, &attempts, &comparison)?);
    }
    Ok(comparison)
}
