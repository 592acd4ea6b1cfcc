//! What opencode says about a lane, in terms that both versions share.

use serde::{Deserialize, Serialize};

use crate::files;
use crate::store::{self, Lane};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Starting,
    Working,
    NeedsInput,
    Idle,
    Failed,
    Stopped,
    Unknown,
}

impl State {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Starting | Self::Working)
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// What a state does not say by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// It is working, and waits for its provider to take requests again.
    RateLimited,
    /// It is working, and its last request failed for another cause and is made again.
    Retrying,
    /// It is idle because somebody interrupted it, not because it had finished.
    Interrupted,
    /// Its turn has ended, and a command that it started will wake it.
    BackgroundCommand,
}

/// Figures cover the conversation and its subagents. Times are milliseconds since 1970.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentReport {
    pub state: Option<State>,
    pub detail: Option<Detail>,
    pub conversation: Option<String>,
    pub answered_by: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    pub began_at: Option<u64>,
    pub ended_at: Option<u64>,
    pub last_words: Option<String>,
    pub error: Option<String>,
    /// A message has yet to be taken up.
    pub pending: bool,
    /// The newest follow-up that was waiting when opencode 1 refused one. None is sent until there is a newer.
    pub parked: Option<String>,
    /// The state holds even if the lane's window is gone.
    #[serde(skip)]
    pub outlives_window: bool,
}

impl AgentReport {
    /// The last that was written down, however long ago.
    pub fn last(lane: Lane) -> Self {
        files::read_json::<Self>(&lane.files().report()).unwrap_or_default().without_empty_figures()
    }

    /// opencode counts from zero, and stays there until a provider has said what it used.
    pub(super) fn without_empty_figures(self) -> Self {
        if self.tokens == Some(0) { Self { cost: None, tokens: None, ..self } } else { self }
    }

    pub fn seconds(&self, state: State) -> Option<f64> {
        let end =
            if matches!(state, State::Working | State::NeedsInput) { store::now() } else { self.ended_at? };
        Some(end.checked_sub(self.began_at?)? as f64 / 1000.0)
    }
}
