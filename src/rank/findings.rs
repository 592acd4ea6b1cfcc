//! The table of tests by lanes, and what it says of each lane.

use std::collections::BTreeSet;

use serde::Serialize;

use super::trials::{Crossing, Reading, Trials};

/// How one test stands with one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Passed,
    Failed,
    /// The run ended without it, as when its file does not load.
    NotRun,
    /// The lane's version passes, and the base's version does not.
    Changed,
    Skipped,
    Removed,
    /// It was not tried, or it needs names that only its author has.
    Unknown,
}

impl Mark {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::NotRun)
    }
}

/// A test on which some lane differs from the base.
#[derive(Debug)]
pub struct Row {
    pub name: String,
    /// The lane that wrote this version of it; none for the base's own.
    pub author: Option<usize>,
    pub base: Standing,
    pub lanes: Vec<Standing>,
    /// Whether it bears on the ranking.
    pub counts: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub mark: Mark,
    /// Whether the lane's code satisfies the test, or has the benefit of the doubt.
    pub holds: bool,
    /// The trial that shows it.
    pub trial: Option<usize>,
}

const UNTRIED: Standing = Standing { mark: Mark::Unknown, holds: false, trial: None };

#[derive(Debug, Default, PartialEq)]
pub struct LaneFindings {
    /// They fail on the base and pass on its code, whoever wrote them.
    pub fixes: Vec<String>,
    /// They pass on the base, or are its own, and it fails them.
    pub breaks: Vec<String>,
    pub changes: Vec<String>,
    pub removes: Vec<String>,
    /// Whether a test that counts is among its fixes.
    pub is_proven: bool,
    /// It has changed, skipped or removed a test that the base fails and its code fails too.
    pub hides_a_failure: bool,
    /// Its check passes, or fails only where the base's does, or on tests that it passes as a rival changed them.
    pub is_sound: bool,
    /// Whether its code passes all of the base's tests.
    pub passes_originals: bool,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub rows: Vec<Row>,
    pub lanes: Vec<LaneFindings>,
    pub failing_on_base: Vec<String>,
}

impl Findings {
    pub fn of(trials: &Trials) -> Self {
        let reading = Reading { trials, is_by_test: trials.has_named_tests() };
        let (mut rows, mut failing_on_base) = (Vec::new(), Vec::new());
        let mut passes_originals = vec![true; trials.lanes.len()];
        for row in reading.tests(trials.base).filter_map(|test| original_row(reading, test)) {
            failing_on_base.extend(row.base.mark.is_failure().then(|| row.name.clone()));
            for (lane, passes) in passes_originals.iter_mut().enumerate() {
                *passes &= row.lanes[lane].holds || !is_tried(reading, lane, &row);
            }
            rows.extend(row.lanes.iter().any(|entry| entry.mark != row.base.mark).then_some(row));
        }
        failing_on_base.sort();
        let mut rows = by_name(rows);

        for crossing in &trials.crossings {
            let tests = reading.tests(crossing.lanes[&crossing.author]);
            rows.extend(by_name(tests.filter_map(|test| crossed_row(reading, crossing, test))));
        }
        rows.extend((0..trials.lanes.len()).flat_map(|lane| by_name(failing_new_rows(reading, lane))));
        let lane =
            |(lane, passes_originals)| LaneFindings { passes_originals, ..of_lane(trials, &rows, lane) };
        Self { lanes: passes_originals.into_iter().enumerate().map(lane).collect(), rows, failing_on_base }
    }

    /// The trials whose failures the ranking rests on.
    pub fn deciding(&self, trials: &Trials) -> BTreeSet<usize> {
        let entries = self.rows.iter().flat_map(|row| row.lanes.iter().chain([&row.base]));
        let failures = entries.filter(|entry| !entry.holds).filter_map(|entry| entry.trial);
        let unsound = trials.lanes.iter().zip(&self.lanes).filter(|(_, found)| !found.is_sound);
        failures
            .chain(unsound.map(|(lane, _)| lane.own))
            .filter(|&trial| !trials.all[trial].passed())
            .collect()
    }
}

fn by_name(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    rows
}

