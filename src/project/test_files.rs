//! Which files are tests.

use std::ffi::OsStr;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

const USUAL: [&str; 27] = [
    "test/",
    "tests/",
    "testing/",
    "Tests/",
    "*.{Test,Tests,UnitTests}/",
    "spec/",
    "__tests__/",
    "__mocks__/",
    "__fixtures__/",
    "__test__/",
    "__snapshots__/",
    "{testdata,test_data,test-data}/",
    "{fixtures,golden,expected}/",
    "{expected,*.expected}.*",
    "*.expected",
    "*[._-]{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
    "{test,tests,test-*}.{js,mjs,cjs,ts}",
    "{test_*,*_test,test,tests,conftest}.py",
    "*_test.go",
    "{tests,*_test,*_tests}.rs",
    "*{Test,Tests}.{java,kt}",
    "*{Test,Tests}.{php,cs,swift}",
    "*_{test,spec}.rb",
    "test_*.rb",
    "*_test.exs",
    "*.snap",
    "*.golden",
];

/// Whether a file among the tests holds cases, which no other file needs, and not their helpers or data.
pub fn holds_test_cases(file: &Path) -> bool {
    let text = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = text(file.file_stem());
    let folder = text(file.parent().and_then(Path::file_name));
    let is_named =
        stem.starts_with("test_") || ["test", "tests", "spec"].iter().any(|end| stem.ends_with(end));
    let is_helper = ["helper", "util", "setup", "support", "fixture", "common", "mock"]
        .iter()
        .any(|word| stem.contains(word));
    let is_placed = matches!(&*folder, "test" | "tests" | "spec" | "__tests__") && !is_helper;
    match &*text(file.extension()) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => is_named || is_placed,
        "rs" => is_placed && stem != "mod" && !file.iter().any(|part| part == "src"),
        "py" | "go" | "java" | "kt" | "rb" | "php" | "cs" | "swift" | "exs" => is_named && stem != "conftest",
        _ => false,
    }
}

/// Whether a file is of a kind that tests keep their cases in.
pub fn is_data(file: &Path) -> bool {
    let kinds = ["json", "jsonl", "yaml", "yml", "csv", "tsv", "txt", "out", "xml"];
    !super::is_manifest(file) && file.extension().is_some_and(|kind| kinds.iter().any(|known| kind == *known))
}

#[derive(Clone)]
pub struct TestFiles(Gitignore);

impl TestFiles {
    /// `patterns` are in gitignore syntax, and replace the usual ones.
    pub fn new(patterns: Option<&[String]>) -> Result<Self> {
        Self::matching("testPaths", patterns.unwrap_or(&USUAL.map(String::from)))
    }

    /// The JUnit XML files that a check may write: Maven's, Gradle's, and those of the user's patterns.
    pub fn reports(patterns: &[String]) -> Result<Self> {
        let usual = ["surefire-reports/", "failsafe-reports/", "**/build/test-results/"].map(String::from);
        Self::matching("testReports", &[&usual, patterns].concat())
    }

    fn matching(what: &'static str, patterns: &[String]) -> Result<Self> {
        let bad = |error: ignore::Error| Error::BadArgument {
            what,
            problem: format!("cannot be read: {error}"),
            hint: "Write each pattern as a line of .gitignore.",
        };
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns.iter().map(|pattern| pattern.trim()) {
            let rooted = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            builder.add_line(None, rooted.as_deref().unwrap_or(pattern)).map_err(bad)?;
        }
        builder.build().map(Self).map_err(bad)
    }

    /// `file` is relative to the top of the repository.
    pub fn contains(&self, file: &Path) -> bool {
        self.0.matched_path_or_any_parents(file, false).is_ignore()
    }

    /// Whether a pattern with `!` says that the file is code.
    pub fn excludes(&self, file: &Path) -> bool {
        self.0.matched_path_or_any_parents(file, false).is_whitelist()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(patterns: Option<&[String]>, files: &'a str) -> Vec<&'a str> {
        let tests = TestFiles::new(patterns).unwrap();
        files.split_whitespace().filter(|file| tests.contains(file.as_ref())).collect()
    }

    #[test]
    fn the_usual_names_are_tests_and_their_lookalikes_are_not() {
        let tests = "a.test.js src/b.spec.tsx pkg/__tests__/c.js test.js test_d.py app/e_test.py conftest.py \
                     f_test.go pkg/testdata/g.json tests/h.rs src/i/tests.rs src/test/java/J.java KTest.java \
                     testing/l.py m_spec.rb NTest.php App.Tests/O.cs Tests/P/Q.swift r_test.exs";
        assert_eq!(found(None, tests), tests.split_whitespace().collect::<Vec<_>>());
        assert_eq!(
            found(None, "latest.js contest.py api.spec.yaml src/testing.rs test attest/a.go"),
            [""; 0]
        );
    }

    #[test]
    fn cases_are_told_from_what_they_need() {
        let files = "test/a.js b.test.ts test_c.py tests/d.rs ETest.java test/helper.js conftest.py tests/data.py src/tests.rs a.snap";
        assert_eq!(
            Vec::from_iter(files.split(' ').map(|file| holds_test_cases(file.as_ref()))),
            [[true; 5], [false; 5]].concat()
        );
    }

    #[test]
    fn the_users_patterns_replace_the_usual_ones() {
        let patterns = [" ./checks/ ", "", "*.t", "!checks/lib.js"].map(String::from);
        let files = "checks/a.js checks/lib.js src/checks/b.js c.t d.test.js";
        assert_eq!(found(Some(&patterns), files), ["checks/a.js", "c.t"]);
    }
}
