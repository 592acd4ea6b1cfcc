//! Runs what the verdict wants, and finds out how the check must be run for that to mean anything.

use std::path::PathBuf;

use super::base::Base;
use super::combine::Combiner;
use super::users_tests::UsersTests;
use super::{Comparer, candidates, disputes, sources, ties, wording};
use crate::check::{cannot_run, failed_outright, hangs_as_a_watcher};
use crate::error::{Error, Result};
use crate::evidence::{Circumstance, Evidence, NumberedDisputes, Pairing, Table, TestRun};
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::Git;
use crate::names::LaneName;
use crate::runners::{Ending, TestResult};
use crate::store::Run;
use crate::text::listed;
use crate::verdict::{Tally, Want, wanted};

impl Comparer {
    pub(super) fn gather_and_fill(
        &mut self,
        cx: &Context,
        run: &Run,
        lanes: &[LaneName],
        is_final: bool,
        numbered: &NumberedDisputes,
    ) -> Result<(Base, Evidence)> {
        let git = Git::of(cx, run)?;
        // A lane that has finished since may be one on which they load.
        self.gave_way.clear();
        loop {
            cx.progress("Taking snapshots");
            let spec = self.checker.spec();
            let mut users = match spec.check {
                Some(_) => UsersTests::of(cx, run, spec, &self.picks)?,
                None => UsersTests::default(),
            };
            users.texts.retain(|file, _| !self.gave_way.contains(file));
            let base = Base::new(&git, run, spec, users)?;
            let mut evidence = candidates::gather(cx, &base, spec, lanes)?;
            evidence.table.is_final = is_final;
            evidence.numbered = numbered.clone();
            wording::read(&git, &base, &mut evidence.table)?;

            let has_code = !evidence.table.candidates.is_empty() && !evidence.are_answers();
            // While lanes work, the base is worth checking by itself.
            if spec.check.is_none() || !(has_code || lanes.len() < run.lanes.len()) {
                return Ok((base, evidence));
            }
            disputes::expire(&git, &base, &mut evidence)?;
            if self.fill(cx, &base, &mut evidence)? {
                self.describe(&base, &mut evidence);
                return Ok((base, evidence));
            }
        }
    }

    /// Says whether it got to the end. If not, it has found another way to check, and must begin again.
    fn fill(&mut self, cx: &Context, base: &Base, evidence: &mut Evidence) -> Result<bool> {
        let on_base = self.run_base(cx, base, &evidence.table)?;
        if on_base.ending == Ending::TimedOut {
            hangs_as_a_watcher(&log_of(base, &on_base)).map_or(Ok(()), Err)?;
        }
        evidence.table.add(Pairing::BASE, on_base);
        self.run_wanted(cx, base, evidence, |want| want.pairing.tests.is_none() && want.repeat.is_none())?;

        let table = &mut evidence.table;
        let may_give_way = base
            .overlaid
            .intersection(&base.files)
            .filter(|file| !self.checker.spec().held_out.contains(file));
        let giving_way: Vec<_> =
            may_give_way.filter(|file| sources::loads_nowhere(table, file)).cloned().collect();
        if !giving_way.is_empty() {
            self.gave_way.extend(giving_way);
            return Ok(false);
        }
        sources::record(&Git::of(cx, &base.run)?, base, self.checker.spec(), table)?;
        tell_of_users_tests(cx, table);
        self.run_wanted(cx, base, evidence, |want| want.repeat.is_none())?;
        ties::record(&Git::of(cx, &base.run)?, base, &mut evidence.table)?;

        if passes_nothing(&evidence.table) {
            if self.try_another_way(base, &evidence.table)? {
                return Ok(false);
            }
            self.checker.settle_failures(false)?;
        } else {
            self.run_wanted(cx, base, evidence, |_| true)?;
            self.checker.settle_failures(true)?;
        }
        Ok(true)
    }

