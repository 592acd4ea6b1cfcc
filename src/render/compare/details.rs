//! All that a comparison has found, as text, and the wording that the page shares with it.

use super::brief::HEADING;
use super::{Cell, Compared, Comparison, TestRow};
use crate::names::LaneName;
use crate::render::table::table;
use crate::render::{page, paragraph};
use crate::runners::Ending;
use crate::text::count;
use crate::verdict::Mark;

/// In characters. A test's name is shortened to leave room for the lanes, but no further than this.
const SHORTEST_NAME: usize = 28;

impl Comparison {
    pub(super) fn in_detail(&self, width: usize) -> String {
        let lanes = self.lanes.iter().flat_map(|lane| {
            let log = self.log_to_read(lane).map(|cell| format!("  Log: {}", cell.log.display()));
            lane.in_a_line().into_iter().chain(log)
        });
        let commands = [
            self.setup.as_ref().map(|setup| format!("Set up with `{setup}`.")),
            self.check.as_ref().map(|check| match self.checks_run {
                0 => format!("Checked with `{check}`."),
                runs => format!("Checked with `{check}`, run {}.", count(runs, "time")),
            }),
            self.measures.as_ref().map(|measures| {
                format!("Measured with `{}`: the median of three runs, and their range.", measures.command)
            }),
            self.html.as_ref().map(|file| format!("Wrote {}.", file.display())),
            self.next_step().map(|(what, command)| format!("{what}: {command}")),
        ];
        page([
            paragraph([&self.headline].into_iter().chain(&self.guess)),
            table(HEADING, self.rows(), 2, width),
            paragraph(lanes),
            self.differences_in_detail(),
            self.table_of_tests(width),
            page(self.disputes.iter().map(|dispute| dispute.text.clone())),
            paragraph(self.judges_sentences()),
            paragraph(&self.notes),
            paragraph(commands.into_iter().flatten()),
        ])
    }

    fn log_to_read(&self, lane: &Compared) -> Option<&Cell> {
        let own = Cell::find(&self.cells, Some(&lane.name), Some(&lane.name))?;
        (own.verdict != Ending::Passed && !lane.facts.is_empty() && lane.files > Some(0)).then_some(own)
    }

    fn table_of_tests(&self, width: usize) -> String {
        let lanes: Vec<_> = self.results().map(|lane| &*lane.name).collect();
        let marks = |row: &TestRow| {
            let of_lanes = self.results().filter_map(|lane| row.lanes.get(&lane.name));
            Vec::from_iter([&row.base].into_iter().chain(of_lanes).map(|mark| word(*mark).to_owned()))
        };
        let room = width
            .saturating_sub(9 + lanes.iter().map(|name| name.len().max(7) + 2).sum::<usize>())
            .max(SHORTEST_NAME);
        let row = |row: &TestRow| [vec![ending(&title(row), room)], marks(row)].concat();
        table([vec!["TEST", "base"], lanes].concat(), self.tests.iter().map(row), 0, width)
    }
}

pub fn title(row: &TestRow) -> String {
    row.author.as_ref().map_or(row.name.clone(), |author| format!("{} ({author}'s)", row.name))
}

pub fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Passed => "ok",
        Mark::Failed => "FAILS",
        Mark::NotRun => "not run",
        Mark::NotComparable => "n/a",
        Mark::Changed => "changed",
        Mark::Skipped => "skipped",
        Mark::Removed => "removed",
        Mark::Unknown => "-",
    }
}

/// A test's name ends in what tells it from its neighbours.
fn ending(text: &str, limit: usize) -> String {
    match text.chars().count().saturating_sub(limit) {
        0 => text.to_owned(),
        excess => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}

pub fn side(lane: Option<&LaneName>) -> &str {
    lane.map_or("the base", |lane| lane)
}

pub fn whose_tests(cell: &Cell) -> String {
    if cell.code == cell.tests {
        "its own tests".into()
    } else {
        format!("{}'s tests", side(cell.tests.as_ref()))
    }
}
