//! Runs the check on trees: each tree once, on as few set-ups and builds as will do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::worker::{Ran, Shared, Worker};
use super::{CheckSpec, circumstances, failed_outright, trouble};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::evidence::{Look, TestRun};
use crate::exec::{Cancel, Context};
use crate::git::Git;
use crate::lane::ScratchFolder;
use crate::names::TreeId;
use crate::runners::Ending;
use crate::store::{CacheEntry, Store};
use crate::text::{duration, last_lines};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    /// Stands for the packages that it needs. With none, they are the base's.
    pub packages: Option<TreeId>,
    /// The result whose code it has. One worker runs the jobs of one result, so that it builds once.
    pub code: TreeId,
    pub tree: TreeId,
    /// Zero for a first run. A repeat runs alone, and on nothing that another run has left.
    pub repeat: usize,
}

/// What a worker does with a tree that is ready, or with the set-up that has failed on it.
type Task<'a> = dyn Fn(&Context, &Worker, &Job, Option<Ran>) -> Result<Ending> + Sync + 'a;

#[derive(Clone, Serialize, Deserialize)]
struct Checked {
    run: TestRun,
    time_limit: Duration,
}

/// What a command other than the check printed on one tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Printed {
    pub ending: Ending,
    /// What follows the marker on each line that has it.
    pub marked: Vec<String>,
    /// Its last lines.
    pub end: String,
}

/// Owns the scratch worktrees, which stay set up for as long as it lives.
pub struct Checker {
    idle: Mutex<Vec<Worker>>,
    shared: Shared,
    /// The tree that set-up runs on.
    base: TreeId,
    /// By the name of their place in the cache. Those that passed nothing may not be there yet.
    known: Mutex<BTreeMap<PathBuf, (CacheEntry, Checked)>>,
    /// How many checks ran, as against being known from before.
    ran: Mutex<usize>,
}

impl Checker {
    pub fn new(cx: &Context, scratch: ScratchFolder, spec: CheckSpec) -> Result<Self> {
        let run = &scratch.run;
        Ok(Self {
            base: Git::of(cx, run)?.tree_of(&run.repo()?.base)?,
            shared: Shared::new(cx, scratch, spec)?,
            idle: Mutex::default(),
            known: Mutex::default(),
            ran: Mutex::default(),
        })
    }

    pub fn scratch(&self) -> &ScratchFolder {
        &self.shared.scratch
    }

    pub fn spec(&self) -> &CheckSpec {
        &self.shared.spec
    }

    pub fn mask(&self, text: &str) -> String {
        self.shared.secrets.mask(text)
    }

    pub fn ran(&self) -> usize {
        *self.ran.lock()
    }

    /// Says whether that is a change. From then on the check's environment is as the user has it.
    pub fn do_without_reporters(&mut self) -> bool {
        std::mem::replace(&mut self.shared.with_reporters, false)
    }

    /// Returns the spare set-up, if there was one left to try.
    pub fn take_spare_setup(&mut self) -> Option<&ShellLine> {
        self.shared.spec.setup = Some(self.shared.spec.spare_setup.take()?);
        for worker in self.idle.get_mut() {
            worker.packages = None;
        }
        self.shared.spec.setup.as_ref()
    }

    /// The checkout's ignored files that checks lack unless they are brought.
    pub fn left_behind(&self) -> &[PathBuf] {
        &self.shared.left_behind
    }

    pub fn bring_left_behind(&mut self, is_wanted: bool) {
        self.shared.with_left_behind = is_wanted;
    }

    /// A run that passed nothing may be the machine's fault. It is kept only once the check is known to be able to pass.
    pub fn settle_failures(&self, can_pass: bool) -> Result<()> {
        let mut known = self.known.lock();
        if !can_pass {
            known.retain(|_, (_, checked)| !failed_outright(&checked.run));
        }
        known
            .values()
            .filter(|(_, checked)| failed_outright(&checked.run))
            .try_for_each(|(entry, checked)| entry.write(checked))
    }

    /// In the order of the jobs. One is `None` if an earlier job of the same code ran out of time.
    pub fn check_all(&self, cx: &Context, jobs: &[Job], label: &str) -> Result<Vec<Option<TestRun>>> {
        self.run_all(cx, jobs, label, &|job| self.recall(job), &|cx, worker, job, failed_setup| {
            let is_set_up_for_other =
                self.shared.spec.setup.is_some() && job.packages.as_ref() != Some(&job.code);
            let is_second_hand = job.repeat == 0 && (is_set_up_for_other || worker.has_build(&self.shared));
            let ran = failed_setup.map_or_else(|| worker.check(cx, &self.shared), Ok)?;
            self.remember(job, ran, is_second_hand)
        })
    }

