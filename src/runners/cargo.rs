//! What `cargo test` prints.

use super::{Format, Results, TestResult};

#[derive(Default)]
pub(super) struct Cargo {
    /// The crate or the file whose tests are running, ready to begin their names.
    binary: String,
    is_running: bool,
    /// A test whose result follows its own output, as under `--nocapture`.
    begun: Option<String>,
    /// The failure whose output is being printed.
    explained: Option<String>,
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
            (self.is_running, self.explained) = (false, None);
        } else if let Some(test) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.explained = Some(self.name(test));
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
            if let Some(name) = self.begun.take() {
                results.add(&name, result);
            }
        }
    }
}

impl Cargo {
    /// A documentation test is named by its line, which any edit above it moves.
    fn name(&self, test: &str) -> String {
        let test = test.split(" (line ").next().unwrap_or(test);
        format!("{}{}", self.binary, test.trim_end_matches(" - should panic"))
    }
}

fn binary(line: &str) -> Option<&str> {
    let built =
        || line.strip_prefix("Running ")?.rsplit_once("/deps/")?.1.rsplit_once('-').map(|(name, _)| name);
    line.strip_prefix("Doc-tests ").or_else(built)
}
