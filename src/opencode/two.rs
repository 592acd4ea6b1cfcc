//! opencode 2: a lane is a conversation on the shared service, and its window only shows it.

use std::path::PathBuf;

use serde_json::json;

use super::service::Service;
use super::{Invocation, Opencode, approval_flag};
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::host::Env;
use crate::store::{self, Lane};

pub(super) struct Two;

impl Opencode for Two {
    fn start(&self, cx: &Context, lane: Lane, prompt: Option<&str>, env: &Env) -> Result<Invocation> {
        let id = new_id("ses");
        files::write(&conversation_file(lane), &id)?;
        let model = &lane.model;
        // With a title of ours, opencode calls no other model to write one.
        let mut conversation = json!({
            "id": id,
            "title": format!("{}/{}", lane.run.name, lane.name),
            "model": { "providerID": model.provider(), "id": model.model() },
            "location": { "directory": lane.path() },
        });
        if let Some(variant) = model.variant() {
            conversation["model"]["variant"] = variant.into();
        }
        if let Some(agent) = &lane.run.agent {
            conversation["agent"] = agent.as_str().into();
        }
        Service(cx).must("create the conversation", "POST", "/api/session", &conversation)?;
        let held = prompt.map(|text| post(cx, &id, text, false)).transpose()?;
        invocation(cx, lane, &id, held, env)
    }

    fn discard(&self, cx: &Context, lane: Lane) -> Result<()> {
        if let Some(id) = files::read(&conversation_file(lane))? {
            Service(cx).change("DELETE", &format!("/api/session/{id}"), None)?;
        }
        Ok(())
    }
}

/// Gives the conversation the lane's environment, and says how to show it and to release `held`.
fn invocation(cx: &Context, lane: Lane, id: &str, held: Option<String>, env: &Env) -> Result<Invocation> {
    let path = format!("/api/session/{id}/environment");
    Service(cx).must("set the lane's environment", "PUT", &path, &json!({ "variables": env }))?;
    let release = |message| {
        let path = format!("/api/session/{id}/inbox/{message}");
        ["api", "PATCH", &path, "-d", r#"{"delivery":"steer"}"#].map(String::from).into()
    };
    Ok(Invocation {
        arguments: ["--session", id].map(String::from).into_iter().chain(approval_flag(lane)).collect(),
        go_ahead: held.map(release),
        ..Invocation::default()
    })
}

/// Queues a message and returns its id. Unless `wake` is set, it waits there until it is released.
fn post(cx: &Context, id: &str, text: &str, wake: bool) -> Result<String> {
    let message = new_id("msg");
    let body = json!({ "id": message, "text": text, "delivery": "queue", "resume": wake });
    Service(cx).must("send the prompt", "POST", &format!("/api/session/{id}/prompt"), &body)?;
    Ok(message)
}

fn conversation_file(lane: Lane) -> PathBuf {
    lane.own_folder().join("conversation")
}

/// In opencode's own form, which sorts by time.
fn new_id(kind: &str) -> String {
    format!("{kind}_{:012x}mm{}", (store::now() << 12) & 0xffff_ffff_ffff, store::random_id())
}
