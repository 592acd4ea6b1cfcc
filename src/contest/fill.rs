//! Runs what the verdict wants, and finds out how the check must be run for that to mean anything.

use super::Contest;
use super::attempt::Attempts;
use super::blend::Blender;
use super::entrants::note_replaced_tests;
use crate::check::{cannot_run, is_dead};
use crate::error::{Error, Result};
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::Git;
use crate::runners::{Ending, TestResult};
use crate::text::some_paths;
use crate::verdict::{Pairing, Table, TestRun, Want, wanted};

impl Contest {
    pub(super) fn fill(&mut self, cx: &Context, attempts: &Attempts, empty: Table) -> Result<Table> {
        loop {
            let mut table = empty.clone();
            let base = self.run_base(cx, attempts)?;
            table.add(Pairing::BASE, base);
            note_replaced_tests(&Git::of(cx, &attempts.run)?, attempts, &mut table)?;
            self.run_wanted(cx, attempts, &mut table, |want| want.repeat.is_none())?;

            if passes_nothing(&table) {
                if self.try_another_way(attempts, &table)? {
                    continue;
                }
                self.checker.settle_failures(false)?;
            } else {
                self.run_wanted(cx, attempts, &mut table, |_| true)?;
                self.checker.settle_failures(true)?;
            }
            return Ok(table);
        }
    }

    /// A base that fails or skips tests may only lack a file that git ignores. So it is tried with them all, once.
    fn run_base(&mut self, cx: &Context, attempts: &Attempts) -> Result<TestRun> {
        let run = |contest: &Self| {
            let want = Want { pairing: Pairing::BASE, repeat: None };
            let runs = contest.run_each(cx, attempts, &[want], true, "Checking the base")?;
            runs.into_iter()
                .flatten()
                .next()
                .ok_or_else(|| Error::Internal("the base was not checked".into()))
        };
        let without = run(self)?;
        let has_skipped = without.results.tests.iter().any(|(_, result)| *result == TestResult::Skipped);
        let may_lack_files = without.ending == Ending::Failed || has_skipped;
        if self.has_tried_left_behind || !may_lack_files || self.checker.left_behind().is_empty() {
            return Ok(without);
        }
        self.has_tried_left_behind = true;
        self.checker.bring_left_behind(true);
        let with = run(self)?;
        let passes = |run: &TestRun| {
            let tests = run.results.tests.iter().filter(|(_, result)| **result == TestResult::Passed).count();
            (tests, run.ending == Ending::Passed)
        };
        if passes(&with) <= passes(&without) {
            self.checker.bring_left_behind(false);
            return Ok(without);
        }
        self.notes.push(format!(
            "The base does better with these ignored files of your checkout, so the checks got them: {}. \
             List those that tests need in .worktreeinclude, and lanes get them too.",
            some_paths(self.checker.left_behind())
        ));
        Ok(with)
    }

    /// For a check that passes nothing anywhere. Says whether to begin again; fails if it cannot run at all.
    fn try_another_way(&mut self, attempts: &Attempts, table: &Table) -> Result<bool> {
        let has_setup = self.checker.spec().setup.is_some();
        let cause = |run: &TestRun| {
            cannot_run(&files::read(&attempts.run.checks_folder().join(&run.log)).ok()??, has_setup)
        };
        let sides = [None].into_iter().chain(table.ids().map(Some));
        let causes: Option<Vec<_>> =
            sides.filter_map(|side| table.run(Pairing::trusted(side))).map(cause).collect();
        let cause = causes.and_then(|causes| causes.into_iter().next());

        if cause.is_some()
            && let Some(setup) = self.checker.take_spare_setup()
        {
            self.notes.push(format!("The check could not run as it was, so the set-up is `{}`.", setup.line));
            self.has_tried_left_behind = false;
            return Ok(true);
        }
        // While lanes work, the base may only be failing as the task says, or lack what they are to write.
        let is_too_early = !table.is_final && table.names_tests();
        if let Some(cause) = cause
            && !is_too_early
        {
            self.checker.settle_failures(false)?;
            return Err(cause);
        }
        // Our own variables may be what the check cannot bear.
        Ok(table.is_final && !table.names_tests() && self.checker.do_without_reporters())
    }

    fn run_wanted(
        &self,
        cx: &Context,
        attempts: &Attempts,
        table: &mut Table,
        is_due: fn(&Want) -> bool,
    ) -> Result<()> {
        loop {
            let wants: Vec<_> = wanted(table).into_iter().filter(is_due).collect();
            let Some(first) = wants.first() else { return Ok(()) };
            let label = if first.repeat.is_some() { "Confirming what decides" } else { "Checking the lanes" };
            let runs = self.run_each(cx, attempts, &wants, true, label)?;
            for (want, mut run) in wants.iter().zip(runs) {
                // Leaving files out may itself have broken the check.
                if want.repeat.is_some() && run.as_ref().is_some_and(|run| run.results.tests.is_empty()) {
                    run = self.run_each(cx, attempts, std::slice::from_ref(want), false, label)?.remove(0);
                }
                if let Some(run) = run {
                    let asked = want.repeat.as_ref().map(|repeat| repeat.tests.clone()).unwrap_or_default();
                    table.add(want.pairing, TestRun { asked, ..run });
                }
            }
        }
    }

    fn run_each(
        &self,
        cx: &Context,
        attempts: &Attempts,
        wants: &[Want],
        may_narrow: bool,
        label: &str,
    ) -> Result<Vec<Option<TestRun>>> {
        let spec = self.checker.spec();
        let jobs = cx.parallel(default_jobs(), wants, |cx, want| {
            Blender { git: Git::of(cx, &attempts.run)?, attempts, spec }.job(want, may_narrow)
        });
        self.checker.check_all(cx, &jobs.into_iter().collect::<Result<Vec<_>>>()?, label)
    }
}

/// A lane's own version of the check may succeed by doing nothing, so there only a named test counts.
fn passes_nothing(table: &Table) -> bool {
    let sides = table.ids().map(Some).chain([None]);
    sides.filter_map(|side| table.run(Pairing::trusted(side))).all(is_dead)
        && !table.all_runs().any(|run| run.results.has_pass())
}
