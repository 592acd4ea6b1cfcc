//! JUnit XML, as pytest, bun, Maven, Gradle and many others write it.

use roxmltree::{Document, Node};

use super::{Results, TestResult};

pub fn read_junit(xml: &str, results: &mut Results) {
    let Ok(document) = Document::parse(xml.trim_start_matches('\u{feff}').trim_start()) else { return };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag: &str| case.children().find(|node| node.has_tag_name(tag));
        let result = match child("failure").or(child("error")) {
            Some(fault) => {
                results.notice_missing(fault.text().unwrap_or(""));
                TestResult::Failed(message(fault).to_owned())
            }
            None if child("skipped").is_some() => TestResult::Skipped,
            None => TestResult::Passed,
        };
        results.add(&name(case), result);
    }
}

/// pytest leaves the cause of a file that it cannot import to the last line.
fn message<'a>(fault: Node<'a, '_>) -> &'a str {
    let text = fault.text().unwrap_or("").trim();
    match fault.attribute("message") {
        Some("collection failure") => text.lines().last().unwrap_or(text),
        given => given.unwrap_or(text),
    }
}

/// In Python the class begins with the file's own module, which need not be said twice.
fn name(case: Node) -> String {
    let [file, class, name] = ["file", "classname", "name"].map(|key| case.attribute(key).unwrap_or(""));
    let module = file.trim_end_matches(".py").replace('/', ".");
    let own = |part: &'_ str| part.strip_prefix(&module).unwrap_or(part).trim_start_matches('.').to_owned();
    let name = if class.is_empty() && name == module { "" } else { name };
    let parts = [file.to_owned(), own(class), name.to_owned()];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("::")
}
