//! The result of `compare` as text, and the wording that the page shares with it.

use super::table::table;
use super::{Render, figures, indent, page, paragraph};
use crate::names::LaneName;
use crate::ops::compare::{Cell, Compared, Comparison, Judgement};
use crate::rank::Verdict;
use crate::text::{count, listed};

pub(super) const HEADING: [&str; 8] =
    ["LANE", "CHANGES", "CHECK", "TIME", "COST", "TOKENS", "BASE TESTS", "SUITES"];

impl Render for Comparison {
    fn text(&self, width: usize) -> String {
        let explained = |lane: &Compared| {
            let is_doubted =
                |cell: &&Cell| cell.code.as_ref() == Some(&lane.name) && cell.verdict != Verdict::Passed;
            let mut doubted: Vec<_> = self.cells.iter().filter(is_doubted).collect();
            doubted.dedup_by_key(|cell| &cell.log);
            let logs =
                doubted.iter().map(|cell| format!("Log with {}: {}", whose_tests(cell), cell.log.display()));
            format!("{}\n{}", lane.name, indent(&paragraph(lane.reasons.iter().cloned().chain(logs))))
        };
        let closing = [
            self.check.as_ref().map(|check| format!("Ran `{check}` {}.", count(self.checks_run, "time"))),
            self.html.as_ref().map(|file| format!("Wrote {}.", file.display())),
            self.recommended
                .as_ref()
                .map(|lane| format!("Take it with: multi-model pick {} {lane}", self.name)),
        ];
        page([
            self.headline(),
            table(HEADING, self.lanes.iter().map(|lane| self.row(lane)), 2, width),
            paragraph(self.lanes.iter().map(explained)),
            paragraph(self.judge.iter().flat_map(Judgement::sentences)),
            paragraph(&self.notes),
            paragraph(closing.into_iter().flatten()),
        ])
    }
}

impl Comparison {
    pub(super) fn headline(&self) -> String {
        match self.lanes.first().filter(|_| self.recommended.is_some()) {
            Some(best) => format!("Recommended: {} ({})", best.name, best.model),
            None => "No lane is recommended.".into(),
        }
    }

    /// The cells under [`HEADING`].
    pub(super) fn row(&self, lane: &Compared) -> [String; 8] {
        let counted = self.suites.iter().filter(|suite| suite.counts).count();
        let suites =
            lane.suites_passed.filter(|_| counted > 0).map(|passed| format!("{passed} of {counted}"));
        let changes = lane.same_as.as_ref().map(|first| format!("as {first}"));
        [
            lane.name.to_string(),
            changes.unwrap_or_else(|| figures::changes(lane.changes())),
            figures::known(lane.check, |verdict| verdict.to_string()),
            figures::time(lane.seconds),
            figures::cost(lane.cost),
            figures::tokens(lane.tokens),
            lane.base_tests.map(|verdict| verdict.to_string()).unwrap_or_default(),
            suites.unwrap_or_default(),
        ]
    }
}

impl Judgement {
    pub(super) fn sentences(&self) -> Vec<String> {
        if self.rulings.is_empty() {
            return vec!["The judge was not asked, since no candidates were tied.".into()];
        }
        let rulings = self.rulings.iter().map(|ruling| match (&ruling.error, &ruling.order[..]) {
            (Some(error), _) => {
                format!("On {}, it changed nothing. {}", listed(&ruling.lanes), error.message)
            }
            (_, []) => {
                format!("On {}, its two orders disagreed, so it changed nothing.", listed(&ruling.lanes))
            }
            (_, order) => {
                let numbered =
                    ruling.lanes.iter().zip(1..).map(|(lane, number)| format!("{number} is {lane}"));
                let reason = ruling
                    .reason
                    .as_ref()
                    .map(|reason| format!(" It said, where {}: {reason}", listed(numbered)));
                format!("In both orders its ranking began: {}.{}", listed(order), reason.unwrap_or_default())
            }
        });
        [format!("The judge, {}, cost {}.", self.model, figures::cost(self.cost))]
            .into_iter()
            .chain(rulings)
            .collect()
    }
}

pub(super) fn side(lane: Option<&LaneName>) -> &str {
    lane.map_or("the base", |lane| lane)
}

pub(super) fn whose_tests(cell: &Cell) -> String {
    if cell.code == cell.tests {
        "its own tests".into()
    } else {
        format!("{}'s tests", side(cell.tests.as_ref()))
    }
}
