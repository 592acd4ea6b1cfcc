//! Puts a stored comparison into the form that callers see.

use std::collections::BTreeMap;

use super::remarks;
use super::view::{Baseline, Cell, Compared, Comparison, DisputeView, SuiteView, TestRow};
use crate::contest::tests_in_words;
use crate::error::Result;
use crate::exec::Context;
use crate::lane::Windows;
use crate::names::LaneName;
use crate::ops::view::{LaneView, RunView};
use crate::runners::TestResult;
use crate::store::{Contested, Judgement, Run};
use crate::verdict::{
    AttemptId, Confidence, Mark, Pairing, Row, Side, Table, TestOutcome, Trust, Verdict, WHOLE_CHECK,
};

const MOST_ROWS: usize = 200;

pub(super) struct Subject<'a> {
    pub run: &'a Run,
    pub contested: &'a Contested,
    pub table: &'a Table,
    pub verdict: Verdict,
}

pub fn describe(cx: &Context, run: &Run, contested: &Contested) -> Result<Comparison> {
    let seen = RunView::observed(cx, run, &Windows::of(cx, run)?)?.lanes;
    let subject = Subject { run, contested, table: &contested.table, verdict: contested.verdict() };
    let verdict = &subject.verdict;
    let name = |attempt: &AttemptId| contested.table.name(*attempt).clone();
    let guess = remarks::guess(&subject);
    let mut lanes = subject.lanes(&seen);
    if let Some(first) = lanes.first_mut() {
        first.reasons.extend(guess.clone());
    }
    let comparison = Comparison {
        headline: String::new(),
        name: run.name.clone(),
        base: run.basis()?.base.clone(),
        check: contested.check.clone(),
        recommended: verdict.confidence.and(verdict.order.first()).map(name),
        confidence: verdict.confidence,
        guess,
        answers: contested.are_answers(),
        leaders: verdict.leaders.iter().map(name).collect(),
        choice: verdict.choice.as_ref().map(name),
        disputes: subject.disputes(),
        measures: contested.measures.clone(),
        baseline: subject.baseline(),
        tests: subject.rows(),
        flaky: verdict.flaky.iter().cloned().collect(),
        unread: contested.unread.clone(),
        lanes,
        suites: subject.suites(),
        cells: subject.cells(),
        judge: contested
            .judgement
            .clone()
            .map(|judgement| Judgement { against: subject.against_judge(), ..judgement }),
        checks_run: 0,
        notes: [contested.notes.clone(), remarks::notes(&subject)].concat(),
        html: None,
        details: None,
    };
    Ok(Comparison { headline: comparison.in_a_sentence(), ..comparison })
}

