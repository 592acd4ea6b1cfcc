//! The run's record, as it is stored. Every later release must be able to read what this one writes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Problem, Result};
use crate::files;
use crate::names::{CommitId, LaneName, ModelId, RunName, TreeId};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u64,
    /// Tells this run from others that have had its name.
    pub id: String,
    pub name: RunName,
    pub created_at: u64,
    /// Where the launch was called. It stands in for `repository` until that is known.
    pub cwd: PathBuf,
    pub repository: Option<Repository>,
    pub base: Option<CommitId>,
    /// Whether `base` is a snapshot of the user's uncommitted work.
    pub includes_changes: bool,
    /// The major version of the opencode that holds the conversations.
    pub opencode: Option<u8>,
    pub tmux_socket: Option<PathBuf>,
    pub agent: Option<String>,
    pub auto_approve: bool,
    pub setup: Option<String>,
    pub lanes: Vec<LaneRecord>,
    /// Oldest first, without those that were undone.
    pub picks: Vec<Pick>,
}

/// A lane's work brought home. It is written ahead of the change, so that half of one can be undone too.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    pub lane: LaneName,
    /// The checkout after the pick, on a parent that is the checkout before it; or the tip of `branch`.
    pub commit: CommitId,
    pub branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// The top of the checkout that the run was launched from.
    pub root: PathBuf,
    /// The git folder that all its worktrees share.
    pub git_dir: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaneRecord {
    pub name: LaneName,
    pub model: ModelId,
    pub port: u16,
    pub stage: Stage,
    /// Why the lane could not be started.
    pub error: Option<Problem>,
    /// What `clean` kept of it.
    pub kept: Option<Kept>,
}

/// How far a lane has come. It is written ahead of the step, so it may claim more than exists, never less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Nothing was made. A branch or folder of the lane's name is somebody else's.
    Planned,
    /// The branch and the folder are ours, and may be incomplete.
    Creating,
    /// The worktree is complete.
    Ready,
    /// `clean` has removed all that was ours.
    Cleaned,
    /// The branch and the folder are ours again, and may be incomplete; `kept` is still the truth.
    Restoring,
}

/// A worktree in terms of git objects, which a ref keeps alive.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    /// The tip of the lane's own branch.
    pub tip: Option<CommitId>,
    /// That branch was checked out elsewhere, so `clean` left it.
    pub branch_stayed: bool,
    pub head: CommitId,
    /// The branch that was checked out, which need not be the lane's.
    pub head_branch: Option<String>,
    pub files: TreeId,
    pub staged: TreeId,
    /// The index's unmerged entries, each under a folder named for its stage.
    pub conflicts: Option<TreeId>,
}

impl Record {
    pub const VERSION: u64 = 1;

    pub(super) fn read(file: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let Some(text) = files::read(file)? else { return Ok(None) };
        let damaged =
            |error: serde_json::Error| Error::DamagedRecord { file: file.into(), problem: error.to_string() };
        let Versioned { version } = serde_json::from_str(&text).map_err(damaged)?;
        if version > Self::VERSION {
            return Err(Error::NewerRecord { file: file.into(), version });
        }
        serde_json::from_str(&text).map_err(damaged)
    }
}

impl LaneRecord {
    pub fn planned(name: LaneName, model: ModelId) -> Self {
        Self { name, model, port: 0, stage: Stage::Planned, error: None, kept: None }
    }
}
