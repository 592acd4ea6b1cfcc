//! Rust's tests, which share a file with the code.

const ATTRIBUTE: &str = "#[cfg(test)]";

#[derive(Debug, Default, PartialEq)]
pub struct RustSource {
    pub code: String,
    /// Its top-level `#[cfg(test)]` modules, which work as well at the end of the file as where they were.
    pub tests: String,
}

impl RustSource {
    pub fn split(text: &str) -> Self {
        let (mut source, mut done, mut depth, mut module) = (Self::default(), 0, 0, None);
        let mut at = 0;
        while at < text.len() {
            let rest = &text[at..];
            if depth == 0 && module.is_none() && rest.strip_prefix(ATTRIBUTE).is_some_and(opens_a_module) {
                module = Some(at);
            }
            depth += i32::from(rest.starts_with('{')) - i32::from(rest.starts_with('}'));
            let is_end = depth == 0 && rest.starts_with(['}', ';']);
            at += token_length(rest);
            if let Some(start) = module.take_if(|_| is_end) {
                source.code += text[done..start].trim_end();
                source.tests += &format!("\n{}\n", &text[start..at]);
                done = at;
            }
        }
        source.code = format!("{}\n", (source.code + &text[done..]).trim_end());
        source
    }
}

fn opens_a_module(item: &str) -> bool {
    let mut words =
        item.split_whitespace().skip_while(|word| word.starts_with("#[") || word.starts_with("pub"));
    words.next() == Some("mod")
}

/// Comments, strings and characters go whole, so that the braces in them do not count.
fn token_length(text: &str) -> usize {
    let through =
        |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let first = text.chars().next().map_or(1, char::len_utf8);
    let hashes = text[first..].bytes().take_while(|byte| *byte == b'#').count();
    match text.as_bytes() {
        [b'/', b'/', ..] => through(2, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'r', rest @ ..] if rest.get(hashes) == Some(&b'"') => {
            through(hashes + 2, &format!("\"{}", "#".repeat(hashes)))
        }
        [b'"', rest @ ..] => {
            let mut is_escaped = false;
            for (at, &byte) in rest.iter().enumerate() {
                if byte == b'"' && !is_escaped {
                    return at + 2;
                }
                is_escaped = byte == b'\\' && !is_escaped;
            }
            text.len()
        }
        [b'\'', b'\\', next, ..] if next.is_ascii() => through(3, "'"),
        [b'\'', _, b'\'', ..] => 3,
        _ => first,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_test_module_comes_out_whatever_braces_its_strings_hold() {
        let tests = r##"#[cfg(test)] mod tests { fn a<'a>() { ("}\"", '}', '\'', r#"
}"}"#); /* } */ } // }
}"##;
        let code = "#[cfg(test)] use a::b;\nfn é() { #[cfg(test)] mod inner {} }";
        let source = RustSource::split(&format!("{code}\n\n{tests}\nfn last() {{}}\n"));
        assert_eq!(
            source,
            RustSource { code: format!("{code}\nfn last() {{}}\n"), tests: format!("\n{tests}\n") }
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn nothing_but_white_space_is_lost(text in r##"(#\[cfg\(test\)\] mod |[{};"'\\/*r#é\n]){0,30}"##) {
            let RustSource { code, tests } = RustSource::split(&text);
            let size = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
            prop_assert_eq!(size(&code) + size(&tests), size(&text));
        }
    }
}
