//! Decides what is run: everything once as it stands, then as little more as will tell the lanes apart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::attempt::{Attempt, Attempts};
use super::blend::{Blend, Side};
use super::check::{Checked, Checker, Job, cannot_run};
use super::request::CompareRequest;
use super::scores::scores;
use crate::config::ShellLine;
use crate::error::Result;
use crate::exec::{Context, default_jobs};
use crate::files;
use crate::git::Git;
use crate::lane::ScratchFolder;
use crate::rank::{self, Crossing, Findings, LaneTrials, Trial, Trials, WHOLE_CHECK};
use crate::results::{TestResult, Verdict, identifiers};

/// The checks grow with the square of this.
pub(super) const MOST_CROSSED: usize = 8;
/// Each file that is tried by itself may cost a whole run of the check.
const MOST_PROBED: usize = 3;
/// No language reads this as code, nor any format as data.
const GARBAGE: &str = ")]} \" this file was spoilt to see whether the check reads it\n";

#[derive(Default)]
pub(super) struct Evidence {
    pub trials: Trials,
    /// By trial.
    pub logs: Vec<PathBuf>,
    pub findings: Findings,
    /// The results that were run under their rivals' tests.
    pub crossed: Vec<usize>,
    /// Changed files that can be spoilt without the check noticing.
    pub unread: Vec<PathBuf>,
    pub ran: usize,
}

struct Inquiry<'a> {
    cx: &'a Context,
    git: Git<'a>,
    attempts: &'a Attempts<'a>,
    request: &'a CompareRequest,
    checker: Checker<'a>,
    /// By trial.
    jobs: Vec<Job>,
    evidence: Evidence,
}

impl Evidence {
    pub fn gather(
        cx: &Context,
        scratch: &ScratchFolder,
        attempts: &Attempts,
        request: &CompareRequest,
    ) -> Result<Option<Self>> {
        let Some(check) =
            request.check.as_ref().filter(|_| !attempts.distinct.is_empty() && !attempts.are_answers)
        else {
            return Ok(None);
        };
        let mut inquiry = Inquiry::new(cx, scratch, attempts, request, check)?;
        let can_pass = inquiry.run_as_they_stand()?;
        inquiry.run_originals()?;
        // A flaky failure must not keep a lane from being crossed.
        inquiry.repeat_what_decides()?;
        inquiry.cross()?;
        inquiry.repeat_what_decides()?;
        inquiry.probe()?;
        if can_pass {
            inquiry.checker.keep_failures()?;
        }
        Ok(Some(Self { ran: inquiry.checker.ran, ..inquiry.evidence }))
    }

    /// Only the first step, whose results are then in the cache.
    pub fn gather_ahead(
        cx: &Context,
        scratch: &ScratchFolder,
        attempts: &Attempts,
        request: &CompareRequest,
    ) -> Result<()> {
        let Some(check) = &request.check else { return Ok(()) };
        Inquiry::new(cx, scratch, attempts, request, check)?.run_as_they_stand().map(drop)
    }
}

impl<'a> Inquiry<'a> {
    fn new(
        cx: &'a Context,
        scratch: &'a ScratchFolder,
        attempts: &'a Attempts,
        request: &'a CompareRequest,
        check: &'a ShellLine,
    ) -> Result<Self> {
        let (git, checker) =
            (Git::of(cx, attempts.run)?, Checker::new(cx, scratch, &attempts.base, request, check));
        Ok(Self { cx, git, attempts, request, checker, jobs: Vec::new(), evidence: Evidence::default() })
    }

    /// Says whether the results are worth keeping. One failure everywhere may well be the machine's.
    fn run_as_they_stand(&mut self) -> Result<bool> {
        let sides = [None].into_iter().chain((0..self.attempts.distinct.len()).map(Some));
        let blends: Vec<_> = sides.map(Blend::whole).collect();
        let mut found = self.run(&blends, "Checking the lanes")?;
        // Our own variables may be what the check cannot bear.
        if self.witnesses(&found).all(|(trial, _)| trial.is_dead() && trial.results.tests.is_empty()) {
            self.checker.do_without_reporters();
            (self.jobs, self.evidence) = Default::default();
            found = self.run(&blends, "Checking the lanes without reporters")?;
        }

        let is_dead = self.witnesses(&found).all(|(trial, _)| trial.is_dead());
        if is_dead {
            let cause =
                |(_, log): (_, &PathBuf)| cannot_run(&files::read(log).ok()??, self.request.setup.is_some());
            if let Some(mut causes) = self.witnesses(&found).map(cause).collect::<Option<Vec<_>>>() {
                return Err(causes.swap_remove(0));
            }
        }
        let lane = |(&own, attempt): (&usize, &Attempt)| LaneTrials {
            own,
            original: None,
            changes_code: !attempt.code.is_empty(),
        };
        self.evidence.trials.lanes = found[1..].iter().zip(&self.attempts.distinct).map(lane).collect();
        Ok(!is_dead)
    }

