//! Keeps text from turning into something else in a shell or on a terminal.

/// One word that sh, bash, zsh and fish all read back as `text`.
///
/// fish gives a backslash meaning inside single quotes, so it goes outside them, as a quote does.
pub fn shell_quote(text: &str) -> String {
    let mut word = String::from("'");
    for character in text.chars() {
        match character {
            '\'' | '\\' => word.extend(['\'', '\\', character, '\'']),
            _ => word.push(character),
        }
    }
    word + "'"
}

/// Whether a terminal would act on the character, or reorder text around it, instead of showing it.
pub fn is_active(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each active character replaced by a visible stand-in, such as ␛ for escape.
pub fn printable(text: &str) -> String {
    let picture = |character| match character {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)),
        _ => None,
    };
    let shown = |c| if is_active(c) { picture(c).unwrap_or(char::REPLACEMENT_CHARACTER) } else { c };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// Without the byte-order mark that some editors begin a file with.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Settings as people save them, comments and all. Text that cannot be read gives the default.
pub fn from_jsonc<T: serde::de::DeserializeOwned + Default>(text: &str) -> T {
    jsonc_parser::parse_to_serde_value(without_bom(text), &Default::default()).unwrap_or_default()
}

/// `text` on one line of at most `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit { line } else { line.chars().take(limit - 1).chain(['…']).collect() }
}

pub fn quote_path(path: impl AsRef<std::path::Path>) -> String {
    shell_quote(&path.as_ref().to_string_lossy())
}

/// The end of what a program printed, without its colours.
pub fn last_lines(log: &str) -> String {
    const SHOWN: usize = 12;
    let plain = console::strip_ansi_codes(log);
    let lines: Vec<_> = plain.trim().lines().collect();
    lines[lines.len().saturating_sub(SHOWN)..].join("\n")
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// "a, b, c".
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// "a, b, c, d, e and 7 more".
pub fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let shown = listed(items.by_ref().take(SHOWN));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub fn some_paths<'a>(paths: impl IntoIterator<Item = &'a std::path::PathBuf>) -> String {
    some_of(paths.into_iter().map(|path| path.display()))
}

/// The greatest length to which all can be cut and fit: the short stay whole, and the long share the rest evenly.
pub fn fair_share(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

pub fn yes_or_no(reply: &str) -> Option<bool> {
    match &*reply.to_lowercase() {
        "y" | "yes" | "r" | "right" => Some(true),
        "n" | "no" | "w" | "wrong" => Some(false),
        _ => None,
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ 60..3_600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ 3_600..172_800 => format!("{}h{:02}m", seconds / 3_600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn control_sequences_become_visible() {
        assert_eq!(printable("a\x1b[2J\r\nb\t\u{9b}\u{202e}\r"), "a␛[2J\nb\t\u{fffd}\u{fffd}␍");
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" one\n two ", 10), "one two");
        assert_eq!(excerpt("日本語のテキスト", 4), "日本語…");
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn every_shell_reads_a_quoted_word_back(text in r#"[\\'"$`!#*~ \n\ta-z日(){};-]{0,24}"#) {
            for (shell, no_rc) in [("sh", "-f"), ("bash", "-f"), ("zsh", "-f"), ("fish", "--no-config")] {
                let home = tempfile::tempdir().unwrap();
                let output = std::process::Command::new(shell)
                    .args([no_rc, "-c", &format!("printf '<%s>' {}", shell_quote(&text))])
                    .env("HOME", home.path())
                    .output()
                    .unwrap();
                prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("<{text}>"), "{}", shell);
            }
        }
    }
}
