//! What `python -m unittest -v` prints, for a check that sets `PYTHONPATH` and so drops our reporter.

use super::{Format, Results, TestResult};

#[derive(Default)]
pub(super) struct Unittest {
    begun: Option<String>,
    explained: Option<String>,
}

impl Format for Unittest {
    fn read(&mut self, line: &str, results: &mut Results) {
        if let Some(heading) = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: ")) {
            self.explained = name(heading);
        } else if line.starts_with("Ran ") {
            self.explained = None;
        } else if let Some(name) = &self.explained {
            if !line.starts_with([' ', '-', '=']) && !line.starts_with("Traceback") {
                results.explain(name, line);
            }
        } else {
            // A test's own output, or its docstring, may come between its name and its result.
            self.begun = name(line).or(self.begun.take());
            let result = match line.rsplit(" ... ").next().unwrap_or(line) {
                "ok" | "unexpected success" => TestResult::Passed,
                "FAIL" | "ERROR" => TestResult::Failed(String::new()),
                "expected failure" => TestResult::KnownFailure,
                other if other.starts_with("skipped ") => TestResult::Skipped,
                _ => return,
            };
            let Some(name) = self.begun.take() else { return };
            match name.strip_prefix("unittest.loader._FailedTest.") {
                Some(module) => results.add_unloaded(module, ""),
                None => results.add(&name, result),
            }
        }
    }
}

/// From "method (module.Class.method)", which lacks the second "method" before Python 3.11.
fn name(line: &str) -> Option<String> {
    let (method, rest) =
        line.split_once(" (").filter(|(method, _)| method.starts_with("test") && !method.contains(' '))?;
    let class = rest.split_once(')')?.0;
    Some(format!("{}.{method}", class.strip_suffix(&format!(".{method}")).unwrap_or(class)))
}