impl Subject<'_> {
    fn name(&self, side: Side) -> Option<LaneName> {
        side.map(|attempt| self.table.name(attempt).clone())
    }

    /// Best first.
    fn lanes(&self, seen: &[LaneView]) -> Vec<Compared> {
        let view_of = |name: &LaneName| seen.iter().find(|lane| lane.name == *name);
        let mut lanes = Vec::new();
        for &attempt in &self.verdict.order {
            lanes.extend(
                self.table[attempt].lanes.iter().filter_map(view_of).map(|lane| self.compared(attempt, lane)),
            );
        }
        for (name, problem) in &self.contested.absent {
            lanes.extend(view_of(name).map(|lane| Compared {
                reasons: vec![problem.message.clone()],
                remarks: vec![problem.message.clone()],
                error: Some(problem.clone()),
                ..Compared::unmeasured(lane)
            }));
        }
        lanes
    }

    fn compared(&self, attempt: AttemptId, lane: &LaneView) -> Compared {
        let facts = &self.contested.facts[attempt.0];
        let standing = &self.verdict.standings[attempt.0];
        let first = self.table.name(attempt);
        let remarks = remarks::of_lane(self, attempt, lane);
        Compared {
            files: Some(facts.files),
            added: Some(facts.added),
            removed: Some(facts.removed),
            check: standing.ending,
            fixes: standing.fixes.clone(),
            breaks: standing.breaks.clone(),
            changes: standing.changes.clone(),
            removes: standing.removes.clone(),
            same_as: (*first != lane.name).then(|| first.clone()),
            opinion: self
                .contested
                .judgement
                .as_ref()
                .and_then(|judgement| judgement.remarks.get(first).cloned()),
            reasons: tests_in_words(standing).chain(remarks.clone()).collect(),
            remarks,
            ..Compared::unmeasured(lane)
        }
    }

    fn baseline(&self) -> Option<Baseline> {
        let base = self.table.run(Pairing::BASE)?;
        let failures =
            base.results.tests.failures().filter(|(_, result)| **result != TestResult::KnownFailure);
        let mut failing: Vec<_> = failures
            .map(|(test, _)| test.to_owned())
            .filter(|test| !self.verdict.flaky.contains(test))
            .collect();
        failing.sort();
        let tests = self.table.names_tests().then_some(base.results.tests.len());
        Some(Baseline { check: base.ending, tests, failing })
    }

    fn disputes(&self) -> Vec<DisputeView> {
        let docket = self.contested.docket.by_test(self.table);
        let lanes = |attempts: &[AttemptId]| {
            let mut names: Vec<_> =
                attempts.iter().flat_map(|&attempt| self.table[attempt].lanes.clone()).collect();
            names.sort();
            names
        };
        let mut views: Vec<DisputeView> = Vec::new();
        for dispute in &self.verdict.disputes {
            let (Some((number, entry)), Some(row)) =
                (docket.get(&dispute.test), self.verdict.row(&dispute.test))
            else {
                continue;
            };
            let passing = lanes(&dispute.passing);
            let failing = lanes(&dispute.failing);
            let group = match views.last() {
                Some(last) if last.passing == passing && last.failing == failing => last.group,
                last => last.map_or(1, |last| last.group + 1),
            };
            let mut messages = BTreeMap::new();
            for &attempt in &dispute.failing {
                let Some(message) = row.message(self.table, attempt) else { continue };
                messages
                    .extend(self.table[attempt].lanes.iter().map(|lane| (lane.clone(), message.to_owned())));
            }
            let view = DisputeView {
                number: *number,
                test: dispute.test.name.clone(),
                author: self.name(dispute.test.author),
                passing,
                failing,
                not_comparable: lanes(&Vec::from_iter(row.those(TestOutcome::Unknown))),
                messages,
                ruling: dispute.ruling.clone(),
                reason: entry.reason.clone(),
                source: entry.source.clone(),
                objections: entry.objections.clone(),
                group,
                matters: dispute.weight > 0,
                text: String::new(),
            };
            views.push(view.worded());
        }
        views
    }

    /// The most telling first.
    fn rows(&self) -> Vec<TestRow> {
        let is_shown = |row: &&Row| {
            let differs = row.results.iter().any(|square| square.mark != row.base.mark);
            // The check as a whole has its own column.
            differs && !(row.test.name == WHOLE_CHECK && self.table.names_tests())
        };
        let mut rows: Vec<_> = self.verdict.rows.iter().filter(is_shown).collect();
        rows.sort_by_cached_key(|row| {
            let leaders: Vec<_> =
                self.verdict.order.iter().take(2).map(|&attempt| row.of(attempt).mark).collect();
            let is_plain = |mark| matches!(mark, Mark::Passed | Mark::NotRun | Mark::Unknown);
            let says_little =
                row.base.mark != Mark::Failed && row.results.iter().all(|square| is_plain(square.mark));
            (says_little, leaders.first() == leaders.last(), row.test.author.is_some())
        });
        let shown = |row: &Row| {
            let name = |attempt| self.table.name(attempt).clone();
            let message = |attempt| Some((name(attempt), row.message(self.table, attempt)?.to_owned()));
            TestRow {
                name: row.test.name.clone(),
                author: self.name(row.test.author),
                counts: row.trust == Trust::Trusted,
                base: row.base.mark,
                lanes: self.table.ids().map(|attempt| (name(attempt), row.of(attempt).mark)).collect(),
                messages: self.table.ids().filter_map(message).collect(),
            }
        };
        rows.into_iter().take(MOST_ROWS).map(shown).collect()
    }

    fn authors(&self) -> impl Iterator<Item = AttemptId> {
        self.verdict.order.iter().copied().filter(|&author| self.table.suite_scope(author).is_some())
    }

    fn suites(&self) -> Vec<SuiteView> {
        let counts =
            |author| self.verdict.rows.iter().any(|row| row.test.author == Some(author) && row.base_fails);
        self.authors()
            .map(|author| SuiteView { author: self.table.name(author).clone(), counts: counts(author) })
            .collect()
    }

    fn cells(&self) -> Vec<Cell> {
        let cell = |pairing: Pairing| {
            let ran = self.table.run(pairing)?;
            let log = self.run.checks_folder().join(&ran.log);
            Some(Cell {
                code: self.name(pairing.code),
                tests: self.name(pairing.tests),
                verdict: ran.ending,
                log,
            })
        };
        let mut cells = Vec::from_iter(cell(Pairing::BASE));
        for attempt in self.table.ids() {
            cells.extend(cell(Pairing::trusted(Some(attempt))));
            // Where the lane fails only among the tests that it left alone, that is the log to read.
            let own = self.table.as_it_stands(attempt);
            let ending = self.verdict.standings[attempt.0].ending;
            let telling = cell(own)
                .filter(|own| Some(own.verdict) == ending)
                .or_else(|| cell(Pairing::trusted(Some(attempt))));
            cells.extend(telling.map(|telling| Cell { tests: telling.code.clone(), ..telling }));
        }
        for author in self.authors() {
            let Some(scope) = self.table.suite_scope(author) else { continue };
            let others = self.table.ids().filter(|&rival| rival != author).map(Some).chain([None]);
            cells.extend(others.filter_map(|code| cell(Pairing { code, tests: Some(author), scope })));
        }
        cells
    }

    /// The trusted tests that the judge's choice fails, and that the base or a rival passes.
    fn against_judge(&self) -> Vec<String> {
        let Some(choice) =
            self.verdict.choice.filter(|_| self.verdict.confidence == Some(Confidence::Judged))
        else {
            return Vec::new();
        };
        let speaks = |row: &&Row| {
            let is_expected = row.base.outcome == TestOutcome::Passed || row.splits();
            row.trust == Trust::Trusted && row.of(choice).outcome == TestOutcome::Failed && is_expected
        };
        self.verdict.rows.iter().filter(speaks).map(|row| row.test.name.clone()).collect()
    }
}
