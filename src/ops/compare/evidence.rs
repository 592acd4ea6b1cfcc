//! Decides whose code is run under whose tests, and turns the verdicts into scores.

use std::path::Path;

use super::attempt::{Attempt, Attempts};
use super::checker::{Checker, Job};
use super::request::CompareRequest;
use super::view::{Cell, Suite};
use crate::error::Result;
use crate::exec::{Context, default_jobs};
use crate::git::Git;
use crate::lane::ScratchFolder;
use crate::names::{LaneName, TreeId};
use crate::rank::{self, Score, Verdict};

/// The checks grow with the square of this.
pub(super) const MOST_CROSSED: usize = 8;

/// A lane's result, or with `None` the base.
type Side<'a> = Option<&'a Attempt<'a>>;

#[derive(Default)]
pub(super) struct Evidence {
    pub cells: Vec<Cell>,
    pub suites: Vec<Suite>,
    /// The results that were run under those suites.
    pub crossed: Vec<LaneName>,
    pub ran: usize,
}

impl Evidence {
    pub fn gather(
        cx: &Context,
        scratch: &ScratchFolder,
        attempts: &Attempts,
        request: &CompareRequest,
    ) -> Result<Self> {
        let mut evidence = Self::default();
        let Some(check) = request.check.as_deref().filter(|_| !attempts.distinct.is_empty()) else {
            return Ok(evidence);
        };
        let mut checker = Checker::new(scratch, attempts, request, check);
        let mut fill = |pairs: Vec<(Side, Side)>, label| -> Result<Vec<Cell>> {
            let jobs = cx.parallel(default_jobs(), &pairs, |cx, &(code, tests)| {
                job(&Git::of(cx, attempts.run)?, attempts, code, tests, request.setup.is_some())
            });
            let verdicts = checker.check_all(cx, &jobs.into_iter().collect::<Result<Vec<_>>>()?, label)?;
            let name = |side: Side| side.map(|attempt| attempt.name().clone());
            let cell =
                |((code, tests), (verdict, log))| Cell { code: name(code), tests: name(tests), verdict, log };
            Ok(pairs.into_iter().zip(verdicts).map(cell).collect())
        };

        let each = || attempts.distinct.iter().map(Some);
        let can_be_held_to_base =
            |code: &Side| code.is_some_and(|code| attempts.has_base_tests || !code.runner_edits.is_empty());
        let as_they_stand = [None].into_iter().chain(each()).map(|side| (side, side));
        let under_base_tests = each().filter(can_be_held_to_base).map(|code| (code, None));
        evidence.cells = fill(as_they_stand.chain(under_base_tests).collect(), "Checking the lanes")?;

        let scores = evidence.scores(attempts);
        let candidates = rank::rank(&scores).order.into_iter().filter(|&index| scores[index].is_candidate());
        let best: Vec<_> = candidates.take(MOST_CROSSED).map(|index| &attempts.distinct[index]).collect();
        let authors = distinct_suites(&Git::of(cx, attempts.run)?, attempts, &best)?;
        let codes = [None].into_iter().chain(best.iter().copied().map(Some));
        let crossings = codes.flat_map(|code| authors.iter().map(move |&author| (code, Some(author))));
        let is_own = |(code, tests): &(Side, Side)| code.map(Attempt::name) == tests.map(Attempt::name);
        let crossed = fill(crossings.filter(|pair| !is_own(pair)).collect(), "Crossing their tests")?;
        evidence.cells.extend(crossed);

        let suite = |author: &Attempt| Suite {
            author: author.name().clone(),
            counts: evidence.verdict(None, Some(author.name())) != Some(Verdict::Passed),
        };
        let suites = authors.into_iter().map(suite).collect();
        let crossed = best.iter().map(|attempt| attempt.name().clone()).collect();
        Ok(Self { suites, crossed, ran: checker.ran, ..evidence })
    }

    pub fn verdict(&self, code: Option<&LaneName>, tests: Option<&LaneName>) -> Option<Verdict> {
        Cell::find(&self.cells, code, tests).map(|cell| cell.verdict)
    }

    /// In the order of the field's attempts.
    pub fn scores(&self, attempts: &Attempts) -> Vec<Score> {
        let score = |attempt: &Attempt| {
            let (name, size) = (attempt.name(), attempt.changes_outside_tests());
            let is_passed = |suite: &&Suite| {
                suite.counts && self.verdict(Some(name), Some(&suite.author)) == Some(Verdict::Passed)
            };
            Score {
                name: name.to_string(),
                has_changes: attempt.has_changes,
                check: self.verdict(Some(name), Some(name)),
                base_tests: self.verdict(Some(name), None),
                suites: self.crossed.contains(name).then(|| self.suites.iter().filter(is_passed).count()),
                judged: None,
                size: (size.added + size.removed, size.files),
            }
        };
        attempts.distinct.iter().map(score).collect()
    }
}

/// One author for each set of tests, so that two lanes which wrote the same do not count twice.
fn distinct_suites<'a>(
    git: &Git,
    attempts: &Attempts,
    best: &[&'a Attempt<'a>],
) -> Result<Vec<&'a Attempt<'a>>> {
    let (mut seen, mut authors) = (vec![attempts.base.clone()], Vec::new());
    for &attempt in best {
        let tree = combine(git, attempts, None, Some(attempt))?;
        if !seen.contains(&tree) {
            seen.push(tree);
            authors.push(attempt);
        }
    }
    Ok(authors)
}

/// One side's code with exactly the other side's tests.
fn combine(git: &Git, attempts: &Attempts, code: Side, tests: Side) -> Result<TreeId> {
    let [onto, from] = [code, tests].map(|side| side.map_or(&attempts.base, |attempt| &attempt.tree));
    let is_test = |file: &Path| code.iter().chain(&tests).any(|attempt| attempt.tests.contains(file));
    if onto == from { Ok(onto.clone()) } else { git.overlay(onto, from, is_test) }
}

fn job(git: &Git, attempts: &Attempts, code: Side, tests: Side, has_setup: bool) -> Result<Job> {
    let tree = combine(git, attempts, code, tests)?;
    let is_manifest = |file: &Path| code.iter().chain(&tests).any(|attempt| attempt.manifests.contains(file));
    let packages = has_setup.then(|| git.overlay(&attempts.base, &tree, is_manifest)).transpose()?;
    Ok(Job { packages: packages.filter(|packages| *packages != attempts.base), tree })
}
