//! The results of `status`, `wait` and `list`.

use super::table::table;
use super::{Outcome, Render, figures, page, paragraph, problem};
use crate::error::Error;
use crate::ops::status::{Listing, Status};
use crate::ops::view::{LaneView, RunView, State};
use crate::ops::wait::Waited;
use crate::store;
use crate::text::{count, excerpt};

const LAST_WORDS: usize = 200;
const CLEANED_SHOWN: usize = 5;

impl Render for Status {
    fn text(&self, width: usize) -> String {
        run(&self.run, width)
    }
}

impl Render for Waited {
    fn text(&self, width: usize) -> String {
        run(&self.run, width)
    }

    fn outcome(&self) -> Outcome {
        match self.timed_out_after {
            Some(seconds) => Outcome::Failed(Error::WaitTimedOut(seconds).into()),
            None if self.run.lanes.iter().all(|lane| lane.state == State::Idle) => Outcome::Done,
            None => Outcome::Partial,
        }
    }
}

impl Render for Listing {
    fn text(&self, width: usize) -> String {
        let row = |run: &RunView| {
            let age = figures::time(Some(store::now().saturating_sub(run.created_at) as f64 / 1000.0));
            let cost =
                figures::cost(run.lanes.iter().filter_map(|lane| lane.cost).reduce(|sum, cost| sum + cost));
            [run.name.to_string(), tally(&run.lanes), age, cost, run.repository.display().to_string()]
        };
        let runs = match self.runs.len() {
            0 => "No runs. `multi-model launch` starts one.".into(),
            _ => table(["RUN", "LANES", "AGE", "COST", "REPOSITORY"], self.runs.iter().map(row), 0, width),
        };
        let newest: Vec<_> =
            self.cleaned.iter().rev().take(CLEANED_SHOWN).map(|entry| &*entry.name).collect();
        let cleaned = format!(
            "{} can be restored; the latest: {}.",
            count(self.cleaned.len(), "cleaned run"),
            newest.join(", ")
        );
        page([
            runs,
            if newest.is_empty() { String::new() } else { cleaned },
            paragraph(self.unreadable.iter().map(problem)),
        ])
    }
}

/// "2 idle, 1 working".
fn tally(lanes: &[LaneView]) -> String {
    let mut states: Vec<_> = lanes.iter().map(|lane| lane.state.to_string()).collect();
    states.sort();
    states
        .chunk_by(|a, b| a == b)
        .map(|same| format!("{} {}", same.len(), same[0]))
        .collect::<Vec<_>>()
        .join(", ")
}

fn run(run: &RunView, width: usize) -> String {
    let row = |lane: &LaneView| {
        [
            lane.name.to_string(),
            figures::state(lane),
            figures::time(lane.seconds),
            figures::cost(lane.cost),
            figures::tokens(lane.tokens),
            figures::changes(lane.changes),
            lane.answered_by.clone().unwrap_or_else(|| "-".into()),
        ]
    };
    let said = |lane: &LaneView| match (&lane.error, &lane.last_words) {
        (Some(error), _) => format!("{}: {}", lane.name, excerpt(&problem(error), 2 * LAST_WORDS)),
        (None, Some(words)) => excerpt(&format!("{}: {words}", lane.name), LAST_WORDS.min(width)),
        (None, None) => String::new(),
    };
    let heading = ["LANE", "STATE", "TIME", "COST", "TOKENS", "CHANGES", "ANSWERED BY"];
    page([table(heading, run.lanes.iter().map(row), 0, width), paragraph(run.lanes.iter().map(said))])
}
