//! Reading and interrupting one conversation of opencode 2, with its subagents.

use std::path::Path;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::Value;

use super::service::Service;
use super::{AgentReport, Reply, State, TIME_TO_REPLY};
use crate::error::{Error, Result};
use crate::exec::Context;

const LAST_WORDS: usize = 2000;

pub(super) struct Conversation<'a> {
    service: Service<'a>,
    id: &'a str,
}

impl<'a> Conversation<'a> {
    pub fn new(cx: &'a Context, id: &'a str) -> Self {
        Self { service: Service(cx), id }
    }

    pub fn inbox(&self) -> Result<Vec<Value>> {
        self.service.list(&format!("/api/session/{}/inbox", self.id))
    }

    /// Asks in the order in which a message moves (queued, at work, done), so that none is missed between.
    pub fn report(&self) -> Result<Option<AgentReport>> {
        let inbox = self.inbox()?;
        let active = self.service.get("/api/session/active")?;
        let family = self.family()?;
        let Some(own) = family.first() else { return Ok(None) };
        let at_work: Vec<_> = family
            .iter()
            .filter_map(|member| member["id"].as_str())
            .filter(|id| !active[id].is_null())
            .collect();

        // What was queued before an interruption or a failure stays parked until somebody releases it.
        let ended_at = own["time"]["idle"].as_u64();
        let pending = inbox
            .iter()
            .any(|message| own["outcome"] == "succeeded" || message["time"]["created"].as_u64() > ended_at);
        let state = match own["outcome"].as_str() {
            _ if self.is_asking(&at_work)? => State::NeedsInput,
            _ if !at_work.is_empty() => State::Working,
            _ if pending => State::Starting,
            Some("failed") => State::Failed,
            _ => State::Idle,
        };

        let answers = self.messages("assistant", "desc", 3)?;
        let answered =
            answers.iter().find(|answer| answer["finish"].is_string() && answer["error"].is_null());
        let first = if answers.is_empty() { Vec::new() } else { self.messages("assistant", "asc", 1)? };
        let report = AgentReport {
            state: Some(state),
            detail: None,
            conversation: Some(self.id.to_owned()),
            answered_by: answered.and_then(|answer| model_id(&answer["model"])),
            cost: Some(family.iter().filter_map(|member| member["cost"].as_f64()).sum()),
            tokens: Some(family.iter().map(|member| total(&member["tokens"])).sum()),
            began_at: first.first().and_then(|answer| answer["time"]["created"].as_u64()),
            ended_at,
            last_words: answers.iter().find_map(words).map(|text| text.chars().take(LAST_WORDS).collect()),
            error: if state == State::Failed { Some(self.failure()?) } else { None },
            pending,
            outlives_window: false,
        };
        Ok(Some(report.without_empty_figures()))
    }

    /// Waits for the turn to end, and gives all of its last words.
    pub fn await_reply(&self) -> Result<Reply> {
        let began = Instant::now();
        loop {
            let report =
                self.report()?.ok_or_else(|| Error::Agent("The conversation was deleted.".into()))?;
            if let Some(message) = report.error {
                return Err(Error::Agent(message));
            }
            if report.state == Some(State::Idle) {
                let answers = self.messages("assistant", "desc", 1)?;
                return Ok(Reply { text: answers.iter().filter_map(words).collect(), cost: report.cost });
            }
            if began.elapsed() > TIME_TO_REPLY {
                return Err(Error::Agent(format!("No answer came in {} s.", TIME_TO_REPLY.as_secs())));
            }
            self.service.0.sleep(Duration::from_millis(300))?;
        }
    }

    /// Starts the service if it is down, or it would take the conversation up again when next it starts.
    pub fn interrupt(&self, folder: &Path) -> Result<()> {
        let interrupt =
            |id: &str| self.service.change("POST", &format!("/api/session/{id}/interrupt"), None).map(drop);
        interrupt(self.id)?;
        self.family()?
            .iter()
            .skip(1)
            .filter_map(|subagent| subagent["id"].as_str())
            .try_for_each(interrupt)?;
        // Asking about a folder that is gone would make the service create it.
        if folder.is_dir() {
            let location = format!(
                "location%5Bdirectory%5D={}",
                percent_encode(folder.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
            );
            // This ends the folder's background commands and servers, and has its settings read afresh.
            self.service.change("DELETE", &format!("/api/debug/location?{location}"), None)?;
        }
        Ok(())
    }

    /// The conversation itself, then its subagents and theirs.
    fn family(&self) -> Result<Vec<Value>> {
        let own = self.service.get(&format!("/api/session/{}", self.id))?;
        let mut family: Vec<_> = Some(own).filter(Value::is_object).into_iter().collect();
        let mut next = 0;
        while let Some(parent) = family.get(next).and_then(|member| member["id"].as_str()) {
            family.extend(self.service.list(&format!("/api/session?parentID={parent}&limit=200"))?);
            next += 1;
        }
        Ok(family)
    }

    fn is_asking(&self, ids: &[&str]) -> Result<bool> {
        for id in ids {
            for kind in ["permission", "form"] {
                if !self.service.list(&format!("/api/session/{id}/{kind}"))?.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn failure(&self) -> Result<String> {
        let latest = self.service.list(&format!("/api/session/{}/message?order=desc&limit=2", self.id))?;
        Ok(latest
            .iter()
            .find_map(|message| message["error"]["message"].as_str())
            .unwrap_or("The turn failed.")
            .to_owned())
    }

    fn messages(&self, kind: &str, order: &str, limit: u8) -> Result<Vec<Value>> {
        self.service
            .list(&format!("/api/session/{}/message?type={kind}&order={order}&limit={limit}", self.id))
    }
}

fn model_id(model: &Value) -> Option<String> {
    let variant = model["variant"].as_str().filter(|&name| name != "default").map(|name| format!("#{name}"));
    Some(format!(
        "{}/{}{}",
        model["providerID"].as_str()?,
        model["id"].as_str()?,
        variant.unwrap_or_default()
    ))
}

fn total(tokens: &Value) -> u64 {
    let kinds = ["/input", "/output", "/reasoning", "/cache/read", "/cache/write"];
    kinds.iter().filter_map(|kind| tokens.pointer(kind)?.as_u64()).sum()
}

fn words(answer: &Value) -> Option<&str> {
    let text = answer["content"].as_array()?.iter().rfind(|part| part["type"] == "text")?["text"].as_str()?;
    (!text.is_empty()).then_some(text)
}
