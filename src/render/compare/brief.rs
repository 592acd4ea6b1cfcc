//! The verdict on one screen. The terminal, the dashboard, opencode's panel and the tool's answer all show this.

use std::sync::LazyLock;

use regex::Regex;

use super::words::title_of;
use super::{Compared, Comparison, DisputeView};
use crate::evidence::{Measure, Measures};
use crate::names::LaneName;
use crate::render::table::table;
use crate::render::{figures, page, paragraph};
use crate::text::{count, excerpt, listed};
use crate::verdict::{Confidence, Outcome, Weight};

pub(in crate::render) const HEADING: [&str; 7] =
    ["LANE", "YOUR TESTS", "ITS OWN", "SIZE", "MEASURE", "TIME", "COST"];
const WIDEST: usize = 100;
/// With three lanes. Each further one may take two more.
const MOST_LINES: usize = 30;
const CLOSING_LINES: usize = 3;
const DISPUTES_SHOWN: usize = 3;

/// What jest says before each difference.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^Error: expect\(.*?\)\.\w+\(.*?\)( // [\w.]+ equality)?( - Expected - \d+ \+ Received \+ \d+)? ",
    )
    .expect("the pattern is valid")
});

/// At most `lines` lines. Those after the first are indented.
pub(super) fn wrapped(text: &str, width: usize, lines: usize) -> String {
    let options = textwrap::Options::new(width)
        .subsequent_indent("  ")
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = excerpt(text, lines.saturating_mul(width) + 1);
    let mut all = Vec::from_iter(textwrap::wrap(&text, options).into_iter().map(String::from));
    if all.len() > lines {
        all.truncate(lines);
        let last = all.pop().unwrap_or_default();
        all.push(format!("{}…", console::truncate_str(&last, width - 1, "")));
    }
    all.join("\n")
}

impl Comparison {
    pub(super) fn on_one_screen(&self, width: usize) -> String {
        let room = width.clamp(20, WIDEST);
        let check = self.check.as_ref().map(|check| format!("Checked with `{}`.", excerpt(check, 34)));
        let guess = self.guess.as_ref().map(|_| "The lanes' order is a guess.".to_owned());
        let more = self.html.is_none().then(|| "--details has more.".into());
        let closing = Vec::from_iter(check.into_iter().chain(guess).chain(more)).join(" ");
        let what = if self.screenshots.is_empty() { "The page" } else { "The pictures" };
        let written = self.html.as_ref().map(|file| format!("{what}: file://{}", file.display()));
        let step = self.next_step().map(|(what, command)| format!("{what}: {command}"));
        page([self.in_brief(room), paragraph([closing].into_iter().chain(written).chain(step))])
    }

    /// What does not fit is left out, the least weighty first.
    pub(super) fn in_brief(&self, width: usize) -> String {
        let width = width.clamp(20, WIDEST);
        let is_tight = self.differences.len() > 3 && width < WIDEST;
        let lines_for = |lane: &Compared| if lane.earlier.is_some() { 3 } else { 2 - usize::from(is_tight) };
        let mut shown = page([
            wrapped(&self.headline, width, 2),
            table(HEADING, self.rows(), 2, width),
            paragraph(
                self.lanes
                    .iter()
                    .filter_map(|lane| Some(wrapped(&lane.in_a_line()?, width, lines_for(lane)))),
            ),
        ]);
        let most = MOST_LINES - CLOSING_LINES - usize::from(self.html.is_some())
            + 2 * self.lanes.len().saturating_sub(3);
        let notes = self.judges_lines().into_iter().chain(self.notes.iter().cloned());
        let notes: Vec<_> = notes.map(|note| wrapped(&note, width, 3)).collect();
        // The values, or else the disputes, leave room for the first few notes.
        let kept = 1 + notes.iter().take(2).map(|note| note.lines().count()).sum::<usize>();
        let room = most.saturating_sub(shown.lines().count() + 1 + kept);
        let evidence = match self.differences[..] {
            [] => self.disputes_in_brief(width, room),
            _ => self.differences_in_brief(width, room),
        };
        shown = page([shown, evidence]);

        let mut left = most.saturating_sub(shown.lines().count() + 1);
        let fits =
            |note: &String| left.checked_sub(note.lines().count()).inspect(|rest| left = *rest).is_some();
        page([shown, paragraph(notes.into_iter().filter(fits))])
    }

