//! Which values are secrets, and text without them. No I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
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
        "^(LANG|LANGUAGE|TERM|COLORTERM|LS_COLORS|LESS[A-Z]*|PS[0-4]|PROMPT_COMMAND|PROMPT|TMUX|DISPLAY|TZ|USER|USERNAME|LOGNAME|",
        "HOSTNAME|EDITOR|VISUAL|PAGER|PWD|OLDPWD|SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY|ASKPASS)|npm_config_user_agent)$|",
        "^(LC_|LESS_TERMCAP_|TERM_(PROGRAM|SESSION)|TMUX_|XDG_|DBUS_|WAYLAND_|GIT_CONFIG_KEY_|npm_package_|npm_lifecycle_)"
    ))
});
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^\s{\[]\S*))"#)
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/\s:@]*:([^/\s@]+)@"));
static LOCAL_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|/)[^@?]*$"));
static USUAL_PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((~|\.\.?|/[A-Z]?[a-z]+)/|(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)[^@?]*$)")
});
/// As in `.env`, where a value needs no quotes.
static WHOLE_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:export )?(\w+)[ \t]*=(.+)$"));
static BARE_HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https?://[\w.:-]+/?$"));

/// Nobody can tell for sure, so this takes for one whatever is named like one, or is long and is no path.
pub fn is_secret(name: &str, value: &str) -> bool {
    if OF_THE_SESSION.is_match(name) || value.len() < SHORTEST {
        return false;
    }
    let is_named = TELLING_NAME.is_match(name);
    let is_place = value.starts_with(['~', '.']) || LOCAL_ADDRESS.is_match(value) || name.ends_with("PATH");
    // A password may begin with a dot, and a key in base64 with a slash.
    let is_surely_a_place =
        USUAL_PLACE.is_match(value) || ["PATH", "FILE", "DIR"].iter().any(|end| name.ends_with(end));
    let may_be_a_key = is_named && (value.contains(['+', '=']) || !is_surely_a_place);
    // An install that fails names its registry.
    let is_registry = name.to_uppercase().ends_with("REGISTRY") && BARE_HOST.is_match(value);
    may_be_a_key || (!is_place && !is_registry && (is_named || value.len() >= SHORTEST_UNNAMED))
}

/// Whether a project's own code may well have the same word.
pub fn is_word(value: &str) -> bool {
    value.len() <= 32 && value.chars().all(|letter| letter.is_ascii_alphabetic() || "_-.".contains(letter))
}

pub fn is_source(file: &Path) -> bool {
    const ENDINGS: &str = "py pyi js mjs cjs jsx ts tsx rs go c h cc cpp hpp java kt rb php cs swift dart ex";
    file.extension().is_some_and(|ending| ENDINGS.split(' ').any(|known| ending == known))
}

/// What a test runner or a coverage tool has written.
pub fn is_report(file: &Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(report|coverage|junit|results?|test)[^/]*\.(xml|json|html|out|tap)$|lcov")
    });
    NAME.is_match(&file.to_string_lossy())
}

/// Values that may be secrets.
#[derive(Default)]
pub struct Suspects {
    /// Their names say so.
    pub named: Vec<String>,
    /// They only look like it.
    pub guessed: Vec<String>,
}

impl Suspects {
    pub fn add_environment(&mut self, env: &BTreeMap<String, String>) {
        for (name, value) in env.iter().filter(|(name, value)| is_secret(name, value)) {
            let list = if TELLING_NAME.is_match(name) { &mut self.named } else { &mut self.guessed };
            // A variable may hold whole settings.
            list.push(value.clone());
            self.add_settings(value);
        }
    }

    /// Source and reports are full of long words, and the names of tests are among them.
    pub fn add_file(&mut self, file: &Path, text: &str) {
        if is_source(file) || is_report(file) {
            self.named.extend(named_in(text))
        } else {
            self.add_settings(text)
        }
    }

    /// A settings file of any format, or a file that is a key.
    fn add_settings(&mut self, text: &str) {
        self.named.extend(named_in(text));
        for (_, [name, rest]) in WHOLE_LINE.captures_iter(text).map(|found| found.extract()) {
            // Programs disagree on where such a value ends, and one may print a part, such as what follows "Bearer".
            let values = [rest, rest.split('#').next().unwrap_or(rest)]
                .map(|value| value.trim().trim_matches(['`', '"', '\'']));
            let words = values[1].split(' ').filter(|word| word.len() >= SHORTEST_UNNAMED);
            let secrets = values
                .into_iter()
                .chain(words)
                .filter(|value| TELLING_NAME.is_match(name) && is_secret(name, value));
            self.guessed.extend(secrets.map(String::from));
        }
        // Prose has colons too, so a value with no telling name must be one word.
        let unnamed = assignments(text).filter(|(_, value)| !value.contains(' '));
        self.guessed.extend(unnamed.map(|(_, value)| value.to_owned()));
        let is_key = |line: &&str| {
            line.len() >= SHORTEST_UNNAMED && !line.trim_end_matches('=').contains([' ', '=', '('])
        };
        self.guessed.extend(text.lines().map(str::trim).filter(is_key).map(str::to_owned));
    }
}

