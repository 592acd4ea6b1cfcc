//! Each test's result, from what test runners print and write. No I/O.

mod cargo;
#[cfg(test)]
mod fuzz;
mod go;
mod json;
mod junit;
mod lack;
mod spec;
mod table;
mod tap;
mod unittest;

use std::collections::{BTreeMap, BTreeSet};

pub use json::{read_jest, read_json_lines};
pub use junit::read_junit;
pub use lack::{Lack, lack};
use serde::{Deserialize, Serialize};
pub use table::{TestResult, Tests};

use crate::secrets::Secrets;
use crate::text::excerpt;

/// In characters. A message is read at twice this length, so that a secret is whole when it is masked.
const LONGEST_MESSAGE: usize = 600;
const LONGEST_NAME: usize = 400;
/// This keeps memory bounded under a check that prints without end.
const MOST_TESTS: usize = 200_000;

const NONE_FOUND: [&str; 7] = [
    "No tests found",
    "No test files found",
    "Ran 0 tests",
    "no tests ran",
    "0 passing",
    "# tests 0",
    "ℹ tests 0",
];

/// How one run of the check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Verdict"))]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Passed,
    Failed,
    TimedOut,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub tests: Tests,
    /// The files or packages of tests that did not load or compile, each with the cause.
    pub unloaded: BTreeMap<String, String>,
    #[serde(default, rename = "missing")]
    pub gaps: BTreeSet<Gap>,
    /// A runner has said that it found no test.
    #[serde(default, rename = "foundNone")]
    pub found_none: bool,
}

/// Why some results may be missing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    MoreThan(usize),
    /// With the system's words.
    NotRead(String),
    BadJson,
    BadXml,
    PytestGaveUp,
}

impl Results {
    pub fn add(&mut self, name: &str, mut result: TestResult) {
        if let TestResult::Failed(message) = &mut result {
            *message = tidy(message);
        }
        if self.tests.len() < MOST_TESTS {
            self.tests.add(&excerpt(name, LONGEST_NAME), result);
        } else {
            self.gaps.insert(Gap::MoreThan(MOST_TESTS));
        }
    }

