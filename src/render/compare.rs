//! The result of `compare` as text, and the wording that the page shares with it.

use super::table::table;
use super::{Render, figures, page, paragraph};
use crate::names::LaneName;
use crate::ops::compare::{Cell, Compared, Comparison, DisputeView, TestRow, can_judge};
use crate::ops::race::Raced;
use crate::runners::Ending;
use crate::store::{Measure, Measures};
use crate::text::{count, excerpt, listed, some_of};
use crate::verdict::{Confidence, Mark};

pub(super) const HEADING: [&str; 8] =
    ["LANE", "CHANGES", "CHECK", "TESTS", "MEASURE", "TIME", "COST", "TOKENS"];
const GROUPS_SHOWN: usize = 3;
const TESTS_SHOWN: usize = 12;
const WORDS_SHOWN: usize = 300;
/// In characters. A test's name is shortened to leave room for the lanes, but no further than this.
const SHORTEST_NAME: usize = 28;

impl Render for Comparison {
    fn text(&self, width: usize) -> String {
        let steps = self.next_steps().into_iter().map(|(what, command)| format!("{what}: {command}"));
        paragraph([self.findings(width)].into_iter().chain(steps))
    }
}

impl Render for Raced {
    fn text(&self, width: usize) -> String {
        self.comparison.text(width)
    }
}

impl Comparison {
    /// All but the commands to type next.
    pub(super) fn findings(&self, width: usize) -> String {
        let remarks = self.lanes.iter().filter(|lane| lane.same_as.is_none()).filter_map(|lane| {
            let log = self.log_to_read(lane).map(|cell| format!("Log: {}", cell.log.display()));
            let words = lane.last_words.as_ref().filter(|_| lane.files == Some(0) && lane.opinion.is_none());
            let words = words.map(|words| format!("It said: {}", excerpt(words, WORDS_SHOWN)));
            let said =
                Vec::from_iter(lane.opinion.iter().chain(&lane.remarks).cloned().chain(words).chain(log))
                    .join(" ");
            (!said.is_empty()).then(|| format!("{}: {said}", lane.name))
        });
        let ran = self.check.as_ref().map(|check| match self.checks_run {
            0 => format!("Checked with `{check}`."),
            runs => format!("Checked with `{check}`, run {}.", count(runs, "time")),
        });
        let measured = self.measures.as_ref().map(|measures| {
            format!("Measured with `{}`: the median of three runs, and their range.", measures.command)
        });
        let wrote = self.html.as_ref().map(|file| format!("Wrote {}.", file.display()));
        page([
            paragraph([&self.headline].into_iter().chain(&self.guess)),
            table(HEADING, self.lanes.iter().map(|lane| self.row(lane)).chain(self.base_row()), 3, width),
            self.table_of_tests(width),
            self.disputes_in_words(),
            paragraph(remarks),
            paragraph(self.judges_sentences()),
            paragraph(&self.notes),
            paragraph(ran.into_iter().chain(measured).chain(wrote)),
        ])
    }

    /// Each with its command. Only a sure verdict says to take a lane.
    pub(super) fn next_steps(&self) -> Vec<(&'static str, String)> {
        let run = &self.name;
        if let (Some(lane), Some(Confidence::Clear | Confidence::Judged)) =
            (&self.recommended, self.confidence)
        {
            let (what, verb) = if self.answers { ("Read it with", "read") } else { ("Take it with", "pick") };
            return vec![(what, format!("multi-model {verb} {run} {lane}"))];
        }
        let look = match &self.leaders[..] {
            _ if self.answers => Some(("Read them with", format!("multi-model read {run}"))),
            [] => None,
            [only] => Some(("Read its change", format!("multi-model diff {run} {only}"))),
            [first, second, ..] => {
                Some(("See how they differ", format!("multi-model diff {run} {first} {second}")))
            }
        };
        let mut steps = Vec::new();
        if let Some(dispute) =
            self.disputes.iter().find(|dispute| dispute.ruling.is_none() && dispute.matters)
        {
            steps.push((
                "Settle a dispute",
                format!("multi-model rule {run} {} --right (or --wrong)", dispute.number),
            ));
        }
        steps.extend(look);
        let has_choice = self.results().filter(|lane| self.answers || lane.files > Some(0)).count() > 1;
        if has_choice && self.judge.is_none() {
            let model = if self.lanes.iter().any(|lane| can_judge(&lane.model)) { "auto" } else { "MODEL" };
            steps.push(("Ask a judge", format!("multi-model compare {run} --judge {model}")));
        }
        steps
    }