    fn disputes_in_brief(&self, width: usize, room: usize) -> String {
        let open: Vec<_> = self.open_disputes().collect();
        let most = DISPUTES_SHOWN.min(room.saturating_sub(1) / 3);
        let shown: Vec<_> = open.iter().take(most).map(|dispute| dispute.in_brief(width)).collect();
        let more = open.len() - shown.len();
        let more = (more > 0).then(|| format!("{} not shown.", count(more, "dispute")));
        paragraph(shown.into_iter().chain(more))
    }

    /// With a winner they would change nothing.
    pub fn open_disputes(&self) -> impl Iterator<Item = &DisputeView> {
        self.disputes.iter().filter(|dispute| dispute.ruling.is_none() && self.outcome.winner().is_none())
    }

    /// The cells under [`HEADING`]: each lane's, then the base's.
    pub(in crate::render) fn rows(&self) -> Vec<[String; 7]> {
        let measure = |of: &dyn Fn(&Measures) -> Option<Measure>| {
            self.measures
                .as_ref()
                .map_or(String::new(), |all| figures::known(of(all), |found| found.to_string()))
        };
        let has_own = self.lanes.iter().any(|lane| lane.own_tests.is_some());
        let is_timed = self.lanes.iter().any(|lane| lane.seconds.or(lane.cost).is_some());
        let only_if = |is_known: bool, text: String| if is_known { text } else { String::new() };
        let lanes = self.lanes.iter().map(|lane| {
            let other = lane.same_as.as_ref().map(|first| format!("same as {first}"));
            [
                lane.name.to_string(),
                lane.your_tests.clone().unwrap_or_default(),
                only_if(has_own, lane.own_tests.clone().unwrap_or("none".into())),
                other.unwrap_or(only_if(!self.answers, figures::changes(lane.size()))),
                measure(&|all| *all.lanes.get(lane.same_as.as_ref().unwrap_or(&lane.name))?),
                only_if(is_timed, figures::time(lane.seconds)),
                only_if(is_timed, figures::cost(lane.cost)),
            ]
        });
        let mut base: [String; 7] = Default::default();
        base[1] = self.baseline.as_ref().map(|base| base.tally.to_string()).unwrap_or_default();
        base[4] = measure(&|all| all.base);
        let is_known = base.iter().any(|cell| !cell.is_empty());
        base[0] = "the base".into();
        lanes.chain(is_known.then_some(base)).collect()
    }

