//! What an agent asks of the user. It may put several questions in one request, and they are answered in turn.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::store::Lane;

/// What a lane that needs input is waiting for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub id: String,
    /// Whether it is to be allowed or denied, as against answered in words.
    pub is_permission: bool,
    pub text: String,
    /// Where it asks to edit, the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub diff: Option<String>,
    /// The answers that it offers.
    pub choices: Vec<String>,
    /// The questions that come once this one is answered.
    #[serde(default)]
    pub following: Vec<Inquiry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Inquiry {
    pub text: String,
    pub choices: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Response {
    Allow,
    Deny,
    /// Denies a permission, and says why.
    Reason(String),
    /// One for each question.
    Answers(Vec<String>),
}

/// The answers that wait for the last question of their request.
#[derive(Default, Serialize, Deserialize)]
struct Answered {
    request: String,
    answers: Vec<String>,
}

impl Asked {
    pub fn questions(request: String, mut questions: Vec<Inquiry>) -> Self {
        let following = questions.split_off(questions.len().min(1));
        let Inquiry { text, choices } = questions.pop().unwrap_or_default();
        Self { id: request, is_permission: false, diff: None, text, choices, following }
    }

    /// The beginning of its diff, to go below it.
    pub fn diff_in_brief(&self) -> String {
        const SHOWN: usize = 30;
        let lines = Vec::from_iter(self.diff.iter().flat_map(|diff| diff.lines()));
        let more = (lines.len() > SHOWN).then(|| format!("\n  [{} more lines]", lines.len() - SHOWN));
        lines.iter().take(SHOWN).map(|line| format!("\n  {line}")).chain(more).collect()
    }

    /// The agent's own id for the request. Each later question has a number after it, so that an answer
    /// meant for one cannot land on the next.
    pub fn request(&self) -> &str {
        self.id.split_once('#').map_or(&self.id, |(request, _)| request)
    }

    /// The first question of the request that has no answer yet.
    pub fn unanswered(self, lane: Lane) -> Self {
        match self.answers_so_far(lane).len() {
            done if done == 0 || done > self.following.len() => self,
            done => Self::questions(format!("{}#{}", self.id, done + 1), self.following[done - 1..].to_vec()),
        }
    }

    /// Returns the response to the whole request, once this was its last question.
    pub fn answer(&self, lane: Lane, text: String) -> Result<Option<Response>> {
        let mut answers = self.answers_so_far(lane);
        answers.push(text);
        if self.following.is_empty() {
            return Ok(Some(Response::Answers(answers)));
        }
        files::write_json(&lane.files().answered(), &Answered { request: self.request().into(), answers })?;
        Ok(None)
    }

    fn answers_so_far(&self, lane: Lane) -> Vec<String> {
        let answered = files::read_json::<Answered>(&lane.files().answered());
        answered.filter(|answered| answered.request == self.request()).unwrap_or_default().answers
    }
}

impl std::fmt::Display for Asked {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.is_permission, &self.choices[..]) {
            (true, _) => write!(formatter, "Asks permission for {}", self.text)?,
            (false, []) => write!(formatter, "Asks: {}", self.text)?,
            (false, choices) => write!(formatter, "Asks: {} ({})", self.text, choices.join(" / "))?,
        }
        match self.following.len() {
            0 => Ok(()),
            more => write!(formatter, " [{more} more to come]"),
        }
    }
}
