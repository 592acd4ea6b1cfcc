//! Reading and interrupting one conversation of opencode 2, with its subagents.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::de::IgnoredAny;
use serde_json::json;

use super::observation::Observation;
use super::replies::{Assistant, Failing, Form, Permission, Queued, RunningCommand, Session, TurnEnd};
use super::service::Service;
use super::{Reply, TIME_TO_REPLY};
use crate::agent::{AgentReport, Asked, Response, State};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::store;

pub(super) struct Conversation<'a> {
    service: Service<'a>,
    id: &'a str,
}

impl<'a> Conversation<'a> {
    pub fn new(cx: &'a Context, id: &'a str) -> Self {
        Self { service: Service(cx), id }
    }

    pub fn inbox(&self) -> Result<Vec<Queued>> {
        self.service.list(&format!("/api/session/{}/inbox", self.id))
    }

    /// Asks in the order in which work moves (a command, its message, the turn, the end), so that none is
    /// missed between. Commands are looked for in `folder`.
    pub fn report(&self, last: AgentReport, folder: Option<&Path>) -> Result<Option<AgentReport>> {
        let shells = folder.and_then(location).map(|at| self.service.list(&format!("/api/shell?{at}")));
        let shells: Vec<RunningCommand> = shells.and_then(Result::ok).unwrap_or_default();
        let inbox = self.inbox()?;
        let active: HashMap<String, IgnoredAny> =
            self.service.get("/api/session/active")?.unwrap_or_default();
        let Some(own) = self.service.get::<Session>(&format!("/api/session/{}", self.id))? else {
            return Ok(None);
        };
        let subagents = self.subagents()?;
        let family: Vec<_> = [&own].into_iter().chain(&subagents).map(|member| &member.id).collect();
        let at_work: Vec<_> = family.iter().copied().filter(|id| active.contains_key(*id)).collect();
        let is_familys =
            |shell: &RunningCommand| shell.metadata.session.as_ref().is_some_and(|id| family.contains(&id));

        // A message holds its attachments whole, and may be too large to read.
        let first =
            if last.began_at.is_none() { self.answers("asc", 1).unwrap_or_default() } else { Vec::new() };
        // What was copied from the user's conversation is older than the lane's own.
        let is_own = |answer: &Assistant| answer.time.created >= own.time.created;
        let observation = Observation {
            is_at_work: !at_work.is_empty(),
            asked: self.asked(&at_work)?,
            has_command_running: shells.iter().any(is_familys),
            answers: self.answers("desc", 3).unwrap_or_default().into_iter().filter(is_own).collect(),
            first_answer_at: first.into_iter().find(is_own).map(|answer| answer.time.created),
            failure: (own.outcome == Some(TurnEnd::Failed)).then(|| self.failure()).flatten(),
            own,
            subagents,
            inbox,
        };
        Ok(Some(observation.report(last, store::now())))
    }

    /// Waits for the turn to end, and gives all of its last words.
    pub fn await_reply(&self, budget: Option<f64>) -> Result<Reply> {
        let began = Instant::now();
        loop {
            let report = self.report(AgentReport::default(), None)?;
            let report = report.ok_or_else(|| Error::Agent("The conversation was deleted.".into()))?;
            let error = match report.error {
                Some(message) => Some(Error::Agent(message)),
                None if report.state == Some(State::Idle) => None,
                None if budget.is_some() && report.cost >= budget => Some(super::over_budget()),
                None if began.elapsed() > TIME_TO_REPLY => {
                    Some(Error::Agent(format!("No answer came in {} s.", TIME_TO_REPLY.as_secs())))
                }
                None => {
                    self.service.0.sleep(Duration::from_millis(150))?;
                    continue;
                }
            };
            return Ok(Reply {
                text: report.answer.unwrap_or_default(),
                cost: report.cost,
                error: error.map(Into::into),
            });
        }
    }

