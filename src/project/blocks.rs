//! Single tests in the text of a file, found by how they begin and by indentation.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

static TEST_OR_GROUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*((test|it|describe|suite)(\.\w+)*\(|(async )?def test|class (?<class>\w*Test\w*).*:)")
        .expect("the pattern is valid")
});

/// Whether a runner's name for a test says that it is in `file`, which may be relative to a folder above.
pub fn is_in_file(test: &str, file: &Path) -> bool {
    let Some(first) = test.split("::").next().and_then(|start| start.split(" > ").next()) else {
        return false;
    };
    let is_python = file.extension().is_some_and(|kind| kind == "py");
    // unittest has only the module's dotted name.
    let module = file.with_extension("").to_string_lossy().replace('/', ".");
    let mut modules = module.match_indices('.').map(|(dot, _)| &module[dot + 1..]).chain([&*module]);
    let is_its_module = |module: &str| first.strip_prefix(module).is_some_and(|rest| rest.starts_with('.'));
    (!first.is_empty() && file.ends_with(first)) || (is_python && modules.any(is_its_module))
}

/// The lines of the test that a runner calls `test`, if the text has one of that title.
pub fn source_of(test: &str, text: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().collect();
    let start = titles(test).find_map(|title| lines.iter().position(|line| declares(line, title)))?;
    let block = lines[block_at(&lines, start)].join("\n");
    Some(textwrap::dedent(&block).trim_end().to_owned())
}

/// What the source may call it: its last name, or that without its parameters, or the test that it is a part of.
fn titles(test: &str) -> impl Iterator<Item = &str> {
    let last = test.rsplit(" > ").next().unwrap_or(test);
    let plain = last.split(['[', '(']).next().unwrap_or(last);
    let plain = plain.rsplit("::").next().unwrap_or(plain);
    let names =
        [last, last.rsplit("::").next().unwrap_or(last), plain, plain.rsplit('.').next().unwrap_or(plain)];
    names.into_iter().chain(plain.split('/').next()).filter(|title| !title.is_empty())
}

fn declares(line: &str, title: &str) -> bool {
    if title.contains('…') {
        return title_templates(line).any(|template| template == title);
    }
    let is_quoted = ['"', '\'', '`'].iter().any(|quote| {
        let title = format!("{quote}{title}{quote}");
        line.split_once(&title)
            .is_some_and(|(before, _)| before.trim_end().ends_with(['(', 't']) || before.trim().is_empty())
    });
    is_quoted
        || ["def", "fn", "func", "void", "fun"].iter().any(|word| line.contains(&format!("{word} {title}(")))
}

/// The titles of JavaScript tests that have placeholders, each written as `…`.
pub fn title_templates(text: &str) -> impl Iterator<Item = String> {
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\b(?:it|test)|[)`])\(\s*(?:`([^`\n]*)`|'([^'\n]*)'|"([^"\n]*)")\s*[,+]"#)
            .expect("the pattern is valid")
    });
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{[^}]*\}|\$[\w.]+|%[sdifjop#]").expect("the pattern is valid"));
    let templates = TITLE.captures_iter(text).filter_map(|found| {
        let title = found.iter().skip(1).flatten().next()?.as_str();
        Some(
            PLACEHOLDER.replace_all(title, "…").into_owned()
                + if found[0].ends_with('+') { "…" } else { "" },
        )
    });
    // One that is nothing but placeholders would fit every test.
    templates.filter(|template| template.contains('…') && template.contains(char::is_alphabetic))
}

/// Whether a line of a documentation test is gone: Python's after `>>>`, or Rust's between fences.
pub fn changes_examples(before: &str, after: &str) -> bool {
    let examples = |text: &str| {
        let (mut is_prompted, mut is_fenced, mut lines) = (false, false, Vec::new());
        for line in text.lines().map(str::trim) {
            let comment = line.strip_prefix("///").or(line.strip_prefix("//!")).map(str::trim);
            is_prompted =
                line.starts_with(">>>") || (is_prompted && !line.is_empty() && !line.starts_with("\"\"\""));
            is_fenced = comment.is_some_and(|comment| is_fenced != comment.starts_with("```"));
            lines.extend((is_prompted || is_fenced).then(|| line.to_owned()));
        }
        lines
    };
    let mut kept = examples(after).into_iter();
    !examples(before).iter().all(|line| kept.any(|other| other == *line))
}

/// `after` without the tests and groups that `before` has too, word for word.
pub fn without_unchanged_tests(before: &str, after: &str) -> String {
    without(after, before, "", str::to_owned)
}

/// `after` without the tests and groups that `other` has, however they are formatted, and `kept` has not.
pub fn without_tests_of(after: &str, other: &str, kept: &str) -> String {
    without(after, other, kept, unformatted)
}

/// A text without what a formatter changes.
pub fn unformatted(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || "'\"`;,()".contains(letter), "")
}

