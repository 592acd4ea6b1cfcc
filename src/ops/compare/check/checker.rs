//! Runs the check on trees: each tree once, on as few set-ups as will do.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::worker::{Ran, Worker};
use crate::config::ShellLine;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::lane::ScratchFolder;
use crate::names::TreeId;
use crate::ops::compare::cache::CacheEntry;
use crate::ops::compare::request::CompareRequest;
use crate::rank::Trial;
use crate::results::Verdict;
use crate::store::Store;
use crate::text::{duration, last_lines};

/// Jobs sort by `packages`, so that those which can share a set-up come together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    /// The base with this tree's dependency manifests, where they are not the base's own.
    pub packages: Option<TreeId>,
    pub tree: TreeId,
    /// A second run, to see whether the first was a fluke.
    pub is_repeat: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Checked {
    pub trial: Trial,
    time_limit: Duration,
    #[serde(skip)]
    pub log: PathBuf,
}

pub struct Checker<'a> {
    scratch: &'a ScratchFolder<'a>,
    base: &'a TreeId,
    request: &'a CompareRequest,
    check: &'a ShellLine,
    /// Stands for all that a result depends on besides its tree.
    circumstances: u64,
    idle: Mutex<Vec<Worker<'a>>>,
    known: BTreeMap<Job, Checked>,
    with_reporters: bool,
    /// How many checks ran, as against being known from before.
    pub ran: usize,
}

impl<'a> Checker<'a> {
    pub fn new(
        cx: &Context,
        scratch: &'a ScratchFolder<'a>,
        base: &'a TreeId,
        request: &'a CompareRequest,
        check: &'a ShellLine,
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        let is_search_path = |name: &str| name.ends_with("PATH") && name != "PATH";
        let paths: Vec<_> = cx.host.env().iter().filter(|(name, _)| is_search_path(name)).collect();
        let local = [".worktreeinclude", ".env", ".env.local", ".env.test"].map(|name| {
            check
                .folder
                .ancestors()
                .map(|folder| files::read(&scratch.run.checkout().join(folder).join(name)).ok())
                .collect::<Vec<_>>()
        });
        (check, &request.setup, &request.report_patterns, paths, local).hash(&mut hasher);
        let (idle, known) = (Mutex::default(), BTreeMap::new());
        Self {
            scratch,
            base,
            request,
            check,
            circumstances: hasher.finish(),
            idle,
            known,
            with_reporters: true,
            ran: 0,
        }
    }

    /// In the order of the jobs.
    pub fn check_all(&mut self, cx: &Context, jobs: &[Job], label: &str) -> Result<Vec<Checked>> {
        for job in jobs {
            if !self.known.contains_key(job) {
                self.known.extend(self.cached(job).map(|checked| (job.clone(), checked)));
            }
        }
        let mut unknown: Vec<_> = jobs.iter().filter(|job| !self.known.contains_key(job)).collect();
        unknown.sort();
        unknown.dedup();

        let (times, has_failed) = (Mutex::new(Vec::new()), AtomicBool::new(false));
        let tell = || cx.progress(progress(label, &times.lock(), unknown.len(), self.request.jobs));
        let results = cx.parallel(self.request.jobs, &unknown, |cx, &job| {
            tell();
            let checked = (!has_failed.load(Relaxed)).then(|| self.check_on_a_worker(cx, job))?;
            has_failed.fetch_or(checked.is_err(), Relaxed);
            Some(checked.map(|(checked, time)| {
                times.lock().push(time);
                tell();
                (job.clone(), checked)
            }))
        });
        self.known.extend(results.into_iter().flatten().collect::<Result<Vec<_>>>()?);
        self.ran += unknown.len();
        Ok(jobs.iter().map(|job| self.known[job].clone()).collect())
    }

    /// Only fills the cache. It may be called on as many threads as there are workers.
    pub fn check_for_later(&self, cx: &Context, job: &Job) -> Result<()> {
        if self.cached(job).is_some() { Ok(()) } else { self.check_on_a_worker(cx, job).map(drop) }
    }

    /// Forgets the runs so far, and from now on leaves the check's environment as the user has it.
    pub fn do_without_reporters(&mut self) {
        self.with_reporters = false;
        self.known.clear();
    }

