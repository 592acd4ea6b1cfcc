//! The Test Anything Protocol, which node:test prints into a pipe up to Node 22.

use super::{Format, Results, TestResult, indentation};

#[derive(Default)]
pub(super) struct Tap {
    has_begun: bool,
    groups: Groups,
    /// The last failure, and while its message spans lines, their least indentation.
    failure: Option<String>,
    message_at: Option<usize>,
}

impl Format for Tap {
    fn read(&mut self, line: &str, results: &mut Results) {
        let depth = indentation(line);
        let text = line.trim_start();
        self.has_begun |= text.starts_with("TAP version ");
        self.message_at.take_if(|least| depth < *least && !text.is_empty());
        if !self.has_begun {
            return;
        }
        if let (Some(name), Some(_)) = (&self.failure, self.message_at) {
            results.explain(name, text);
        } else if let (Some(name), Some(message)) = (&self.failure, text.strip_prefix("error: ")) {
            self.message_at = Some(depth + 1);
            results.explain(name, message.trim_start_matches("|-").trim_matches('\''));
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.groups.open(depth, &name.replace("\\#", "#"));
        } else if let Some((name, result)) = test_point(text) {
            self.failure = self.groups.close(depth, &name, result, results);
        }
    }
}

fn test_point(text: &str) -> Option<(String, TestResult)> {
    let (number, rest) = text.trim_start_matches("not ").strip_prefix("ok ")?.split_once(' ')?;
    number.parse::<u32>().ok()?;
    let (name, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let result = match directive.to_uppercase().get(..4) {
        Some("SKIP" | "TODO") => TestResult::Skipped,
        _ if text.starts_with("not ") => TestResult::Failed(String::new()),
        _ => TestResult::Passed,
    };
    Some((name.trim_start_matches("- ").replace("\\#", "#"), result))
}

/// The suites that are open, outermost first, in a format that nests them by indentation.
#[derive(Default)]
pub(super) struct Groups(Vec<Group>);

struct Group {
    depth: usize,
    name: String,
    has_tests: bool,
    has_failure: bool,
}

impl Groups {
    pub fn open(&mut self, depth: usize, name: &str) {
        self.0.retain(|group| group.depth < depth);
        self.0.push(Group { depth, name: name.to_owned(), has_tests: false, has_failure: false });
    }

    /// A suite's own result counts only where it says more than its tests'. Returns the name that was added.
    pub fn close(
        &mut self,
        depth: usize,
        name: &str,
        result: TestResult,
        results: &mut Results,
    ) -> Option<String> {
        let is_failure = matches!(result, TestResult::Failed(_));
        let own = self.0.iter().find(|group| group.depth == depth && group.name == name);
        let says_more = own.is_none_or(|own| !own.has_tests || (is_failure && !own.has_failure));
        self.0.retain(|group| group.depth < depth);
        for group in &mut self.0 {
            group.has_tests = true;
            group.has_failure = group.has_failure || is_failure;
        }
        let whole = Vec::from_iter(self.0.iter().map(|group| &*group.name).chain([name])).join(" > ");
        says_more.then(|| results.add(&whole, result)).map(|()| whole)
    }
}