    /// Whether it has ever had a turn.
    pub fn has_begun(&self) -> Result<bool> {
        let own = self.service.get::<Session>(&format!("/api/session/{}", self.id))?;
        Ok(own.is_some_and(|own| own.outcome.is_some() || own.time.busy.is_some()))
    }

    /// Starts the service if it is down, or it would take the conversation up again when next it starts.
    pub fn interrupt(&self, folder: &Path) -> Result<()> {
        let interrupt =
            |id: &str| self.service.change("POST", &format!("/api/session/{id}/interrupt"), None).map(drop);
        interrupt(self.id)?;
        self.subagents()?.iter().try_for_each(|subagent| interrupt(&subagent.id))?;
        if let Some(location) = location(folder) {
            // This ends the folder's background commands and servers, and has its settings read afresh.
            self.service.change("DELETE", &format!("/api/debug/location?{location}"), None)?;
        }
        Ok(())
    }

    /// A subagent may be the one that asked.
    pub fn respond(&self, request: &str, response: &Response) -> Result<()> {
        let action = "give the answer";
        let subagents = self.subagents()?.into_iter().map(|subagent| subagent.id);
        for id in [self.id.to_owned()].into_iter().chain(subagents) {
            if self.permissions(&id)?.iter().any(|open| open.id == request) {
                let body = match response {
                    Response::Allow => json!({ "decision": "once" }),
                    Response::Reason(why) => json!({ "decision": "reject", "message": why }),
                    Response::Deny | Response::Answers(_) => json!({ "decision": "reject" }),
                };
                let path = format!("/api/session/{id}/permission/{request}/reply");
                return self.service.must(action, "POST", &path, &body);
            }
            let Some(form) = self.forms(&id)?.into_iter().find(|form| form.id == request) else { continue };
            let path = format!("/api/session/{id}/form/{request}");
            return match response {
                Response::Answers(answers) => {
                    self.service.must(action, "POST", &format!("{path}/reply"), &form.filled(answers))
                }
                _ => self.service.change("DELETE", &path, None)?.or_fail(action).map(drop),
            };
        }
        Err(Error::NotAsking)
    }

    fn permissions(&self, id: &str) -> Result<Vec<Permission>> {
        self.service.list(&format!("/api/session/{id}/permission"))
    }

    fn forms(&self, id: &str) -> Result<Vec<Form>> {
        self.service.list(&format!("/api/session/{id}/form"))
    }

    /// Its own and theirs.
    fn subagents(&self) -> Result<Vec<Session>> {
        let children = |id: &str| self.service.list(&format!("/api/session?parentID={id}&limit=200"));
        let (mut all, mut next): (Vec<Session>, _) = (children(self.id)?, 0);
        while let Some(parent) = all.get(next) {
            all.extend(children(&parent.id)?);
            next += 1;
        }
        Ok(all)
    }

    fn asked(&self, ids: &[&String]) -> Result<Option<Asked>> {
        for id in ids {
            if let Some(permission) = self.permissions(id)?.into_iter().next() {
                let path = format!("/api/session/{id}/message?type=assistant&order=desc&limit=1");
                let latest: Vec<Assistant> = self.service.list(&path).unwrap_or_default();
                return Ok(Some(permission.asked(&latest)));
            }
            if let Some(form) = self.forms(id)?.into_iter().next() {
                return Ok(Some(form.into()));
            }
        }
        Ok(None)
    }

    fn failure(&self) -> Option<String> {
        let latest =
            self.service.list::<Failing>(&format!("/api/session/{}/message?order=desc&limit=2", self.id));
        latest.ok()?.into_iter().find_map(|message| Some(message.error?.message))
    }

    fn answers(&self, order: &str, limit: u8) -> Result<Vec<Assistant>> {
        self.service
            .list(&format!("/api/session/{}/message?type=assistant&order={order}&limit={limit}", self.id))
    }
}

/// The query that names a folder. Asking about one that is gone would make the service create it.
pub(super) fn location(folder: &Path) -> Option<String> {
    let encoded = percent_encode(folder.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    folder.is_dir().then(|| format!("location%5Bdirectory%5D={encoded}"))
}
