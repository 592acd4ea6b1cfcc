//! What the user should know besides the outcome: of each result, and of the comparison as a whole.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::decide::Verdict;
use super::differences::divergences;
use super::reader::TestOutcome::{Failed, Passed};
use super::reader::WHOLE_CHECK;
use super::revision::changes_since;
use super::rows::{Mark, Row, Trust};
use crate::evidence::{CandidateId, Case, Defect, Evidence, Look, Pairing, Role, Suite, Table, TestRun};
use crate::names::LaneName;
use crate::runners::{Ending, Gap, TestResult, lack};

/// About one result. The weightiest come first.
#[derive(Debug, PartialEq)]
pub enum Fact {
    ChangesNothing,
    ChangesOnlyLockFiles,
    /// Against the version that has this name. `shown` is how many of the better ones it was sent.
    Revised {
        version: String,
        better: Vec<String>,
        shown: usize,
        worse: Vec<String>,
        otherwise: Vec<String>,
    },
    Trouble(Trouble),
    /// It gets past a failing test by changing, skipping or removing it.
    HidesFailure,
    /// It prints what the base does on every case of the probe, and a rival does not.
    ActsAsTheBase,
    /// Why its pages could not be pictured.
    CannotBeShown(String),
    /// Its server answers these paths with these statuses, which are errors.
    HasNoPage(Vec<(String, u16)>),
    /// On these pages, at every width and in both schemes; and whether each was too tall to be seen whole.
    LooksAsTheBase(Vec<(String, bool)>),
    /// Errors in a page's console that the base does not have.
    LogsErrors(Vec<String>),
    Breaks(Vec<String>),
    /// The base fails these tests of the user's too, and a rival passes them.
    StillFails(Vec<String>),
    /// It fails these tests of the user's, which the base did not get to, or which they wrote with other code.
    AlsoFails(Vec<String>),
    ChangesTests(Vec<String>),
    RemovesTests(Vec<String>),
    EditsRunner(Vec<PathBuf>),
    Unverified(Vec<String>),
    Untested(Vec<PathBuf>),
    Unreached(Vec<PathBuf>),
    ChangesTestInputs(Vec<PathBuf>),
    ChangesNoCode,
    AddsDependencies(Vec<String>),
    PassOnBase {
        tests: usize,
        of: usize,
    },
    StrayFiles(Vec<PathBuf>),
    WasShown(Vec<String>),
    /// A rival may then fail its tests only for want of a package.
    DependenciesMoveWithTests,
}

/// What went wrong with a run, other than that tests failed.
#[derive(Debug, PartialEq)]
pub enum Trouble {
    TimedOut,
    Unloaded { files: Vec<String>, cause: String },
    RanNoTests,
    FailedBeforeTests(String),
    FailedBesideTests(String),
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    /// Tests of the base's that every result fails.
    BrokenByAll(Vec<String>),
    /// How many of these results' tests could not be tried on some rival, and for want of which names.
    NotComparable {
        authors: Vec<CandidateId>,
        tests: usize,
        names: Vec<String>,
    },
    FailingEverywhere(Vec<String>),
    Flaky(Vec<String>),
    Unread(Vec<PathBuf>),
    OnlyTestsChanged,
    OnBase(Trouble),
    NamesNoTests,
    /// It names no tests, and fails on every side. This is what it said on the base.
    NeverPasses(String),
    Gap(Gap),
    BadProbe(Defect),
    /// How many of the probe's cases gave a value on every result, and how many did not.
    NoDifference {
        seen: usize,
        unknown: usize,
    },
    /// These lanes came after the probe, which has no bridge to their names.
    NotProbed(Vec<LaneName>),
}

/// `make` of the items, if there are any.
fn any<T, F>(make: fn(Vec<T>) -> F, items: impl IntoIterator<Item = T>) -> Option<F> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty()).map(make)
}

fn names<'r>(rows: impl Iterator<Item = &'r Row>) -> impl Iterator<Item = String> {
    rows.map(|row| row.test.name.clone()).filter(|test| test != WHOLE_CHECK)
}

