//! The names that an error says do not exist.

/// These follow the name.
const AFTER: [&str; 4] =
    [" is not defined", " is not a function", " is not a constructor", " undefined (type "];
/// The name is among the first words after these.
const BEFORE: [&str; 20] = [
    "has no attribute ",
    "does not have the attribute ",
    "cannot import name ",
    "No module named ",
    "unexpected keyword argument ",
    "does not provide an export named ",
    "Export named ",
    "has no exported member ",
    "Cannot find module ",
    "Failed to resolve import ",
    "cannot find ",
    "unresolved import",
    "use of undeclared type ",
    "no method named ",
    "associated item named ",
    "no field ",
    "undefined: ",
    "symbol: ",
    "undefined method ",
    "uninitialized constant ",
];
const QUOTES: [char; 3] = ['\'', '"', '`'];

pub fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

pub fn missing_names(text: &str) -> impl Iterator<Item = &str> {
    // No such message is this short, and most of what checks print is.
    let text = if text.len() < 12 { "" } else { text };
    let before = AFTER.iter().filter_map(|phrase| identifiers(text.split_once(phrase)?.0).next_back());
    let after = BEFORE.iter().filter_map(|phrase| {
        let rest = text.split_once(phrase)?.1.lines().next()?;
        Some(rest.split(QUOTES).nth(1).unwrap_or(rest).split('(').next().unwrap_or(rest))
    });
    // Of a path, only the last part is what is missing.
    before.chain(after.flat_map(|name| identifiers(name.rsplit('/').next().unwrap_or(name))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_s_error_gives_the_name_and_not_its_own_words() {
        for error in [
            "ImportError: cannot import name 'helper' from 'median' (/a/median.py)",
            "AttributeError: module 'median' has no attribute 'helper'",
            "NameError: name 'helper' is not defined",
            "TypeError: (0 , _median.helper) is not a function",
            "SyntaxError: The requested module '../median.js' does not provide an export named 'helper'",
            "Error: Cannot find module '../lib/helper'",
            "error[E0425]: cannot find function `helper` in this scope",
            "./median_test.go:9:6: undefined: helper",
            "./median_test.go:9:6: list.helper undefined (type List has no field or method helper)",
        ] {
            assert_eq!(missing_names(error).next(), Some("helper"), "{error}");
        }
        assert_eq!(missing_names("AssertionError: helper() is not 3").next(), None);
    }
}
