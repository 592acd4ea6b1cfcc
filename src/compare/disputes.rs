//! Brings a run's numbered disputes up to date with a new table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::answers_of;
use super::base::Base;
use crate::digest;
use crate::error::Result;
use crate::evidence::{ChangedFile, Evidence, NumberedDispute, Side, Table, TestId};
use crate::git::Git;
use crate::names::LaneName;
use crate::project::{is_in_file, source_of};
use crate::text::excerpt;
use crate::verdict::{Dispute, Verdict};

/// In lines.
const LONGEST_SOURCE: usize = 24;
/// How a lane that was asked about a dispute says that the test is wrong.
static OBJECTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mi)^\W*dispute (\d+)[*_ ]*:[*_ ]*(.+)$").expect("the pattern is valid"));

/// A ruling lasts until its test's file changes.
pub(super) fn expire(git: &Git, base: &Base, Evidence { table, numbered, .. }: &mut Evidence) -> Result<()> {
    let mut finder = Finder { git, base, table, texts: BTreeMap::new() };
    for entry in &mut numbered.0 {
        let Some(test) = entry.id(table) else { continue };
        let now = finder.entry(&test, entry.author.clone())?;
        if now.version != entry.version {
            *entry = now;
        }
    }
    Ok(())
}

/// Numbers the new disputes, and takes in what lanes have said of the others.
pub(super) fn add_disputes(git: &Git, base: &Base, evidence: &mut Evidence) -> Result<()> {
    let verdict = Verdict::of(evidence);
    let Evidence { table, numbered, .. } = evidence;
    let mut finder = Finder { git, base, table, texts: BTreeMap::new() };
    let known: BTreeSet<_> = numbered.by_test(table).into_keys().collect();
    for Dispute { test, .. } in verdict.disputes.iter().filter(|dispute| !known.contains(&dispute.test)) {
        numbered.0.push(finder.entry(test, test.author.map(|author| table.name(author).clone()))?);
    }
    for (lane, answer) in answers_of(base.run.each_lane()) {
        for said in OBJECTION.captures_iter(&answer) {
            if let Some(entry) = said[1].parse().ok().and_then(|number| numbered.entry_mut(number)) {
                entry.objections.insert(lane.clone(), excerpt(&said[2], 400));
            }
        }
    }
    Ok(())
}

/// Finds tests in their authors' files.
struct Finder<'a> {
    git: &'a Git<'a>,
    base: &'a Base,
    table: &'a Table,
    texts: BTreeMap<(Side, PathBuf), String>,
}

impl Finder<'_> {
    fn entry(&mut self, test: &TestId, author: Option<LaneName>) -> Result<NumberedDispute> {
        let (base, table) = (self.base, self.table);
        // A test of the user's comes into dispute mostly where a lane has changed its file.
        let authors = table.ids().filter(|&id| test.author.is_none_or(|author| author == id));
        let changed: Vec<_> = authors.flat_map(|id| table[id].paths(ChangedFile::holds_tests)).collect();
        let named = changed.iter().copied().chain(&base.cases).find(|file| is_in_file(&test.name, file));

        let mut source = None;
        let mut texts = Vec::new();
        for file in named.map_or(changed, |file| vec![file]) {
            let text = self.text(test.author, file)?;
            if let Some(found) = source_of(&test.name, &text) {
                source = Some(Vec::from_iter(found.lines().take(LONGEST_SOURCE)).join("\n"));
                texts = vec![text];
                break;
            }
            texts.push(text);
        }
        // The base's own files never change, whichever of them were looked in.
        let is_fixed = test.author.is_none() && named.is_none_or(|file| !base.overlaid.contains(file));
        // In a Rust file, a change to the code is none to its tests.
        let version = match &source {
            _ if is_fixed => String::new(),
            Some(source) if texts[0].contains("#[cfg(test)]") => digest::of(source),
            _ => digest::of(&texts),
        };
        Ok(NumberedDispute { test: test.name.clone(), author, version, source, ..NumberedDispute::default() })
    }

    fn text(&mut self, side: Side, file: &Path) -> Result<String> {
        let key = (side, file.to_owned());
        if !self.texts.contains_key(&key) {
            let text = self.git.file_at(self.base.tree_of(self.table, side), file)?.unwrap_or_default();
            self.texts.insert(key.clone(), text);
        }
        Ok(self.texts[&key].clone())
    }
}
