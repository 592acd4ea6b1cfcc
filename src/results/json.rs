//! The report that jest and vitest share, and the lines that our own reporters write for mocha and unittest.

use serde::Deserialize;

use super::{Results, TestResult};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ReportedTest {
    name: String,
    status: String,
    message: Option<String>,
}

pub fn read_jest(json: &str, results: &mut Results) {
    let Ok(JestReport { test_results }) = serde_json::from_str(json) else { return };
    for file in test_results {
        // A file that could not be loaded has no test to blame.
        if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
            results.add(&file.name, result(&file.status, file.message));
        }
        for test in file.assertion_results {
            let name = [vec![file.name.clone()], test.ancestor_titles, vec![test.title]].concat().join(" > ");
            results.add(&name, result(&test.status, test.failure_messages.map(|all| all.join("\n"))));
        }
    }
}

pub fn read_json_lines(lines: &str, results: &mut Results) {
    for test in lines.lines().filter_map(|line| serde_json::from_str::<ReportedTest>(line).ok()) {
        results.add(&test.name, result(&test.status, test.message));
    }
}

fn result(status: &str, message: Option<String>) -> TestResult {
    match status {
        "passed" => TestResult::Passed,
        "failed" => {
            TestResult::Failed(message.unwrap_or_default().split("\n    at ").next().unwrap_or("").to_owned())
        }
        _ => TestResult::Skipped,
    }
}
