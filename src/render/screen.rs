//! The results of the verbs that the plugin's screen calls.

use super::{Render, figures, page, paragraph};
use crate::ops::race::{Lineup, Overview, RunOverview, VerdictInShort};
use crate::ops::view::LaneView;
use crate::text::excerpt;

/// In characters: two lines of a sidebar.
const LONGEST_NOTE: usize = 70;

impl Render for Lineup {
    fn text(&self, _: usize) -> String {
        paragraph(&self.models)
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
                    .chain(run.race.clone().or(verdict.as_ref().map(ToString::to_string))),
            )
        };
        page(self.runs.iter().map(run))
    }
}

impl std::fmt::Display for VerdictInShort {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Wins(lane) => write!(out, "{lane} wins"),
            Self::UsersCall => write!(out, "Your call"),
            Self::NoneWillDo => write!(out, "None will do"),
            Self::Picked(lane) => write!(out, "You picked {lane}"),
            Self::Outdated => write!(out, "Changed since the verdict"),
        }
    }
}
