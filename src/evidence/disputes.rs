//! A run's disputes, which keep their numbers and their rulings from one comparison to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Table, TestId};
use crate::names::LaneName;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Authority {
    User,
    Judge,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    /// Whether the task asks for what the test demands.
    pub is_right: bool,
    pub by: Authority,
}

pub type Rulings = BTreeMap<TestId, Ruling>;

/// An entry is never removed, and its number is its place plus one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NumberedDisputes(pub Vec<NumberedDispute>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NumberedDispute {
    /// Without the parameters, where it has several cases.
    pub test: String,
    /// None for a test of the user's.
    pub author: Option<LaneName>,
    /// Stands for the text of the test's file. What follows lasts until that changes.
    pub version: String,
    /// The test's own lines, where they were found.
    pub source: Option<String>,
    pub ruling: Option<Ruling>,
    /// The judge's, for its ruling.
    pub reason: Option<String>,
    /// Why lanes that were asked think it wrong.
    pub objections: BTreeMap<LaneName, String>,
}

impl NumberedDispute {
    /// None once its author has no result.
    pub fn id(&self, table: &Table) -> Option<TestId> {
        let author = match &self.author {
            Some(lane) => Some(table.candidate_of(lane)?),
            None => None,
        };
        Some(TestId { author, name: self.test.clone() })
    }

    /// Says whether it stands, which a judge's does not against the user's.
    pub fn rule(&mut self, ruling: Ruling, reason: Option<String>) -> bool {
        let is_users = self.ruling.as_ref().is_some_and(|earlier| earlier.by == Authority::User);
        if is_users && ruling.by == Authority::Judge {
            return false;
        }
        self.ruling = Some(ruling);
        self.reason = reason;
        true
    }
}

impl NumberedDisputes {
    pub fn rulings(&self, table: &Table) -> Rulings {
        // Lanes that have come to the same result may bring two entries for one test. The first counts.
        self.0.iter().rev().filter_map(|entry| entry.id(table).zip(entry.ruling.clone())).collect()
    }

    /// Each test's number and entry.
    pub fn by_test(&self, table: &Table) -> BTreeMap<TestId, (usize, &NumberedDispute)> {
        let entries = self.0.iter().enumerate().rev();
        entries.filter_map(|(place, entry)| Some((entry.id(table)?, (place + 1, entry)))).collect()
    }

    pub fn entry_mut(&mut self, number: usize) -> Option<&mut NumberedDispute> {
        self.0.get_mut(number.checked_sub(1)?)
    }
}
