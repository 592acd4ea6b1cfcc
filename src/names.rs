//! Names that are safe at once as a ref component, a folder and a tmux name.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{Error, Result};

const RUN_NAME_CHARACTERS: usize = 64;
/// A run's name is also part of file names, which hold 255 bytes with our suffixes.
const RUN_NAME_BYTES: usize = 200;

/// Declares a text type that only passes through its check, when it is read from a record too.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                if $is_valid(text.as_str()) {
                    return Ok(Self(text));
                }
                let problem = format!("{text:?} is not well formed");
                Err(Error::BadArgument { what: stringify!($name), problem, hint: "" })
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<std::ffi::OsStr> for $name {
            fn as_ref(&self) -> &std::ffi::OsStr {
                self.0.as_ref()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

checked_text!(
    /// Names a run, its folder and its tmux session.
    RunName,
    is_safe
);
checked_text!(
    /// Names a lane, its folder and its tmux window.
    LaneName,
    is_safe
);
checked_text!(
    /// opencode's `provider/model`, or another agent's, as in `claude:opus`, with an optional `#variant`. For work
    /// that no agent of ours did, `branch:NAME` or `patch:FILE`.
    ModelId,
    |id: &str| id.contains(['/', ':']) && !id.contains(char::is_control)
);
checked_text!(
    /// The full hash of a commit.
    CommitId,
    is_hash
);
checked_text!(
    /// The full hash of a tree.
    TreeId,
    is_hash
);

impl RunName {
    pub fn parse(text: &str) -> Result<Self> {
        let name = sanitize(text);
        let too_long = |limit| Err(Error::Limit { what: "The session name".into(), limit });
        match name.chars().count() {
            0 => Err(Error::EmptyName(text.to_owned())),
            length if length > RUN_NAME_CHARACTERS => too_long("64 characters"),
            _ if name.len() > RUN_NAME_BYTES => too_long("200 bytes"),
            _ => Ok(Self(name)),
        }
    }
}

impl LaneName {
    /// The sanitized `text`, cut so that it and `suffix` take at most `limit` characters.
    pub fn fitted(text: &str, suffix: &str, limit: usize) -> Self {
        let name = sanitize(text);
        let stem: String =
            if name.is_empty() { "model" } else { &name }.chars().take(limit - suffix.len()).collect();
        Self(format!("{}{suffix}", stem.trim_end_matches('-')))
    }
}

impl ModelId {
    /// Whether its lane has an agent, as against work that was brought in.
    pub fn has_agent(&self) -> bool {
        !self.starts_with("branch:") && !self.starts_with("patch:")
    }

    pub fn provider(&self) -> &str {
        self.split_once('/').map_or("", |(provider, _)| provider)
    }

    pub fn model(&self) -> &str {
        without_variant(self).split_once('/').map_or("", |(_, model)| model)
    }

    pub fn variant(&self) -> Option<&str> {
        self.split_once('#').map(|(_, variant)| variant)
    }
}

impl CommitId {
    pub fn short(&self) -> &str {
        &self[..7]
    }
}

pub fn without_variant(id: &str) -> &str {
    id.split_once('#').map_or(id, |(model, _)| model)
}

/// Keeps the letters and digits of any script, and `_`; each run of anything else becomes one `-`.
/// The result is empty when nothing is left.
pub fn sanitize(text: &str) -> String {
    let text: String = text.nfc().collect();
    let words = text.split(|character| !is_word_character(character));
    let words = words.map(|word| word.trim_start_matches(is_combining_mark)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || is_combining_mark(character)
}

fn is_safe(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('-') && name.chars().all(|c| c == '-' || is_word_character(c))
}

fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The empty tree.
impl Default for TreeId {
    fn default() -> Self {
        Self("4b825dc642cb6eb9a060e54bf8d69288fbee4904".into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_name_keeps_its_words() {
        for (text, name) in [
            ("my task!", "my-task"),
            ("a..b", "a-b"),
            ("x.lock", "x-lock"),
            (".x.", "x"),
            ("--force", "force"),
            ("#(id):1", "id-1"),
            ("修复 登录", "修复-登录"),
            ("हिन्दी", "हिन्दी"),
            ("cafe\u{301}", "café"),
            ("❤\u{fe0f}", ""),
        ] {
            assert_eq!(sanitize(text), name);
        }
    }

    #[test]
    fn a_run_name_has_one_to_64_characters() {
        assert!(RunName::parse(&"日".repeat(64)).is_ok());
        assert!(matches!(RunName::parse(&"a".repeat(65)), Err(Error::Limit { .. })));
        assert!(matches!(RunName::parse(&"𠀀".repeat(64)), Err(Error::Limit { .. })));
        assert!(matches!(RunName::parse("?!"), Err(Error::EmptyName(_))));
    }

    #[test]
    fn a_stored_name_cannot_leave_its_folder() {
        assert!(serde_json::from_str::<LaneName>(r#""../x""#).is_err());
    }

    #[test]
    fn a_model_id_splits_at_its_first_slash() {
        let id = ModelId::try_from("router/meta/llama:free#high".to_owned()).unwrap();
        assert_eq!((id.provider(), id.model(), id.variant()), ("router", "meta/llama:free", Some("high")));
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn any_text_gives_a_ref_that_git_accepts(text in r"(\PC|[./@{~^:?*\[\\ \n-]|\.lock){0,30}") {
            let name = LaneName::fitted(&text, "", 24);
            prop_assert!(is_safe(&name));
            prop_assert_eq!(sanitize(&name), name.to_string());
            let branch = format!("refs/heads/opencode/{name}/{name}");
            let status = std::process::Command::new("git").args(["check-ref-format", &branch]).status().unwrap();
            prop_assert!(status.success());
        }
    }
}