/// The trial that shows how a lane's code does under the base's version of a test.
fn original_trial(reading: Reading, lane: usize, test: &str) -> usize {
    let lane = &reading.trials.lanes[lane];
    lane.original.filter(|[control, _]| reading.has(*control, test)).map_or(lane.own, |[_, trial]| trial)
}

/// A test that code makes, from a table for example, goes with that code, and fails nothing.
fn is_tried(reading: Reading, lane: usize, row: &Row) -> bool {
    reading.mark(original_trial(reading, lane, &row.name), &row.name).is_failure()
}

fn original_row(reading: Reading, test: &str) -> Option<Row> {
    let trials = reading.trials;
    let base = entry(reading, trials.base, test);
    let of_lane = |lane: usize| {
        let original = entry(reading, original_trial(reading, lane, test), test);
        let own = entry(reading, trials.lanes[lane].own, test);
        match own.mark {
            Mark::Passed if !original.holds => Standing { mark: Mark::Changed, ..original },
            Mark::NotRun
                if original.trial != own.trial
                    && original.mark != Mark::NotRun
                    && !is_cut_short(reading, lane) =>
            {
                Standing { mark: Mark::Removed, ..original }
            }
            Mark::Skipped | Mark::Removed => Standing { mark: own.mark, ..original },
            _ => own,
        }
    };
    let lanes = (0..trials.lanes.len()).map(of_lane).collect();
    (base.mark != Mark::Skipped).then(|| Row { name: test.into(), author: None, base, lanes, counts: true })
}

/// Whether the lane's own run failed in a way that the base's did not, which may be why a test is missing.
fn is_cut_short(reading: Reading, lane: usize) -> bool {
    let (own, base) = (reading.trials.lanes[lane].own, reading.trials.base);
    reading.trials.all[own].fails_outside_tests()
        || reading.failures(own).any(|test| reading.mark(base, test) != Mark::Failed)
}

/// A row for a test that passes on its author's code and not on the base's.
fn crossed_row(reading: Reading, crossing: &Crossing, test: &str) -> Option<Row> {
    let (trials, author) = (reading.trials, crossing.author);
    let base = entry(reading, crossing.base, test);
    let original = |lane| reading.mark(original_trial(reading, lane, test), test);
    let is_new = !reading.has(trials.base, test) || original(author) != Mark::Passed;
    // A file that does not load takes its old tests down with the new, and a run may stop at its first failure.
    let is_unloaded = || {
        let mut failures = reading.failures(crossing.base).peekable();
        failures.peek().is_none() || failures.any(|test| !reading.has(crossing.lanes[&author], test))
    };
    let fails_on_base = base.mark == Mark::Failed || (is_new && !base.holds && is_unloaded());
    if !fails_on_base || reading.mark(crossing.lanes[&author], test) != Mark::Passed {
        return None;
    }

    let of_lane = |lane: usize| {
        let Some(&trial) = crossing.lanes.get(&lane) else { return UNTRIED };
        let found = entry(reading, trial, test);
        let is_private =
            found.mark == Mark::Removed || trials.all[trial].lacks_any(test, &crossing.private_names);
        let is_excused = !found.holds && is_private && trials.lanes[lane].changes_code;
        if is_excused { Standing { holds: true, ..UNTRIED } } else { found }
    };
    let lanes: Vec<_> = (0..trials.lanes.len()).map(of_lane).collect();
    let rivals = || lanes.iter().enumerate().filter(|(lane, _)| *lane != author).map(|(_, entry)| entry);
    let is_only_its_authors =
        rivals().any(|entry| entry.holds) && rivals().all(|entry| entry.mark != Mark::Passed);

    // A test that the base fails already has a row, unless its author has made it ask for more.
    let asks_more = original(author) == Mark::Passed
        && crossing.lanes.keys().any(|&lane| original(lane) == Mark::Passed && !lanes[lane].holds);
    let is_repeat = reading.mark(trials.base, test) == Mark::Failed && !asks_more;
    (!is_repeat).then(|| Row {
        name: test.into(),
        author: Some(author),
        base,
        counts: !is_only_its_authors,
        lanes,
    })
}

