//! The result of each test in one run of a check.
//!
//! A comparison holds many runs of much the same tests. So each name is kept once for them all, and a run
//! costs a byte for each test, and the messages of its failures.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};

use lasso::{Key, ThreadedRodeo};
use parking_lot::Mutex;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In order of weight.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Skipped,
    Passed,
    /// It failed, and is marked as expected to, so the run does not.
    KnownFailure,
    /// With its message, which may be empty.
    Failed(String),
}

/// The names last only as long as some run does.
static NAMES: Mutex<Weak<ThreadedRodeo>> = Mutex::new(Weak::new());

#[derive(Clone)]
pub struct Tests {
    names: Arc<ThreadedRodeo>,
    /// By a name's number: whether the test passed or was skipped, unless it failed or is not in this run.
    passes: Vec<Option<bool>>,
    failures: BTreeMap<usize, TestResult>,
    len: usize,
}

impl Default for Tests {
    fn default() -> Self {
        let mut shared = NAMES.lock();
        let names = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&names);
        Self { names, passes: Vec::new(), failures: BTreeMap::new(), len: 0 }
    }
}

impl Tests {
    /// Tests that share a name are one, which fails if any of them does.
    pub(super) fn add(&mut self, name: &str, result: TestResult) {
        let number = self.names.get_or_intern(name).into_usize();
        match self.at(number) {
            Some(known) if *known >= result => return,
            known => self.len += usize::from(known.is_none()),
        }
        self.passes.resize(self.passes.len().max(number + 1), None);
        match result {
            TestResult::Failed(_) | TestResult::KnownFailure => {
                self.failures.insert(number, result);
            }
            _ => self.passes[number] = Some(result == TestResult::Passed),
        }
    }

    fn at(&self, number: usize) -> Option<&TestResult> {
        let other = || match (*self.passes.get(number)?)? {
            true => Some(&TestResult::Passed),
            false => Some(&TestResult::Skipped),
        };
        self.failures.get(&number).or_else(other)
    }

    pub fn get(&self, name: &str) -> Option<&TestResult> {
        self.at(self.names.get(name)?.into_usize())
    }

    pub(super) fn message_mut(&mut self, name: &str) -> Option<&mut String> {
        match self.failures.get_mut(&self.names.get(name)?.into_usize())? {
            TestResult::Failed(message) => Some(message),
            _ => None,
        }
    }

    /// In no order that can be relied on.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &TestResult)> {
        (0..self.passes.len())
            .filter_map(|number| self.at(number).and_then(|result| self.named(number, result)))
    }

    /// As [`Tests::iter`], and quick where few fail.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &TestResult)> {
        self.failures.iter().filter_map(|(&number, result)| self.named(number, result))
    }

    fn named<'a>(&'a self, number: usize, result: &'a TestResult) -> Option<(&'a str, &'a TestResult)> {
        Some((self.names.try_resolve(&Key::try_from_usize(number)?)?, result))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl PartialEq for Tests {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().all(|(name, result)| other.get(name) == Some(result))
    }
}

impl fmt::Debug for Tests {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Tests {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Tests {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Tests {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("results by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((name, result)) = entries.next_entry::<String, _>()? {
            self.add(&name, result);
        }
        Ok(self)
    }
}
