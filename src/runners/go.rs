//! What `go test -v` prints.

use super::{Format, MOST_TESTS, Results, TestResult, append};

/// A package's name follows its tests, so they wait for it.
#[derive(Default)]
pub(super) struct Go {
    ended: Vec<(String, TestResult)>,
    /// What the running test has printed.
    output: String,
    /// The compiler's last complaint.
    error: String,
}

impl Format for Go {
    fn read(&mut self, line: &str, results: &mut Results) {
        match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            ["---", word @ ("PASS:" | "FAIL:" | "SKIP:"), name] if self.ended.len() < MOST_TESTS => {
                let result = match word {
                    "PASS:" => TestResult::Passed,
                    "SKIP:" => TestResult::Skipped,
                    _ => TestResult::Failed(self.output.clone()),
                };
                self.ended.push((name.to_owned(), result));
            }
            // The results of subtests come together, after their parent's.
            ["===", "RUN", name] if !name.contains('/') => self.output.clear(),
            ["FAIL", package, "[build" | "[setup"] => results.add_unloaded(short(package), &self.error),
            ["ok" | "FAIL", package, _] if line.contains('\t') => {
                let package = short(package);
                for (name, result) in self.ended.drain(..) {
                    results.add(&format!("{package}::{name}"), result);
                }
            }
            _ if line.starts_with("    ") => append(&mut self.output, line),
            [place, ..] if place.contains(".go:") => line.clone_into(&mut self.error),
            _ => {}
        }
    }
}

/// Without the host, the owner and the repository.
fn short(package: &str) -> &str {
    package.splitn(4, '/').last().unwrap_or(package)
}