    /// The first of each group whole, and the rest by name. With a clear winner, the open ones change nothing.
    fn disputes_in_words(&self) -> String {
        let is_worth_showing =
            |dispute: &&DisputeView| dispute.ruling.is_some() || self.confidence != Some(Confidence::Clear);
        let shown: Vec<_> = self.disputes.iter().filter(is_worth_showing).collect();
        let groups: Vec<_> = shown
            .chunk_by(|one, next| one.group == next.group && one.ruling.is_none() && next.ruling.is_none())
            .collect();
        let by_name = |disputes: &[&DisputeView]| {
            some_of(disputes.iter().map(|dispute| format!("{} ({})", dispute.number, dispute.test)))
        };
        let mut paragraphs = Vec::new();
        for group in groups.iter().take(GROUPS_SHOWN) {
            let alike = if group.len() > 1 {
                format!("\n  The lanes split in the same way on {}.", by_name(&group[1..]))
            } else {
                String::new()
            };
            paragraphs.push(format!("{}{alike}", group[0].text));
        }
        if let Some(rest) = groups.get(GROUPS_SHOWN..).filter(|rest| !rest.is_empty()) {
            paragraphs
                .push(format!("More disputes, which --html FILE shows whole: {}.", by_name(&rest.concat())));
        }
        page(paragraphs)
    }

    fn measure(&self, of: impl Fn(&Measures) -> Option<Measure>) -> String {
        self.measures
            .as_ref()
            .map(|measures| figures::known(of(measures), |measure| measure.to_string()))
            .unwrap_or_default()
    }

    /// One lane for each different result.
    pub(super) fn results(&self) -> impl Iterator<Item = &Compared> {
        self.lanes.iter().filter(|lane| lane.same_as.is_none() && lane.error.is_none())
    }

    /// The cells under [`HEADING`].
    pub(super) fn row(&self, lane: &Compared) -> [String; 8] {
        let lists = [
            ("fixes", &lane.fixes),
            ("breaks", &lane.breaks),
            ("changes", &lane.changes),
            ("removes", &lane.removes),
        ];
        let tally = lists
            .iter()
            .filter(|(_, tests)| !tests.is_empty())
            .map(|(verb, tests)| format!("{verb} {}", tests.len()));
        let is_by_test = self.baseline.as_ref().is_some_and(|base| base.tests.is_some());
        let twin = lane.same_as.as_ref().map(|first| format!("as {first}"));
        let check = match lane.check {
            Some(Ending::Failed) if self.fails_only_as_the_base(lane) => "as the base".into(),
            verdict => verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
        };
        [
            lane.name.to_string(),
            twin.unwrap_or_else(|| if self.answers { String::new() } else { figures::changes(lane.size()) }),
            check,
            if is_by_test { listed(tally) } else { String::new() },
            self.measure(|measures| *measures.lanes.get(lane.same_as.as_ref().unwrap_or(&lane.name))?),
            figures::time(lane.seconds),
            figures::cost(lane.cost),
            figures::tokens(lane.tokens),
        ]
    }

    pub(super) fn base_row(&self) -> Option<[String; 8]> {
        let base = self.baseline.as_ref();
        let tests = base.and_then(|base| Some(format!("{} of {} fail", base.failing.len(), base.tests?)));
        let row = [
            "the base".into(),
            String::new(),
            base.map(|base| base.check.to_string()).unwrap_or_default(),
            tests.unwrap_or_default(),
            self.measure(|measures| measures.base),
            String::new(),
            String::new(),
            String::new(),
        ];
        (base.is_some() || self.measures.is_some()).then_some(row)
    }

    fn fails_only_as_the_base(&self, lane: &Compared) -> bool {
        let is_left =
            |test| !lane.fixes.contains(test) && !lane.removes.contains(test) && !lane.changes.contains(test);
        lane.breaks.is_empty() && self.baseline.as_ref().is_some_and(|base| base.failing.iter().any(is_left))
    }

    fn log_to_read(&self, lane: &Compared) -> Option<&Cell> {
        let own = Cell::find(&self.cells, Some(&lane.name), Some(&lane.name))?;
        (own.verdict != Ending::Passed && lane.files > Some(0) && !self.fails_only_as_the_base(lane))
            .then_some(own)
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
        let more = self
            .tests
            .len()
            .checked_sub(TESTS_SHOWN + 1)
            .map(|_| "More tests differ; --html FILE shows them.".to_owned());
        let shown = table(
            [vec!["TEST", "base"], lanes].concat(),
            self.tests.iter().take(TESTS_SHOWN).map(row),
            0,
            width,
        );
        paragraph([shown].into_iter().chain(more))
    }
}

pub(super) fn title(row: &TestRow) -> String {
    row.author.as_ref().map_or(row.name.clone(), |author| format!("{} ({author}'s)", row.name))
}

pub(super) fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Passed => "ok",
        Mark::Failed => "FAILS",
        Mark::NotRun => "not run",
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
