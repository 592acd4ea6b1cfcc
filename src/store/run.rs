//! A run and its lanes: the record, and the places that follow from it.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Attachment, LaneFiles, LaneRecord, Lock, Record, Repo, Version};
use crate::error::{Error, Kind, Result};
use crate::host::{Env, LANE_VARIABLE, PORT_VARIABLE, RUN_VARIABLE};
use crate::names::CommitId;
use crate::{files, models, plan};

/// Where a repository holds what runs keep in it.
pub const REFS: &str = "refs/multi-model";
pub(super) const OWN_FOLDER: &str = ".run";
pub(super) const RECORD_FILE: &str = "run.json";
pub(super) const PROMPT_FILE: &str = "prompt";

/// A run as it stood when it was read.
#[derive(Debug, Clone)]
pub struct Run {
    pub(super) record: Record,
    folder: PathBuf,
    pub(super) own_folder: PathBuf,
}

impl Run {
    pub(super) fn live(folder: PathBuf, record: Record) -> Self {
        Self { record, own_folder: folder.join(OWN_FOLDER), folder }
    }

    pub(super) fn load(folder: PathBuf) -> Result<Option<Self>> {
        let record = Record::read(&folder.join(OWN_FOLDER).join(RECORD_FILE))?;
        Ok(record.map(|record| Self::live(folder, record)))
    }

    /// The folder that holds the worktrees.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The run's own files, outside every worktree.
    pub fn own_folder(&self) -> &Path {
        &self.own_folder
    }

    pub fn is_archived(&self) -> bool {
        !self.own_folder.starts_with(&self.folder)
    }

    /// The record on disk follows when the run is next changed.
    pub fn moved_to(mut self, root: PathBuf, git_dir: PathBuf) -> Self {
        if let Some(repo) = &mut self.record.repo {
            self.record.cwd = root.join(self.record.cwd.strip_prefix(&repo.root).unwrap_or("".as_ref()));
            repo.root = root;
            repo.git_dir = git_dir;
        }
        self
    }

    /// Fails for a run whose launch was killed before it started any agent.
    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().ok_or_else(|| Error::NoWorktree(self.lanes[0].name.to_string()))
    }

    /// Unknown only during a launch from `HEAD`, until the first worktree exists.
    pub fn base(&self) -> Option<&CommitId> {
        self.repo.as_ref().map(|repo| &repo.base).or(self.lanes[0].start.as_ref())
    }

    /// The user's checkout.
    pub fn checkout(&self) -> &Path {
        self.repo.as_ref().map_or(&self.cwd, |repo| &repo.root)
    }

    /// The folder that the run was launched from, relative to the checkout.
    pub fn start_folder(&self) -> &Path {
        self.repo.as_ref().map_or("".as_ref(), |repo| &repo.folder)
    }

    /// The file with the task that the run was launched on.
    pub fn prompt_file(&self) -> PathBuf {
        self.own_folder.join(PROMPT_FILE)
    }

    /// The task's attachments, by their full paths.
    pub fn attached(&self) -> Vec<Attachment> {
        let full = |one: &Attachment| Attachment { file: self.own_folder.join(&one.file), ..one.clone() };
        self.attachments.iter().map(full).collect()
    }

    pub fn record_file(&self) -> PathBuf {
        self.own_folder.join(RECORD_FILE)
    }

    /// Is there for as long as a comparison has worktrees and ports.
    pub fn scratch_folder(&self) -> PathBuf {
        self.own_folder.join("scratch")
    }

    /// Holds what the repository's hooks and stash were at the launch, where lanes share them.
    pub fn shared_folder(&self) -> PathBuf {
        self.own_folder.join("shared")
    }

    /// Lists the checkout's ignored files that the project cannot run without.
    pub fn needed_file(&self) -> PathBuf {
        self.own_folder.join("needed")
    }

    /// Holds the user's files as they were before and after each pick and undo.
    pub fn picks_folder(&self) -> PathBuf {
        self.own_folder.join("picks")
    }

    /// opencode 2 loads what is here for every folder below the run's.
    pub fn opencode_folder(&self) -> PathBuf {
        self.folder.join(".opencode")
    }

    /// Removes the run's folder, unless anybody else has put something there.
    pub(super) fn remove_folder(&self) {
        let _ = files::remove(&self.opencode_folder());
        let _ = std::fs::remove_dir(&self.folder);
    }

    /// Holds the checks' verdicts and logs, and the judge's answers.
    pub fn checks_folder(&self) -> PathBuf {
        self.own_folder.join("checks")
    }

    /// The requests that the user has allowed for the rest of the run.
    pub fn grants_file(&self) -> PathBuf {
        self.own_folder.join("grants")
    }

    /// The comparison as a page, where the user named no file for it.
    pub fn page_file(&self) -> PathBuf {
        self.own_folder.join("verdict.html")
    }

    /// Holds copies of the user's own tests that are not in the base.
    pub fn tests_folder(&self) -> PathBuf {
        self.own_folder.join("tests")
    }

    /// The name of a ref of this run's.
    pub fn ref_name(&self, what: &str) -> String {
        format!("{REFS}/{}-{}/{what}", self.name, self.id)
    }

    pub fn lane(&self, index: usize) -> Lane<'_> {
        Lane { run: self, index }
    }

    pub fn each_lane(&self) -> impl Iterator<Item = Lane<'_>> {
        (0..self.lanes.len()).map(|index| self.lane(index))
    }

    /// The lane that the user means: by its name, or as a model is meant, if only one lane has that model.
    pub fn find_lane(&self, name: &str) -> Result<Lane<'_>> {
        if let Some(lane) = self.each_lane().find(|lane| &*lane.name == name) {
            return Ok(lane);
        }
        let ids: Vec<_> = self.lanes.iter().map(|lane| &*lane.model).collect();
        let meant = models::meant(name, &ids);
        let lanes: Vec<_> = self.each_lane().filter(|lane| meant.contains(&&*lane.model)).collect();
        let close = match lanes[..] {
            [only] => return Ok(only),
            [] => models::suggest(name, &Vec::from_iter(self.lanes.iter().map(|lane| &*lane.name))),
            _ => lanes.iter().map(|lane| lane.name.to_string()).collect(),
        };
        Err(Error::Unknown { kind: Kind::Lane, name: name.to_owned(), close })
    }

    /// As [`Run::find_lane`], where `LANE@1` is the lane as it was before its first revision.
    pub fn find_version(&self, name: &str) -> Result<(Lane<'_>, Option<&Version>)> {
        let (lane, Some(number)) = split_version(name) else { return Ok((self.find_lane(name)?, None)) };
        let lane = self.find_lane(lane)?;
        let versions = &self.lanes[lane.index].versions;
        let version = versions.get(usize::from(number).wrapping_sub(1)).ok_or_else(|| {
            let close = (1..=versions.len()).map(|number| format!("{}@{number}", lane.name)).collect();
            Error::Unknown { kind: Kind::Lane, name: name.to_owned(), close }
        })?;
        Ok((lane, Some(version)))
    }

    pub fn require_lane(&self, name: Option<&str>) -> Result<Lane<'_>> {
        let names = || self.lanes.iter().map(|lane| lane.name.to_string()).collect();
        self.find_lane(name.ok_or_else(|| Error::NoLane(names()))?)
    }

    /// As [`Run::select`], for what only an agent can do. Lanes with none are passed over, and may not be named.
    pub fn select_agents(&self, names: &[String]) -> Result<Vec<Lane<'_>>> {
        let (agents, others): (Vec<_>, Vec<_>) =
            self.select(names)?.into_iter().partition(|lane| lane.model.has_agent());
        if agents.is_empty() || (!names.is_empty() && !others.is_empty()) {
            return Err(Error::NoAgent);
        }
        Ok(agents)
    }

    /// The lanes named, each once, or all of them when none is.
    pub fn select(&self, names: &[String]) -> Result<Vec<Lane<'_>>> {
        let named = names.iter().map(|name| Ok(self.find_lane(name)?.index)).collect::<Result<Vec<_>>>()?;
        Ok(self.each_lane().filter(|lane| named.is_empty() || named.contains(&lane.index)).collect())
    }
}

