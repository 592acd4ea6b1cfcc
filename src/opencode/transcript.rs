//! Begins a lane's conversation with a copy of the user's, in opencode 2.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::service::Service;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::Relocation;
use crate::store::{self, Lane};

/// The rest note a change of model, agent or folder, which must not carry over.
const SPOKEN: [&str; 6] = ["user", "assistant", "synthetic", "compaction", "shell", "skill"];
/// The part of a message's id that sorts it by time.
const SORTING_PART: usize = 16;

#[derive(Deserialize)]
struct Transcript {
    info: Value,
    messages: Vec<Value>,
}

/// `own` describes the new conversation, which has cost nothing yet.
pub(super) fn copy(cx: &Context, from: &str, lane: Lane, mut own: Value) -> Result<()> {
    let path = format!("/api/experimental/session/{}/export", utf8_percent_encode(from, NON_ALPHANUMERIC));
    let transcript = Service(cx)
        .get(&path)?
        .ok_or_else(|| Error::Service("it cannot export that conversation.".into()))?;
    let Transcript { info, mut messages } = transcript;
    let mut relocation = Relocation::default();
    relocation.add(lane.run.checkout(), &lane.path());
    messages.retain(|message| SPOKEN.iter().any(|kind| message["type"] == *kind));
    for message in &mut messages {
        relocate(message, &relocation);
        let sorting: String = message["id"].as_str().unwrap_or("").chars().take(SORTING_PART).collect();
        message["id"] = format!("{sorting}mm{}", store::random_id()).into();
        // It names a state of the user's checkout, to which the lane's undo would return.
        if let Some(fields) = message.as_object_mut() {
            fields.remove("snapshot");
        }
    }
    own["projectID"] = info["projectID"].clone();
    own["cost"] = 0.into();
    own["tokens"] = json!({ "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } });
    own["time"] = json!({ "created": store::now(), "updated": store::now() });
    let body = json!({ "location": own["location"], "info": own, "messages": messages });
    Service(cx).must("copy the conversation", "POST", "/api/experimental/session/import", &body)
}

fn relocate(value: &mut Value, relocation: &Relocation) {
    match value {
        Value::String(text) => *text = relocation.apply(text),
        Value::Array(items) => {
            for item in items {
                relocate(item, relocation);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                relocate(field, relocation);
            }
        }
        _ => {}
    }
}
