//! One distinct result, which several lanes may share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Values;
use crate::names::{LaneName, TreeId};

/// A place among a table's candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CandidateId(pub usize);

/// Whose code, or whose tests. `None` is the base's, with the user's tests.
pub type Side = Option<CandidateId>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Candidate {
    /// The lanes that have exactly this result, by name. The first speaks for them all.
    pub lanes: Vec<LaneName>,
    /// The base with its work.
    pub tree: TreeId,
    /// The same as checks get it: with the user's own tests, and with no link that leads out of the tree.
    pub checked: TreeId,
    /// The trees that show its work as it wrote it, and the size of that.
    pub from: TreeId,
    pub to: TreeId,
    pub changes: Changes,
    /// Against the base. A rename is two.
    pub files: Vec<ChangedFile>,
    /// Other than to lock files, where a set-up may have written those.
    pub has_changes: bool,
    /// Other than tests, lock files and prose.
    pub changes_code: bool,
    /// The lines of such code that it adds and removes.
    pub size: u64,
    pub suite: Suite,
    /// Its agent was stopped in the middle of a turn, so it might have done better.
    pub is_cut_short: bool,
    /// The packages that it adds to a manifest.
    pub dependencies: Vec<String>,
    /// The words that its code brings in and its tests use: those of its own choosing, and those that the task gives.
    pub own_names: BTreeSet<String>,
    pub given_names: BTreeSet<String>,
    /// For each rival, the tests of its own that ask for one of those names where the rival has none, and that name.
    pub ties: BTreeMap<LaneName, BTreeMap<String, String>>,
    /// The titles of its tests that have a placeholder, and so stand for several cases.
    pub templates: Vec<String>,
    /// The base's tests that are in files from which it has removed lines.
    pub replaced: BTreeSet<String>,
    /// The base's documentation tests whose text it has changed, and which cannot be run as they were.
    pub reworded: BTreeSet<String>,
    /// The tests and the probe's cases whose failures it has been sent.
    pub shown: BTreeSet<String>,
    /// If it has changed since it was last sent back: the name of that version, and how that did.
    pub earlier: Option<(String, Shortcomings)>,
    /// Changed files that belong to a suite of which no test ran.
    pub untested: Vec<PathBuf>,
    /// Where the check fails on it, the folders of tests that did not run. It may have stopped short of them.
    pub unreached: Vec<PathBuf>,
    /// The data that it has changed, and that is named beside a test which the base fails.
    pub test_inputs: Vec<PathBuf>,
    /// Each page that was pictured looks as the base's does, or could not be shown.
    pub shows_nothing_new: bool,
    /// In thousandths: how often the user has picked its model, and how like the other results it is.
    pub record: u32,
    pub agreement: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shortcomings {
    /// The tests that a result failed, and the probe's cases that it got wrong.
    pub wrong: BTreeSet<String>,
    /// What it printed on the probe's free choices.
    pub choices: Values,
    pub was_checked: bool,
    pub was_probed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Changes {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    pub path: PathBuf,
    pub role: Role,
    pub edited: Edited,
    /// It moves with the candidate's tests when those are tried on other code.
    pub is_in_suite: bool,
    /// The change calls for a set-up of its own.
    pub needs_set_up: bool,
    /// A Rust file whose test modules have changed.
    pub has_inline_tests: bool,
}

/// What a changed file is to its reader, who wants them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Source,
    Test,
    /// It decides what the check runs.
    Runner,
    Prose,
    /// A summary or a scratch script.
    Stray,
    Generated,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edited {
    New,
    /// Lines were only added.
    Extended,
    Rewritten,
}

/// What a lane did to the tests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suite {
    #[default]
    Untouched,
    /// It changed files of test cases, which can be run by themselves.
    Cases,
    /// It changed helpers, data or settings, which any test may read.
    Shared,
}

impl Candidate {
    /// Of which no more is known.
    pub fn new(lanes: Vec<LaneName>, tree: TreeId) -> Self {
        Self { lanes, tree, has_changes: true, changes_code: true, ..Self::default() }
    }

    pub fn paths(&self, is_wanted: impl Fn(&ChangedFile) -> bool) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| is_wanted(file)).map(|file| &file.path)
    }

    /// `files` is in the order of its paths.
    pub fn file(&self, path: &Path) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_path().cmp(path)).ok().map(|place| &self.files[place])
    }

    pub fn role_of(&self, path: &Path) -> Role {
        self.file(path).map_or(Role::Source, |file| file.role)
    }
}

impl ChangedFile {
    pub fn holds_tests(&self) -> bool {
        self.is_in_suite || self.has_inline_tests
    }
}
