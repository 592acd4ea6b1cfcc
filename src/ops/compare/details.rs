//! What a page shows beyond the comparison itself: the task, the diffs and the logs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::agent::AgentReport;
use crate::contest::{Attempt, Attempts, Role};
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::git::{DiffLimits, Git, Patch};
use crate::names::LaneName;

/// In bytes. They keep the page, and our memory, to a few megabytes.
const FOR_ONE_FILE: usize = 512 << 10;
const FOR_ALL_DIFFS: usize = 4 << 20;
const FOR_ONE_LOG: usize = 16 << 10;

pub struct Details {
    pub task: Option<String>,
    /// For each distinct result, under its first lane's name.
    pub patches: BTreeMap<LaneName, Vec<(Role, Patch)>>,
    pub answers: BTreeMap<LaneName, String>,
    /// The end of each cell's log.
    pub logs: BTreeMap<PathBuf, String>,
}

impl Details {
    pub(super) fn gather<'a>(
        cx: &Context,
        attempts: &Attempts,
        logs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let git = Git::of(cx, &attempts.run)?;
        let limits = DiffLimits { each: FOR_ONE_FILE, all: FOR_ALL_DIFFS / attempts.distinct.len().max(1) };
        let patches = |attempt: &Attempt| {
            let patches = git.patches(&attempt.from, &attempt.to, limits, None)?;
            Ok((
                attempt.lanes[0].clone(),
                patches.into_iter().map(|patch| (attempt.role_of(&patch), patch)).collect(),
            ))
        };
        let log = |file: &PathBuf| Ok((file.clone(), end_of(&files::read(file)?.unwrap_or_default())));
        Ok(Self {
            task: attempts.task.clone(),
            patches: attempts.distinct.iter().map(patches).collect::<Result<_>>()?,
            answers: attempts
                .run
                .each_lane()
                .filter_map(|lane| Some((lane.name.clone(), AgentReport::whole_answer(lane)?)))
                .collect(),
            logs: logs.map(log).collect::<Result<_>>()?,
        })
    }
}

fn end_of(log: &str) -> String {
    match log.len().saturating_sub(FOR_ONE_LOG) {
        0 => log.to_owned(),
        start => format!("[{start} bytes left out]\n{}", String::from_utf8_lossy(&log.as_bytes()[start..])),
    }
}
