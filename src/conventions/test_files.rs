//! Which files are tests.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

const USUAL: [&str; 15] = [
    "test/",
    "tests/",
    "spec/",
    "__tests__/",
    "__mocks__/",
    "__snapshots__/",
    "testdata/",
    "*[._-]{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
    "{test,tests,test-*}.{js,mjs,cjs,ts}",
    "{test_*,*_test,test,tests,conftest}.py",
    "*_test.go",
    "{tests,*_test,*_tests}.rs",
    "*{Test,Tests}.{java,kt}",
    "*.snap",
    "*.golden",
];

pub struct TestFiles(Gitignore);

impl TestFiles {
    /// `patterns` are in gitignore syntax, and replace the usual ones.
    pub fn new(patterns: Option<&[String]>) -> Result<Self> {
        let usual = USUAL.map(String::from);
        let bad = |error: ignore::Error| Error::BadArgument {
            what: "testPaths",
            problem: format!("cannot be read: {error}"),
            hint: "Write each pattern as a line of .gitignore.",
        };
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns.unwrap_or(&usual).iter().map(|pattern| pattern.trim()) {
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
                     f_test.go pkg/testdata/g.json tests/h.rs src/i/tests.rs src/test/java/J.java KTest.java";
        assert_eq!(found(None, tests), tests.split_whitespace().collect::<Vec<_>>());
        assert_eq!(
            found(None, "latest.js contest.py api.spec.yaml src/testing.rs test attest/a.go"),
            [""; 0]
        );
    }

    #[test]
    fn the_users_patterns_replace_the_usual_ones() {
        let patterns = [" ./checks/ ", "", "*.t", "!checks/lib.js"].map(String::from);
        let files = "checks/a.js checks/lib.js src/checks/b.js c.t d.test.js";
        assert_eq!(found(Some(&patterns), files), ["checks/a.js", "c.t"]);
    }
}
