//! Runs the check on trees: each tree once, on as few set-ups as will do.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::attempt::Attempts;
use super::cache::CacheEntry;
use super::request::CompareRequest;
use super::worker::{Ran, Worker};
use crate::error::{Error, Result};
use crate::exec::{Context, Output};
use crate::lane::ScratchFolder;
use crate::names::TreeId;
use crate::rank::Verdict;
use crate::store::Store;

/// Jobs sort by `packages`, so that those which can share a set-up come together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Job {
    /// The base with this tree's dependency manifests, where they are not the base's own.
    pub packages: Option<TreeId>,
    pub tree: TreeId,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    verdict: Verdict,
    time_limit: Duration,
}

pub(super) struct Checker<'a> {
    scratch: &'a ScratchFolder<'a>,
    attempts: &'a Attempts<'a>,
    request: &'a CompareRequest,
    check: &'a str,
    idle: Mutex<Vec<Worker<'a>>>,
    verdicts: BTreeMap<TreeId, Verdict>,
    /// How many checks ran, as against being known from before.
    pub ran: usize,
}

impl<'a> Checker<'a> {
    pub fn new(
        scratch: &'a ScratchFolder<'a>,
        attempts: &'a Attempts<'a>,
        request: &'a CompareRequest,
        check: &'a str,
    ) -> Self {
        Self { scratch, attempts, request, check, idle: Mutex::default(), verdicts: BTreeMap::new(), ran: 0 }
    }

    /// Each job's verdict and log.
    pub fn check_all(&mut self, cx: &Context, jobs: &[Job], label: &str) -> Result<Vec<(Verdict, PathBuf)>> {
        let mut unknown: Vec<_> = jobs.iter().filter(|job| !self.recall(&job.tree)).collect();
        unknown.sort();
        unknown.dedup();
        if !unknown.is_empty() && self.idle.lock().is_empty() {
            let ports = Store::of(&cx.host)?.lend_ports(cx, self.attempts.run, self.request.jobs)?;
            let workers =
                ports.into_iter().zip(1..).map(|(port, number)| Worker::new(self.scratch, number, port));
            self.idle.lock().extend(workers);
        }

        let (done, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let verdicts = cx.parallel(self.request.jobs, &unknown, |cx, job| {
            cx.progress(format!("{label}: {} of {} done", done.load(Relaxed), unknown.len()));
            let verdict = (!has_failed.load(Relaxed)).then(|| self.check_on_a_worker(cx, job))?;
            has_failed.fetch_or(verdict.is_err(), Relaxed);
            cx.progress(format!("{label}: {} of {} done", done.fetch_add(1, Relaxed) + 1, unknown.len()));
            Some(verdict.map(|verdict| (job.tree.clone(), verdict)))
        });
        self.verdicts.extend(verdicts.into_iter().flatten().collect::<Result<Vec<_>>>()?);
        self.ran += unknown.len();
        Ok(jobs.iter().map(|job| (self.verdicts[&job.tree], self.cached_for(&job.tree).log())).collect())
    }

    fn cached_for(&self, tree: &TreeId) -> CacheEntry {
        CacheEntry::of(self.attempts.run, (tree, self.check, &self.request.setup, &self.request.check_folder))
    }

    /// Whether the tree's verdict is known. Running out of time says nothing about a longer limit.
    fn recall(&mut self, tree: &TreeId) -> bool {
        let holds = |cached: &Cached| {
            !self.request.rerun
                && (cached.verdict != Verdict::TimedOut || cached.time_limit >= self.request.time_limit)
        };
        if let Some(cached) = self.cached_for(tree).read().filter(holds) {
            self.verdicts.insert(tree.clone(), cached.verdict);
        }
        self.verdicts.contains_key(tree)
    }

    /// There are as many workers as threads, so one is always idle.
    fn check_on_a_worker(&self, cx: &Context, job: &Job) -> Result<Verdict> {
        let packages = job.packages.as_ref().unwrap_or(&self.attempts.base);
        let mut worker = {
            let mut idle = self.idle.lock();
            let suited = idle.iter().position(|worker| worker.packages.as_ref() == Some(packages));
            let unused = idle.iter().position(|worker| worker.packages.is_none());
            idle.remove(suited.or(unused).unwrap_or(0))
        };
        let ran = self.check_on(cx, &mut worker, job, packages);
        self.idle.lock().push(worker);
        let Ran { verdict, log } = ran?;
        self.cached_for(&job.tree).write(&Cached { verdict, time_limit: self.request.time_limit }, &log)?;
        Ok(verdict)
    }

    /// A set-up that fails on a lane's own manifests fails that lane. On the base's, it is nobody's fault.
    fn check_on(&self, cx: &Context, worker: &mut Worker, job: &Job, packages: &TreeId) -> Result<Ran> {
        if worker.packages.as_ref() != Some(packages) || !worker.load(cx, &job.tree)? {
            let tree = if job.packages.is_some() { &job.tree } else { &self.attempts.base };
            match worker.set_up(cx, self.attempts.start, tree, self.request)? {
                Some(failed) if job.packages.is_some() => return Ok(failed),
                Some(Ran { log, .. }) => {
                    return Err(Error::CheckSetupFailed(
                        Output { stdout: log.into(), ..Output::default() }.words(),
                    ));
                }
                None => worker.packages = Some(packages.clone()),
            }
            worker.load(cx, &job.tree)?;
        }
        worker.check(cx, self.check, &self.request.check_folder, self.request.time_limit)
    }
}
