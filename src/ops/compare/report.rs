//! All that there is to say of a comparison.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::compare::answers_of;
use crate::error::Result;
use crate::evidence::Evidence;
use crate::exec::Context;
use crate::files;
use crate::git::{DiffLimits, Git, Patch};
use crate::lane::{Windows, changes_to_repository};
use crate::names::{CommitId, LaneName, RunName};
use crate::ops::view::{LaneView, RunView};
use crate::store::Run;
use crate::verdict::Verdict;

/// In bytes. They keep the page, and our memory, to a few megabytes.
const FOR_ONE_FILE: usize = 512 << 10;
const FOR_ALL_DIFFS: usize = 4 << 20;

pub struct Report {
    pub name: RunName,
    pub base: CommitId,
    /// The folder of the checks' logs.
    pub logs: PathBuf,
    pub lanes: Vec<LaneView>,
    pub evidence: Evidence,
    pub verdict: Verdict,
    /// How many checks ran, as against being known from an earlier comparison.
    pub checks_run: usize,
    /// What has changed in a watched repository.
    pub warnings: Vec<String>,
    pub wants_details: bool,
    pub page: Option<Page>,
}

/// What a page shows beyond the comparison itself.
pub struct Page {
    pub file: PathBuf,
    pub is_to_be_opened: bool,
    pub task: Option<String>,
    /// For each distinct result, under its first lane's name.
    pub patches: BTreeMap<LaneName, Vec<Patch>>,
    pub answers: BTreeMap<LaneName, String>,
}

impl Report {
    pub fn new(cx: &Context, run: &Run, evidence: Evidence, checks_run: usize) -> Result<Self> {
        Ok(Self {
            name: run.name.clone(),
            base: run.repo()?.base.clone(),
            logs: run.checks_folder(),
            lanes: RunView::observed(cx, run, &Windows::of(cx, run)?)?.lanes,
            verdict: Verdict::of(&evidence),
            evidence,
            checks_run,
            warnings: changes_to_repository(cx, run),
            wants_details: false,
            page: None,
        })
    }

    pub fn with_page(self, cx: &Context, file: Option<PathBuf>) -> Result<Self> {
        let Some(file) = file else { return Ok(self) };
        cx.progress("Writing the page");
        let run = crate::ops::runs::Runs::of(cx)?.find(Some(&self.name))?;
        let git = Git::of(cx, &run)?;
        let candidates = &self.evidence.table.candidates;
        let limits = DiffLimits { each: FOR_ONE_FILE, all: FOR_ALL_DIFFS / candidates.len().max(1) };
        let patches = candidates
            .iter()
            .map(|one| Ok((one.lanes[0].clone(), git.patches(&one.from, &one.to, limits, None)?)));
        let page = Page {
            file,
            is_to_be_opened: false,
            task: files::read(&run.prompt_file())?,
            patches: patches.collect::<Result<_>>()?,
            answers: answers_of(run.each_lane()),
        };
        Ok(Self { page: Some(page), ..self })
    }
}
