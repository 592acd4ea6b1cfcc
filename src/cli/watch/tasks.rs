//! The operations behind the dashboard, each on a thread that reports back in messages.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::Scope;
use std::time::Duration;

use ratatui::crossterm::event::Event;

use crate::call::Verb;
use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::ops::diff::DiffArgs;
use crate::ops::read::ReadArgs;
use crate::ops::status::{Follower, Update};
use crate::render;

const FIRST_REST: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
pub(super) struct LaneId {
    /// The run's id.
    pub run: String,
    pub name: String,
    pub path: PathBuf,
}

pub(super) enum Message {
    Input(Event),
    Update(Result<Update>),
    Diff(LaneId, Showing),
    Progress(String),
    Done(TaskText),
}

/// What a lane has to show.
pub(super) enum Showing {
    Changes(String),
    /// Of a lane that has changed nothing.
    Words(String),
}

/// A task's result, as text for a width.
pub(super) type TaskText = Box<dyn Fn(usize) -> String + Send>;

pub(super) struct Tasks<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    cx: &'env Context,
    messages: Sender<Message>,
    diffs: Sender<LaneId>,
}

impl<'scope, 'env> Tasks<'scope, 'env> {
    /// The threads end once `cx` is cancelled and this value is dropped.
    pub fn start(
        scope: &'scope Scope<'scope, 'env>,
        cx: &'env Context,
        messages: Sender<Message>,
        mut follower: Follower,
    ) -> Self {
        let (for_updates, for_diffs, (diffs, wanted)) = (messages.clone(), messages.clone(), mpsc::channel());
        scope.spawn(move || {
            let mut rest = FIRST_REST;
            while cx.sleep(rest).is_ok() {
                let update = follower.update(cx);
                rest = update.as_ref().map_or(rest, |update| update.rest);
                let _ = for_updates.send(Message::Update(update));
            }
        });
        scope.spawn(move || {
            while let Ok(first) = wanted.recv() {
                let lane: LaneId = wanted.try_iter().last().unwrap_or(first);
                let run = || Some(lane.run.clone());
                let name = || Some(lane.name.clone());
                let showing = match perform(
                    cx,
                    Verb::Diff(DiffArgs { run: run(), lane: name(), ..Default::default() }),
                )(0)
                {
                    diff if diff.is_empty() => {
                        Showing::Words(perform(cx, Verb::Read(ReadArgs { run: run(), lane: name() }))(0))
                    }
                    diff => Showing::Changes(diff),
                };
                let _ = for_diffs.send(Message::Diff(lane, showing));
            }
        });
        Self { scope, cx, messages, diffs }
    }

    pub fn fetch_diff(&self, lane: LaneId) {
        let _ = self.diffs.send(lane);
    }

    pub fn order(&self, verb: Verb) {
        let cx = self.cx;
        let messages = self.messages.clone();
        self.scope.spawn(move || messages.send(Message::Done(perform(cx, verb))));
    }
}

fn perform(cx: &Context, verb: Verb) -> TaskText {
    let result = verb.run(cx).map_err(Problem::from);
    Box::new(move |width| result.as_ref().map_or_else(render::problem, |product| product.text(width)))
}
