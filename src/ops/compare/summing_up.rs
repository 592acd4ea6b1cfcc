//! Puts the evidence and the ranking into the form that callers see.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::reasons::{Reasons, tests_in_words};
use super::request::CompareRequest;
use super::view::{Baseline, Cell, Compared, Comparison, Suite, TestRow};
use crate::lane::Changes;
use crate::names::LaneName;
use crate::ops::view::LaneView;
use crate::rank::{Crossing, Mark, Row};
use crate::results::Verdict;

const MOST_ROWS: usize = 200;

impl Reasons<'_> {
    pub fn sum_up(&self, seen: &[LaneView], request: &CompareRequest) -> Comparison {
        let Self { attempts, evidence, ranking, .. } = *self;
        let ranked = ranking.order.iter().enumerate().flat_map(|(place, &index)| {
            attempts.distinct[index].lanes.iter().map(move |lane| self.compared(place, &seen[lane.index]))
        });
        let absent = attempts.absent.iter().map(|(lane, problem)| Compared {
            reasons: vec![problem.message.clone()],
            remarks: vec![problem.message.clone()],
            error: Some(problem.clone()),
            ..Compared::unmeasured(&seen[lane.index])
        });
        let suite = |crossing: &Crossing| Suite {
            author: self.name(crossing.author),
            counts: self.counted_rows(crossing).next().is_some(),
        };
        Comparison {
            name: attempts.run.name.clone(),
            base: attempts.start.clone(),
            check: request.check.as_ref().filter(|_| !attempts.are_answers).map(|check| check.line.clone()),
            recommended: ranking.confidence.map(|_| self.name(ranking.order[0])),
            confidence: ranking.confidence,
            guess: self.guess(),
            answers: attempts.are_answers,
            leaders: ranking
                .leaders()
                .iter()
                .filter(|&&lane| self.scores[lane].is_candidate())
                .map(|&lane| self.name(lane))
                .collect(),
            baseline: evidence.map(baseline),
            tests: evidence.map(|evidence| self.rows(evidence)).unwrap_or_default(),
            flaky: evidence.iter().flat_map(|evidence| evidence.trials.flaky.clone()).collect(),
            unread: evidence.iter().flat_map(|evidence| evidence.unread.clone()).collect(),
            lanes: ranked.chain(absent).collect(),
            suites: evidence.iter().flat_map(|evidence| &evidence.trials.crossings).map(suite).collect(),
            cells: evidence.map(|evidence| self.cells(evidence)).unwrap_or_default(),
            judge: None,
            checks_run: evidence.map_or(0, |evidence| evidence.ran),
            notes: [
                if attempts.are_answers { Vec::new() } else { request.notes.clone() },
                self.notes(),
                attempts.notes.clone(),
            ]
            .concat(),
            html: request.html.clone(),
            details: None,
        }
    }

    /// For statistics. A lane that changed nothing, or hid a failure, has passed nothing, whatever the check says.
    pub fn passes(&self) -> BTreeMap<LaneName, bool> {
        let each = self.attempts.distinct.iter().zip(self.scores);
        each.flat_map(|(attempt, score)| {
            let has_passed = score.is_candidate() && (score.passes_check || score.is_proven);
            attempt.lanes.iter().map(move |lane| (lane.name.clone(), has_passed))
        })
        .collect()
    }

    fn name(&self, lane: usize) -> LaneName {
        self.attempts.distinct[lane].name().clone()
    }

    fn compared(&self, place: usize, lane: &LaneView) -> Compared {
        let index = self.ranking.order[place];
        let Changes { files, added, removed } = Changes::of(&self.attempts.distinct[index].files);
        let remarks = self.remarks(place, lane);
        let unchecked = Compared {
            files: Some(files),
            added: Some(added),
            removed: Some(removed),
            same_as: Some(self.name(index)).filter(|first| *first != lane.name),
            reasons: remarks.clone(),
            remarks,
            ..Compared::unmeasured(lane)
        };
        let Some(evidence @ Evidence { trials, findings, crossed, .. }) = self.evidence else {
            return unchecked;
        };
        let found = &findings.lanes[index];
        let is_passed = |crossing: &&Crossing| {
            self.counted_rows(crossing).next().is_some()
                && self.counted_rows(crossing).all(|row| row.lanes[index].holds)
        };
        let checked = Compared {
            is_sound: self.scores[index].is_sound,
            check: Some(trials.all[trials.lanes[index].own].verdict),
            base_tests: self.under_base_tests(evidence, index).map(|(verdict, _)| verdict),
            suites_passed: crossed
                .contains(&index)
                .then(|| trials.crossings.iter().filter(is_passed).count()),
            fixes: found.fixes.clone(),
            breaks: found.breaks.clone(),
            changes: found.changes.clone(),
            removes: found.removes.clone(),
            ..unchecked
        };
        Compared { reasons: tests_in_words(&checked).chain(checked.remarks.clone()).collect(), ..checked }
    }

    fn counted_rows(&self, crossing: &Crossing) -> impl Iterator<Item = &Row> {
        let rows = self.evidence.iter().flat_map(|evidence| &evidence.findings.rows);
        rows.filter(|row| row.counts && row.author == Some(crossing.author))
    }

    /// With its trial. Where only some of those tests were run again, the verdict is of them all.
    fn under_base_tests(&self, evidence: &Evidence, lane: usize) -> Option<(Verdict, usize)> {
        let (trials, attempt) = (&evidence.trials, &self.attempts.distinct[lane]);
        let trial = trials.lanes[lane].original.map_or(trials.lanes[lane].own, |[_, trial]| trial);
        let verdict = match trials.all[trial].verdict {
            verdict if verdict == Verdict::TimedOut || !attempt.has_suite() => verdict,
            _ if evidence.findings.lanes[lane].passes_originals => Verdict::Passed,
            _ => Verdict::Failed,
        };
        let has_any = trials.has_named_tests() || !self.attempts.base_tests.is_empty() || attempt.has_suite();
        has_any.then_some((verdict, trial))
    }

    fn cells(&self, evidence: &Evidence) -> Vec<Cell> {
        let trials = &evidence.trials;
        let cell = |code: Option<usize>, tests: Option<usize>, trial: usize| Cell {
            code: code.map(|lane| self.name(lane)),
            tests: tests.map(|lane| self.name(lane)),
            verdict: trials.all[trial].verdict,
            log: evidence.logs[trial].clone(),
        };
        let mut cells = vec![cell(None, None, trials.base)];
        for (lane, its) in trials.lanes.iter().enumerate() {
            cells.push(cell(Some(lane), Some(lane), its.own));
            let original = self.under_base_tests(evidence, lane);
            cells.extend(original.map(|(verdict, trial)| Cell { verdict, ..cell(Some(lane), None, trial) }));
        }
        for Crossing { author, base, lanes, .. } in &trials.crossings {
            let rivals =
                lanes.iter().filter(|(lane, _)| *lane != author).map(|(&lane, &trial)| (Some(lane), trial));
            for (code, trial) in [(None, *base)].into_iter().chain(rivals) {
                // With files left out, a threshold of coverage fails whatever the tests do.
                let [run, control] = [trial, lanes[author]].map(|trial| &trials.all[trial]);
                let is_as_good = control.results.has_pass()
                    && !run.results.has_failure()
                    && run.results.tests == control.results.tests;
                let verdict = if is_as_good && !control.passed() { Verdict::Passed } else { run.verdict };
                cells.push(Cell { verdict, ..cell(code, Some(*author), trial) });
            }
        }
        cells
    }

    fn rows(&self, evidence: &Evidence) -> Vec<TestRow> {
        let mut rows: Vec<_> = evidence.findings.rows.iter().collect();
        let leader = self.ranking.order[0];
        rows.sort_by_key(|row| {
            let has = |mark| row.lanes.iter().any(|entry| entry.mark == mark);
            let parts_leaders =
                self.ranking.order.iter().take(2).any(|&lane| row.lanes[lane].mark != row.lanes[leader].mark);
            (
                row.base.holds && has(Mark::NotRun),
                row.base.holds && !has(Mark::Failed) && !has(Mark::Changed),
                !parts_leaders,
                row.author.is_some(),
            )
        });
        let shown = |row: &Row| {
            let entries = || row.lanes.iter().enumerate().map(|(lane, entry)| (self.name(lane), entry));
            let message =
                |trial: Option<usize>| evidence.trials.all[trial?].message(&row.name).map(String::from);
            TestRow {
                name: row.name.clone(),
                author: row.author.map(|lane| self.name(lane)),
                counts: row.counts,
                base: if row.base.mark == Mark::Removed { Mark::NotRun } else { row.base.mark },
                lanes: entries().map(|(lane, entry)| (lane, entry.mark)).collect(),
                messages: entries().filter_map(|(lane, entry)| Some((lane, message(entry.trial)?))).collect(),
            }
        };
        rows.into_iter().take(MOST_ROWS).map(shown).collect()
    }
}

fn baseline(Evidence { trials, findings, .. }: &Evidence) -> Baseline {
    let (base, is_by_test) = (&trials.all[trials.base], trials.has_named_tests());
    let failing = if is_by_test { findings.failing_on_base.clone() } else { Vec::new() };
    Baseline { check: base.verdict, tests: is_by_test.then_some(base.results.tests.len()), failing }
}
