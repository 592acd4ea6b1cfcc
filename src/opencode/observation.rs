//! From one look at a conversation of opencode 2 to its report. No I/O.

use super::replies::{Assistant, Queued, Retry, Session, TurnEnd};
use crate::agent::{AgentReport, Asked, Detail, LAST_WORDS, State};

/// In milliseconds. A development server never ends, so a background command holds its lane only this long.
const LONGEST_BACKGROUND_WAIT: u64 = 5 * 60 * 1000;

pub(super) struct Observation {
    pub own: Session,
    pub subagents: Vec<Session>,
    pub inbox: Vec<Queued>,
    /// Each of these three holds if it does for the conversation or for a subagent.
    pub is_at_work: bool,
    pub asked: Option<Asked>,
    pub has_command_running: bool,
    /// The latest few, newest first; none where they were too large to read.
    pub answers: Vec<Assistant>,
    pub first_answer_at: Option<u64>,
    pub failure: Option<String>,
}

impl Observation {
    /// `last` supplies what this look did not show.
    pub fn report(self, last: AgentReport, now: u64) -> AgentReport {
        let (state, detail) = self.state(now);
        let family = || [&self.own].into_iter().chain(&self.subagents);
        let answered = self.answers.iter().find(|answer| answer.finish.is_some() && answer.error.is_none());
        let words = self.answers.iter().find_map(Assistant::words);
        // Each retry dates the answer anew.
        let began_at = self.first_answer_at.into_iter().chain(self.own.time.busy).chain(last.began_at).min();
        let new_turn = self.own.time.busy.filter(|began| Some(*began) > last.turn_began_at);
        let rest = new_turn.zip(last.ended_at).map_or(0, |(began, ended)| began.saturating_sub(ended));
        let report = AgentReport {
            state: Some(state),
            detail,
            retry_at: self.retry().and_then(|retry| retry.at).map(|at| at as u64),
            conversation: Some(self.own.id.clone()),
            answered_by: answered.map(|answer| answer.model.to_string()).or(last.answered_by),
            cost: Some(family().map(|member| member.cost).sum()),
            tokens: Some(family().map(|member| member.tokens.total()).sum()),
            began_at,
            ended_at: self.own.time.idle,
            turn_began_at: self.own.time.busy.or(last.turn_began_at),
            rested: last.rested + rest,
            last_words: words
                .as_ref()
                .map(|text| text.chars().take(LAST_WORDS).collect())
                .or(last.last_words),
            answer: words,
            pending: self.is_pending(),
            asked: self.asked,
            error: (state == State::Failed).then(|| self.failure.unwrap_or("The turn failed.".into())),
            ..AgentReport::default()
        };
        report.without_empty_figures()
    }

    /// What was queued before an interruption or a failure stays parked until somebody releases it.
    fn is_pending(&self) -> bool {
        let has_succeeded = self.own.outcome == Some(TurnEnd::Succeeded);
        self.inbox.iter().any(|message| has_succeeded || Some(message.time.created) > self.own.time.idle)
    }

    fn retry(&self) -> Option<&Retry> {
        self.answers.first()?.retry.as_ref()
    }

    fn state(&self, now: u64) -> (State, Option<Detail>) {
        let retry = self.retry().map(|retry| match retry.error.status {
            Some(429) => Detail::RateLimited,
            _ => Detail::Retrying,
        });
        let is_recent = self.own.time.idle.is_some_and(|ended| now < ended + LONGEST_BACKGROUND_WAIT);
        match self.own.outcome {
            _ if self.asked.is_some() => (State::NeedsInput, None),
            _ if self.is_at_work => (State::Working, retry),
            _ if self.is_pending() => (State::Starting, None),
            Some(TurnEnd::Failed) => (State::Failed, None),
            Some(TurnEnd::Interrupted) => (State::Idle, Some(Detail::Interrupted)),
            _ if self.has_command_running && is_recent => (State::Working, Some(Detail::BackgroundCommand)),
            _ => (State::Idle, None),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::Detail::*;
    use super::State::*;
    use super::*;

    fn session(outcome: &str) -> serde_json::Value {
        let tokens = json!({ "input": 5, "output": 1, "reasoning": 0, "cache": { "read": 2, "write": 0 } });
        let time = json!({ "created": 1, "busy": 10, "idle": 50 });
        json!({ "id": "s", "cost": 0.5, "tokens": tokens, "outcome": outcome, "time": time })
    }

    fn after(outcome: &str) -> Observation {
        Observation {
            own: from_value(session(outcome)).unwrap(),
            subagents: Vec::new(),
            inbox: Vec::new(),
            is_at_work: false,
            asked: None,
            has_command_running: false,
            answers: Vec::new(),
            first_answer_at: Some(40),
            failure: None,
        }
    }

    fn retrying(status: u16) -> Observation {
        let answers = json!([{
            "time": { "created": 40 }, "model": { "providerID": "p", "id": "m" }, "content": [],
            "retry": { "error": { "message": "No", "status": status } },
        }]);
        Observation { is_at_work: true, answers: from_value(answers).unwrap(), ..after("succeeded") }
    }

    #[test]
    fn each_observation_has_its_state() {
        let queued_at =
            |created: u64| from_value(json!([{ "id": "m", "time": { "created": created } }])).unwrap();
        let asked = Asked { id: "a".into(), is_permission: true, ..Asked::default() };
        let serving = || Observation { has_command_running: true, ..after("succeeded") };
        for (observation, now, expected) in [
            (after("succeeded"), 60, (Idle, None)),
            (after("failed"), 60, (Failed, None)),
            (after("interrupted"), 60, (Idle, Some(Interrupted))),
            (retrying(429), 60, (Working, Some(RateLimited))),
            (retrying(503), 60, (Working, Some(Retrying))),
            (Observation { asked: Some(asked), ..retrying(429) }, 60, (NeedsInput, None)),
            (Observation { inbox: queued_at(55), ..after("failed") }, 60, (Starting, None)),
            (Observation { inbox: queued_at(45), ..after("failed") }, 60, (Failed, None)),
            (serving(), 60, (Working, Some(BackgroundCommand))),
            (serving(), 50 + LONGEST_BACKGROUND_WAIT, (Idle, None)),
        ] {
            assert_eq!(observation.state(now), expected);
        }
    }

    #[test]
    fn answers_that_cannot_be_read_cost_neither_figures_nor_the_last_words() {
        let last = AgentReport { last_words: Some("Hello".into()), ..AgentReport::default() };
        let report = after("succeeded").report(last, 60);
        assert_eq!((report.cost, report.tokens, report.began_at), (Some(0.5), Some(8), Some(10)));
        assert_eq!(report.last_words.as_deref(), Some("Hello"));
    }

    #[test]
    fn the_time_between_two_turns_is_no_time_at_work() {
        let mut second = after("succeeded");
        second.own.time.busy = Some(500_050);
        second.own.time.idle = Some(502_010);
        let report = second.report(after("succeeded").report(AgentReport::default(), 60), 600_000);
        assert_eq!(report.seconds(Idle), Some(2.0));
    }

    #[test]
    fn a_renamed_field_is_an_error() {
        for field in ["cost", "tokens", "input", "succeeded"] {
            let renamed = session("succeeded").to_string().replace(field, "other");
            assert!(serde_json::from_str::<Session>(&renamed).is_err(), "{field}");
        }
    }
}