/// A model's id may end in `@` and a date, which is no such small number.
pub fn split_version(name: &str) -> (&str, Option<u8>) {
    name.rsplit_once('@')
        .and_then(|(lane, number)| Some((lane, Some(number.parse().ok()?))))
        .unwrap_or((name, None))
}

impl Deref for Run {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Lane<'a> {
    pub run: &'a Run,
    pub index: usize,
}

impl Lane<'_> {
    pub fn path(&self) -> PathBuf {
        self.run.folder.join(&*self.name)
    }

    /// Where its agent works.
    pub fn folder(&self) -> PathBuf {
        files::nearest_folder(&self.path(), self.run.start_folder())
    }

    pub fn branch(&self) -> String {
        plan::branch(&self.run.name, &self.name)
    }

    pub fn files(&self) -> LaneFiles {
        LaneFiles(self.run.own_folder.join("lanes").join(&*self.name))
    }

    pub fn prompt_file(&self) -> Option<PathBuf> {
        self.prompt.as_ref().map(|name| self.run.own_folder.join(name))
    }

    /// Unknown only for the first lane of a launch from `HEAD`, until its worktree exists.
    pub fn start(&self) -> Option<&CommitId> {
        self.start.as_ref().or(self.run.repo.as_ref().map(|repo| &repo.base))
    }

    /// Marks the lane's tmux panes and processes. It is plain ASCII, and no other lane ever has it.
    pub fn mark(&self) -> String {
        format!("{}-{}", self.run.id, self.index)
    }

    pub fn variables(&self) -> Env {
        self.run.variables(&self.name, self.port)
    }
}

impl Record {
    /// What a command that runs for `lane` is told about it.
    pub fn variables(&self, lane: &str, port: u16) -> Env {
        let variables =
            [(RUN_VARIABLE, &*self.name), (LANE_VARIABLE, lane), (PORT_VARIABLE, &port.to_string())];
        variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }
}

impl Deref for Lane<'_> {
    type Target = LaneRecord;

    fn deref(&self) -> &LaneRecord {
        &self.run.lanes[self.index]
    }
}

/// A run whose lock is held: the only way to change a record.
pub struct Locked {
    run: Mutex<Run>,
    _lock: Lock,
}

impl Locked {
    pub fn new(run: Run, lock: Lock) -> Self {
        Self { run: Mutex::new(run), _lock: lock }
    }

    pub fn get(&self) -> Run {
        self.run.lock().clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut run = self.run.lock();
        change(&mut run.record);
        files::write_json_durably(&run.record_file(), &run.record)
    }

    pub fn update_lane(&self, index: usize, change: impl FnOnce(&mut LaneRecord)) -> Result<()> {
        self.update(|record| change(&mut record.lanes[index]))
    }

    /// Gives up the right to change this run, and keeps the right to its name.
    pub(super) fn into_parts(self) -> (Run, Lock) {
        (self.run.into_inner(), self._lock)
    }

    /// Forgets a run that made nothing.
    pub fn discard(self) -> Result<()> {
        let run = self.run.into_inner();
        files::remove(&run.own_folder)?;
        run.remove_folder();
        Ok(())
    }
}
