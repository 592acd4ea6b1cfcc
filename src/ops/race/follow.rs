//! Waits for a race's lanes, tells the user their news, and checks what is ready meanwhile.

use std::collections::BTreeSet;
use std::time::Duration;

use super::queue::CheckQueue;
use crate::error::{Error, Problem, Result};
use crate::exec::{Cancel, Context};
use crate::lane::Windows;
use crate::ops::compare::{CompareArgs, check_base, check_lanes};
use crate::ops::runs::Runs;
use crate::ops::view::{LaneView, RunView, State};
use crate::ops::wait::Patience;
use crate::store::Run;
use crate::text::{excerpt, listed};

const REST: Duration = Duration::from_millis(500);

/// A lane that needs input is waited for too.
pub(super) fn until_done(cx: &Context, runs: &Runs, run: &Run, comparing: &CompareArgs) -> Result<RunView> {
    let stop = Cancel::default();
    let checking_cx = &cx.cancelled_by(stop.clone()).reporting_to(|_| ());
    std::thread::scope(|scope| {
        let _stop_on_any_exit = stop.on_drop();
        let (mut told, mut patience) = (BTreeSet::new(), Patience::new());
        let mut checking = Some(scope.spawn(|| check_base(checking_cx, comparing.clone())));
        let mut queue = CheckQueue::default();
        loop {
            let run = runs.reload_live(run)?;
            let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
            let ended =
                checking.take_if(|thread| thread.is_finished()).and_then(|thread| thread.join().ok()?.err());
            let trouble = ended
                .filter(|error| matches!(error, Error::CheckCannotRun { .. } | Error::CheckSetupFailed(_)));
            let trouble = trouble.map(Problem::from).map(|problem| {
                (problem.code, format!("{}\n{}", problem.message, problem.hint.unwrap_or_default()))
            });
            for (key, news) in view.lanes.iter().filter_map(|lane| news(&view, lane)).chain(trouble) {
                if told.insert(key) {
                    cx.announce(news);
                }
            }

            let is_busy =
                patience.is_busy(&view) || view.lanes.iter().any(|lane| lane.state == State::NeedsInput);
            if !is_busy && checking.is_none() {
                return Ok(view);
            }
            let done = view.lanes.iter().filter(|lane| lane.state == State::Idle);
            queue.offer(done.map(|lane| lane.name.clone()).collect());
            if checking.is_none()
                && let Some(lanes) = queue.reopen()
            {
                checking = Some(scope.spawn(|| check_lanes(checking_cx, comparing.clone(), lanes)));
            }
            let also = if checking.is_some() { "; checking" } else { "" };
            cx.progress(listed(view.lanes.iter().map(progress)) + also);
            cx.sleep(REST)?;
        }
    })
}

fn progress(lane: &LaneView) -> String {
    format!(
        "{} {}{}",
        lane.name,
        lane.state,
        lane.cost.map(|cost| format!(" ${cost:.2}")).unwrap_or_default()
    )
}

/// With a key by which it is told only once.
fn news(run: &RunView, lane: &LaneView) -> Option<(String, String)> {
    let name = &lane.name;
    let text = match (&lane.asked, &lane.error) {
        (Some(asked), _) => {
            let how = if asked.is_permission { "--allow (or --deny)" } else { "TEXT" };
            let text = format!(
                "{name}: {}\n  multi-model answer {} {name} {how}",
                excerpt(&asked.to_string(), 800),
                run.name
            );
            return Some((asked.id.clone(), text));
        }
        (_, Some(error)) => format!("{name}: {}", excerpt(&error.message, 400)),
        _ if lane.state == State::Idle => format!("{name} has finished."),
        _ => return None,
    };
    Some((text.clone(), text))
}
