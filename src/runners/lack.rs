//! Failures that say that code lacks something which a test asks for, and not that it behaves wrongly.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub enum Lack<'a> {
    /// A function, a class, an option, a module or a file: the words of its name.
    Name(Vec<&'a str>),
    /// Other parameters, or something that is undefined where the runner does not say what. It may name the function.
    Signature(Option<&'a str>),
    Snapshot,
}

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|").replace("NAME", r"([\w$./@:\\-]+)").replace('Q', r#"['"`‘’]"#))
        .expect("the patterns are valid")
}

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        // Python
        "(?:has no|not have the) attribute QNAMEQ",
        "(?:cannot import name|No module named|keyword argument|No such file or directory:) QNAMEQ",
        "name QNAMEQ is not defined",
        "(?:No such (?:option|command):?|unrecognized arguments:|invalid choice:) Q?NAME",
        // JavaScript and TypeScript
        r"NAME\)? is not (?:a function|a constructor|defined)",
        "(?:Cannot find (?:module|package|name)|[Ee]xport named|resolve import|exported member(?: named)?) Q+NAME",
        "Property Q?NAMEQ? does not exist",
        "no such file or directory, \\w+ QNAMEQ",
        "Failed to load url NAME",
        // Go and Rust
        "undefined: NAME",
        "(?:has no field or method|unknown field) NAME",
        r"(?:cannot find [\w ,]+|unresolved imports?|no [\w ]+ named|no field|undeclared type) `NAME`",
        // Java, Ruby and PHP
        r"(?:NoSuchMethodError|NoSuchFieldError|NoClassDefFoundError|symbol:\s+\w+):? Q?(?:\w+ )?NAME",
        "(?:undefined (?:method|function)|uninitialized constant|unknown keyword:) Q?NAME",
    ])
});
static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"(\w+)\(\) (?:takes .{1,40} (?:was|were) given|missing \d+ required|got multiple values)",
        r"(?:too many|not enough) arguments in call to (?:\w+\.)?(\w+)",
        r"this \w+ takes \d+ arguments? but",
        r"Expected \d[\d-]* arguments, but got",
        r"wrong number of arguments \(given",
        "Right-hand side of QinstanceofQ is not",
        "The instanceof assertion needs a constructor",
        r"expected value must be a function Expected has value: undefined",
    ])
});
static SNAPSHOT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\.to\w*Match\w*Snapshot\(",
        "Snapshot `.*` mismatched",
        r"== snapshot\b",
        "snapshot assertion for",
    ])
});

pub fn lack(message: &str) -> Option<Lack<'_>> {
    let captured = |found: regex::Captures| found.iter().skip(1).flatten().next().map(|part| part.range());
    // An attribute of nothing is wanted because a function returned nothing.
    if let Some(name) = NAME.captures(message).filter(|_| !message.contains("'NoneType'")).and_then(captured)
    {
        return Some(Lack::Name(crate::text::identifiers(&message[name]).collect()));
    }
    if let Some(found) = SIGNATURE.captures(message) {
        return Some(Lack::Signature(captured(found).map(|name| &message[name])));
    }
    SNAPSHOT.is_match(message).then_some(Lack::Snapshot)
}

impl Lack<'_> {
    /// The word that says most about a name: its last, but for a file's ending.
    pub fn word(&self) -> Option<&str> {
        let Self::Name(words) = self else { return None };
        let is_ending = |word: &&&str| ["js", "mjs", "cjs", "ts", "tsx", "jsx", "py", "json"].contains(word);
        words.iter().rev().find(|word| !is_ending(word)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_lacking_is_read_from_each_runners_words() {
        for (message, expected) in [
            ("AttributeError: module 'sizes' has no attribute 'parse_size'", "parse_size"),
            ("E ImportError: cannot import name 'Missing' from 'env' (env/__init__.py)", "Missing"),
            ("ModuleNotFoundError: No module named 'app.helper'", "helper"),
            ("TypeError: short() got an unexpected keyword argument 'max_units'", "max_units"),
            ("TypeError: app.parseSize is not a function", "parseSize"),
            ("TypeError: (0 , _app.parseSize) is not a function", "parseSize"),
            ("TypeError: (0 , __vi_import_0__.parseSize) is not a function", "parseSize"),
            ("SyntaxError: The requested module '../app.js' does not provide an export named 'half'", "half"),
            ("SyntaxError: Export named 'half' not found in module 'app.js'.", "half"),
            ("Cannot find module '../src/helper.js' from 'test/a.js'", "helper"),
            ("error TS2305: Module '\"../app\"' has no exported member 'half'.", "half"),
            ("./a_test.go:9:7: undefined: sizes.Parse", "Parse"),
            ("error[E0425]: cannot find function `suggest` in this scope", "suggest"),
            ("error[E0432]: unresolved import `strsim::closest`", "closest"),
            ("error[E0599]: no method named `limit` found for struct `A`", "limit"),
            ("NoMethodError: undefined method 'half' for an instance of A", "half"),
            ("java.lang.NoSuchMethodError: 'int A.half(int)'", "half"),
        ] {
            assert_eq!(lack(message).as_ref().and_then(Lack::word), Some(expected), "{message}");
        }
    }

    #[test]
    fn signatures_and_snapshots_are_told_from_wrong_behaviour() {
        for (message, expected) in [
            (
                "TypeError: cut() takes 1 positional argument but 2 were given",
                Some(Lack::Signature(Some("cut"))),
            ),
            ("TypeError: Right-hand side of 'instanceof' is not an object", Some(Lack::Signature(None))),
            ("Error: expect(received).toMatchSnapshot() Snapshot name: `page 1`", Some(Lack::Snapshot)),
            ("Error: Snapshot `page 1` mismatched", Some(Lack::Snapshot)),
            ("AttributeError: 'NoneType' object has no attribute 'name'", None),
            ("AssertionError: assert '3d' == '3d 5s'", None),
            ("TypeError: Cannot read properties of undefined (reading 'x')", None),
        ] {
            assert_eq!(lack(message), expected, "{message}");
        }
    }
}
