//! What `cargo test` prints.

use std::collections::BTreeMap;

use super::{Format, Results, TestResult};

/// More documented items than any crate has.
const MOST_WAITING: usize = 20_000;

#[derive(Default)]
pub(super) struct Cargo {
    /// The crate or the file whose tests are running, ready to begin their names.
    binary: String,
    is_running: bool,
    /// A test whose result follows its own output, as under `--nocapture`.
    begun: Option<(String, Option<u32>)>,
    /// The failure whose output is being printed.
    explained: Option<String>,
    /// The results of an item's documentation tests, by line. They wait for the rest, which come in any order.
    documented: BTreeMap<String, BTreeMap<u32, TestResult>>,
    /// The name that each of those was then given.
    numbered: BTreeMap<(String, u32), String>,
    /// The compiler's last complaint.
    error: String,
}

impl Format for Cargo {
    fn read(&mut self, line: &str, results: &mut Results) {
        if let Some(binary) = binary(line.trim_start()) {
            self.binary = format!("{binary}::");
        } else if let Some(rest) = line.strip_prefix("error: could not compile ") {
            results.add_unloaded(&rest.split(" due to").next().unwrap_or(rest).replace('`', ""), &self.error);
        } else if line.starts_with("error[E") && self.explained.is_none() {
            line.clone_into(&mut self.error);
        } else if line.starts_with("running ") && (line.ends_with(" tests") || line.ends_with(" test")) {
            self.is_running = self.explained.is_none();
        } else if line.starts_with("test result: ") || line == "failures:" {
            self.is_running = false;
            self.explained = None;
            self.add_documented(results);
        } else if let Some(test) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.explained = match self.name(test) {
                (name, Some(line)) => self.numbered.get(&(name, line)).cloned(),
                (name, None) => Some(name),
            };
        } else if let Some(name) = &self.explained {
            results.explain(name, if line.starts_with("note: run with") { "" } else { line });
        } else if self.is_running {
            let begins = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."));
            self.begun = begins.map(|(test, _)| self.name(test)).or(self.begun.take());
            let result = match begins.map_or(line, |(_, rest)| rest).trim_start().split(',').next() {
                Some("ok") => TestResult::Passed,
                Some("FAILED") => TestResult::Failed(String::new()),
                Some("ignored") => TestResult::Skipped,
                _ => return,
            };
            match self.begun.take() {
                Some((name, Some(line))) if self.documented.len() < MOST_WAITING => {
                    drop(self.documented.entry(name).or_default().insert(line, result))
                }
                Some((name, _)) => results.add(&name, result),
                None => {}
            }
        }
    }
}

impl Cargo {
    /// The test's name, and for a documentation test its line.
    fn name(&self, test: &str) -> (String, Option<u32>) {
        let (test, rest) = test.split_once(" (line ").unwrap_or((test, ""));
        let line = rest.split(')').next().and_then(|line| line.parse().ok());
        (format!("{}{}", self.binary, test.trim_end_matches(" - should panic")), line)
    }

    /// Any edit above a documentation test moves its line, so an item's tests are told apart by their order.
    fn add_documented(&mut self, results: &mut Results) {
        for (item, tests) in std::mem::take(&mut self.documented) {
            for ((line, result), number) in tests.into_iter().zip(1..) {
                let name = if number == 1 { item.clone() } else { format!("{item} #{number}") };
                results.add(&name, result);
                self.numbered.insert((item.clone(), line), name);
            }
        }
    }
}

fn binary(line: &str) -> Option<&str> {
    let built =
        || line.strip_prefix("Running ")?.rsplit_once("/deps/")?.1.rsplit_once('-').map(|(name, _)| name);
    line.strip_prefix("Doc-tests ").or_else(built)
}
