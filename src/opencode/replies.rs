//! What opencode 2's service says, as far as we read it. A field that is not an `Option` must be there,
//! so that one which opencode renames is an error, and never reads as idle or free.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agent::{Asked, Inquiry};

#[derive(Debug, Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub cost: f64,
    pub tokens: Tokens,
    /// Of its last turn.
    pub outcome: Option<TurnEnd>,
    pub time: Times,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum TurnEnd {
    Succeeded,
    Failed,
    Interrupted,
}

#[derive(Debug, Deserialize)]
pub(super) struct Times {
    pub created: u64,
    /// When a session's last turn began, and when one last ended.
    pub busy: Option<u64>,
    pub idle: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: CachedTokens,
}

#[derive(Debug, Deserialize)]
struct CachedTokens {
    read: u64,
    write: u64,
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.input + self.output + self.reasoning + self.cache.read + self.cache.write
    }
}

/// A message that has yet to be taken up.
#[derive(Debug, Deserialize)]
pub(super) struct Queued {
    pub id: String,
    pub time: Times,
}

/// A command that is running.
#[derive(Debug, Deserialize)]
pub(super) struct RunningCommand {
    pub metadata: CommandOwner,
}

#[derive(Debug, Deserialize)]
pub(super) struct CommandOwner {
    #[serde(rename = "sessionID")]
    pub session: Option<String>,
}

/// One step of the model's.
#[derive(Debug, Deserialize)]
pub(super) struct Assistant {
    pub time: Times,
    pub model: ModelRef,
    content: Vec<Content>,
    pub finish: Option<String>,
    pub error: Option<Fault>,
    /// The request failed, and will be made again.
    pub retry: Option<Retry>,
}

impl Assistant {
    pub fn words(&self) -> Option<String> {
        let texts = self.content.iter().filter_map(|part| match part {
            Content::Text { text } => Some(text.as_str()).filter(|text| !text.is_empty()),
            Content::Tool { .. } | Content::Other => None,
        });
        Some(Vec::from_iter(texts).join("\n\n")).filter(|text| !text.is_empty())
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Retry {
    pub at: Option<f64>,
    pub error: Fault,
}

#[derive(Debug, Deserialize)]
pub(super) struct Permission {
    pub id: String,
    action: String,
    resources: Vec<String>,
    source: Option<PermissionSource>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Debug, Deserialize)]
struct PermissionSource {
    /// That of the tool's call.
    id: Option<String>,
}

impl Permission {
    /// For a shell line the resources are its commands, without what joins or redirects them. The line
    /// itself is in the call, among the `latest` answers.
    pub fn asked(self, latest: &[Assistant]) -> Asked {
        let call = self.source.and_then(|source| source.id);
        let line = latest.iter().flat_map(|answer| &answer.content).find_map(|part| match part {
            Content::Tool { id, state } if Some(id) == call.as_ref() => state["input"]["command"].as_str(),
            _ => None,
        });
        let what = match line {
            Some(line) if self.action == "shell" => line.to_owned(),
            _ => self.resources.join(", "),
        };
        Asked {
            id: self.id,
            is_permission: true,
            text: format!("{}: {what}", self.action),
            diff: self.metadata["files"]
                .as_array()
                .map(|all| all.iter().filter_map(|file| file["patch"].as_str()).collect()),
            ..Asked::default()
        }
    }
}

/// One or more questions.
#[derive(Debug, Deserialize)]
pub(super) struct Form {
    pub id: String,
    title: String,
    fields: Vec<FormField>,
}

#[derive(Debug, Deserialize)]
struct FormField {
    key: String,
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
    description: Option<String>,
    #[serde(default)]
    options: Vec<FormOption>,
}

#[derive(Debug, Deserialize)]
struct FormOption {
    label: String,
}

impl Form {
    /// The body of a reply with an answer for each field.
    pub fn filled(self, answers: &[String]) -> Value {
        let mut filled = Map::new();
        for (field, text) in self.fields.into_iter().zip(answers) {
            filled.insert(field.key, if field.kind == "multiselect" { json!([text]) } else { json!(text) });
        }
        json!({ "answer": filled })
    }
}

impl From<Form> for Asked {
    fn from(Form { id, title, fields }: Form) -> Self {
        let questions = fields.into_iter().map(|field| Inquiry {
            text: field.description.or(field.title).unwrap_or(title.clone()),
            choices: field.options.into_iter().map(|option| option.label).collect(),
        });
        Self::questions(id, questions.collect())
    }
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Content {
    Text {
        text: String,
    },
    Tool {
        id: String,
        state: Value,
    },
    #[serde(other)]
    Other,
}

/// Anything that may carry an error, a message of any kind among them.
#[derive(Debug, Deserialize)]
pub(super) struct Failing {
    pub error: Option<Fault>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Fault {
    pub message: String,
    pub status: Option<u16>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ModelRef {
    #[serde(rename = "providerID")]
    provider: String,
    id: String,
    variant: Option<String>,
}

impl std::fmt::Display for ModelRef {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let variant = self.variant.as_ref().filter(|name| *name != "default").map(|name| format!("#{name}"));
        write!(formatter, "{}/{}{}", self.provider, self.id, variant.unwrap_or_default())
    }
}