    /// Stores the runs that passed nothing too. They wait until the check is known to be able to pass.
    pub fn keep_failures(&self) -> Result<()> {
        let mut waiting = self.known.iter().filter(|(_, checked)| checked.trial.is_dead());
        waiting.try_for_each(|(job, checked)| self.entry(job).write(checked))
    }

    fn entry(&self, job: &Job) -> CacheEntry {
        CacheEntry::of(self.scratch.run, (&job.tree, job.is_repeat, self.with_reporters, self.circumstances))
    }

    /// Running out of time says nothing about a longer limit.
    fn cached(&self, job: &Job) -> Option<Checked> {
        if self.request.rerun {
            return None;
        }
        let holds = |cached: &Checked| {
            cached.trial.verdict != Verdict::TimedOut || cached.time_limit >= self.request.time_limit
        };
        let entry = self.entry(job);
        entry.read().filter(holds).map(|cached| Checked { log: entry.log(), ..cached })
    }

    /// There are as many workers as threads, so none is idle only before the first is needed.
    fn take_worker(&self, cx: &Context, packages: &TreeId) -> Result<Worker<'a>> {
        let mut idle = self.idle.lock();
        if idle.is_empty() {
            let ports = Store::of(&cx.host)?.lend_ports(cx, self.scratch.run, self.request.jobs)?;
            let worker = |(port, number)| Worker::new(self.scratch, self.request, number, port);
            idle.extend(ports.into_iter().zip(1..).map(worker));
        }
        let suited = idle.iter().position(|worker| worker.packages.as_ref() == Some(packages));
        let unused = idle.iter().position(|worker| worker.packages.is_none());
        Ok(idle.remove(suited.or(unused).unwrap_or(0)))
    }

    /// The time is without that of a set-up.
    fn check_on_a_worker(&self, cx: &Context, job: &Job) -> Result<(Checked, Duration)> {
        let packages = job.packages.as_ref().unwrap_or(self.base);
        let mut worker = self.take_worker(cx, packages)?;
        let failed_setup = self.prepare(cx, &mut worker, job, packages);
        let began = Instant::now();
        let ran = failed_setup
            .and_then(|failed| failed.map_or_else(|| worker.check(cx, self.check, self.with_reporters), Ok));
        self.idle.lock().push(worker);

        let (Ran { trial, log }, entry) = (ran?, self.entry(job));
        let checked = Checked { trial, time_limit: self.request.time_limit, log: entry.log() };
        entry.write_log(&log)?;
        if checked.trial.is_dead() { entry.remove() } else { entry.write(&checked) }?;
        Ok((checked, began.elapsed()))
    }

    /// A set-up that fails on a lane's own manifests fails that lane. On the base's, it is nobody's fault.
    fn prepare(
        &self,
        cx: &Context,
        worker: &mut Worker,
        job: &Job,
        packages: &TreeId,
    ) -> Result<Option<Ran>> {
        if worker.packages.as_ref() == Some(packages) && worker.load(cx, &job.tree)? {
            return Ok(None);
        }
        match worker.set_up(cx, if job.packages.is_some() { &job.tree } else { self.base })? {
            Some(failed) if job.packages.is_some() => Ok(Some(failed)),
            Some(Ran { log, .. }) => Err(Error::CheckSetupFailed(last_lines(&log))),
            None => {
                worker.packages = Some(packages.clone());
                worker.load(cx, &job.tree).map(|_| None)
            }
        }
    }
}

/// `times` are those of the checks that are done.
fn progress(label: &str, times: &[Duration], all: usize, at_once: usize) -> String {
    let (done, left) = (times.len(), all - times.len());
    let each = times.iter().sum::<Duration>().checked_div(done as u32).filter(|_| left > 0);
    let to_go = each.map(|each| {
        format!(", about {} to go", duration(each.as_secs_f64() * left.div_ceil(at_once) as f64))
    });
    format!("{label}: {done} done, {left} left{}", to_go.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_tells_the_time_to_go_once_a_check_has_ended() {
        assert_eq!(progress("Checking", &[], 5, 2), "Checking: 0 done, 5 left");
        let times = [40, 60].map(Duration::from_secs);
        assert_eq!(progress("Checking", &times, 5, 2), "Checking: 2 done, 3 left, about 1m40s to go");
    }
}
