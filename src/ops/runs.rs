//! Which run a caller means. A name means the run of the caller's own repository first.

use super::caller::Caller;
use crate::error::{Error, Kind, Result};
use crate::exec::Context;
use crate::lane::summary;
use crate::names::RunName;
use crate::store::{Archived, Locked, Pick, Run, Store, Summary, split_version};
use crate::{models, plan};

pub(super) struct Runs<'a> {
    cx: &'a Context,
    pub store: Store,
    pub caller: Caller<'a>,
}

impl<'a> Runs<'a> {
    pub fn of(cx: &'a Context) -> Result<Self> {
        Ok(Self { cx, store: Store::of(&cx.host)?, caller: Caller::new(cx) })
    }

    /// A record that cannot be read is an entry of its own.
    pub fn live(&self) -> Result<Vec<Result<Run>>> {
        Ok(self.store.runs()?.into_iter().map(|run| run.map(|run| self.caller.relocate(run))).collect())
    }

    pub fn load_cleaned(&self, entry: &Archived) -> Result<Run> {
        self.store.load_archived(entry).map(|run| self.caller.relocate(run))
    }

    /// The live run with this name or id; with none given, the only one.
    pub fn find(&self, wanted: Option<&str>) -> Result<Run> {
        self.find_any(wanted).and_then(require_live)
    }

