//! One question to a model that may read and search its folder, and do nothing else.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Problem};
use crate::names::ModelId;
use crate::store::Attachment;

pub const TIME_TO_REPLY: Duration = Duration::from_secs(600);

pub struct Question<'a> {
    pub model: &'a ModelId,
    /// The top of a repository of its own. The folder above it has the project's untracked opencode settings.
    pub folder: &'a Path,
    /// The dollars past which it is interrupted.
    pub budget: Option<f64>,
    pub text: &'a str,
    pub pictures: &'a [Attachment],
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub cost: Option<f64>,
    /// Why there is no answer, though something may have been paid.
    #[serde(skip)]
    pub error: Option<Problem>,
}

pub fn over_budget() -> Error {
    Error::Agent("It has met the cap on cost.".into())
}
