//! What an agent says about its lane, in terms that all agents share.

use serde::{Deserialize, Serialize};

use super::Asked;
use crate::files;
use crate::store::{self, Lane};

/// In characters.
pub const LAST_WORDS: usize = 2000;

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
    /// The user has it in its program's own screen, where we see nothing but the time.
    OwnScreen,
    /// It has failed, in that it was stopped at one of its caps.
    CostCap,
    TimeCap,
}

/// Figures cover the conversation and its subagents. Times are milliseconds since 1970.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, rename_all = "camelCase")]
pub struct AgentReport {
    pub state: Option<State>,
    pub detail: Option<Detail>,
    /// When a request that failed is made again.
    pub retry_at: Option<u64>,
    pub conversation: Option<String>,
    pub answered_by: Option<String>,
    /// The level of reasoning that opencode 1 chose, which follow-ups keep.
    pub variant: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    pub began_at: Option<u64>,
    pub ended_at: Option<u64>,
    /// When its latest turn began, and how long it has been idle between turns.
    pub turn_began_at: Option<u64>,
    #[cfg_attr(test, ts(as = "Option<u64>", optional))]
    pub rested: u64,
    /// The beginning of its last answer.
    pub last_words: Option<String>,
    /// All of that, on its way to a file of its own.
    #[serde(skip)]
    pub answer: Option<String>,
    pub asked: Option<Asked>,
    pub error: Option<String>,
    /// A message has yet to be taken up.
    #[cfg_attr(test, ts(skip))]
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

    /// opencode counts from zero. It stays there until a provider has said what it used, and for a model
    /// with no price its cost does for good.
    pub fn without_empty_figures(self) -> Self {
        Self {
            cost: self.cost.filter(|&cost| cost > 0.0),
            tokens: self.tokens.filter(|&tokens| tokens > 0),
            ..self
        }
    }

    /// A stored run may have no more than the last words.
    pub fn whole_answer(lane: Lane) -> Option<String> {
        files::read(&lane.files().answer()).ok().flatten().or_else(|| Self::last(lane).last_words)
    }

    pub fn are_last_words_cut(&self) -> bool {
        self.last_words.as_ref().is_some_and(|words| words.encode_utf16().count() >= LAST_WORDS)
    }

    pub fn seconds(&self, state: State) -> Option<f64> {
        let end =
            if matches!(state, State::Working | State::NeedsInput) { store::now() } else { self.ended_at? };
        Some(end.checked_sub(self.began_at?)?.saturating_sub(self.rested) as f64 / 1000.0)
    }
}
