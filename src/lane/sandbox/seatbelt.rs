//! The sandbox on macOS, which can forbid a write but cannot redirect one.

use std::path::Path;

use serde_json::json;

use super::Limits;
use crate::text::{quote_path, shell_quote};

/// `ps` is setuid there, which no confined program may be.
const START: &str = r#"(version 1)(allow default)(allow process-exec (literal "/bin/ps") (with no-sandbox))"#;

pub(super) fn script(program: &Path, limits: &Limits) -> String {
    format!("exec {} -p {} \"$@\"\n", quote_path(program), shell_quote(&profile(limits)))
}

/// A later rule overrides an earlier one.
fn profile(limits: &Limits) -> String {
    let rule = |effect: &str, path: &Path| {
        format!("({effect} file-write* (subpath {}))", json!(path.components().as_path()))
    };
    let denied = limits.read_only.iter().map(|path| rule("deny", path));
    let allowed = limits.writable.iter().map(|path| rule("allow", path));
    [START.to_owned()].into_iter().chain(denied).chain(allowed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_git_folder_is_allowed_after_the_checkout_is_denied() {
        let limits = Limits {
            read_only: vec!["/my \"repo\"/".into()],
            writable: vec!["/my \"repo\"/.git".into()],
            ..Limits::default()
        };
        assert_eq!(
            profile(&limits).strip_prefix(START),
            Some(
                r#"(deny file-write* (subpath "/my \"repo\""))(allow file-write* (subpath "/my \"repo\"/.git"))"#
            )
        );
    }
}
