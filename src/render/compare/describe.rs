//! Puts a report into the form that callers see.

use std::collections::{BTreeMap, BTreeSet};

use super::data::{
    Baseline, Cell, Compared, Comparison, Difference, DisputeView, Screenshot, SuiteView, TestRow,
};
use super::words;
use crate::evidence::{CandidateId, Judgement, Pairing, Side, Table};
use crate::names::LaneName;
use crate::ops::compare::Report;
use crate::ops::view::LaneView;
use crate::runners::TestResult;
use crate::verdict::{
    Decider, Mark, Outcome, Row, Tally, Trust, Verdict, WHOLE_CHECK, divergences, facts, findings,
};

const MOST_ROWS: usize = 200;

struct Subject<'a> {
    report: &'a Report,
    table: &'a Table,
    verdict: &'a Verdict,
}

pub(super) fn describe(report @ Report { evidence, verdict, .. }: &Report) -> Comparison {
    let table = &evidence.table;
    let subject = Subject { report, table, verdict };
    let name = |id: CandidateId| table.name(id).clone();
    let guess = words::guess(table, verdict);
    let mut lanes = subject.lanes(&report.lanes);
    if let Some(first) = lanes.first_mut() {
        first.reasons.extend(guess.clone());
    }
    let against = match verdict.outcome {
        Outcome::Winner { who, by: Decider::Judge } => {
            verdict.against(who).map(|row| row.test.name.clone()).collect()
        }
        _ => Vec::new(),
    };
    let found = findings(evidence, verdict).into_iter().map(|finding| words::finding(table, &finding));
    Comparison {
        name: report.name.clone(),
        base: report.base.clone(),
        check: evidence.check.clone(),
        setup: evidence.setup.clone(),
        headline: words::headline(evidence, verdict),
        outcome: verdict.outcome,
        recommended: verdict.recommended().map(name),
        confidence: verdict.outcome.confidence(),
        choice: verdict.outcome.choice().map(name),
        guess,
        answers: evidence.are_answers(),
        leaders: verdict.leaders.iter().copied().map(name).collect(),
        disputes: subject.disputes(),
        differences: subject.differences(),
        probe: evidence.probe.clone(),
        screenshots: subject.screenshots(),
        is_visual: evidence.is_visual,
        measures: evidence.measures.clone(),
        baseline: subject.baseline(),
        tests: subject.rows(),
        flaky: verdict.flaky.iter().cloned().collect(),
        unread: evidence.unread.clone(),
        lanes,
        suites: subject.suites(),
        cells: subject.cells(),
        judge: evidence.judgement.clone().map(|judgement| Judgement { against, ..judgement }),
        checks_run: report.checks_run,
        notes: (report.warnings.iter().cloned())
            .chain(evidence.circumstances.iter().map(ToString::to_string))
            .chain(found)
            .collect(),
        html: report.page.as_ref().map(|page| page.file.clone()),
        wants_details: report.wants_details,
    }
}