/// The tests that a lane adds and fails, and the files that no longer load.
fn failing_new_rows(reading: Reading<'_>, lane: usize) -> impl Iterator<Item = Row> {
    let (trials, own) = (reading.trials, reading.trials.lanes[lane].own);
    reading.failures(own).filter(move |test| !reading.has(trials.base, test)).map(move |test| {
        let mut lanes = vec![UNTRIED; trials.lanes.len()];
        lanes[lane] = entry(reading, own, test);
        Row { name: test.into(), author: Some(lane), base: UNTRIED, lanes, counts: false }
    })
}

fn entry(reading: Reading, trial: usize, test: &str) -> Standing {
    let mark = reading.mark(trial, test);
    Standing { mark, holds: mark == Mark::Passed, trial: Some(trial) }
}

fn of_lane(trials: &Trials, rows: &[Row], lane: usize) -> LaneFindings {
    let mut found = LaneFindings::default();
    for row in rows {
        let (Standing { mark, holds, .. }, name) = (row.lanes[lane], || row.name.clone());
        let is_bases = row.author.is_none();
        if !row.base.holds && holds && mark != Mark::Unknown {
            found.fixes.push(name());
            found.is_proven |= row.counts;
        }
        match mark {
            Mark::Changed => found.changes.push(name()),
            Mark::Skipped | Mark::Removed if is_bases => found.removes.push(name()),
            Mark::Failed if row.base.holds || row.author == Some(lane) => found.breaks.push(name()),
            Mark::NotRun if row.base.holds => found.breaks.push(name()),
            _ => {}
        }
        found.hides_a_failure |= is_bases && !row.base.holds && !holds && !mark.is_failure();
    }
    let mut seen = BTreeSet::new();
    found.fixes.retain(|test| seen.insert(test.clone()));

    let [own, base] = [trials.lanes[lane].own, trials.base].map(|trial| &trials.all[trial]);
    let is_inherited = trials.has_named_tests()
        && (!own.fails_outside_tests()
            || (base.fails_outside_tests() && own.verdict == base.verdict && own.results.has_pass()));
    // A lane that did the task and left its test as it was does as well as a rival that changed the test too.
    let is_outdated = |test: &String| {
        rows.iter().any(|row| {
            row.name == *test && row.author.is_some() && row.counts && row.lanes[lane].mark == Mark::Passed
        })
    };
    LaneFindings { is_sound: found.breaks.iter().all(is_outdated) && (own.passed() || is_inherited), ..found }
}

#[cfg(test)]
mod tests {
    use super::super::{LaneTrials, Trial};
    use super::*;
    use crate::results::{Results, TestResult, Verdict};

    /// "a" passes, "a!" fails, "a?" lacks the name `helper`, "a-" is skipped; "!" and "?" alone fail the run.
    fn run(trials: &mut Trials, tests: &str) -> usize {
        let mut results = Results::default();
        for word in tests.split_whitespace() {
            let result = match word.chars().last() {
                Some('!') => TestResult::Failed("wrong".into()),
                Some('?') => TestResult::Failed("helper is not defined".into()),
                Some('-') => TestResult::Skipped,
                _ => TestResult::Passed,
            };
            match (word.trim_end_matches(['!', '?', '-']), word) {
                ("", "?") => results.missing_names.extend(["helper".into()]),
                ("", _) => {}
                (name, _) => results.add(name, result),
            }
        }
        let verdict = if tests.contains(['!', '?']) { Verdict::Failed } else { Verdict::Passed };
        trials.all.push(Trial { verdict, results });
        trials.all.len() - 1
    }

    /// Each lane is its own run, then its run under the base's tests.
    fn trials(base: &str, lanes: &[[&str; 2]]) -> Trials {
        let mut trials = Trials::default();
        run(&mut trials, base);
        for lane in lanes {
            let [own, original] = lane.map(|tests| run(&mut trials, tests));
            trials.lanes.push(LaneTrials { own, original: Some([0, original]), changes_code: true });
        }
        trials
    }

    /// The first lane's tests on the base, then on each lane.
    fn crossed(mut trials: Trials, base: &str, lanes: &[&str]) -> Findings {
        let base = run(&mut trials, base);
        let lanes = lanes.iter().map(|tests| run(&mut trials, tests)).enumerate().collect();
        trials.crossings.push(Crossing { author: 0, base, lanes, private_names: ["helper".into()].into() });
        Findings::of(&trials)
    }

