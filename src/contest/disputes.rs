//! Brings a run's docket up to date with a new table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::attempt::{Attempts, answers_of};
use crate::check::CheckSpec;
use crate::digest;
use crate::error::Result;
use crate::git::Git;
use crate::names::LaneName;
use crate::project::{is_in_file, source_of};
use crate::store::{Contested, DocketEntry};
use crate::text::{excerpt, some_paths};
use crate::verdict::{Pairing, Side, TestId, TestOutcome};

/// In lines.
const LONGEST_SOURCE: usize = 24;
/// How a lane that was asked about a dispute says that the test is wrong.
static OBJECTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mi)^\W*dispute (\d+)[*_ ]*:[*_ ]*(.+)$").expect("the pattern is valid"));

pub(super) fn update(
    git: &Git,
    attempts: &Attempts,
    spec: &CheckSpec,
    contested: &mut Contested,
) -> Result<()> {
    if !contested.table.is_checked() {
        return Ok(());
    }
    let mut finder = Finder { git, attempts, texts: BTreeMap::new() };
    for entry in &mut contested.docket.0 {
        let Some(test) = entry.id(&contested.table) else { continue };
        let now = finder.entry(&test, entry.author.clone())?;
        if now.version != entry.version {
            *entry = now;
        }
    }
    let verdict = contested.verdict();
    let known: BTreeSet<_> = contested.docket.by_test(&contested.table).into_keys().collect();
    for dispute in verdict.disputes.iter().filter(|dispute| !known.contains(&dispute.test)) {
        let author = dispute.test.author.map(|author| contested.table.name(author).clone());
        contested.docket.0.push(finder.entry(&dispute.test, author)?);
    }
    for (lane, answer) in answers_of(attempts.run.each_lane()) {
        for said in OBJECTION.captures_iter(&answer) {
            if let Some(entry) = said[1].parse().ok().and_then(|number| contested.docket.entry_mut(number)) {
                entry.objections.insert(lane.clone(), excerpt(&said[2], 400));
            }
        }
    }

    let sides = [None].into_iter().chain(contested.table.ids().map(Some));
    let runs: Vec<_> = sides.filter_map(|side| contested.table.run(Pairing::trusted(side))).collect();
    let mut unseen = Vec::new();
    for file in &spec.held_out {
        let text = finder.text(None, file)?;
        let is_there = |test: &str| is_in_file(test, file) || source_of(test, &text).is_some();
        let failed = verdict
            .rows
            .iter()
            .filter(|row| row.test.author.is_none() && row.those(TestOutcome::Failed).next().is_some());
        contested.held_out.extend(failed.map(|row| row.test.name.clone()).filter(|test| is_there(test)));
        let has_run = runs.iter().any(|run| run.results.tests.iter().any(|(test, _)| is_there(test)));
        if !has_run && contested.table.names_tests() {
            unseen.push(file);
        }
    }
    if !unseen.is_empty() {
        contested.notes.push(format!(
            "The check ran no test of {}. Name and place it as the project's other tests are.",
            some_paths(unseen)
        ));
    }
    Ok(())
}

/// Finds tests in their authors' files.
struct Finder<'a> {
    git: &'a Git<'a>,
    attempts: &'a Attempts,
    texts: BTreeMap<(Side, PathBuf), String>,
}

impl Finder<'_> {
    fn entry(&mut self, test: &TestId, author: Option<LaneName>) -> Result<DocketEntry> {
        let attempts = self.attempts;
        // A test of the user's comes into dispute mostly where a lane has changed its file.
        let of_lanes = attempts
            .distinct
            .iter()
            .enumerate()
            .filter(|(place, _)| test.author.is_none_or(|own| own.0 == *place));
        let changed: Vec<_> =
            of_lanes.flat_map(|(_, attempt)| attempt.tests.iter().chain(&attempt.inline_tests)).collect();
        let named =
            changed.iter().copied().chain(&attempts.base_cases).find(|file| is_in_file(&test.name, file));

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
        let is_fixed = test.author.is_none() && named.is_none_or(|file| !attempts.users_tests.contains(file));
        // In a Rust file, a change to the code is none to its tests.
        let version = match &source {
            _ if is_fixed => String::new(),
            Some(source) if texts[0].contains("#[cfg(test)]") => digest::of(source),
            _ => digest::of(&texts),
        };
        Ok(DocketEntry { test: test.name.clone(), author, version, source, ..DocketEntry::default() })
    }

    fn text(&mut self, side: Side, file: &Path) -> Result<String> {
        let key = (side, file.to_owned());
        if !self.texts.contains_key(&key) {
            let text = self.git.file_at(self.attempts.tree_of(side), file)?.unwrap_or_default();
            self.texts.insert(key.clone(), text);
        }
        Ok(self.texts[&key].clone())
    }
}
