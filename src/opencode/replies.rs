//! What opencode 2's service says, as far as we read it. A field that is not an `Option` must be there,
//! so that one which opencode renames is an error, and never reads as idle or free.

use serde::Deserialize;

use super::Asked;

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
    pub retry: Option<Failing>,
}

impl Assistant {
    pub fn words(&self) -> Option<String> {
        let texts = self.content.iter().filter_map(|part| match part {
            Content::Text { text } => Some(text.as_str()).filter(|text| !text.is_empty()),
            Content::Other => None,
        });
        Some(Vec::from_iter(texts).join("\n\n")).filter(|text| !text.is_empty())
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Permission {
    id: String,
    action: String,
    resources: Vec<String>,
}

impl From<Permission> for Asked {
    fn from(Permission { id, action, resources }: Permission) -> Self {
        Self {
            id,
            is_permission: true,
            text: format!("{action}: {}", resources.join(", ")),
            choices: Vec::new(),
        }
    }
}

/// One or more questions.
#[derive(Debug, Deserialize)]
pub(super) struct Form {
    pub id: String,
    title: String,
    pub fields: Vec<FormField>,
}

#[derive(Debug, Deserialize)]
pub(super) struct FormField {
    pub key: String,
    #[serde(rename = "type")]
    pub kind: String,
    title: Option<String>,
    description: Option<String>,
    #[serde(default)]
    options: Vec<FormOption>,
}

#[derive(Debug, Deserialize)]
struct FormOption {
    label: String,
}

impl From<Form> for Asked {
    fn from(Form { id, title, fields }: Form) -> Self {
        let choices =
            fields.iter().flat_map(|field| &field.options).map(|option| option.label.clone()).collect();
        let questions: Vec<_> = fields
            .into_iter()
            .map(|field| field.description.or(field.title).unwrap_or(title.clone()))
            .collect();
        Self { id, is_permission: false, text: questions.join("\n"), choices }
    }
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Content {
    Text {
        text: String,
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
