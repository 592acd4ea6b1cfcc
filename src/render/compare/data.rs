//! A comparison as JSON has it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::error::Problem;
use crate::evidence::{Authority, Judgement, Measures, Probe, Ruling};
use crate::names::{CommitId, LaneName, ModelId, RunName};
use crate::ops::outcome::{Completion, Conclusion};
use crate::ops::view::{Asked, Changes, LaneView, RunView, State};
use crate::runners::Ending;
use crate::text::{excerpt, listed};
use crate::verdict::{Confidence, Mark, Outcome, Tally, Weight};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub name: RunName,
    pub base: CommitId,
    /// The command that was the check.
    pub check: Option<String>,
    /// The outcome, in one sentence.
    pub headline: String,
    #[serde(skip)]
    pub outcome: Outcome,
    /// Null where the evidence names no lane.
    pub recommended: Option<LaneName>,
    /// Null exactly when `recommended` is.
    pub confidence: Option<Confidence>,
    /// Where the tests leave the first place open, what decided it.
    pub guess: Option<String>,
    /// Whether no lane changed a file, so that their answers are what is compared.
    pub answers: bool,
    /// The different results that the tests put first together, each by its first lane.
    pub leaders: Vec<LaneName>,
    /// The lane that `pick` takes when none is named: a winner, or the only sound result.
    pub choice: Option<LaneName>,
    /// Open ones first, and of those the ones that a single lane fails.
    pub disputes: Vec<DisputeView>,
    /// Each case of the judge's probe on which the results differ, or on which all are wrong. Faults come first.
    pub differences: Vec<Difference>,
    pub probe: Option<Probe>,
    pub screenshots: Vec<Screenshot>,
    /// Whether the lanes changed components or styles of a project that can be served.
    pub is_visual: bool,
    pub measures: Option<Measures>,
    /// How the base itself does.
    pub baseline: Option<Baseline>,
    /// The first 200 tests on which a lane differs from the base, the most telling first.
    pub tests: Vec<TestRow>,
    /// Tests that both passed and failed on the same code.
    pub flaky: Vec<String>,
    /// Changed files that the check was found not to read.
    pub unread: Vec<PathBuf>,
    /// Best first.
    pub lanes: Vec<Compared>,
    pub suites: Vec<SuiteView>,
    pub cells: Vec<Cell>,
    pub judge: Option<Judgement>,
    /// How many checks ran, as against being known from an earlier comparison.
    pub checks_run: usize,
    pub notes: Vec<String>,
    /// The page that was written.
    pub html: Option<PathBuf>,
    /// The command that set up the checks' worktrees.
    pub setup: Option<String>,
    #[serde(skip)]
    pub wants_details: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Raced {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub run: RunView,
    /// What was announced as the lanes started.
    pub launch_notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Concluded {
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The conversation to tell. Only one call for each verdict gets it.
    pub conversation: Option<String>,
}

impl Conclusion for Raced {
    fn completion(&self) -> Completion {
        self.comparison.completion()
    }
}

impl Conclusion for Concluded {
    fn completion(&self) -> Completion {
        self.comparison.completion()
    }
}

impl Conclusion for Comparison {
    fn completion(&self) -> Completion {
        Completion::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Compared {
    pub name: LaneName,
    pub model: ModelId,
    pub state: State,
    pub files: Option<usize>,
    pub added: Option<u64>,
    pub removed: Option<u64>,
    /// The lane as it stands.
    pub check: Option<Ending>,
    /// How it does under your tests, and under those that it wrote or changed, in a word or two.
    pub your_tests: Option<String>,
    pub own_tests: Option<String>,
    /// Tests that fail on the base and pass on its code, whoever wrote them.
    pub fixes: Vec<String>,
    /// Tests that it fails, and that pass on the base or are its own.
    pub breaks: Vec<String>,
    /// Tests that pass as it has changed them, and fail as they were.
    pub changes: Vec<String>,
    /// Tests that it removes or skips.
    pub removes: Vec<String>,
    /// The name under which `pick` takes it as it was before its last revision.
    pub earlier: Option<String>,
    /// A lane with the identical result, under whose name the cells are.
    pub same_as: Option<LaneName>,
    pub seconds: Option<f64>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    /// The judge's sentence on how its approach differs, and what is wrong with it.
    pub opinion: Option<String>,
    /// The beginning of its last answer.
    pub last_words: Option<String>,
    pub asked: Option<Asked>,
    /// What sets it apart, in sentences.
    pub remarks: Vec<String>,
    /// The same, with the guess that puts it first.
    pub reasons: Vec<String>,
    /// The same again, as they follow its name.
    #[serde(skip)]
    pub facts: Vec<String>,
    /// Why there is no snapshot of it.
    pub error: Option<Problem>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Baseline {
    pub check: Ending,
    /// How many tests it has; null where the check names none, and only its exit status is known.
    pub tests: Option<usize>,
    pub failing: Vec<String>,
    #[serde(skip)]
    pub tally: Tally,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TestRow {
    pub name: String,
    /// The lane that wrote this version of the test; null for the base's own.
    pub author: Option<LaneName>,
    /// Whether it is trusted, and so can set a lane apart.
    pub counts: bool,
    pub base: Mark,
    /// For each different result, under its first lane's name.
    pub lanes: BTreeMap<LaneName, Mark>,
    /// Why those that fail it do.
    pub messages: BTreeMap<LaneName, String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Difference {
    pub label: String,
    /// The judge's opinion, as `why`, `kind` and `wrong` are; null for a free choice.
    pub expected: Option<String>,
    pub why: Option<String>,
    pub kind: Weight,
    pub group: Option<String>,
    /// What was printed, or null where that is not known.
    pub base: Option<String>,
    pub values: BTreeMap<LaneName, Option<String>>,
    pub wrong: Vec<LaneName>,
    /// The lanes that were sent this case in a second round.
    pub shown: Vec<LaneName>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    /// Null for the base.
    pub lane: Option<LaneName>,
    pub path: String,
    /// A PNG file.
    pub file: PathBuf,
    /// Of the screen, in pixels.
    pub width: u64,
    /// A dark one is listed only where it differs from the light.
    pub is_dark: bool,
    /// What the page's console reported.
    pub errors: Vec<String>,
}

/// The tests that one lane wrote or changed.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Suite"))]
pub struct SuiteView {
    pub author: LaneName,
    /// Whether it fails on the base, and so tells a fix from no fix.
    pub counts: bool,
}

/// One lane's code under one lane's tests. Null stands for the base.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cell {
    pub code: Option<LaneName>,
    pub tests: Option<LaneName>,
    pub verdict: Ending,
    /// A file with the beginning and the end of the output.
    pub log: PathBuf,
}

/// A test on which results differ, and that only someone who reads the task can call right or wrong.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Dispute"))]
#[serde(rename_all = "camelCase")]
pub struct DisputeView {
    /// For `rule`. A dispute keeps it.
    pub number: usize,
    /// Without its parameters, where several of its cases are in dispute.
    pub test: String,
    pub cases: usize,
    /// Null for a test of the user's.
    pub author: Option<LaneName>,
    pub passing: Vec<LaneName>,
    pub failing: Vec<LaneName>,
    /// The lanes on which it could not be run.
    pub not_comparable: Vec<LaneName>,
    /// Why those that fail it do.
    pub messages: BTreeMap<LaneName, String>,
    pub ruling: Option<Ruling>,
    /// The judge's, for its ruling.
    pub reason: Option<String>,
    /// The test's own lines, where they were found.
    pub source: Option<String>,
    /// Why lanes that were asked in a second round think it wrong.
    pub objections: BTreeMap<LaneName, String>,
    /// Disputes that split the lanes in the same way share this, and are listed together.
    pub group: usize,
    /// Whether a ruling could change which lane comes first.
    pub matters: bool,
    /// All of the above, as the terminal shows it.
    pub text: String,
}

impl DisputeView {
    /// Such as "beta's test".
    pub fn whose(&self) -> String {
        self.author.as_ref().map_or("your test".into(), |author| format!("{author}'s test"))
    }

    pub(super) fn worded(self) -> Self {
        let cases = if self.cases > 1 { format!(" ({} cases)", self.cases) } else { String::new() };
        let heading = format!("Dispute {}, {}: {}{cases}", self.number, self.whose(), self.test);
        let source = self.source.iter().flat_map(|source| source.lines()).map(|line| format!("| {line}"));
        let lines = Vec::from_iter([heading].into_iter().chain(source).chain(self.findings()));
        Self { text: lines.join("\n  "), ..self }
    }

    /// How the lanes do, and what has been said of it.
    pub fn findings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.passing.is_empty() {
            lines.push(format!("Passes on {}.", listed(&self.passing)));
        }
        let mut by_message = BTreeMap::<_, Vec<_>>::new();
        for lane in &self.failing {
            by_message.entry(self.messages.get(lane)).or_default().push(lane);
        }
        for (message, lanes) in by_message {
            let ending = message.map_or(".".into(), |message| format!(": {}", excerpt(message, 240)));
            lines.push(format!("Fails on {}{ending}", listed(lanes)));
        }
        if !self.not_comparable.is_empty() {
            lines.push(format!("Not comparable on {}.", listed(&self.not_comparable)));
        }
        lines.extend(self.objections.iter().map(|(lane, objection)| format!("{lane} objects: {objection}")));
        if let Some(Ruling { is_right, by }) = &self.ruling {
            let who = if *by == Authority::User { "You" } else { "The judge" };
            let ending = self.reason.as_ref().map_or(".".into(), |reason| format!(": {reason}"));
            lines.push(format!("{who} ruled it {}{ending}", if *is_right { "right" } else { "wrong" }));
        }
        lines
    }
}

impl Cell {
    pub fn find<'a>(
        cells: &'a [Self],
        code: Option<&LaneName>,
        tests: Option<&LaneName>,
    ) -> Option<&'a Self> {
        cells.iter().find(|cell| cell.code.as_ref() == code && cell.tests.as_ref() == tests)
    }
}

impl Compared {
    pub(super) fn unmeasured(lane: &LaneView) -> Self {
        Self {
            name: lane.name.clone(),
            model: lane.model.clone(),
            state: lane.state,
            files: None,
            added: None,
            removed: None,
            check: None,
            your_tests: None,
            own_tests: None,
            facts: Vec::new(),
            fixes: Vec::new(),
            breaks: Vec::new(),
            changes: Vec::new(),
            removes: Vec::new(),
            remarks: Vec::new(),
            opinion: None,
            last_words: lane.last_words.clone(),
            asked: lane.asked.clone(),
            earlier: None,
            same_as: None,
            seconds: lane.seconds,
            cost: lane.cost,
            tokens: lane.tokens,
            reasons: Vec::new(),
            error: None,
        }
    }

    pub fn size(&self) -> Option<Changes> {
        Some(Changes { files: self.files?, added: self.added?, removed: self.removed? })
    }
}