    fn describe(&self, base: &Base, evidence: &mut Evidence) {
        let spec = self.checker.spec();
        [evidence.check, evidence.setup] =
            [&spec.check, &spec.setup].map(|command| Some(command.as_ref()?.line.clone()));
        let is_written =
            |file: &&PathBuf| !spec.held_out.contains(file) && !base.users.removed.contains(*file);
        let written = base.overlaid.iter().filter(is_written).cloned().collect();
        let lists: [(fn(_) -> _, Vec<_>); 3] = [
            (Circumstance::UsersTests, written),
            (Circumstance::GaveWay, self.gave_way.clone()),
            (Circumstance::HiddenNotRun, sources::unseen(base, spec, &evidence.table)),
        ];
        let lists = lists.into_iter().filter(|(_, files)| !files.is_empty()).map(|(make, files)| make(files));
        evidence.circumstances.extend(self.circumstances.iter().cloned().chain(lists));
    }

    /// A base that fails or skips tests may only lack a file that git ignores. So it is tried with them all, once.
    fn run_base(&mut self, cx: &Context, base: &Base, table: &Table) -> Result<TestRun> {
        let run = |comparer: &Self| {
            let want = Want { pairing: Pairing::BASE, repeat: None };
            let runs = comparer.run_each(cx, base, table, &[want], true, "Checking the base")?;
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
        self.circumstances.push(Circumstance::NeededFiles(self.checker.left_behind().to_vec()));
        Ok(with)
    }

    /// For a check that passes nothing anywhere. Says whether to begin again; fails if it cannot run at all.
    fn try_another_way(&mut self, base: &Base, table: &Table) -> Result<bool> {
        let has_setup = self.checker.spec().setup.is_some();
        let causes: Option<Vec<_>> =
            table.trusted_runs().map(|run| cannot_run(&log_of(base, run), has_setup)).collect();
        let cause = causes.and_then(|causes| causes.into_iter().next());

        if cause.is_some()
            && let Some(setup) = self.checker.take_spare_setup()
        {
            self.circumstances.push(Circumstance::NeededSetUp(setup.line.clone()));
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

    pub(super) fn run_wanted(
        &self,
        cx: &Context,
        base: &Base,
        evidence: &mut Evidence,
        is_due: fn(&Want) -> bool,
    ) -> Result<()> {
        let rulings = evidence.rulings();
        let table = &mut evidence.table;
        loop {
            let wants: Vec<_> = wanted(table, &rulings).into_iter().filter(is_due).collect();
            let Some(first) = wants.first() else { return Ok(()) };
            let label = if first.repeat.is_some() { "Confirming what decides" } else { "Checking the lanes" };
            let runs = self.run_each(cx, base, table, &wants, true, label)?;
            for (want, mut run) in wants.iter().zip(runs) {
                // Leaving files out may itself have broken the check.
                if want.repeat.is_some() && run.as_ref().is_some_and(|run| run.results.tests.is_empty()) {
                    run = self.run_each(cx, base, table, std::slice::from_ref(want), false, label)?.remove(0);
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
        base: &Base,
        table: &Table,
        wants: &[Want],
        may_narrow: bool,
        label: &str,
    ) -> Result<Vec<Option<TestRun>>> {
        let spec = self.checker.spec();
        let jobs = cx.parallel(default_jobs(), wants, |cx, want| {
            Combiner { git: Git::of(cx, &base.run)?, base, table, spec }.job(want, may_narrow)
        });
        self.checker.check_all(cx, &jobs.into_iter().collect::<Result<Vec<_>>>()?, label)
    }
}

/// A lane's own version of the check may succeed by doing nothing, so there only a named test counts.
fn passes_nothing(table: &Table) -> bool {
    table.trusted_runs().all(failed_outright) && !table.all_runs().any(|run| run.results.has_pass())
}

fn log_of(base: &Base, run: &TestRun) -> String {
    files::read(&base.run.checks_folder().join(&run.log)).ok().flatten().unwrap_or_default()
}

/// They are known after one run for each side, and the lanes' own tests may take many more.
fn tell_of_users_tests(cx: &Context, table: &Table) {
    if table.is_final && wanted(table, &Default::default()).iter().any(|want| want.pairing.tests.is_some()) {
        let tally = |side| Some(Tally::of(table.run(Pairing::trusted(side))?));
        let mut lanes: Vec<_> =
            table.ids().filter_map(|id| Some(format!("{}: {}", table.name(id), tally(Some(id))?))).collect();
        lanes.sort();
        cx.announce(format!("Your tests. {}. Now the lanes' own.", listed(lanes)));
    }
}