    pub fn add_unloaded(&mut self, file: &str, cause: &str) {
        if self.unloaded.len() < MOST_TESTS {
            self.unloaded.insert(excerpt(file, LONGEST_NAME), tidy(cause));
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.absorb_as(other, str::to_owned, str::to_owned);
    }

    /// Takes in `other`, with each of its names and messages rewritten.
    pub fn absorb_as(
        &mut self,
        other: Self,
        name_of: impl Fn(&str) -> String,
        text_of: impl Fn(&str) -> String,
    ) {
        for (name, result) in other.tests.iter() {
            let result = match result {
                TestResult::Failed(message) => TestResult::Failed(text_of(message)),
                other => other.clone(),
            };
            self.add(&name_of(name), result);
        }
        for (file, cause) in &other.unloaded {
            self.add_unloaded(&name_of(file), &text_of(cause));
        }
        self.gaps.extend(other.gaps);
        self.found_none |= other.found_none;
    }

    /// As they may be stored and shown.
    pub fn masked(self, secrets: &Secrets) -> Self {
        let mut masked = Self::default();
        masked.absorb_as(
            self,
            |name| secrets.mask_name(name),
            |text| excerpt(&secrets.mask(text), LONGEST_MESSAGE),
        );
        masked
    }

    /// For a runner that prints a failure's message after its result.
    fn explain(&mut self, name: &str, line: &str) {
        if let Some(message) = self.tests.message_mut(name) {
            append(message, line);
        }
    }

    /// Whether a test has failed, other than one that is marked as expected to.
    pub fn has_failure(&self) -> bool {
        self.tests.failures().any(|(_, result)| *result != TestResult::KnownFailure)
    }

    pub fn has_pass(&self) -> bool {
        self.tests.iter().any(|(_, result)| *result == TestResult::Passed)
    }
}

fn tidy(message: &str) -> String {
    let start = &message[..message.floor_char_boundary(64 * LONGEST_MESSAGE)];
    // XML cannot hold the escape character, so pytest spells it out.
    excerpt(&console::strip_ansi_codes(&start.replace("#x1B", "\x1b")), 2 * LONGEST_MESSAGE)
}

fn append(message: &mut String, line: &str) {
    if message.len() < LONGEST_MESSAGE {
        *message = tidy(&format!("{message} {line}"));
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A format that a runner prints. It passes over every line that is not its own.
trait Format: Send {
    fn read(&mut self, line: &str, results: &mut Results);
}

/// Reads a check's output line by line, in every format at once, since one check may use several runners.
pub struct OutputReader {
    of_node: [Box<dyn Format>; 2],
    of_others: [Box<dyn Format>; 3],
    /// What node:test printed, which names no files. It counts only where our reporter heard nothing.
    pub node_results: Results,
    pub results: Results,
}

impl OutputReader {
    pub fn new() -> Self {
        Self {
            of_node: [Box::<spec::Spec>::default(), Box::<tap::Tap>::default()],
            of_others: [
                Box::<cargo::Cargo>::default(),
                Box::<go::Go>::default(),
                Box::<unittest::Unittest>::default(),
            ],
            node_results: Results::default(),
            results: Results::default(),
        }
    }

    pub fn read(&mut self, line: &str) {
        let line = console::strip_ansi_codes(line.trim_end());
        self.results.found_none |=
            NONE_FOUND.iter().any(|start| line.trim_start_matches(['=', ' ']).starts_with(start));
        for format in &mut self.of_node {
            format.read(&line, &mut self.node_results);
        }
        for format in &mut self.of_others {
            format.read(&line, &mut self.results);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::BufRead;

    use super::*;

    /// Each sample is a real runner's, on one test that passes, one that fails with "boom", and one skipped.
    fn assert_read(results: Results, [passes, fails, skipped]: [&str; 3]) {
        let summary: BTreeMap<_, _> = results
            .tests
            .iter()
            .map(|(name, result)| match result {
                TestResult::Failed(message) if message.contains("boom") => (name, "boom".into()),
                other => (name, format!("{other:?}")),
            })
            .collect();
        assert_eq!(
            summary,
            [(passes, "Passed".into()), (fails, "boom".into()), (skipped, "Skipped".to_owned())].into()
        );
    }

    fn names(start: &str) -> [String; 3] {
        ["passes", "fails", "skipped"].map(|name| format!("{start}{name}"))
    }

    #[test]
    fn printed_formats_are_read() {
        for (output, start) in [
            (include_str!("samples/node-20.txt"), "group > "),
            (include_str!("samples/node-24.txt"), "group > "),
            (include_str!("samples/cargo.txt"), "sample::tests::"),
            (include_str!("samples/go.txt"), "sample::Test_"),
            (include_str!("samples/unittest.txt"), "test_sample.Group.test_"),
        ] {
            for ending in ["\n", "\r\n"] {
                let mut reader = OutputReader::new();
                for line in output.lines() {
                    reader.read(&format!("{line}{ending}"));
                }
                reader.results.absorb(reader.node_results);
                assert_read(reader.results, names(start).each_ref().map(String::as_str));
            }
        }
    }

    #[test]
    fn written_formats_are_read() {
        for (read, report, start) in [
            (
                read_junit as fn(&mut dyn BufRead, &mut Results),
                include_str!("samples/pytest.xml"),
                "test_sample.py::Group::test_",
            ),
            (read_junit, include_str!("samples/bun.xml"), "sample.test.js::group::"),
            (read_junit, include_str!("samples/maven.xml"), "SampleTest::"),
            (read_jest, include_str!("samples/jest.txt"), "sample.test.js > group > "),
            (read_jest, include_str!("samples/vitest.txt"), "sample.test.js > group > "),
            (read_json_lines, include_str!("samples/mocha.txt"), "sample.test.js > group > "),
        ] {
            let mut results = Results::default();
            read(&mut report.as_bytes(), &mut results);
            assert_read(results, names(start).each_ref().map(String::as_str));
        }
    }

    #[test]
    fn junit_of_other_runners_is_read_as_it_is_meant() {
        let report = b"<testsuites>
            <testsuite name='one'><testcase name='same' status='run'/><testcase name='off' status='disabled'/></testsuite>
            <testsuite name='two'><testcase name='same'><failure>caf\xe9 & more</failure></testcase></testsuite>
            <testsuite name='pytest'>
              <testcase file='a.py' name='bug'><skipped type='pytest.xfail'/></testcase>
              <testcase file='a.py' name='fixed'><failure message='[XPASS(strict)] why'/></testcase>
              <testcase file='b.py' name='b'><error message='collection failure'>trace\nE no module</error></testcase>
            </testsuite><testsuite name='cut'><testcase name='never closed";
        let mut results = Results::default();
        read_junit(&mut &report[..], &mut results);
        let found: BTreeMap<_, _> =
            results.tests.iter().map(|(name, result)| (name, format!("{result:?}"))).collect();
        insta::assert_debug_snapshot!((found, &results.unloaded, &results.gaps));
    }

    #[test]
    fn documentation_tests_of_one_item_are_told_apart_by_their_order() {
        let output = "   Doc-tests c\nrunning 2 tests\ntest l.rs - f (line 30) ... FAILED\ntest l.rs - f (line 4) ... ok\nfailures:\n---- l.rs - f (line 30) stdout ----\nboom";
        let mut reader = OutputReader::new();
        for line in output.lines() {
            reader.read(line);
        }
        let found: BTreeMap<_, _> = reader.results.tests.iter().collect();
        assert_eq!(format!("{found:?}"), r#"{"c::l.rs - f": Passed, "c::l.rs - f #2": Failed("boom")}"#);
    }

    #[test]
    fn a_pytest_that_gave_up_passes_nothing_and_says_so() {
        let report = b"<testsuite name='pytest'><testcase time='0.003'/><testcase classname='pytest' name='internal'><error message='internal error'/></testcase></testsuite>";
        let mut results = Results::default();
        read_junit(&mut &report[..], &mut results);
        assert_eq!((results.tests.len(), results.has_failure(), results.gaps.len()), (1, true, 1));
    }

    #[test]
    fn a_package_that_does_not_compile_is_no_test() {
        for (output, unloaded) in [
            (
                "# example.org/a/b/c\n./c_test.go:3:2: undefined: F\nFAIL\texample.org/a/b/c [build failed]",
                "c",
            ),
            (
                "error[E0425]: undefined: F\nerror: could not compile `c` (lib test) due to 1 previous error",
                "c (lib test)",
            ),
        ] {
            let mut reader = OutputReader::new();
            for line in output.lines() {
                reader.read(line);
            }
            assert!(
                reader.results.unloaded[unloaded].contains("undefined: F") && reader.results.tests.is_empty()
            );
        }
    }

    #[test]
    fn output_that_only_looks_like_results_is_none() {
        let mut reader = OutputReader::new();
        ["ok 1 - done", "test a ... ok", "✔ built (3ms)", "--- PASS: A (0s)"]
            .iter()
            .for_each(|line| reader.read(line));
        assert_eq!([reader.results, reader.node_results], [Results::default(), Results::default()]);
    }
}