    /// The same for a measure or a probe. Of the lines that have `marker`, the first few hundred are kept.
    pub fn run_command(
        &self,
        cx: &Context,
        jobs: &[Job],
        command: &ShellLine,
        marker: Option<&str>,
        label: &str,
    ) -> Result<Vec<Option<Printed>>> {
        const MOST_LINES: usize = 500;
        const LONGEST_LINE: usize = 1000;
        let entry = |job: &Job| {
            let key = (self.entry(job).log(), command, marker, self.shared.spec.time_limit);
            CacheEntry::of(&self.shared.scratch.run, &key)
        };
        let fresh = Mutex::new(BTreeMap::new());
        let recall = |job: &Job| {
            fresh.lock().get(job).cloned().or_else(|| entry(job).read().filter(|_| !self.shared.spec.rerun))
        };
        self.run_all(cx, jobs, label, &recall, &|cx, worker, job, failed_setup| {
            let mut marked = Vec::new();
            let keep = |line: &str| {
                if let Some((_, rest)) =
                    marker.and_then(|marker| line.split_once(marker)).filter(|_| marked.len() < MOST_LINES)
                {
                    let rest = worker.shown(&self.shared, console::strip_ansi_codes(rest).trim());
                    marked.push(rest[..rest.floor_char_boundary(LONGEST_LINE)].to_owned());
                }
            };
            let Ran { ending, log, end, .. } =
                failed_setup.map_or_else(|| worker.run(cx, &self.shared, command, keep), Ok)?;
            let printed = Printed { ending, marked, end };
            entry(job).write_log(&log)?;
            // A failure that shows nothing may be the machine's.
            if ending == Ending::Passed || !printed.marked.is_empty() {
                entry(job).write(&printed)?;
            }
            fresh.lock().insert(job.clone(), printed);
            Ok(ending)
        })
    }

    /// Serves each tree for as long as `look` takes, which is given the address. `paths` are what it looks at.
    /// Where the server or the page fails, the answer is why.
    pub fn visit(
        &self,
        cx: &Context,
        jobs: &[Job],
        paths: &[String],
        look: &(dyn Fn(&Context, &str) -> Result<Vec<Look>> + Sync),
    ) -> Result<Vec<Result<Vec<Look>, String>>> {
        let shared = &self.shared;
        let entry = |job: &Job| {
            CacheEntry::of(&shared.scratch.run, &(self.entry(job).log(), &shared.spec.preview, paths))
        };
        let fresh = Mutex::new(BTreeMap::new());
        let stored = |job: &Job| entry(job).read().filter(|_| !shared.spec.rerun).map(Ok);
        let recall = |job: &Job| fresh.lock().get(&entry(job).log()).cloned().or_else(|| stored(job));
        let seen =
            self.run_all(cx, jobs, "Taking screenshots", &recall, &|cx, worker, job, failed_setup| {
                shared.scratch.worktree(&worker.name).bring(&cx.host, &shared.left_behind)?;
                let seen = match failed_setup {
                    Some(Ran { end, .. }) => {
                        Err(Error::ServerFailed { how: "could not be set up".into(), log: end })
                    }
                    None => worker.serve(cx, shared, false).and_then(|origin| look(cx, &origin)),
                };
                worker.end_leftovers(shared)?;
                cx.check_cancelled()?;
                seen.as_ref().map_or(Ok(()), |looks| entry(job).write(looks))?;
                fresh.lock().insert(entry(job).log(), seen.map_err(|error| error.to_string()));
                Ok(Ending::Passed)
            })?;
        Ok(seen.into_iter().flatten().collect())
    }

    /// Has a worker do `work` for each job that `recall` has no answer for.
    fn run_all<T>(
        &self,
        cx: &Context,
        jobs: &[Job],
        label: &str,
        recall: &dyn Fn(&Job) -> Option<T>,
        work: &Task,
    ) -> Result<Vec<Option<T>>> {
        let mut begun = BTreeSet::new();
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        for job in jobs.iter().filter(|job| recall(job).is_none()) {
            if begun.insert(self.entry(job).log()) {
                batches.entry((&job.packages, &job.code)).or_default().push(job);
            }
        }
        let at_once = if jobs.iter().any(|job| job.repeat > 0) { 1 } else { self.shared.spec.jobs };
        let pace = Pace { label, all: begun.len(), at_once, times: Mutex::default() };
        let failure = Cancel::default();
        let results = cx.parallel(at_once, batches.into_values(), |cx, batch| {
            // After one error the rest are not begun.
            let Ok(()) = failure.check() else { return Ok(()) };
            self.run_batch(cx, &batch, &pace, work).inspect_err(|_| failure.cancel())
        });
        results.into_iter().collect::<Result<()>>()?;
        Ok(jobs.iter().map(recall).collect())
    }

    fn entry(&self, job: &Job) -> CacheEntry {
        let Shared { scratch, spec, with_reporters, with_left_behind, left_behind, .. } = &self.shared;
        let brought = with_left_behind.then(|| circumstances::stamps(scratch.run.checkout(), left_behind));
        let commands = (&spec.check, &spec.setup, &spec.report_patterns, with_reporters);
        CacheEntry::of(
            &scratch.run,
            &(&job.tree, &job.packages, job.repeat, commands, &self.shared.circumstances, brought),
        )
    }

