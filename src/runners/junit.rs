//! JUnit XML, as pytest, bun, Maven, Gradle and many others write it. It is read a test at a time.

use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::{Results, TestResult};

/// In bytes, of the text of one failure.
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Default)]
struct TestCase {
    file: String,
    class: String,
    name: String,
    is_skipped: bool,
    is_known_failure: bool,
    complaint: Option<Complaint>,
}

#[derive(Default)]
struct Complaint {
    message: String,
    text: String,
    is_open: bool,
}

/// A byte that is not UTF-8 costs only its own character.
pub fn read_junit(xml: &mut dyn BufRead, results: &mut Results) {
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(xml);
    let mut reader = Reader::from_reader(std::io::BufReader::new(decoded));
    let settings = reader.config_mut();
    settings.expand_empty_elements = true;
    settings.allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut suite = String::new();
    let mut case: Option<TestCase> = None;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) if tag.name().as_ref() == "testsuite" => suite = attribute(&tag, "name"),
            Ok(Event::Start(tag)) if tag.name().as_ref() == "testcase" => case = Some(TestCase::begin(&tag)),
            Ok(Event::End(tag)) if tag.name().as_ref() == "testcase" => {
                if let Some(case) = case.take() {
                    case.add_to(&suite, results);
                }
            }
            Ok(Event::Eof) => return,
            Ok(event) => {
                if let Some(case) = &mut case {
                    case.hear(event);
                }
            }
            Err(_) => {
                results.gaps.insert(super::Gap::BadXml);
                return;
            }
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map(|found| unescaped(&found.value)).unwrap_or_default()
}

/// Runners do write a bare `&`.
fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), String::from)
}

impl TestCase {
    fn begin(tag: &BytesStart) -> Self {
        Self {
            file: attribute(tag, "file"),
            class: attribute(tag, "classname"),
            name: attribute(tag, "name"),
            // As ctest and GoogleTest have it.
            is_skipped: matches!(&*attribute(tag, "status"), "disabled" | "notrun"),
            ..Self::default()
        }
    }

    fn hear(&mut self, event: Event) {
        let text = match event {
            Event::Start(tag) => return self.open(&tag),
            Event::End(_) => {
                if let Some(complaint) = &mut self.complaint {
                    complaint.is_open = false;
                }
                return;
            }
            Event::Text(text) => text.into_inner(),
            Event::CData(text) => text.into_inner(),
            Event::GeneralRef(name) => unescaped(&format!("&{};", name.into_inner())).into(),
            _ => return,
        };
        if let Some(complaint) = self.complaint.as_mut().filter(|complaint| complaint.is_open) {
            let room = LONGEST_TEXT.saturating_sub(complaint.text.len());
            complaint.text += &text[..text.floor_char_boundary(room)];
        }
    }

    fn open(&mut self, tag: &BytesStart) {
        match tag.name().as_ref() {
            "skipped" if attribute(tag, "type") == "pytest.xfail" => self.is_known_failure = true,
            "skipped" => self.is_skipped = true,
            "failure" | "error" if self.complaint.is_none() => {
                self.complaint = Some(Complaint {
                    message: attribute(tag, "message"),
                    is_open: true,
                    text: String::new(),
                });
            }
            _ => {}
        }
    }

    fn add_to(self, suite: &str, results: &mut Results) {
        // pytest leaves one of these for the test in which it gave up.
        if self.name.is_empty() && self.class.is_empty() {
            return;
        }
        let name = self.whole_name(suite);
        let result = match self.complaint {
            // pytest leaves the cause to the last line.
            Some(Complaint { message, text, .. }) if message == "collection failure" => {
                return results.add_unloaded(&name, text.trim().lines().last().unwrap_or(""));
            }
            Some(Complaint { message, .. }) if message == "internal error" => {
                results.gaps.insert(super::Gap::PytestGaveUp);
                TestResult::Failed(message)
            }
            // The test has passed, and only its mark is out of date.
            Some(Complaint { message, .. }) if message.starts_with("[XPASS(strict)]") => TestResult::Passed,
            Some(Complaint { message, text, .. }) => {
                TestResult::Failed(if message.is_empty() { text } else { message })
            }
            None if self.is_known_failure => TestResult::KnownFailure,
            None if self.is_skipped => TestResult::Skipped,
            None => TestResult::Passed,
        };
        results.add(&name, result);
    }

    /// In Python the class begins with the file's own module, which need not be said twice. With no file,
    /// it is the suite that tells two tests of one name apart.
    fn whole_name(&self, suite: &str) -> String {
        let module = self.file.trim_end_matches(".py").replace('/', ".");
        let class = self.class.strip_prefix(&module).unwrap_or(&self.class).trim_start_matches('.');
        let name = if self.class.is_empty() && self.name == module { "" } else { &self.name };
        let place = if self.file.is_empty() && !class.starts_with(suite) { suite } else { &self.file };
        Vec::from_iter([place, class, name].into_iter().filter(|part| !part.is_empty())).join("::")
    }
}