    /// What it is for, and its command.
    pub(in crate::render) fn next_step(&self) -> Option<(&'static str, String)> {
        let command =
            |verb: &str, rest: &str| format!("multi-model {verb} {} {rest}", self.name).trim_end().to_owned();
        let results = Vec::from_iter(self.results().filter(|lane| self.answers || lane.files > Some(0)));
        let may_judge =
            results.len() > 1 && self.judge.is_none() && self.lanes.iter().any(|lane| lane.model.has_agent());
        let open = Vec::from_iter(self.open_disputes().filter(|dispute| dispute.matters));
        let revised = Vec::from_iter(self.results().filter(|lane| lane.earlier.is_some()));
        let is_open = !self.outcome.is_clear() && self.outcome != Outcome::NoneWillDo;
        let settle =
            |dispute: &DisputeView| command("rule", &format!("{} --right (or --wrong)", dispute.number));
        Some(match (&self.choice, &self.leaders[..]) {
            (Some(lane), _) if self.answers => ("Read it", command("read", lane)),
            _ if self.is_visual && is_open && self.screenshots.is_empty() => {
                ("See how each looks", command("compare", "--screenshot /"))
            }
            (Some(lane), _) if self.is_worth_revising(lane) => (
                "Take it with pick, or first have it mend its faults",
                command("revise", &format!("--lane {lane}")),
            ),
            (Some(lane), _) if matches!(self.confidence, Some(Confidence::Clear | Confidence::Judged)) => {
                ("Take it", command("pick", lane))
            }
            _ if self.answers => ("Read them", command("read", "")),
            _ if self.outcome == Outcome::NoneWillDo && self.check.is_some() => {
                self.lanes.iter().find(|lane| lane.model.has_agent())?;
                ("Send them their failures", command("revise", ""))
            }
            _ if revised.len() == 1 => {
                ("Take it, or name its earlier version", command("pick", &revised[0].name))
            }
            (Some(lane), _) => ("Read its change", command("diff", lane)),
            (None, [first, ..]) if self.judge.as_ref().is_some_and(|judge| judge.none_does) => {
                ("Read the nearest", command("diff", first))
            }
            (None, [first, ..]) if !self.differences.is_empty() || !self.screenshots.is_empty() => {
                ("Take the one that you prefer", command("pick", first))
            }
            _ if (1..=DISPUTES_SHOWN).contains(&open.len()) => {
                ("Say whether the task asks for that", settle(open[0]))
            }
            _ if may_judge => ("See where they behave differently", command("compare", "--judge auto")),
            (_, [first, second, ..]) => {
                ("See how they differ", command("diff", &format!("{first} {second}")))
            }
            _ => ("Read its change", command("diff", &results.first()?.name)),
        })
    }

    /// Whether it has a fault that its agent has not heard of.
    fn is_worth_revising(&self, name: &LaneName) -> bool {
        let mut faults = self.differences.iter().filter(|one| one.kind == Weight::Fault);
        self.lanes.iter().any(|lane| lane.name == *name && lane.model.has_agent())
            && faults.any(|one| one.wrong.contains(name) && !one.shown.contains(name))
    }

    /// One lane for each different result.
    pub(in crate::render) fn results(&self) -> impl Iterator<Item = &Compared> {
        self.lanes.iter().filter(|lane| lane.same_as.is_none() && lane.error.is_none())
    }
}

impl Compared {
    /// The judge's opinion of it, and the facts.
    pub(super) fn in_a_line(&self) -> Option<String> {
        let facts = (!self.facts.is_empty()).then(|| {
            format!("{}{}.", if self.opinion.is_some() { "It " } else { "" }, self.facts.join("; "))
        });
        let words = self.last_words.as_ref().filter(|_| self.files == Some(0) && self.opinion.is_none());
        let said = self
            .opinion
            .clone()
            .into_iter()
            .chain(facts)
            .chain(words.map(|words| format!("It said: {words}")));
        let said = Vec::from_iter(said).join(" ");
        (!said.is_empty()).then(|| format!("{}: {said}", self.name))
    }
}

impl DisputeView {
    fn in_brief(&self, width: usize) -> String {
        let title = title_of(&self.test);
        let who = match &self.failing[..] {
            [only] if self.passing.len() > 1 => format!("only {only} fails"),
            [only] => format!("{only} fails"),
            several => format!("{} fail", listed(several)),
        };
        let lines = || self.source.iter().flat_map(|source| source.lines());
        let is_demand = |line: &&str| ["assert", "expect(", "raises("].iter().any(|word| line.contains(word));
        // Where it has several, the message tells better which one failed.
        let demands = Vec::from_iter(lines().filter(is_demand));
        let source = (demands.len() == 1).then(|| format!("| {}", demands[0].trim()));
        let message = self
            .failing
            .iter()
            .find_map(|lane| Some(format!("{lane}: {}", PREAMBLE.replace(self.messages.get(lane)?, ""))));
        let below =
            source.into_iter().chain(message).map(|line| format!("  {}", wrapped(&line, width - 2, 1)));
        let heading =
            wrapped(&format!("Dispute {}: {who} {} \"{title}\"", self.number, self.whose()), width, 1);
        paragraph([heading].into_iter().chain(below))
    }
}
