//! The report that jest and vitest share, and the lines that our own reporters write for node:test, mocha and unittest.

use std::fmt;
use std::io::BufRead;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Results, TestResult};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    #[serde(deserialize_with = "file_by_file")]
    test_results: Results,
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

pub fn read_jest(json: &mut dyn BufRead, results: &mut Results) {
    match serde_json::from_reader(json) {
        Ok(JestReport { test_results }) => results.absorb(test_results),
        Err(_) => {
            results.gaps.insert(super::Gap::BadJson);
        }
    }
}

/// So that only one file's part of a large report is in memory.
fn file_by_file<'de, D: Deserializer<'de>>(files: D) -> Result<Results, D::Error> {
    struct Files;
    impl<'de> Visitor<'de> for Files {
        type Value = Results;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a list of test files")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut files: A) -> Result<Results, A::Error> {
            let mut results = Results::default();
            while let Some(file) = files.next_element()? {
                read_file(file, &mut results);
            }
            Ok(results)
        }
    }
    files.deserialize_seq(Files)
}

fn read_file(file: JestFile, results: &mut Results) {
    if file.status == "failed" && file.assertion_results.is_empty() {
        results.add_unloaded(&file.name, &without_stack(file.message));
    } else if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
        // A hook has failed, and no test is to blame.
        results.add(&file.name, result(&file.status, file.message));
    }
    for test in file.assertion_results {
        let name = [vec![file.name.clone()], test.ancestor_titles, vec![test.title]].concat().join(" > ");
        results.add(&name, result(&test.status, test.failure_messages.map(|all| all.join("\n"))));
    }
}

pub fn read_json_lines(lines: &mut dyn BufRead, results: &mut Results) {
    for line in lines.split(b'\n').map_while(Result::ok) {
        match serde_json::from_slice(&line) {
            Ok(ReportedTest { name, status, message }) if status == "unloaded" => {
                results.add_unloaded(&name, &without_stack(message));
            }
            Ok(ReportedTest { name, status, message }) => results.add(&name, result(&status, message)),
            // The process was ended as it wrote.
            Err(_) => {}
        }
    }
}

fn result(status: &str, message: Option<String>) -> TestResult {
    match status {
        "passed" => TestResult::Passed,
        "failed" => TestResult::Failed(without_stack(message)),
        "known-failure" => TestResult::KnownFailure,
        _ => TestResult::Skipped,
    }
}

fn without_stack(message: Option<String>) -> String {
    message.unwrap_or_default().split("\n    at ").next().unwrap_or("").to_owned()
}
