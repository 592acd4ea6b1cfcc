//! `wait`: until no lane is starting or working.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::view::{LaneView, RunView, State};
use crate::error::Result;
use crate::exec::Context;
use crate::lane::Windows;
use crate::store::Store;

const DEFAULT_SECONDS: f64 = 24.0 * 60.0 * 60.0;
/// How long "unknown" must last to be believed: a service may be restarting.
const DOUBT: Duration = Duration::from_secs(10);
/// The same, where a prompt has yet to be taken up.
const DOUBT_WITH_PROMPT: Duration = Duration::from_secs(600);

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub struct WaitArgs {
    pub run: String,
    /// In seconds; a day by default.
    pub timeout: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Waited {
    pub run: RunView,
    /// The time limit in seconds, if it ran out.
    pub timed_out_after: Option<f64>,
}

pub fn wait(cx: &Context, args: WaitArgs) -> Result<Waited> {
    let seconds = args.timeout.unwrap_or(DEFAULT_SECONDS);
    let limit = super::duration("The timeout", seconds)?;
    let (store, began) = (Store::of(&cx.host)?, Instant::now());
    let mut all_known_at = began;
    loop {
        let run = store.find(&args.run)?;
        let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
        if view.lanes.iter().all(|lane| lane.state != State::Unknown) {
            all_known_at = Instant::now();
        }
        let is_awaited = |lane: &LaneView| match lane.state {
            State::Unknown => all_known_at.elapsed() < if lane.pending { DOUBT_WITH_PROMPT } else { DOUBT },
            state => state.is_under_way(),
        };
        let is_busy = view.lanes.iter().any(is_awaited);
        let Some(left) = limit.checked_sub(began.elapsed()).filter(|_| is_busy) else {
            return Ok(Waited {
                run: view.with_changes(cx, &run)?,
                timed_out_after: is_busy.then_some(seconds),
            });
        };
        cx.progress(
            view.lanes
                .iter()
                .map(|lane| format!("{} {}", lane.name, lane.state))
                .collect::<Vec<_>>()
                .join(", "),
        );
        cx.sleep((began.elapsed() / 10).clamp(Duration::from_millis(200), Duration::from_secs(1)).min(left))?;
    }
}
