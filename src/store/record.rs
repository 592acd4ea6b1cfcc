//! The run's record, as it is stored. Every later release must be able to read what this one writes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::run::PROMPT_FILE;
use super::{Race, migration};
use crate::error::{Error, Problem, Result};
use crate::evidence::Shortcomings;
use crate::files;
use crate::names::{CommitId, LaneName, ModelId, RunName, TreeId};

/// The fields that another release wrote and this one does not know. They are written back as they came.
pub type UnknownFields = serde_json::Map<String, Value>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u64,
    /// Tells this run from others that have had its name.
    pub id: String,
    pub name: RunName,
    pub created_at: u64,
    /// Where the launch was called.
    pub cwd: PathBuf,
    /// Absent until the first window exists, and so after a launch that was killed before then.
    #[serde(rename = "basis")]
    pub repo: Option<Repo>,
    /// Whether the base is a snapshot of the user's uncommitted work.
    pub includes_changes: bool,
    pub tmux_socket: Option<PathBuf>,
    pub agent: Option<String>,
    pub auto_approve: bool,
    pub setup: Option<String>,
    /// Where `setup` runs, below the top of a worktree.
    #[serde(default)]
    pub setup_folder: PathBuf,
    /// The user's virtualenv that was active at the launch, for callers that have none.
    pub virtualenv: Option<PathBuf>,
    /// In place of the usual standing instructions.
    pub instructions: Option<String>,
    /// The user has turned off the rules that keep an agent to its lane.
    #[serde(default)]
    pub is_unguarded: bool,
    #[serde(default)]
    pub caps: Caps,
    #[serde(default)]
    pub is_sandboxed: bool,
    /// The sandbox cannot give lanes a git folder of their own, and lets them write to the user's.
    #[serde(default)]
    pub shares_git: bool,
    /// A lane is in its program's own sandbox, which the user may let it leave.
    #[serde(default)]
    pub has_own_sandboxes: bool,
    #[serde(default)]
    pub is_windowless: bool,
    pub origin: Option<Origin>,
    /// The files that go with the task.
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// With one, `setup` and `check` are `auto` where the settings have none.
    pub race: Option<Race>,
    pub lanes: Vec<LaneRecord>,
    /// Oldest first, without those that were undone.
    pub picks: Vec<Pick>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// The conversation in opencode that launched a run, and is to hear its verdict.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub conversation: String,
    /// Whether the lanes begin with a copy of it.
    pub is_copied: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Attachment {
    /// In the record, relative to the run's own folder.
    pub file: PathBuf,
    /// What the model is told that it is called.
    pub name: String,
    pub mime: String,
}

/// For each lane, its subagents included.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Caps {
    pub dollars: Option<f64>,
    pub minutes: Option<f64>,
}

/// What a run rests on. The launch learns all of it in one step, before any agent starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repo {
    /// The top of the checkout that the run was launched from.
    pub root: PathBuf,
    /// The git folder that all its worktrees share.
    pub git_dir: PathBuf,
    /// Where agents start, below the top of a worktree.
    #[serde(default)]
    pub folder: PathBuf,
    /// The commit that every lane's work is measured from.
    pub base: CommitId,
    /// The major version of the opencode that holds the conversations, once a lane has one.
    pub opencode: Option<u8>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// A lane's work brought home. It is written ahead of the change, so that half of one can be undone too.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    pub lane: LaneName,
    /// The checkout after the pick, on a parent that is the checkout before it; or the tip of `branch`.
    pub commit: CommitId,
    pub branch: Option<String>,
    /// An undo found none of it in the checkout. It may be in a stash, so it is passed over and not forgotten.
    #[serde(default)]
    pub was_absent: bool,
    /// The commits of the earlier picks that it took back. Its commit's second parent is the checkout without them.
    #[serde(default)]
    pub replaces: Vec<CommitId>,
    /// The commit that it made on the user's branch.
    pub made: Option<CommitId>,
    /// Where that commit was refused, the checkout after the pick and before any hook changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<CommitId>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaneRecord {
    pub name: LaneName,
    pub model: ModelId,
    pub port: u16,
    /// The commit that its branch begins at. With none, that is the run's base.
    pub start: Option<CommitId>,
    /// The file with its task, below the run's own folder. Lanes with one task share one.
    pub prompt: Option<PathBuf>,
    /// The lane whose work it began with.
    pub parent: Option<LaneName>,
    pub stage: Stage,
    /// Why the lane could not be started.
    pub error: Option<Problem>,
    /// What `clean` kept of it.
    pub kept: Option<Kept>,
    /// Its work as it was before each revision. The user knows them as `LANE@1` and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Version>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    /// The work, on the commit that it started from.
    pub commit: CommitId,
    /// The run's base with that work.
    pub tree: TreeId,
    pub shortcomings: Shortcomings,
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

/// A worktree in terms of git objects, which the repository keeps until the run is pruned.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    /// The tip of the lane's own branch.
    pub tip: Option<CommitId>,
    /// That branch was checked out elsewhere, so `clean` left it.
    pub branch_stayed: bool,
    /// The worktree's own folder was moved among the lane's files, so its files are not made from `files`.
    #[serde(default)]
    pub is_whole: bool,
    pub head: CommitId,
    /// The branch that was checked out, which need not be the lane's.
    pub head_branch: Option<String>,
    pub files: TreeId,
    pub staged: TreeId,
    /// The index's unmerged entries, each under a folder named for its stage.
    pub conflicts: Option<TreeId>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl Record {
    pub const VERSION: u64 = 3;

    /// Whether each lane has a git folder of its own. If not, the user's is watched.
    pub fn has_views(&self) -> bool {
        self.is_sandboxed && !self.shares_git && !cfg!(target_os = "macos")
    }

    /// The picks that no later one has replaced, oldest first.
    pub fn standing_picks(&self) -> impl DoubleEndedIterator<Item = &Pick> {
        self.picks.iter().filter(|pick| !self.picks.iter().any(|later| later.replaces.contains(&pick.commit)))
    }

    /// An older record is migrated in memory. The file changes only when the run does.
    pub(super) fn read(file: &Path) -> Result<Option<Self>> {
        let Some(text) = files::read(file)? else { return Ok(None) };
        let damaged = |problem: String| Error::DamagedRecord { file: file.into(), problem };
        let mut stored: UnknownFields =
            serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
        let version = stored.get("version").and_then(Value::as_u64).filter(|version| *version > 0);
        let version = version.ok_or_else(|| damaged("it has no version".into()))?;
        if version > Self::VERSION {
            return Err(Error::NewerRecord { file: file.into(), version });
        }
        if version < 2 {
            migration::from_version_1(&mut stored, file.with_file_name(PROMPT_FILE).exists());
        }
        if version < 3 {
            migration::from_version_2(&mut stored);
        }
        serde_json::from_value(stored.into()).map_err(|error| damaged(error.to_string()))
    }
}

impl LaneRecord {
    pub fn planned(name: LaneName, model: ModelId, start: Option<CommitId>, has_prompt: bool) -> Self {
        Self {
            name,
            model,
            port: 0,
            start,
            prompt: has_prompt.then(|| PROMPT_FILE.into()),
            parent: None,
            stage: Stage::Planned,
            error: None,
            kept: None,
            versions: Vec::new(),
            unknown: UnknownFields::new(),
        }
    }
}

impl Stage {
    /// Whether the lane's work is in what `clean` kept, and not in a worktree.
    pub fn is_put_away(self) -> bool {
        matches!(self, Self::Cleaned | Self::Restoring)
    }
}
