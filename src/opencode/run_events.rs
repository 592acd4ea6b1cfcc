//! The lines that opencode 1 prints for `run --format json`, as far as we read them.

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct RunEvent {
    #[serde(rename = "sessionID")]
    pub session: String,
    #[serde(flatten)]
    pub kind: RunEventKind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum RunEventKind {
    Text {
        part: TextPart,
    },
    StepFinish {
        part: StepPart,
    },
    Error {
        error: RunError,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct TextPart {
    pub text: String,
}

#[derive(Deserialize)]
pub(super) struct StepPart {
    pub cost: f64,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct RunError {
    pub data: RunErrorData,
}

#[derive(Deserialize)]
pub(super) struct RunErrorData {
    pub message: String,
}