impl Subject<'_> {
    fn name(&self, side: Side) -> Option<LaneName> {
        side.map(|id| self.table.name(id).clone())
    }

    /// Best first.
    fn lanes(&self, seen: &[LaneView]) -> Vec<Compared> {
        let view_of = |name: &LaneName| seen.iter().find(|lane| lane.name == *name);
        let mut lanes = Vec::new();
        for &id in &self.verdict.order {
            lanes.extend(self.table[id].lanes.iter().filter_map(view_of).map(|lane| self.compared(id, lane)));
        }
        for (name, problem) in &self.report.evidence.absent {
            lanes.extend(view_of(name).map(|lane| Compared {
                reasons: vec![problem.message.clone()],
                remarks: vec![problem.message.clone()],
                facts: vec![problem.message.trim_end_matches('.').into()],
                error: Some(problem.clone()),
                ..Compared::unmeasured(lane)
            }));
        }
        lanes
    }

    fn compared(&self, id: CandidateId, lane: &LaneView) -> Compared {
        let (candidate, standing) = (&self.table[id], self.verdict.standing(id));
        let first = self.table.name(id);
        let mut said = Vec::from_iter(words::unfinished(lane, candidate.is_cut_short));
        if self.report.evidence.are_answers() {
            said.extend(lane.last_words.is_none().then(|| "has given no answer".into()));
        } else if lane.name == *first || !candidate.has_changes {
            said.extend(facts(&self.report.evidence, self.verdict, id).iter().map(ToString::to_string));
        }
        let remarks: Vec<_> = said.iter().map(|fact| format!("It {fact}.")).collect();
        Compared {
            files: Some(candidate.changes.files),
            added: Some(candidate.changes.added),
            removed: Some(candidate.changes.removed),
            your_tests: standing.yours.map(|tally| tally.to_string()),
            own_tests: standing.own.map(|tally| tally.to_string()),
            facts: said,
            check: standing.ending,
            fixes: standing.fixes.clone(),
            breaks: standing.breaks.clone(),
            changes: standing.changes.clone(),
            removes: standing.removes.clone(),
            earlier: candidate.earlier.as_ref().map(|(version, _)| version.clone()),
            same_as: (*first != lane.name).then(|| first.clone()),
            opinion: self
                .report
                .evidence
                .judgement
                .as_ref()
                .and_then(|said| said.remarks.get(first).cloned()),
            reasons: remarks.clone(),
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
        Some(Baseline { check: base.ending, tests, failing, tally: Tally::of(base) })
    }

    fn differences(&self) -> Vec<Difference> {
        let Some(probe) = &self.report.evidence.probe else { return Vec::new() };
        let lanes = || {
            self.table.ids().flat_map(|id| self.table[id].lanes.iter().map(move |lane| (id, lane.clone())))
        };
        let described = divergences(probe, self.table).into_iter().map(|one| Difference {
            label: one.case.label.clone(),
            expected: one.case.expected.clone(),
            why: one.case.why.clone(),
            kind: one.weight,
            group: one.case.group.clone(),
            shown: lanes()
                .filter(|(id, _)| self.table[*id].shown.contains(&one.case.label))
                .map(|(_, lane)| lane)
                .collect(),
            base: probe.on_base.get(&one.case.label).cloned(),
            values: lanes()
                .map(|(id, lane)| (lane, probe.value(self.table.name(id), one.case).cloned()))
                .collect(),
            wrong: BTreeSet::from_iter(
                lanes().filter(|(id, _)| one.wrong.contains(id)).map(|(_, lane)| lane),
            )
            .into_iter()
            .collect(),
        });
        described.collect()
    }

    fn screenshots(&self) -> Vec<Screenshot> {
        let mut all = Vec::new();
        for look in &self.report.evidence.looks {
            let alike = look.lane.as_ref().and_then(|lane| self.table.candidate_of(lane));
            for lane in
                alike.map_or(vec![None], |id| self.table[id].lanes.iter().cloned().map(Some).collect())
            {
                all.extend(look.pictures.iter().map(|picture| Screenshot {
                    lane: lane.clone(),
                    path: look.path.clone(),
                    file: self.report.logs.join(&picture.file),
                    width: picture.width,
                    is_dark: picture.is_dark,
                    errors: look.errors.clone(),
                }));
            }
        }
        all
    }

    fn disputes(&self) -> Vec<DisputeView> {
        let numbered = self.report.evidence.numbered.by_test(self.table);
        let lanes = |attempts: &[CandidateId]| {
            let mut names: Vec<_> = attempts.iter().flat_map(|&id| self.table[id].lanes.clone()).collect();
            names.sort();
            names
        };
        let mut views: Vec<DisputeView> = Vec::new();
        for dispute in &self.verdict.disputes {
            let Some((number, entry)) = numbered.get(&dispute.test) else { continue };
            let cases: Vec<_> = self.verdict.cases(dispute).collect();
            let passing = lanes(&dispute.passing);
            let failing = lanes(&dispute.failing);
            let group = match views.last() {
                Some(last) if last.passing == passing && last.failing == failing => last.group,
                last => last.map_or(1, |last| last.group + 1),
            };
            let mut messages = BTreeMap::new();
            for &id in &dispute.failing {
                let Some(message) = cases.iter().find_map(|row| row.message(self.table, id)) else {
                    continue;
                };
                messages.extend(self.table[id].lanes.iter().map(|lane| (lane.clone(), message.to_owned())));
            }
            let view = DisputeView {
                number: *number,
                test: if let [only] = cases[..] { &only.test } else { &dispute.test }.name.clone(),
                cases: cases.len(),
                author: self.name(dispute.test.author),
                passing,
                failing,
                not_comparable: lanes(&Vec::from_iter(
                    self.table
                        .ids()
                        .filter(|id| !dispute.passing.contains(id) && !dispute.failing.contains(id)),
                )),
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
            let leaders: Vec<_> = self.verdict.order.iter().take(2).map(|&id| row.of(id).mark).collect();
            let is_plain =
                |mark| matches!(mark, Mark::Passed | Mark::NotRun | Mark::NotComparable | Mark::Unknown);
            let says_little =
                row.base.mark != Mark::Failed && row.results.iter().all(|square| is_plain(square.mark));
            (says_little, leaders.first() == leaders.last(), row.test.author.is_some())
        });
        let shown = |row: &Row| {
            let name = |id| self.table.name(id).clone();
            let message = |id| Some((name(id), row.message(self.table, id)?.to_owned()));
            TestRow {
                name: row.test.name.clone(),
                author: self.name(row.test.author),
                counts: row.trust == Trust::Trusted,
                base: row.base.mark,
                lanes: self.table.ids().map(|id| (name(id), row.of(id).mark)).collect(),
                messages: self.table.ids().filter_map(message).collect(),
            }
        };
        rows.into_iter().take(MOST_ROWS).map(shown).collect()
    }

    fn authors(&self) -> impl Iterator<Item = CandidateId> {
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
            let log = self.report.logs.join(&ran.log);
            Some(Cell {
                code: self.name(pairing.code),
                tests: self.name(pairing.tests),
                verdict: ran.ending,
                log,
            })
        };
        let mut cells = Vec::from_iter(cell(Pairing::BASE));
        for id in self.table.ids() {
            cells.extend(cell(Pairing::trusted(Some(id))));
            // Where the lane fails only among the tests that it left alone, that is the log to read.
            let own = self.table.as_it_stands(id);
            let ending = self.verdict.standings[id.0].ending;
            let telling = cell(own)
                .filter(|own| Some(own.verdict) == ending)
                .or_else(|| cell(Pairing::trusted(Some(id))));
            cells.extend(telling.map(|telling| Cell { tests: telling.code.clone(), ..telling }));
        }
        for author in self.authors() {
            let Some(scope) = self.table.suite_scope(author) else { continue };
            let others = self.table.ids().filter(|&rival| rival != author).map(Some).chain([None]);
            cells.extend(others.filter_map(|code| cell(Pairing { code, tests: Some(author), scope })));
        }
        cells
    }
}
