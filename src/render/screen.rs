//! The results of the verbs that the plugin's screen calls.

use super::{Render, figures, page, paragraph};
use crate::ops::race::{Concluded, Lineup, Overview, RunOverview};
use crate::ops::view::LaneView;
use crate::text::excerpt;

/// In characters: two lines of a sidebar.
const LONGEST_NOTE: usize = 70;

impl Render for Lineup {
    fn text(&self, _: usize) -> String {
        paragraph(&self.models)
    }
}

impl Render for Concluded {
    fn text(&self, width: usize) -> String {
        self.comparison.findings(width)
    }
}

/// Narrow enough for a sidebar.
impl Render for Overview {
    fn text(&self, _: usize) -> String {
        let lane = |lane: &LaneView| {
            let figures = lane
                .tokens
                .map(|_| format!("\n  {} · {}", figures::cost(lane.cost), figures::changes(lane.changes)));
            let note = lane.note.as_ref().map(|note| format!("\n  {}", excerpt(note, LONGEST_NOTE)));
            format!("{} · {}{}", lane.name, lane.activity(), note.or(figures).unwrap_or_default())
        };
        let run = |RunOverview { run, verdict, .. }: &RunOverview| {
            paragraph(
                [run.name.to_string()]
                    .into_iter()
                    .chain(run.lanes.iter().map(lane))
                    .chain(run.race.clone().or(verdict.clone())),
            )
        };
        page(self.runs.iter().map(run))
    }
}
