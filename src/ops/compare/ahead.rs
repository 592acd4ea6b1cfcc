//! Checks that are run while lanes still work, so that the comparison finds them in the cache.

use std::collections::BTreeSet;
use std::sync::mpsc::Receiver;

use parking_lot::Mutex;

use super::attempt::Attempts;
use super::blend::Blend;
use super::check::Checker;
use super::evidence::Evidence;
use super::request::CompareArgs;
use super::with_scratch;
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::names::LaneName;

/// Fails as `compare` would, if the check cannot run.
pub fn check_base(cx: &Context, args: CompareArgs) -> Result<()> {
    with_scratch(cx, args, |_, run, scratch, request| {
        let none = Attempts::gather(cx, run, &request, |_| false)?;
        Evidence::gather_ahead(cx, scratch, &none, &request)
    })
}

/// A lane is checked as soon as a worker is free. Ends once none is left and no worker is busy.
pub fn check_lanes(cx: &Context, args: CompareArgs, lanes: Receiver<LaneName>) -> Result<()> {
    with_scratch(cx, args, |_, run, scratch, request| {
        let Some(check) = &request.check else { return Ok(()) };
        let base = Git::of(cx, run)?.tree_of(&run.basis()?.base)?;
        let checker = Checker::new(cx, scratch, &base, &request, check);
        let begun = Mutex::new(BTreeSet::new());
        cx.as_they_come(request.jobs, lanes, |cx, name| {
            let attempts = Attempts::gather(cx, run, &request, |lane| lane.name == name)?;
            if attempts.distinct.is_empty() || attempts.are_answers {
                return Ok(());
            }
            let job = Blend::whole(Some(0)).job(&Git::of(cx, run)?, &attempts, &request)?;
            let is_first = begun.lock().insert(job.clone());
            if is_first { checker.check_for_later(cx, &job) } else { Ok(()) }
        })
    })
}