/// The values that are named as secrets, and the passwords in addresses.
pub fn named_in(text: &str) -> Vec<String> {
    let named =
        assignments(text).filter(|(name, _)| TELLING_NAME.is_match(name)).map(|(_, value)| value.to_owned());
    named.chain(URL_PASSWORD.captures_iter(text).map(|password| password[1].to_owned())).collect()
}

fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = ASSIGNMENT.captures_iter(text).filter_map(|found| {
        let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
        parts.next().zip(parts.next())
    });
    pairs.filter(|(name, value)| is_secret(name, value))
}

/// Replaces a set of values wherever they stand.
pub struct Secrets {
    all: AhoCorasick,
    named: AhoCorasick,
}

impl Secrets {
    pub fn new(Suspects { named, guessed }: Suspects) -> Self {
        Self { all: matcher(named.iter().chain(&guessed)), named: matcher(named.iter()) }
    }

    pub fn mask(&self, text: &str) -> String {
        replace(&self.all, text, |_| STAND_IN.into())
    }

    /// A test is known by its name. So a guess never changes one, and two that differ still do.
    pub fn mask_name(&self, name: &str) -> String {
        replace(&self.named, name, |number| format!("[hidden {number}]"))
    }
}

/// Output is read by the line, and a key's lines may be joined by `\n`. Each is also known as JSON and XML spell it.
fn matcher<'a>(values: impl Iterator<Item = &'a String>) -> AhoCorasick {
    let lines = values.flat_map(|value| value.lines()).flat_map(|line| line.split("\\n").chain([line]));
    let mut spellings = BTreeSet::new();
    for value in lines.filter(|value| value.len() >= SHORTEST) {
        spellings.insert(value.replace('\\', r"\\").replace('"', "\\\""));
        spellings.insert(quick_xml::escape::escape(value).into_owned());
        spellings.insert(value.to_owned());
    }
    let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings);
    matcher.expect("settings files are too small to overflow the matcher")
}

fn replace(matcher: &AhoCorasick, text: &str, stand_in: impl Fn(usize) -> String) -> String {
    let mut masked = String::new();
    matcher.replace_all_with(text, &mut masked, |found, _, masked| {
        masked.push_str(&stand_in(found.pattern().as_usize() + 1));
        true
    });
    masked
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
            ("LANGCHAIN_API_KEY", "hunter2", true),
            ("USER_PASSWORD", "hunter2", true),
            ("PAGERDUTY_TOKEN", "hunter2", true),
            ("SSH_PRIVATE_KEY", "hunter2", true),
            ("DB_PASSWORD", ".Xk29fjQ", true),
            ("AWS_SECRET", "/aB3dEf/gH", true),
            ("SIGNING_KEY", "~/keys/mine", false),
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

    fn secrets_of(file: &str, text: &str) -> Secrets {
        let mut suspects = Suspects::default();
        suspects.add_file(file.as_ref(), text);
        Secrets::new(suspects)
    }

    #[test]
    fn a_key_that_is_written_on_one_line_is_hidden_on_several() {
        let secrets =
            secrets_of(".env", r#"KEY="-----BEGIN KEY-----\nMIIEvQIBADAN\nBgkqhkiG9w0B\n-----END KEY-----""#);
        assert_eq!(secrets.mask("got MIIEvQIBADAN\nBgkqhkiG9w0B"), "got [hidden]\n[hidden]");
    }

    #[test]
    fn a_value_with_no_quotes_is_hidden_wherever_it_is_taken_to_end() {
        let file = "PASSWORD=abcd efgh ijkl\r\nAUTH=Bearer abcdef123456\nTOKEN=hunter2#old\nKEY=`hunter3`\nSALT={hunter4}";
        let printed = "abcd efgh ijkl, abcdef123456, hunter2, hunter3, {hunter4}";
        assert_eq!(secrets_of(".env", file).mask(printed), ["[hidden]"; 5].join(", "));
    }

    #[test]
    fn a_name_is_changed_only_for_a_sure_secret_and_stays_apart_from_others() {
        let report = secrets_of("report.xml", r#"<testcase name="test_parses_a_date"/>"#);
        assert_eq!(report.mask("test_parses_a_date"), "test_parses_a_date");
        let settings = secrets_of(".env", "MODE=test_parses_a_date\nKEY=hunter2\nTOKEN=hunter3");
        let names =
            ["test_parses_a_date", "login[hunter2]", "login[hunter3]"].map(|name| settings.mask_name(name));
        assert_eq!(names, ["test_parses_a_date", "login[[hidden 1]]", "login[[hidden 2]]"]);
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
                secrets_of(".env", file).mask(printed),
                "[hidden] or [hidden] or [hidden], on 3000",
                "{file}"
            );
        }
    }
}