    fn recall(&self, job: &Job) -> Option<TestRun> {
        let entry = self.entry(job);
        if let Some((_, checked)) = self.known.lock().get(&entry.log()) {
            return Some(checked.run.clone());
        }
        let cached: Checked = entry.read().filter(|_| !self.shared.spec.rerun)?;
        // Running out of time says nothing about a longer limit.
        if cached.run.ending == Ending::TimedOut && cached.time_limit < self.shared.spec.time_limit {
            return None;
        }
        self.known.lock().insert(entry.log(), (entry, cached.clone()));
        Some(cached.run)
    }

    fn run_batch(&self, cx: &Context, batch: &[&Job], pace: &Pace, work: &Task) -> Result<()> {
        pace.tell(cx);
        self.with_worker(cx, batch[0], |worker| {
            for (place, job) in batch.iter().enumerate() {
                let failed_setup = self.prepare(cx, worker, job, place > 0 && job.repeat == 0)?;
                let began = Instant::now();
                let ending = work(cx, worker, job, failed_setup)?;
                pace.times.lock().push(began.elapsed());
                pace.tell(cx);
                if ending == Ending::TimedOut {
                    break;
                }
            }
            Ok(())
        })
    }

    fn remember(
        &self,
        job: &Job,
        Ran { ending, results, log, end }: Ran,
        is_second_hand: bool,
    ) -> Result<Ending> {
        let entry = self.entry(job);
        entry.write_log(&log)?;
        let log = entry.log().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_unexplained = ending == Ending::Failed && !results.has_failure();
        let complaint = if is_unexplained { trouble::complaint(&end) } else { String::new() };
        let run = TestRun { ending, results, log, asked: BTreeSet::new(), is_second_hand, complaint };
        let checked = Checked { run, time_limit: self.shared.spec.time_limit };
        if failed_outright(&checked.run) { entry.remove() } else { entry.write(&checked) }?;
        self.known.lock().insert(entry.log(), (entry, checked));
        *self.ran.lock() += 1;
        Ok(ending)
    }

    /// There are as many workers as threads, so none is idle only before the first is needed.
    fn with_worker<T>(
        &self,
        cx: &Context,
        job: &Job,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let mut idle = self.idle.lock();
        if idle.is_empty() {
            let ports =
                Store::of(&cx.host)?.lend_ports(cx, &self.shared.scratch.run, self.shared.spec.jobs)?;
            idle.extend(
                ports
                    .into_iter()
                    .zip(1..)
                    .map(|(port, number)| Worker::new(format!("check-{number:02}"), port)),
            );
        }
        let packages = job.packages.as_ref().unwrap_or(&self.base);
        let suited = idle.iter().position(|worker| worker.packages.as_ref() == Some(packages));
        let unused = idle.iter().position(|worker| worker.packages.is_none());
        let mut worker = idle.remove(suited.or(unused).unwrap_or(0));
        drop(idle);
        let result = work(&mut worker);
        self.idle.lock().push(worker);
        result
    }

    /// A set-up that fails on a lane's own tree fails that lane, and is returned. On the base's, it is nobody's fault.
    fn prepare(
        &self,
        cx: &Context,
        worker: &mut Worker,
        job: &Job,
        keeps_build: bool,
    ) -> Result<Option<Ran>> {
        let packages = job.packages.as_ref().unwrap_or(&self.base);
        if worker.packages.as_ref() == Some(packages)
            && worker.load(cx, &self.shared, &job.tree, keeps_build)?
        {
            return Ok(None);
        }
        match worker.set_up(cx, &self.shared, if job.packages.is_some() { &job.tree } else { &self.base })? {
            Some(failed) if job.packages.is_some() => Ok(Some(failed)),
            Some(Ran { log, .. }) => Err(Error::CheckSetupFailed(last_lines(&log))),
            None => {
                worker.packages = Some(packages.clone());
                worker.load(cx, &self.shared, &job.tree, false)?;
                Ok(None)
            }
        }
    }
}

/// How far some checks have come.
struct Pace<'a> {
    label: &'a str,
    all: usize,
    at_once: usize,
    /// Of those that are done, without their set-ups.
    times: Mutex<Vec<Duration>>,
}

impl Pace<'_> {
    fn tell(&self, cx: &Context) {
        cx.progress(self.words());
    }

    fn words(&self) -> String {
        let times = self.times.lock();
        let left = self.all - times.len();
        let mut words = format!("{}: {} done, {left} left", self.label, times.len());
        if left > 0
            && let Some(each) = times.iter().sum::<Duration>().checked_div(times.len() as u32)
        {
            words += &format!(
                ", about {} to go",
                duration(each.as_secs_f64() * left.div_ceil(self.at_once) as f64)
            );
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_tells_the_time_to_go_once_a_check_has_ended() {
        let pace = Pace { label: "Checking", all: 5, at_once: 2, times: Mutex::default() };
        assert_eq!(pace.words(), "Checking: 0 done, 5 left");
        pace.times.lock().extend([40, 60].map(Duration::from_secs));
        assert_eq!(pace.words(), "Checking: 2 done, 3 left, about 1m40s to go");
    }
}