    /// The trials, with their logs, of the base and of the lanes that leave the check as it is.
    fn witnesses(&self, found: &[usize]) -> impl Iterator<Item = (&Trial, &PathBuf)> {
        let lanes = found[1..]
            .iter()
            .zip(&self.attempts.distinct)
            .filter(|(_, attempt)| attempt.runner_edits.is_empty());
        let trials = found[..1].iter().chain(lanes.map(|(trial, _)| trial));
        trials.map(|&trial| (&self.evidence.trials.all[trial], &self.evidence.logs[trial]))
    }

    fn run_originals(&mut self) -> Result<()> {
        let is_by_test = self.evidence.trials.has_named_tests();
        let wanted = |lane| Some((lane, Blend::originals_for(self.attempts, lane, is_by_test)?));
        let (lanes, blends): (Vec<_>, Vec<_>) = (0..self.attempts.distinct.len()).filter_map(wanted).unzip();
        let label = "Checking under the original tests";
        let controls = self.narrowed(blends, label)?;
        let blends: Vec<_> =
            lanes.iter().zip(&controls).map(|(&lane, (blend, _))| blend.under(Some(lane))).collect();
        for ((lane, (_, control)), trial) in lanes.into_iter().zip(controls).zip(self.run(&blends, label)?) {
            self.evidence.trials.lanes[lane].original = Some([control, trial]);
        }
        Ok(())
    }

    fn cross(&mut self) -> Result<()> {
        let scores = scores(self.attempts, Some(&self.evidence));
        let found = &self.evidence.findings.lanes;
        let is_changed_by_a_candidate = |test: &String| {
            found
                .iter()
                .zip(&scores)
                .any(|(rival, score)| score.is_candidate() && rival.changes.contains(test))
        };
        let has_a_chance = |&lane: &usize| {
            scores[lane].is_candidate()
                || (!found[lane].breaks.is_empty()
                    && found[lane].breaks.iter().all(is_changed_by_a_candidate))
        };
        let best: Vec<_> =
            rank::rank(&scores).order.into_iter().filter(has_a_chance).take(MOST_CROSSED).collect();
        // Two lanes that wrote the same tests do not count twice.
        let mut authors = BTreeMap::new();
        for &lane in best.iter().filter(|&&lane| self.attempts.distinct[lane].has_suite()) {
            let job = Blend::whole(Some(lane)).under(None).job(&self.git, self.attempts, self.request)?;
            authors.entry(job.tree).or_insert(lane);
        }
        let authors: Vec<_> =
            best.iter().copied().filter(|lane| authors.values().any(|author| author == lane)).collect();

        let label = "Crossing their tests";
        let suites =
            self.narrowed(authors.iter().map(|&lane| Blend::suite_of(self.attempts, lane)).collect(), label)?;
        let codes: Vec<Side> = [None].into_iter().chain(best.iter().copied().map(Some)).collect();
        let blends: Vec<_> =
            suites.iter().flat_map(|(suite, _)| codes.iter().map(|&code| suite.under(code))).collect();
        for (&author, trials) in authors.iter().zip(self.run(&blends, label)?.chunks(codes.len())) {
            let lanes = best.iter().copied().zip(trials[1..].iter().copied()).collect();
            let private_names = self.private_names(&self.attempts.distinct[author])?;
            self.evidence.trials.crossings.push(Crossing { author, base: trials[0], lanes, private_names });
        }
        self.evidence.crossed = best;
        Ok(())
    }

    /// Runs each blend, which has one side's code and tests. Leaving files out is sound only if the rest then
    /// ends as it did among them; where it does not, the blend is widened to all tests.
    fn narrowed(&mut self, mut blends: Vec<Blend>, label: &str) -> Result<Vec<(Blend, usize)>> {
        if !self.evidence.trials.has_named_tests() {
            blends.iter_mut().for_each(|blend| blend.only = None);
        }
        let parts = self.run(&blends, label)?;
        let trials = &self.evidence.trials;
        let checked = |(blend, part): (Blend, usize)| {
            let whole = blend.code.map_or(trials.base, |lane| trials.lanes[lane].own);
            let [some, all] = [part, whole].map(|trial| &trials.all[trial].results.tests);
            let kind = std::mem::discriminant::<TestResult>;
            let is_sound = !some.is_empty()
                && some.iter().all(|(test, result)| all.get(test).map(kind) == Some(kind(result)));
            if is_sound { (blend, part) } else { (Blend { only: None, ..blend }, whole) }
        };
        Ok(blends.into_iter().zip(parts).map(checked).collect())
    }

