//! node:test's `spec` reporter, which is its only default from Node 23 on.

use super::tap::Groups;
use super::{Format, Results, TestResult, indentation};

#[derive(Default)]
pub(super) struct Spec {
    groups: Groups,
    /// Other tools print ticks too, so these count only once Node's summary has come.
    unconfirmed: Results,
    is_listing_failures: bool,
    explained: Option<String>,
}

impl Format for Spec {
    fn read(&mut self, line: &str, results: &mut Results) {
        let depth = indentation(line);
        let text = line.trim_start();
        let (sign, rest) = text.split_once(' ').unwrap_or_default();
        let timed = rest.rsplit_once("ms)").and_then(|(start, end)| Some((start.rsplit_once(" (")?.0, end)));
        match (sign, timed) {
            ("ℹ", _) if rest.starts_with("tests ") => results.absorb(std::mem::take(&mut self.unconfirmed)),
            ("✖", None) => self.is_listing_failures = rest == "failing tests:",
            ("✖", Some((name, _))) if self.is_listing_failures => {
                let is_it = |(whole, result): &(&str, &TestResult)| {
                    whole.ends_with(name) && **result == TestResult::Failed(String::new())
                };
                self.explained = results.tests.failures().filter(is_it).min().map(|(whole, _)| whole.into());
            }
            ("▶", None) => self.groups.open(depth, rest),
            ("✔" | "✖" | "﹣" | "⚠", Some((name, end))) => {
                let result = match sign {
                    _ if end.contains('#') => TestResult::Skipped,
                    "✔" => TestResult::Passed,
                    _ => TestResult::Failed(String::new()),
                };
                self.groups.close(depth, name, result, &mut self.unconfirmed);
                self.is_listing_failures = false;
                self.explained = None;
            }
            ("at", _) => self.explained = None,
            _ => {
                if let Some(name) = &self.explained {
                    results.explain(name, text);
                }
            }
        }
    }
}
