//! The operations behind the dashboard, each on a thread that reports back in messages.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::Scope;
use std::time::Duration;

use ratatui::crossterm::event::Event;

use crate::error::{Problem, Result};
use crate::exec::Context;
use crate::ops::compare::{CompareArgs, compare};
use crate::ops::diff::{DiffArgs, diff};
use crate::ops::follow::{Follower, Update};
use crate::ops::pick::{PickArgs, pick};
use crate::ops::send::{SendArgs, send};
use crate::ops::{RunArgs, stop};
use crate::render::{self, Render, html};

const FIRST_REST: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
pub(super) struct LaneId {
    pub run: String,
    pub name: String,
    pub path: PathBuf,
}

pub(super) enum Message {
    Input(Event),
    Update(Result<Update>),
    Diff(LaneId, String),
    Progress(String),
    /// A task's result, laid out for a width.
    Done(Box<dyn Fn(usize) -> String + Send>),
}

#[derive(Debug, PartialEq)]
pub(super) enum Task {
    Send { run: String, lanes: Vec<String>, text: String },
    Compare(String),
    Pick(LaneId),
    Stop(String),
}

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
                let args =
                    DiffArgs { run: lane.run.clone(), lane: lane.name.clone(), other: None, stat: None };
                let _ = for_diffs.send(Message::Diff(lane, text(&diff(cx, args).map_err(Problem::from), 0)));
            }
        });
        Self { scope, cx, messages, diffs }
    }

    pub fn fetch_diff(&self, lane: LaneId) {
        let _ = self.diffs.send(lane);
    }

    pub fn order(&self, task: Task) {
        let (cx, messages) = (self.cx, self.messages.clone());
        self.scope.spawn(move || {
            messages.send(match task {
                Task::Send { run, lanes, text } => done(send(cx, SendArgs { run, text, lanes: Some(lanes) })),
                Task::Compare(run) => {
                    done(compare(cx, CompareArgs { run, ..Default::default() }, html::page))
                }
                Task::Pick(lane) => {
                    done(pick(cx, PickArgs { run: lane.run, lane: lane.name, ..Default::default() }))
                }
                Task::Stop(run) => done(stop::stop(cx, RunArgs { run })),
            })
        });
    }
}

fn done(result: Result<impl Render + Send + 'static>) -> Message {
    let result = result.map_err(Problem::from);
    Message::Done(Box::new(move |width| text(&result, width)))
}

fn text(result: &Result<impl Render, Problem>, width: usize) -> String {
    result.as_ref().map_or_else(render::problem, |report| report.text(width))
}
