//! JUnit XML, as pytest, bun, Maven, Gradle and many others write it. It is read a test at a time.

use std::io::BufRead;

use quick_xml::events::Event;
use quick_xml::{Reader, Writer};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Results, TestResult};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    #[serde(rename = "@file")]
    file: String,
    #[serde(rename = "@classname")]
    class: String,
    #[serde(rename = "@name")]
    name: String,
    failure: Vec<Complaint>,
    error: Vec<Complaint>,
    skipped: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Complaint {
    #[serde(rename = "@message")]
    message: Option<String>,
    #[serde(rename = "$text", default)]
    text: String,
}

pub fn read_junit(xml: &mut dyn BufRead, results: &mut Results) {
    let (mut reader, mut buffer) = (Reader::from_reader(xml), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let mut case = None;
    while let Some(event) = reader.read_event_into(&mut buffer).ok().filter(|event| *event != Event::Eof) {
        if matches!(&event, Event::Start(tag) if tag.name().as_ref() == "testcase") {
            case = Some(Writer::new(Vec::new()));
        }
        let has_ended = matches!(&event, Event::End(tag) if tag.name().as_ref() == "testcase");
        case.iter_mut().for_each(|case| drop(case.write_event(event.borrow())));
        let whole = case.take_if(|_| has_ended).map(Writer::into_inner);
        if let Some(case) = whole.and_then(|xml| quick_xml::de::from_reader::<_, Case>(&*xml).ok()) {
            case.add_to(results);
        }
        buffer.clear();
    }
}

impl Case {
    fn add_to(&self, results: &mut Results) {
        let result = match self.failure.first().or(self.error.first()) {
            Some(fault) => {
                results.notice_missing(&fault.text);
                TestResult::Failed(fault.message().to_owned())
            }
            None if self.skipped.is_empty() => TestResult::Passed,
            None => TestResult::Skipped,
        };
        results.add(&self.whole_name(), result);
    }

    /// In Python the class begins with the file's own module, which need not be said twice.
    fn whole_name(&self) -> String {
        let module = self.file.trim_end_matches(".py").replace('/', ".");
        let class = self.class.strip_prefix(&module).unwrap_or(&self.class).trim_start_matches('.');
        let name = if self.class.is_empty() && self.name == module { "" } else { &self.name };
        Vec::from_iter([&self.file, class, name].into_iter().filter(|part| !part.is_empty())).join("::")
    }
}

impl Complaint {
    /// pytest leaves the cause of a file that it cannot import to the last line.
    fn message(&self) -> &str {
        let text = self.text.trim();
        match self.message.as_deref() {
            Some("collection failure") => text.lines().last().unwrap_or(text),
            given => given.unwrap_or(text),
        }
    }
}