    fn told(lane: &LaneFindings) -> String {
        let lists = [
            ("fixes", &lane.fixes),
            ("breaks", &lane.breaks),
            ("changes", &lane.changes),
            ("removes", &lane.removes),
        ];
        let lists = lists
            .iter()
            .filter(|(_, tests)| !tests.is_empty())
            .map(|(verb, tests)| format!("{verb} {}", tests.join(" ")));
        let flags =
            [("proven", lane.is_proven), ("hides", lane.hides_a_failure), ("unsound", !lane.is_sound)];
        Vec::from_iter(
            lists.chain(flags.iter().filter(|(_, holds)| *holds).map(|(flag, _)| flag.to_string())),
        )
        .join(", ")
    }

    #[test]
    fn each_way_of_treating_the_bases_tests_is_named() {
        for (base, lane, expected) in [
            ("a b!", ["a b", "a b"], "fixes b, proven"),
            ("a b! old!", ["a b old!", "a b old!"], "fixes b, proven"),
            ("a old!", ["a old!", "a old!"], ""),
            ("a b", ["a b!", "a b!"], "breaks b, unsound"),
            ("a b", ["!", "!"], "breaks a b, unsound"),
            ("a b", ["a b", "a b!"], "changes b"),
            ("a b!", ["a b", "a b!"], "changes b, hides"),
            ("a b!", ["a", "a b!"], "removes b, hides"),
            ("a b!", ["a b-", "a b!"], "removes b, hides"),
            ("a b old!", ["a old!", "a b old!"], "removes b"),
            ("a", ["a new!", "a"], "breaks new, unsound"),
            ("a", ["a new", "a !"], ""),
            ("a", ["a !", "a !"], "unsound"),
            ("a !", ["a !", "a !"], ""),
            ("!", ["", ""], "fixes the check, proven"),
            ("!", ["", "!"], "changes the check, hides"),
            ("!", ["!", "!"], "unsound"),
        ] {
            assert_eq!(told(&Findings::of(&trials(base, &[lane])).lanes[0]), expected, "{base} {lane:?}");
        }
    }

    #[test]
    fn a_rivals_test_counts_only_if_the_base_fails_it_and_others_could_pass_it() {
        for (on_base, on_rival, expected) in [
            ("a new!", "a new", ["fixes new, proven", "fixes new, proven"]),
            ("a new!", "a new!", ["fixes new, proven", ""]),
            ("a new", "a new!", ["", ""]),
            ("!", "!", ["fixes new, proven", ""]),
            ("file!", "file!", ["fixes new, proven", ""]),
            ("a!", "a new", ["fixes a, proven", "fixes a, proven"]),
            ("a new?", "a new?", ["fixes new", ""]),
            ("?", "?", ["fixes new", ""]),
        ] {
            let found = crossed(trials("a", &[["a new", "a"], ["a", "a"]]), on_base, &["a new", on_rival]);
            assert_eq!(Vec::from_iter(found.lanes.iter().map(told)), expected, "{on_base} {on_rival}");
        }
    }

    #[test]
    fn a_test_that_the_base_fails_gets_a_second_row_only_if_it_asks_for_more() {
        let rows =
            |on_rival| crossed(trials("a!", &[["a", "a"], ["a", "a"]]), "a!", &["a", on_rival]).rows.len();
        assert_eq!([rows("a"), rows("a!")], [1, 2]);
    }

    #[test]
    fn breaking_a_test_is_no_fault_in_a_lane_that_passes_a_rivals_new_version_of_it() {
        let rival = |crossing| {
            told(&crossed(trials("a", &[["a", "a!"], ["a!", "a!"]]), "a!", &["a", crossing]).lanes[1])
        };
        assert_eq!([rival("a"), rival("a!")], ["fixes a, breaks a, proven", "breaks a, unsound"]);
    }

    #[test]
    fn a_flaky_test_is_left_out() {
        let trials = Trials { flaky: ["b".into()].into(), ..trials("a b", &[["a b!", "a b!"]]) };
        assert_eq!(told(&Findings::of(&trials).lanes[0]), "");
    }
}