    fn private_names(&self, attempt: &Attempt) -> Result<BTreeSet<String>> {
        let words = |tree| -> Result<BTreeSet<String>> {
            let mut found = BTreeSet::new();
            for file in attempt.code.iter().filter(|file| file.lines.is_some()) {
                let text =
                    self.git.file_at(tree, &file.path)?.map(|text| format!("{} {text}", file.path.display()));
                found.extend(identifiers(&text.unwrap_or_default()).map(str::to_owned));
            }
            Ok(found)
        };
        let mut known = words(&self.attempts.base)?;
        known.extend(identifiers(self.attempts.task.as_deref().unwrap_or("")).map(str::to_owned));
        Ok(&words(&attempt.tree)? - &known)
    }

    fn repeat_what_decides(&mut self) -> Result<()> {
        let trials = &mut self.evidence.trials;
        let mut deciding = Findings::of(trials).deciding(trials);
        deciding.retain(|&trial| trials.all[trial].verdict != Verdict::TimedOut);
        let jobs: Vec<_> =
            deciding.iter().map(|&trial| Job { is_repeat: true, ..self.jobs[trial].clone() }).collect();
        let repeats = self.checker.check_all(self.cx, &jobs, "Running the deciding failures again")?;
        let is_by_test = trials.has_named_tests();
        for (index, Checked { trial: second, log, .. }) in deciding.into_iter().zip(repeats) {
            let first = &trials.all[index];
            let fails = |trial: &Trial, test: &str| {
                matches!(trial.results.tests.get(test), Some(TestResult::Failed(_)))
            };
            let passes =
                |trial: &Trial, test: &str| trial.results.tests.get(test) == Some(&TestResult::Passed);
            let is_flaky = |test: &&str| {
                (fails(first, test) && passes(&second, test)) || (passes(first, test) && fails(&second, test))
            };
            trials
                .flaky
                .extend(first.results.tests.iter().map(|(test, _)| test).filter(is_flaky).map(str::to_owned));
            if second.passed() {
                trials.flaky.extend((!is_by_test).then(|| WHOLE_CHECK.to_owned()));
                (trials.all[index], self.evidence.logs[index]) = (second, log);
            }
        }
        self.evidence.findings = Findings::of(trials);
        Ok(())
    }

    /// Where no result differs from the base, spoils the changed files to see whether the check notices.
    fn probe(&mut self) -> Result<()> {
        let Evidence { trials, findings, crossed, .. } = &self.evidence;
        let base = &trials.all[trials.base];
        if findings.lanes.iter().any(|lane| lane.is_proven) || !(base.passed() || base.results.has_pass()) {
            return Ok(());
        }
        let code_of = |lane: &usize| self.attempts.distinct[*lane].code.iter().map(|file| file.path.clone());
        let all = Vec::from_iter(crossed.iter().flat_map(code_of).collect::<BTreeSet<_>>());
        let singly: Vec<_> =
            crossed.iter().take(1).flat_map(code_of).take(MOST_PROBED).map(|file| vec![file]).collect();
        let mut unread = self.unnoticed(Vec::from_iter((!all.is_empty()).then_some(all)))?;
        if unread.is_empty() {
            unread = self.unnoticed(singly)?;
        }
        self.evidence.unread = unread;
        Ok(())
    }

    fn unnoticed(&mut self, sets: Vec<Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
        let spoil = |files: &Vec<PathBuf>| {
            let tree = self.git.rewritten(
                &self.attempts.base,
                files.iter().map(|file| (file.as_path(), Some(GARBAGE.into()))),
            )?;
            Ok(Job { packages: None, tree, is_repeat: false })
        };
        let jobs = sets.iter().map(spoil).collect::<Result<Vec<_>>>()?;
        let probes = self.checker.check_all(self.cx, &jobs, "Seeing what the check reads")?;
        let base = &self.evidence.trials.all[self.evidence.trials.base];
        let passing = |trial: &Trial| {
            trial.results.tests.iter().filter(|(_, result)| **result == TestResult::Passed).count()
        };
        let is_same =
            |probe: &Checked| probe.trial.verdict == base.verdict && passing(&probe.trial) == passing(base);
        Ok(sets
            .into_iter()
            .zip(&probes)
            .filter(|(_, probe)| is_same(probe))
            .flat_map(|(files, _)| files)
            .collect())
    }

    /// Returns each blend's place among the trials. Blends that make the same tree share one.
    fn run(&mut self, blends: &[Blend], label: &str) -> Result<Vec<usize>> {
        let (attempts, request) = (self.attempts, self.request);
        let jobs = self.cx.parallel(default_jobs(), blends, |cx, blend| {
            blend.job(&Git::of(cx, attempts.run)?, attempts, request)
        });
        let jobs = jobs.into_iter().collect::<Result<Vec<_>>>()?;
        let mut places = Vec::new();
        for (job, checked) in jobs.iter().zip(self.checker.check_all(self.cx, &jobs, label)?) {
            if !self.jobs.contains(job) {
                self.jobs.push(job.clone());
                self.evidence.trials.all.push(checked.trial);
                self.evidence.logs.push(checked.log);
            }
            places.extend(self.jobs.iter().position(|known| known == job));
        }
        Ok(places)
    }
}
