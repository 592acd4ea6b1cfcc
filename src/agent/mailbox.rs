//! The files through which we talk to our code beside an agent: a report from it, and an inbox and a reply for it.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{AgentReport, Response, State};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::store::{self, Lane};

const TIME_TO_RESPOND: Duration = Duration::from_secs(10);

/// The inbox is read first: the other side reports "working" before it takes a message out.
pub(super) fn report(lane: Lane) -> Result<AgentReport> {
    let mut inbox = files::list(&lane.files().inbox())?;
    let mut report = AgentReport::last(lane);
    let parked = report.parked.as_ref().map(|name| lane.files().inbox().join(name));
    inbox.retain(|file| file.extension().is_some() && Some(file) > parked.as_ref());
    let has_mail = !inbox.is_empty();
    let is_unprompted = matches!(report.state, None | Some(State::Starting)) && report.conversation.is_none();
    report.pending = has_mail || (is_unprompted && lane.prompt.is_some());
    if has_mail && matches!(report.state, Some(State::Idle | State::Failed)) {
        report.state = Some(State::Working);
        report.error = None;
    }
    Ok(report)
}

pub(super) fn send(lane: Lane, text: &str) -> Result<()> {
    files::create_folder(&lane.files().inbox())?;
    files::write(&lane.files().inbox().join(format!("{}-{}.txt", store::now(), store::random_id())), text)
}

/// The other side takes the file once the agent has the response.
pub(super) fn respond(cx: &Context, lane: Lane, request: &str, response: &Response) -> Result<()> {
    let file = lane.files().reply();
    files::write_json(&file, &json!({ "id": request, "response": response }))?;
    let began = Instant::now();
    // A grant for all of its kind may have come first.
    let is_open = || AgentReport::last(lane).asked.is_some_and(|asked| asked.request() == request);
    while file.exists() && is_open() && began.elapsed() < TIME_TO_RESPOND {
        cx.sleep(Duration::from_millis(50))?;
    }
    match std::fs::remove_file(file) {
        Ok(()) if is_open() => {
            Err(Error::Agent("The agent did not take the answer; give it in the lane's window.".into()))
        }
        _ => Ok(()),
    }
}

/// Forgets what an earlier conversation reported.
pub fn clear(lane: Lane) -> Result<()> {
    files::remove(&lane.files().report())?;
    files::remove(&lane.files().answer())
}

/// Returns the lane's conversation, if it has one. The figures stay, and the state is to be reported anew.
pub fn reopen(lane: Lane) -> Result<Option<String>> {
    let last = AgentReport::last(lane);
    let Some(conversation) = last.conversation.clone() else { return Ok(None) };
    let report = AgentReport { state: None, error: None, parked: None, ..last };
    files::write_json(&lane.files().report(), &report)?;
    Ok(Some(conversation))
}