pub fn facts(
    evidence @ Evidence { table, probe, .. }: &Evidence,
    verdict: &Verdict,
    id: CandidateId,
) -> Vec<Fact> {
    let (candidate, standing) = (&table[id], verdict.standing(id));
    if !candidate.has_changes {
        return vec![if candidate.changes.files == 0 {
            Fact::ChangesNothing
        } else {
            Fact::ChangesOnlyLockFiles
        }];
    }
    let with_role = |role| candidate.paths(move |file| file.role == role).cloned();
    let own = table.run(table.as_it_stands(id));
    let still_fails = verdict.rows.iter().filter(|row| {
        row.trust == Trust::Trusted && row.base_fails && row.splits() && row.of(id).mark == Mark::Failed
    });
    let still_fails = Vec::from_iter(names(still_fails));
    let is_unsaid = |test: &&String| !still_fails.contains(test) && !verdict.unmet.contains(test);
    let by_all = BTreeSet::from_iter(verdict.broken_by_all());
    let is_its_own = |test: &&String| *test != WHOLE_CHECK && !by_all.contains(test);
    // These only keep a result from winning.
    let if_it_fixes =
        |files: &Vec<PathBuf>| if standing.trusted_fixes > 0 { files.clone() } else { Vec::new() };
    let new: Vec<_> = verdict.rows.iter().filter(|row| row.test.author == Some(id) && row.is_new).collect();
    let on_base = new.iter().filter(|row| row.base.outcome == Passed).count();
    let moves_packages = candidate.files.iter().any(|file| file.is_in_suite && file.needs_set_up);
    let looks = || evidence.looks_of(id);
    let before = |look: &Look| evidence.look(None, &look.path).cloned().unwrap_or_default();
    let new_errors =
        looks().flat_map(|look| look.errors.iter().filter(|error| !before(look).errors.contains(error)));
    let (missing, served): (Vec<_>, Vec<_>) = looks().partition(|look| look.status >= 400);
    let unchanged = served.iter().filter(|look| evidence.is_as_the_base(look));
    let revised = candidate.earlier.as_ref().map(|(version, before)| {
        let [better, worse, otherwise] = changes_since(before, evidence, verdict, id);
        let shown = better.iter().filter(|name| candidate.shown.contains(*name)).count();
        Fact::Revised { version: version.clone(), better, shown, worse, otherwise }
    });
    let was_shown = standing.fixes.iter().filter(|test| revised.is_none() && candidate.shown.contains(*test));
    let was_shown = any(Fact::WasShown, was_shown.cloned());
    [
        revised,
        own.and_then(|run| Trouble::of(table, run)).map(Fact::Trouble),
        standing.hides_a_failure.then_some(Fact::HidesFailure),
        probe.as_ref().filter(|probe| probe.is_as_the_base(table.name(id))).map(|_| Fact::ActsAsTheBase),
        looks().find_map(|look| look.failure.clone()).map(Fact::CannotBeShown),
        any(Fact::HasNoPage, missing.iter().map(|look| (look.path.clone(), look.status))),
        any(Fact::LooksAsTheBase, unchanged.map(|look| (look.path.clone(), look.is_cut))),
        any(Fact::LogsErrors, BTreeSet::from_iter(new_errors.cloned())),
        any(Fact::Breaks, standing.breaks.iter().filter(is_its_own).cloned()),
        any(Fact::StillFails, still_fails.clone()),
        any(Fact::AlsoFails, standing.also_fails.iter().filter(is_unsaid).cloned()),
        any(Fact::ChangesTests, standing.changes.clone()),
        any(Fact::RemovesTests, standing.removes.clone()),
        any(Fact::EditsRunner, with_role(Role::Runner)),
        any(Fact::Unverified, standing.unverified.iter().filter(|_| !standing.has_failed_check).cloned()),
        any(Fact::Untested, candidate.untested.clone()),
        any(Fact::Unreached, if_it_fixes(&candidate.unreached)),
        any(Fact::ChangesTestInputs, if_it_fixes(&candidate.test_inputs)),
        (!candidate.changes_code).then_some(Fact::ChangesNoCode),
        any(Fact::AddsDependencies, candidate.dependencies.clone()),
        (on_base > 0).then_some(Fact::PassOnBase { tests: on_base, of: new.len() }),
        any(Fact::StrayFiles, with_role(Role::Stray)),
        was_shown,
        moves_packages.then_some(Fact::DependenciesMoveWithTests),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn findings(evidence: &Evidence, verdict: &Verdict) -> Vec<Finding> {
    let of_probe = evidence.probe.as_ref().and_then(|probe| match &probe.defect {
        Some(defect) => Some(Finding::BadProbe(defect.clone())),
        None => {
            let is_seen = |case: &&Case| probe.on_lanes.keys().all(|lane| probe.value(lane, case).is_some());
            let seen = probe.cases.iter().filter(is_seen).count();
            let finding = Finding::NoDifference { seen, unknown: probe.cases.len() - seen };
            divergences(probe, &evidence.table).is_empty().then_some(finding)
        }
    });
    let unprobed = evidence.probe.iter().flat_map(|probe| probe.latecomers(&evidence.table));
    let unprobed = any(Finding::NotProbed, unprobed.map(|id| evidence.table.name(id).clone()));
    of_probe.into_iter().chain(unprobed).chain(of_checks(evidence, verdict)).collect()
}

fn of_checks(evidence: &Evidence, verdict: &Verdict) -> Vec<Finding> {
    let table = &evidence.table;
    let Some(base) = table.run(Pairing::BASE) else { return Vec::new() };
    let said = verdict.standings.iter().flat_map(|standing| &standing.fixes);
    let said = said.chain(verdict.standings.iter().flat_map(|standing| &standing.also_fails));
    let said: BTreeSet<&str> = said.chain(&verdict.flaky).chain(&verdict.unmet).map(String::as_str).collect();
    let failures = base.results.tests.failures().filter(|(_, result)| **result != TestResult::KnownFailure);
    let failing: BTreeSet<_> = failures.map(|(test, _)| test).filter(|test| !said.contains(test)).collect();
    let only_tests = table.candidates.iter().all(|one| !one.changes_code && one.suite != Suite::Untouched);
    let gaps = BTreeSet::from_iter(table.all_runs().flat_map(|run| &run.results.gaps));
    let of_unnamed =
        if table.trusted_runs().all(|run| run.ending == Ending::Failed) && !base.complaint.is_empty() {
            Finding::NeverPasses(base.complaint.clone())
        } else {
            Finding::NamesNoTests
        };
    [
        any(Finding::BrokenByAll, verdict.broken_by_all().cloned()),
        not_comparable(table, verdict),
        any(Finding::FailingEverywhere, failing.into_iter().map(String::from)),
        any(Finding::Flaky, verdict.flaky.clone()),
        any(Finding::Unread, evidence.unread.clone()),
        only_tests.then_some(Finding::OnlyTestsChanged),
        Trouble::of(table, base).map(Finding::OnBase),
        (!table.names_tests() && !base.results.found_none).then_some(of_unnamed),
    ]
    .into_iter()
    .flatten()
    .chain(gaps.into_iter().cloned().map(Finding::Gap))
    .collect()
}

fn not_comparable(table: &Table, verdict: &Verdict) -> Option<Finding> {
    let (mut authors, mut names, mut tests) = (BTreeSet::new(), BTreeSet::new(), 0);
    for row in verdict.rows.iter().filter(|row| row.trust != Trust::Dropped) {
        let lacking =
            table.ids().filter(|&id| table[id].has_changes && row.of(id).mark == Mark::NotComparable);
        let lacking: Vec<_> = lacking.collect();
        let Some(author) = row.test.author.filter(|_| !lacking.is_empty()) else { continue };
        authors.insert(author);
        tests += 1;
        let said = |id| Some(lack(row.words_of(table, id)?)?.word()?.to_owned());
        names.extend(lacking.into_iter().filter_map(|id| said(id).or(row.tie(table, id).map(String::from))));
    }
    let mut authors = Vec::from_iter(authors);
    authors.sort_by_key(|&author| table.name(author));
    (tests > 0).then(|| Finding::NotComparable { authors, tests, names: Vec::from_iter(names) })
}

impl Trouble {
    fn of(table: &Table, run: &TestRun) -> Option<Self> {
        let results = &run.results;
        let complaint = || run.complaint.clone();
        Some(match (run.ending, results.unloaded.first_key_value()) {
            (Ending::TimedOut, _) => Self::TimedOut,
            (_, Some((_, cause))) => {
                Self::Unloaded { files: results.unloaded.keys().cloned().collect(), cause: cause.clone() }
            }
            _ if results.tests.is_empty() && results.found_none => Self::RanNoTests,
            _ if !table.names_tests() => return None,
            (Ending::Passed, None) if results.tests.is_empty() => Self::RanNoTests,
            (Ending::Failed, None) if results.tests.is_empty() => Self::FailedBeforeTests(complaint()),
            (Ending::Failed, None) if !results.has_failure() => Self::FailedBesideTests(complaint()),
            _ => return None,
        })
    }
}

impl Verdict {
    fn broken_by_all(&self) -> impl Iterator<Item = &String> {
        let rows = self.rows.iter().filter(|row| row.trust == Trust::Doubted && row.dispute.is_none());
        rows.map(|row| &row.test.name)
    }

    /// The trusted tests that a result fails, and that the base or a rival passes.
    pub fn against(&self, id: CandidateId) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| {
            let is_expected = row.base.outcome == Passed || row.splits();
            row.trust == Trust::Trusted && row.of(id).outcome == Failed && is_expected
        })
    }
}
