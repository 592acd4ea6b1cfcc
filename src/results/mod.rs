//! Each test's result, from what test runners print and write. No I/O.

mod cargo;
#[cfg(test)]
mod fuzz;
mod go;
mod json;
mod junit;
mod missing;
mod spec;
mod table;
mod tap;
mod unittest;

use std::collections::BTreeSet;

pub use json::{read_jest, read_json_lines};
pub use junit::read_junit;
pub use missing::{identifiers, missing_names};
use serde::{Deserialize, Serialize};
pub use table::{TestResult, Tests};

use crate::text::excerpt;

/// In characters.
const LONGEST_MESSAGE: usize = 600;
const LONGEST_NAME: usize = 400;
/// These keep memory bounded under a check that prints without end.
const MOST_TESTS: usize = 200_000;
const MOST_MISSING_NAMES: usize = 1000;

/// How one run of the check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    TimedOut,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub tests: Tests,
    /// The names that a compiler or an interpreter could not find, anywhere in the run.
    pub missing_names: BTreeSet<String>,
}

impl Results {
    pub fn add(&mut self, name: &str, mut result: TestResult) {
        if let TestResult::Failed(message) = &mut result {
            self.notice_missing(message);
            *message = excerpt(&console::strip_ansi_codes(message), LONGEST_MESSAGE);
        }
        if self.tests.len() < MOST_TESTS {
            self.tests.add(&excerpt(name, LONGEST_NAME), result);
        }
    }

    fn absorb(&mut self, other: Self) {
        other.tests.iter().for_each(|(name, result)| self.add(name, result.clone()));
        self.missing_names.extend(other.missing_names);
    }

    /// For a runner that prints a failure's message after its result.
    fn explain(&mut self, name: &str, line: &str) {
        if let Some(message) = self.tests.message_mut(name) {
            append(message, line);
        }
    }

    fn notice_missing(&mut self, text: &str) {
        if self.missing_names.len() < MOST_MISSING_NAMES {
            self.missing_names.extend(missing_names(text).map(str::to_owned));
        }
    }

    pub fn has_failure(&self) -> bool {
        self.tests.failures().next().is_some()
    }

    pub fn has_pass(&self) -> bool {
        self.tests.iter().any(|(_, result)| *result == TestResult::Passed)
    }
}

fn append(message: &mut String, line: &str) {
    if message.len() < LONGEST_MESSAGE {
        *message = excerpt(&format!("{message} {line}"), LONGEST_MESSAGE);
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
    formats: [Box<dyn Format>; 5],
    pub results: Results,
}

impl OutputReader {
    pub fn new() -> Self {
        Self {
            formats: [
                Box::<cargo::Cargo>::default(),
                Box::<go::Go>::default(),
                Box::<spec::Spec>::default(),
                Box::<tap::Tap>::default(),
                Box::<unittest::Unittest>::default(),
            ],
            results: Results::default(),
        }
    }

    pub fn read(&mut self, line: &str) {
        let line = console::strip_ansi_codes(line.trim_end());
        self.results.notice_missing(&line);
        self.formats.iter_mut().for_each(|format| format.read(&line, &mut self.results));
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
                output.lines().for_each(|line| reader.read(&format!("{line}{ending}")));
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
    fn output_that_only_looks_like_results_is_none() {
        let mut reader = OutputReader::new();
        ["ok 1 - done", "test a ... ok", "✔ built (3ms)", "--- PASS: A (0s)"]
            .iter()
            .for_each(|line| reader.read(line));
        assert_eq!(reader.results, Results::default());
    }
}