/// Tests are the same if they have the same `key`.
fn without(after: &str, other: &str, kept: &str, key: fn(&str) -> String) -> String {
    let [mut unchanged, kept] = [other, kept].map(|text| {
        let lines = Vec::from_iter(text.lines());
        HashSet::<_>::from_iter(tests_in(&lines).map(|block| key(&lines[block].join("\n"))))
    });
    // A group that holds a test to keep is not taken out whole.
    unchanged.retain(|block| !kept.iter().any(|kept| block.contains(kept)));

    let lines: Vec<_> = after.lines().collect();
    let mut is_kept = vec![true; lines.len()];
    for block in tests_in(&lines) {
        let class = lines[block.clone()].iter().find_map(|line| TEST_OR_GROUP.captures(line));
        // Another class may inherit from this one.
        let is_needed = class
            .and_then(|found| found.name("class"))
            .is_some_and(|name| after.matches(name.as_str()).count() > 1);
        if !is_needed && unchanged.contains(&key(&lines[block.clone()].join("\n"))) {
            is_kept[block].fill(false);
        }
    }
    lines.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(line, _)| format!("{line}\n")).collect()
}

/// Groups too. A Rust function is a test by its attribute.
fn tests_in(lines: &[&str]) -> impl Iterator<Item = Range<usize>> {
    let is_rusts = |start: usize| {
        lines[start].contains("fn ") && start > 0 && lines[start - 1].trim_end().ends_with("test]")
    };
    let starts =
        (0..lines.len()).filter(move |&start| TEST_OR_GROUP.is_match(lines[start]) || is_rusts(start));
    starts.map(|start| block_at(lines, start))
}

/// From the decorators above `start` to the bracket that closes it, or the last line that is indented further.
fn block_at(lines: &[&str], start: usize) -> Range<usize> {
    let depth = indentation(lines[start]);
    let is_inside = |line: &str| {
        indentation(line) > depth
            || (indentation(line) == depth && line.trim_start().starts_with([')', '}', ']']))
    };
    let is_decorator = |line: &str| {
        indentation(line) == depth && ["@", "#["].iter().any(|sign| line.trim_start().starts_with(sign))
    };

    let mut end = start + 1;
    for (index, line) in lines.iter().enumerate().skip(start + 1).filter(|(_, line)| !line.trim().is_empty())
    {
        if !is_inside(line) {
            break;
        }
        end = index + 1;
    }
    let mut first = start;
    for index in (0..start).rev() {
        if is_decorator(lines[index]) {
            first = index;
        } else if !is_inside(lines[index]) {
            break;
        }
    }
    first..end
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "class TestA:\n    @mark(\n        1,\n    )\n    def test_a(self):\n        a\n\n    def test_b(self):\n        b\n";

    #[test]
    fn a_test_is_found_by_any_runners_name_for_it() {
        for (test, text, expected) in [
            (
                "a.js > group > it's 1.5",
                "x;\r\n  it(\"it's 1.5\", () => {\r\n    a;\r\n  });\r\n  b;",
                "it(\"it's 1.5\", () => {\n  a;\n});",
            ),
            ("a.py::TestA::test_a[1-2.5]", PYTHON, "@mark(\n    1,\n)\ndef test_a(self):\n    a"),
            ("a.TestA.test_b", PYTHON, "def test_b(self):\n    b"),
            ("pkg::TestA/empty", "func TestA(t *T) {\n\ta\n}\nfunc B() {}", "func TestA(t *T) {\n\ta\n}"),
            ("app::tests::a", "    #[test]\n    fn a() { b }\n}", "#[test]\nfn a() { b }"),
        ] {
            assert_eq!(source_of(test, text).as_deref(), Some(expected), "{test}");
        }
        assert_eq!(source_of("a.js > gone", "it('other', () => {})"), None);
    }

    #[test]
    fn a_name_tells_its_file() {
        for (test, file, expected) in [
            ("test/a.js > b", "web/test/a.js", true),
            ("tests/test_a.py::test_b", "tests/test_a.py", true),
            ("test_a.A.test_b", "tests/test_a.py", true),
            ("test_ab.A.test_b", "tests/test_a.py", false),
            ("other/a.js > b", "test/a.js", false),
        ] {
            assert_eq!(is_in_file(test, file.as_ref()), expected, "{test}");
        }
    }

    #[test]
    fn a_documentation_test_is_changed_by_losing_a_line_and_not_by_gaining_one() {
        for before in [
            "\"\"\"\n>>> half(4)\n3\n\"\"\"\nreturn 1",
            "/// ```\n/// assert_eq!(half(4), 3);\n/// ```\nreturn 1",
        ] {
            let changes = [before.replace('3', "2"), before.replace('1', "2"), before.repeat(2)];
            assert_eq!(changes.map(|after| changes_examples(before, &after)), [true, false, false]);
        }
    }

    #[test]
    fn titles_with_placeholders_are_templates() {
        let text = "it(`allows ${origin}`, f); test.each(all)('turns %s into %d', f); it('plain', f); it(`${a}`, f); it('cuts ' + n, f)";
        assert_eq!(Vec::from_iter(title_templates(text)), ["allows …", "turns … into …", "cuts …"]);
    }

    #[test]
    fn only_new_and_changed_tests_are_left() {
        let before =
            "use();\ndescribe('a', () => {\n  it('b');\n});\ndescribe('c', () => {\n  it('d');\n});\n";
        let after = before.replace("  it('d');\n", "  it('d');\n  it('new');\n");
        assert_eq!(
            without_unchanged_tests(before, &after),
            "use();\ndescribe('c', () => {\n  it('new');\n});\n"
        );
        assert_eq!(
            without_unchanged_tests(PYTHON, &format!("{PYTHON}        c\n")),
            "class TestA:\n\n    def test_b(self):\n        b\n        c\n"
        );
    }
}