    /// As [`Runs::find`], where there need be none.
    pub fn find_if_any(&self, wanted: Option<&str>) -> Result<Option<Run>> {
        let found = if wanted.is_some() { self.find(wanted) } else { self.only_live() };
        match found {
            Err(Error::NoRun | Error::RunCleaned(_) | Error::Unknown { .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// As [`Runs::find`], in order to change it.
    pub fn open(&self, wanted: Option<&str>) -> Result<Locked> {
        self.lock_live(&self.find(wanted)?)
    }

    /// As [`Runs::find`], where a cleaned run will do.
    pub fn find_any(&self, wanted: Option<&str>) -> Result<Run> {
        let run = match wanted {
            Some(wanted) => self.named(&RunName::parse(wanted)?)?,
            None => match self.only_live() {
                Err(Error::NoRun) => self.only_cleaned()?,
                live => live?,
            },
        };
        self.caller.mention_if_foreign(&run);
        Ok(run)
    }

    pub fn only_cleaned(&self) -> Result<Run> {
        self.only(self.cleaned(|_| true)?)
    }

    /// The run as it stands once its lock is held, which another command may have had until now.
    pub fn lock(&self, run: &Run) -> Result<Locked> {
        let lock = self.store.lock_name(self.cx, &run.name)?;
        Ok(Locked::new(self.reload(run)?, lock))
    }

    pub fn lock_live(&self, run: &Run) -> Result<Locked> {
        let locked = self.lock(run)?;
        require_live(locked.get()).map(|_| locked)
    }

    pub fn reload_live(&self, run: &Run) -> Result<Run> {
        self.reload(run).and_then(require_live)
    }

    /// Why no other run can have this name now, if a live one has it.
    pub fn require_free(&self, name: &RunName, has_session: bool) -> Result<()> {
        let live = self.store.load(name).map(|run| run.map(|run| self.caller.relocate(run)));
        match live {
            Ok(Some(run)) if !self.caller.owns(&run) => Err(Error::NameTaken {
                name: name.to_string(),
                repository: run.checkout().into(),
                has_session,
            }),
            _ if has_session => Err(Error::SessionExists(name.to_string())),
            Ok(None) => Ok(()),
            _ => Err(Error::RunExists(name.to_string())),
        }
    }

    /// Of every run that there is or was. A prune that was killed leaves one in two places.
    pub fn summaries(&self, with_results: bool) -> Result<Vec<Result<Summary>>> {
        let cleaned = self.store.archived()?.into_iter().map(|entry| self.load_cleaned(&entry));
        let kept =
            self.live()?.into_iter().chain(cleaned).map(|run| run.map(|run| summary(&run, with_results)));
        Ok(kept.chain(self.store.remembered()?).collect())
    }

    /// As [`Runs::summaries`], without those that cannot be read.
    pub fn history(&self) -> Result<Vec<Summary>> {
        Ok(self.summaries(false)?.into_iter().flatten().collect())
    }

    /// Those of any run into the same checkout, oldest first.
    pub fn picks_beside(&self, run: &Run) -> Result<Vec<Pick>> {
        let cleaned = self.store.archived()?.into_iter().map(|entry| self.load_cleaned(&entry));
        let mut all: Vec<_> = self.live()?.into_iter().chain(cleaned).flatten().collect();
        all.retain(|other| other.checkout() == run.checkout());
        all.sort_by_key(|other| other.created_at);
        Ok(all
            .iter()
            .flat_map(|other| other.standing_picks())
            .filter(|pick| pick.branch.is_none())
            .cloned()
            .collect())
    }

    /// Whether a run that has not been cleaned has this name.
    pub fn is_live(&self, word: &str) -> bool {
        RunName::parse(word).is_ok_and(|name| !matches!(self.store.load(&name), Ok(None)))
    }

    /// A command line gives its words in order, so where the run was left out the first is a lane.
    pub fn sort_words<const N: usize>(&self, mut words: [Option<String>; N]) -> [Option<String>; N] {
        let is_lane = |word: &str| {
            split_version(word).1.is_some()
                || (!self.is_live(word) && self.only_live().is_ok_and(|run| run.find_lane(word).is_ok()))
        };
        if words[N - 1].is_none() && words[0].as_deref().is_some_and(is_lane) {
            words.rotate_right(1);
        }
        words
    }

    fn reload(&self, run: &Run) -> Result<Run> {
        let is_it = |other: &Run| other.id == run.id;
        let found = match self.store.load(&run.name)?.filter(is_it) {
            Some(live) => Some(self.caller.relocate(live)),
            None => self.cleaned(|entry| entry.name == run.name)?.into_iter().find(is_it),
        };
        found.ok_or_else(|| Error::Unknown { kind: Kind::Run, name: run.name.to_string(), close: Vec::new() })
    }

    fn named(&self, name: &RunName) -> Result<Run> {
        let live = match self.store.load(name)?.map(|run| self.caller.relocate(run)) {
            Some(run) if self.caller.owns(&run) => return Ok(run),
            foreign => foreign,
        };
        let mut cleaned = self.cleaned(|entry| entry.name == *name)?;
        if let Some(run) = cleaned.iter().find(|run| self.caller.owns(run)).cloned().or(live) {
            return Ok(run);
        }
        // The newest of several is a safe guess only within one repository.
        if cleaned.iter().any(|run| run.checkout() != cleaned[0].checkout()) {
            return Err(several(&cleaned));
        }
        if cleaned.is_empty() { self.with_id(name) } else { Ok(cleaned.swap_remove(0)) }
    }

    fn with_id(&self, id: &str) -> Result<Run> {
        let mut all: Vec<_> = self.live()?.into_iter().flatten().collect();
        if all.iter().all(|run| run.id != id) {
            all.extend(self.cleaned(|_| true)?);
        }
        all.iter().find(|run| run.id == id).cloned().ok_or_else(|| {
            let close = models::suggest(id, &all.iter().map(|run| &*run.name).collect::<Vec<_>>());
            Error::Unknown { kind: Kind::Run, name: id.to_owned(), close }
        })
    }

    /// Newest first, without those that cannot be read.
    fn cleaned(&self, is_wanted: impl Fn(&Archived) -> bool) -> Result<Vec<Run>> {
        let entries = self.store.archived()?.into_iter().rev().filter(is_wanted);
        Ok(entries.filter_map(|entry| self.load_cleaned(&entry).ok()).collect())
    }

    /// Inside a lane, that is the lane's run.
    fn only_live(&self) -> Result<Run> {
        let around = self.store.run_around(&self.cx.host.cwd);
        let live = self.live()?.into_iter().flatten();
        self.only(live.filter(|run| around.as_ref().is_none_or(|name| *name == run.name)).collect())
    }

    fn only(&self, mut runs: Vec<Run>) -> Result<Run> {
        runs.retain(|run| self.caller.owns(run));
        if runs.len() > 1 { Err(several(&runs)) } else { runs.pop().ok_or(Error::NoRun) }
    }
}

fn require_live(run: Run) -> Result<Run> {
    if run.is_archived() { Err(Error::RunCleaned(run.name.to_string())) } else { Ok(run) }
}

fn several(runs: &[Run]) -> Error {
    const SHOWN: usize = 10;
    let describe = |run: &Run| format!("  {}  {}  {}", run.id, run.name, run.checkout().display());
    Error::SeveralRuns(runs.iter().take(SHOWN).map(describe).collect())
}

/// Launches under a few words of the task, with a number if those are taken, as by another race at the same moment.
pub(super) fn under_a_free_name<T>(task: &str, launch: impl Fn(String) -> Result<T>) -> Result<T> {
    const MOST_TRIES: usize = 100;
    let name = plan::run_name_for(task);
    let mut launched = launch(name.clone());
    for number in 2..=MOST_TRIES {
        let Err(
            Error::RunExists(_)
            | Error::SessionExists(_)
            | Error::NameTaken { .. }
            | Error::BranchExists(_)
            | Error::PathExists(_),
        ) = launched
        else {
            break;
        };
        launched = launch(format!("{name}-{number}"));
    }
    launched
}
