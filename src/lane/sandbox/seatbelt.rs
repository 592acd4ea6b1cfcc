//! The sandbox on macOS, which can forbid a write but cannot redirect one.

use std::path::Path;

use serde_json::json;

use super::Limits;
use crate::text::{quote_path, shell_quote};

/// A later rule overrides an earlier one.
pub(super) fn script(program: &Path, limits: &Limits) -> String {
    let rule = |effect: &str, scope: &str, path: &Path| {
        format!("({effect} file-write* ({scope} {}))", json!(path.components().as_path()))
    };
    let mut profile = String::from("(version 1)(allow default)");
    for path in limits.read_only.iter().chain([&limits.git_dir]) {
        profile += &rule("deny", "subpath", path);
    }
    for path in &limits.writable {
        profile += &rule("allow", "subpath", path);
    }
    for file in &limits.branch {
        profile += &rule("allow", "literal", file);
        profile += &rule("allow", "literal", &file.with_added_extension("lock"));
    }
    // Every commit deletes a ref of the worktree's own, and takes this lock to do so.
    profile += &rule("allow", "literal", &limits.git_dir.join("packed-refs.lock"));
    format!("exec {} -p {} \"$@\"\n", quote_path(program), shell_quote(&profile))
}
