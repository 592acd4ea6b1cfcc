//! What a file is for, by the conventions of the common languages.

mod blocks;
mod check_files;
mod inline_tests;
mod manifests;
mod preview;
mod python;
mod test_files;
mod usual;

use std::path::Path;

pub use blocks::{
    changes_examples, is_in_file, source_of, title_templates, unformatted, without_tests_of,
    without_unchanged_tests,
};
pub use check_files::CheckFiles;
pub use inline_tests::RustSource;
pub use manifests::{dependencies, installs_the_same, is_lock_file, is_manifest};
pub use preview::{is_visual, usual_preview};
use serde_json::Value;
pub use test_files::{TestFiles, holds_test_cases, is_data};
pub use usual::usual_commands;

/// The commands with which a project is usually set up and tested.
#[derive(Debug, Default, PartialEq)]
pub struct Usual {
    pub setup: Option<String>,
    pub check: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    JavaScript,
    Python,
    Rust,
    Go,
    Java,
}

impl Language {
    pub fn of(file: &Path) -> Option<Self> {
        Some(match file.extension()?.to_str()? {
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::JavaScript
            }
            "py" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" | "kt" => Self::Java,
            _ => return None,
        })
    }

    /// The files that mark the folder of a package.
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::JavaScript => &["package.json"],
            Self::Python => &["pyproject.toml", "setup.py"],
            Self::Rust => &["Cargo.toml"],
            Self::Go => &["go.mod"],
            Self::Java => &["pom.xml", "build.gradle", "build.gradle.kts"],
        }
    }
}

/// Whether a set-up may generate code from the file.
pub fn is_schema(file: &Path) -> bool {
    let name = file_name(file).to_lowercase();
    [".prisma", ".proto", ".graphql", ".gql", ".thrift", ".avsc"].iter().any(|ending| name.ends_with(ending))
        || (Language::of(file).is_none()
            && ["schema", "openapi", "swagger"].iter().any(|word| name.contains(word)))
}

/// Whether a new file is an agent's summary or scratch. A script at the top is, where its real work is in folders.
pub fn is_stray(file: &Path, works_in_folders: bool) -> bool {
    let name = file_name(file).to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_at_top = file.iter().count() == 1 && !name.starts_with('.');
    let is_usual =
        has(&["readme", "change", "licen", "contributing", ".config.", "conftest", "setup.py", "build.rs"]);
    let is_script = works_in_folders && (Language::of(file).is_some() || name.ends_with(".sh"));
    [".orig", ".rej", ".bak", ".log", ".tmp"].iter().any(|ending| name.ends_with(ending))
        || (is_prose(file) && has(&["summary", "implementation"]))
        || (is_at_top && !is_usual && (is_prose(file) || is_script))
}

/// Whether a program wrote the file, by its name or its folder.
pub fn is_generated(file: &Path) -> bool {
    let endings = [".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", ".snap", ".pyc"];
    // Below a folder of source, one called `coverage` or `vendor` is source too.
    let is_source =
        |part: &std::ffi::OsStr| ["src", "lib", "app", "internal", "pkg"].iter().any(|name| part == *name);
    let folders = ["node_modules", "dist", "vendor", "__pycache__", "generated", "coverage"];
    is_lock_file(file)
        || endings.iter().any(|ending| file_name(file).ends_with(ending))
        || file_name(file).contains(".generated.")
        || file
            .iter()
            .take_while(|part| !is_source(part))
            .any(|part| folders.iter().any(|folder| part == *folder))
}

/// Whether the file is for people to read, so that a change to it alone does no programming task.
pub fn is_prose(file: &Path) -> bool {
    let name = file_name(file).to_lowercase();
    [".md", ".mdx", ".rst", ".adoc"].iter().any(|ending| name.ends_with(ending))
        || matches!(
            name.trim_end_matches(".txt"),
            "changes" | "changelog" | "news" | "authors" | "readme" | "notes" | ".gitignore"
        )
}

fn file_name(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// Null for anything that is not JSON.
fn json(text: &str) -> Value {
    crate::text::from_jsonc(text)
}

/// Null for anything that is not TOML.
fn toml(text: &str) -> Value {
    ::toml::from_str(crate::text::without_bom(text)).unwrap_or_default()
}
