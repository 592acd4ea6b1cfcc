//! What a lane's own test can say about a rival, and which of its cases belong together.

use crate::evidence::{Candidate, Table};
use crate::runners::{Lack, lack};

/// Whether a rival that fails with this message only lacks what the author chose to call things, or to record.
pub(super) fn is_not_comparable(table: &Table, author: &Candidate, message: &str) -> bool {
    match lack(message) {
        Some(Lack::Snapshot) => true,
        Some(Lack::Signature(name)) => name.is_none_or(|name| {
            // Or else it is a call inside the rival's own code that is wrong.
            let is_tested = name.starts_with("__")
                || author.own_names.contains(name)
                || author.given_names.contains(name);
            is_tested && !table.given_signatures.contains(name)
        }),
        Some(name) => name.word().is_some_and(|word| author.own_names.contains(word)),
        None => false,
    }
}

/// Whether a file did not load for want of a name that the task gives.
pub(super) fn lacks_what_was_asked(author: &Candidate, cause: &str) -> bool {
    lack(cause).as_ref().and_then(Lack::word).is_some_and(|word| author.given_names.contains(word))
}

/// A test's name without the parameters of one of its cases.
pub(super) fn family(name: &str, templates: &[String]) -> String {
    if let Some((file, titles)) = name.split_once(" > ") {
        let general =
            |title| templates.iter().map(String::as_str).find(|one| fits(one, title)).unwrap_or(title);
        return format!("{file} > {}", Vec::from_iter(titles.split(" > ").map(general)).join(" > "));
    }
    // pytest and JUnit use brackets, Go a slash after the test's name, and rstest a module.
    let subtest = name.find("::Test").and_then(|test| Some(test + name[test..].find('/')?));
    let ends = [name.find('[').filter(|_| name.ends_with(']')), subtest, name.find("::case_")];
    name[..ends.into_iter().flatten().min().unwrap_or(name.len())].to_owned()
}

/// `…` stands for any text.
fn fits(template: &str, title: &str) -> bool {
    let mut parts = template.split('…');
    let (first, last) = (parts.next().unwrap_or(""), parts.next_back().unwrap_or(""));
    let middle = title.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cases_of_one_test_have_one_name() {
        let templates = ["allows … from …".to_owned()];
        for (name, expected) in [
            ("t/a.py::TestA::test_b[x/y-1]", "t/a.py::TestA::test_b"),
            ("size::TestParse/empty_text", "size::TestParse"),
            ("app::tests::parses::case_2", "app::tests::parses"),
            ("a.js > cors > allows GET from a.org", "a.js > cors > allows … from …"),
            ("a.js > allows PUT from b.org > twice", "a.js > allows … from … > twice"),
            ("a.js > cors > allows [all]", "a.js > cors > allows [all]"),
        ] {
            assert_eq!(family(name, &templates), expected);
        }
    }
}
