//! The results of `status`, `wait` and `list`.

use super::preview::addresses;
use super::table::table;
use super::{Render, figures, page, paragraph, problem};
use crate::ops::read::{Answers, LaneAnswer};
use crate::ops::status::{Listing, Status};
use crate::ops::view::{CleanedRun, LaneView, RunView};
use crate::ops::wait::Waited;
use crate::store;
use crate::text::excerpt;

const LAST_WORDS: usize = 200;

impl Render for Status {
    fn text(&self, width: usize) -> String {
        page([run(&self.run, width), addresses(&self.previews), paragraph(&self.notes)])
    }
}

impl Render for Waited {
    fn text(&self, width: usize) -> String {
        page([run(&self.run, width), paragraph(&self.notes)])
    }
}

impl Render for Answers {
    fn text(&self, _: usize) -> String {
        let said = |lane: &LaneAnswer| {
            let text = page(
                lane.answer.iter().cloned().chain(
                    lane.asked
                        .iter()
                        .flat_map(|asked| [asked.to_string(), asked.diff.clone().unwrap_or_default()]),
                ),
            );
            if text.is_empty() { format!("{} has said nothing.", lane.name) } else { text }
        };
        match &self.lanes[..] {
            [only] => said(only),
            all => page(
                all.iter().map(|lane| format!("=== {} ({}) ===\n\n{}", lane.name, lane.model, said(lane))),
            ),
        }
    }
}

impl Render for Listing {
    fn text(&self, width: usize) -> String {
        let since = |time| figures::time(Some(store::now().saturating_sub(time) as f64 / 1000.0));
        let row = |run: &RunView| {
            let age = since(run.created_at);
            let cost =
                figures::cost(run.lanes.iter().filter_map(|lane| lane.cost).reduce(|sum, cost| sum + cost));
            [
                run.name.to_string(),
                tally(&run.lanes),
                age,
                cost,
                figures::size(run.size),
                run.repository.display().to_string(),
            ]
        };
        let runs = match self.runs.len() {
            0 => "No live runs. `multi-model race TASK` starts one.".into(),
            _ => table(
                ["RUN", "LANES", "AGE", "COST", "SIZE", "REPOSITORY"],
                self.runs.iter().map(row),
                0,
                width,
            ),
        };
        let cleaned = |run: &CleanedRun| {
            [
                run.name.to_string(),
                run.id.clone(),
                since(run.cleaned_at),
                figures::size(Some(run.size)),
                run.repository.display().to_string(),
            ]
        };
        let freed = match self.cleaned.iter().map(|run| run.size).reduce(|sum, size| sum + size) {
            None => String::new(),
            size => format!(
                "`multi-model prune --all --older-than 0` would free {}, for good.",
                figures::size(size)
            ),
        };
        page([
            runs,
            table(
                ["CLEANED", "ID", "SINCE", "SIZE", "REPOSITORY"],
                self.cleaned.iter().rev().map(cleaned),
                0,
                width,
            ),
            freed,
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
            lane.activity(),
            figures::time(lane.seconds),
            figures::cost(lane.cost),
            figures::tokens(lane.tokens),
            figures::changes(lane.changes),
            lane.answered_by.clone().unwrap_or_else(|| "-".into()),
        ]
    };
    let whole = |lane: &LaneView| lane.last_words.as_ref().map(|words| format!("{}: {words}", lane.name));
    let said = |lane: &LaneView| match (&lane.error, &lane.asked) {
        (Some(error), _) => format!("{}: {}", lane.name, excerpt(&problem(error), 2 * LAST_WORDS)),
        (None, Some(asked)) => {
            format!("{}: {}{}", lane.name, excerpt(&asked.to_string(), 4 * LAST_WORDS), asked.diff_in_brief())
        }
        (None, None) => match &lane.note {
            Some(note) => format!("{}: {}", lane.name, excerpt(note, LAST_WORDS)),
            None => excerpt(&whole(lane).unwrap_or_default(), LAST_WORDS.min(width)),
        },
    };
    let is_cut =
        run.lanes.iter().filter_map(whole).any(|words| words.chars().count() > LAST_WORDS.min(width));
    let more = is_cut.then(|| format!("`multi-model read {}` prints the answers whole.", run.name));
    let heading = ["LANE", "STATE", "TIME", "COST", "TOKENS", "CHANGES", "ANSWERED BY"];
    page([
        table(heading, run.lanes.iter().map(row), 0, width),
        paragraph(run.lanes.iter().map(said).chain(more)),
    ])
}
