//! Which values are secrets, and text without them. No I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

const STAND_IN: &str = "[hidden]";
/// In bytes. Shorter values turn up everywhere by chance.
const SHORTEST: usize = 6;
/// The same for a value whose name says nothing.
const SHORTEST_UNNAMED: usize = 12;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static TELLING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)key|token|secret|pass|pwd|credential|auth($|[^o])|cookie|private|dsn|salt")
});
/// Variables that describe the terminal, the desktop or the package manager's call.
static OF_THE_SESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(LANG|LC_|TERM|COLORTERM|LS_COLORS|LESS|PS[0-4]$|PROMPT|TMUX|SSH_|XDG_|DBUS_|DISPLAY|WAYLAND_|TZ$|USER|LOGNAME|",
        "HOSTNAME|EDITOR|VISUAL|PAGER|GIT_CONFIG_KEY|npm_package_|npm_lifecycle_|npm_config_user_agent)"
    ))
});
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^\s{\[]\S*))"#)
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/\s:@]*:([^/\s@]+)@"));
static LOCAL_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|/)[^@?]*$"));

static BARE_HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https?://[\w.:-]+/?$"));

/// Nobody can tell for sure, so this takes for one whatever is named like one, or is long and is no path.
pub fn is_secret(name: &str, value: &str) -> bool {
    if OF_THE_SESSION.is_match(name) || value.len() < SHORTEST {
        return false;
    }
    let is_named = TELLING_NAME.is_match(name);
    // A key in base64 may begin with a slash too.
    let may_be_a_key = is_named && value.contains(['+', '=']);
    let is_place = value.starts_with(['~', '.']) || LOCAL_ADDRESS.is_match(value) || name.ends_with("PATH");
    // An install that fails names its registry.
    let is_registry = name.to_uppercase().ends_with("REGISTRY") && BARE_HOST.is_match(value);
    may_be_a_key || (!is_place && !is_registry && (is_named || value.len() >= SHORTEST_UNNAMED))
}

/// Whether a project's own code may well have the same word.
pub fn is_word(value: &str) -> bool {
    value.len() <= 32 && value.chars().all(|letter| letter.is_ascii_alphabetic() || "_-.".contains(letter))
}

pub fn in_environment(env: &BTreeMap<String, String>) -> Vec<String> {
    let mut found = Vec::new();
    for (_, value) in env.iter().filter(|(name, value)| is_secret(name, value)) {
        // Output is read by the line, and a variable may hold whole settings.
        found.extend(value.lines().map(str::to_owned));
        found.extend(in_text(value));
    }
    found
}

/// In a settings file of any format, or in a file that is a key.
pub fn in_text(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for assignment in ASSIGNMENT.captures_iter(text) {
        let value = assignment.iter().skip(2).flatten().next().map_or("", |value| value.as_str());
        // Prose has colons too, so a value with no telling name must be one word.
        let is_telling = TELLING_NAME.is_match(&assignment[1]) || !value.contains(' ');
        if is_telling && is_secret(&assignment[1], value) {
            found.push(value.to_owned());
        }
    }
    found.extend(URL_PASSWORD.captures_iter(text).map(|password| password[1].to_owned()));
    let is_key =
        |line: &&str| line.len() >= SHORTEST_UNNAMED && !line.trim_end_matches('=').contains([' ', '=', '(']);
    found.extend(text.lines().map(str::trim).filter(is_key).map(str::to_owned));
    found
}

/// Replaces a set of values wherever they stand.
pub struct Secrets(AhoCorasick);

impl Secrets {
    /// Each value is also known as JSON and XML reports would spell it.
    pub fn new(values: Vec<String>) -> Self {
        let mut spellings = BTreeSet::new();
        for value in values.into_iter().filter(|value| value.len() >= SHORTEST) {
            spellings.insert(value.replace('\\', r"\\").replace('"', "\\\""));
            spellings.insert(quick_xml::escape::escape(&value).into_owned());
            spellings.insert(value);
        }
        let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings);
        Self(matcher.expect("settings files are too small to overflow the matcher"))
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::new();
        self.0.replace_all_with(text, &mut masked, |_, _, masked| {
            masked.push_str(STAND_IN);
            true
        });
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_secret_by_its_name_or_its_length() {
        for (name, value, expected) in [
            ("API_KEY", "hunter2", true),
            ("HOOK", "https://example.org/T0/B0/xyz", true),
            ("ANYTHING", "correct-horse-battery", true),
            ("DATABASE_URL", "postgres://me:hunter2@localhost/app", true),
            ("AWS_SECRET", "/abc+def/ghi", true),
            ("NODE_ENV", "production", false),
            ("NPM_REGISTRY", "https://packages.example.org", false),
            ("NPM_REGISTRY", "https://me:hunter2@packages.example.org", true),
            ("KEY_FILE", "/home/me/key.pem", false),
            ("API", "http://localhost:3000/v1", false),
            ("TERM", "xterm-256color", false),
            ("TOKENIZERS_PARALLELISM", "false", false),
        ] {
            assert_eq!(is_secret(name, value), expected, "{name}");
        }
    }

    #[test]
    fn the_values_of_any_format_are_masked_and_the_rest_stays() {
        for file in [
            "# Mine\r\nexport TOKEN='s3cr3t\"v&lue-1' # old\r\nPORT=3000\r\n",
            r#"{"provider":{"options":{"apiKey":'s3cr3t"v&lue-1',"port":3000}}}"#,
            "db:\n  password: s3cr3t\"v&lue-1\n  port: 3000\n",
            "URL=postgres://me:s3cr3t\"v&lue-1@db/app",
            "s3cr3t\"v&lue-1\n",
        ] {
            let printed = r#"s3cr3t"v&lue-1 or s3cr3t\"v&lue-1 or s3cr3t&quot;v&amp;lue-1, on 3000"#;
            assert_eq!(
                Secrets::new(in_text(file)).mask(printed),
                "[hidden] or [hidden] or [hidden], on 3000",
                "{file}"
            );
        }
    }
}
