//! What the dashboard knows and shows, and what each key does to that. No I/O.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::tasks::{LaneId, Message, Showing, TaskText};
use crate::call::Verb;
use crate::ops::answer::AnswerArgs;
use crate::ops::compare::CompareArgs;
use crate::ops::pick::PickArgs;
use crate::ops::read::ReadArgs;
use crate::ops::send::SendArgs;
use crate::ops::stop::StopArgs;
use crate::ops::view::{Asked, LaneView, RunView};

#[derive(Default)]
pub(super) struct Board {
    pub runs: Vec<RunView>,
    pub selected: usize,
    /// Of the selected lane; `None` until it has come.
    pub diff: Option<Showing>,
    /// The lane whose diff was last asked for, while that is not out of date.
    asked: Option<LaneId>,
    /// A task's result, which covers the diff until it is dismissed.
    pub result: Option<TaskText>,
    pub scroll: usize,
    /// The lines that the diff had room for when it was last drawn.
    pub page: usize,
    pub mode: Mode,
    pub notice: String,
}

#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Browsing,
    /// A follow-up, for all lanes of the run if `lanes` is empty.
    Writing {
        run: String,
        lanes: Vec<String>,
        text: String,
    },
    Confirming(String, Box<Verb>),
    /// A permission, which is given by a key; or a question, with the text so far.
    Answering(Asked, AnswerArgs),
}

#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
pub(super) enum Order {
    Quit,
    Attach(LaneId),
    Do(Verb),
}

impl Board {
    pub fn lanes(&self) -> impl Iterator<Item = (&RunView, &LaneView)> {
        self.runs.iter().flat_map(|run| run.lanes.iter().map(move |lane| (run, lane)))
    }

    pub fn chosen(&self) -> Option<LaneId> {
        let (run, lane) = self.lanes().nth(self.selected)?;
        Some(LaneId { run: run.id.clone(), name: lane.name.to_string(), path: lane.path.clone() })
    }

    /// The lane whose diff should be fetched now, if any.
    pub fn wanted_diff(&mut self) -> Option<LaneId> {
        let chosen = self.chosen();
        if self.asked == chosen {
            return None;
        }
        self.asked.clone_from(&chosen);
        chosen
    }

    pub fn hear(&mut self, message: Message) {
        match message {
            Message::Update(Ok(update)) => {
                let before = self.chosen();
                self.runs = update.runs;
                let kept =
                    self.lanes().position(|(_, lane)| before.as_ref().is_some_and(|id| id.path == lane.path));
                match kept {
                    Some(index) => self.selected = index,
                    None => {
                        self.selected = 0;
                        self.diff = None;
                    }
                }
                self.asked.take_if(|lane| update.counted.contains(&lane.path));
            }
            Message::Update(Err(error)) => (self.runs, self.notice) = (Vec::new(), error.to_string()),
            Message::Diff(lane, diff) if Some(&lane) == self.chosen().as_ref() => self.diff = Some(diff),
            Message::Progress(notice) => self.notice = notice,
            Message::Done(result) => {
                self.result = Some(result);
                self.scroll = 0;
                self.notice.clear();
            }
            Message::Input(Event::Paste(pasted)) => {
                if let Mode::Writing { text, .. } = &mut self.mode {
                    text.push_str(&pasted.replace("\r\n", "\n").replace('\r', "\n"));
                }
            }
            Message::Diff(..) | Message::Input(_) => {}
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Order> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return (key.code == KeyCode::Char('c')).then_some(Order::Quit);
        }
        match std::mem::take(&mut self.mode) {
            Mode::Browsing => return self.browse(key.code),
            Mode::Confirming(_, task) => {
                return matches!(key.code, KeyCode::Char('y' | 'Y')).then_some(Order::Do(*task));
            }
            Mode::Answering(asked, mut args) => {
                let text = args.text.get_or_insert_default();
                match key.code {
                    KeyCode::Char('y') if asked.is_permission => args.allow = Some(true),
                    KeyCode::Char('a') if asked.is_permission => args.always = Some(true),
                    KeyCode::Char('n') if asked.is_permission => args.deny = Some(true),
                    code if asked.is_permission || code == KeyCode::Esc => return None,
                    KeyCode::Enter => {}
                    code => {
                        edit(text, code);
                        self.mode = Mode::Answering(asked, args);
                        return None;
                    }
                }
                return Some(Order::Do(Verb::Answer(args)));
            }
            Mode::Writing { run, lanes, mut text } => {
                match key.code {
                    KeyCode::Esc => return None,
                    KeyCode::Enter => {
                        return Some(Order::Do(Verb::Send(SendArgs {
                            run: Some(run),
                            text,
                            lanes: Some(lanes),
                        })));
                    }
                    code => edit(&mut text, code),
                }
                self.mode = Mode::Writing { run, lanes, text };
            }
        }
        None
    }

    fn browse(&mut self, key: KeyCode) -> Option<Order> {
        match (key, self.chosen()) {
            (KeyCode::Char('q'), _) => return Some(Order::Quit),
            (KeyCode::Esc, _) => {
                self.result = None;
                self.scroll = 0;
            }
            (KeyCode::Down | KeyCode::Char('j'), _) => self.select(self.selected + 1),
            (KeyCode::Up | KeyCode::Char('k'), _) => self.select(self.selected.saturating_sub(1)),
            (KeyCode::PageDown | KeyCode::Char(' '), _) => self.scroll += self.page,
            (KeyCode::PageUp | KeyCode::Char('b'), _) => self.scroll = self.scroll.saturating_sub(self.page),
            (KeyCode::Enter, Some(lane)) => return Some(Order::Attach(lane)),
            (KeyCode::Char('c'), Some(lane)) => {
                return Some(Order::Do(Verb::Compare(CompareArgs {
                    run: Some(lane.run),
                    ..Default::default()
                })));
            }
            (KeyCode::Char('a'), Some(LaneId { run, name, .. })) => {
                let asked = self.lanes().nth(self.selected)?.1.asked.clone()?;
                let args = AnswerArgs {
                    run: Some(run),
                    lane: Some(name),
                    request: Some(asked.id.clone()),
                    ..Default::default()
                };
                self.result = asked.diff.clone().map(|diff| Box::new(move |_| diff.clone()) as TaskText);
                self.mode = Mode::Answering(asked, args);
            }
            (KeyCode::Char('r'), Some(LaneId { run, name, .. })) => {
                return Some(Order::Do(Verb::Read(ReadArgs { run: Some(run), lane: Some(name) })));
            }
            (KeyCode::Char(letter @ ('s' | 'S')), Some(LaneId { run, name, .. })) => {
                let lanes = Vec::from_iter((letter == 's').then_some(name));
                self.mode = Mode::Writing { run, lanes, text: String::new() };
            }
            (KeyCode::Char('p'), Some(LaneId { run, name, .. })) => {
                let question = format!("Merge {name} into your checkout?");
                let args = PickArgs { run: Some(run), lane: Some(name), ..Default::default() };
                self.mode = Mode::Confirming(question, Verb::Pick(args).into());
            }
            (KeyCode::Char('x'), Some(LaneId { run, .. })) => {
                let question = format!("Stop every agent of {}?", self.lanes().nth(self.selected)?.0.name);
                self.mode =
                    Mode::Confirming(question, Verb::Stop(StopArgs { run: Some(run), lanes: None }).into());
            }
            _ => {}
        }
        None
    }

    fn select(&mut self, index: usize) {
        if index != self.selected && index < self.lanes().count() {
            self.selected = index;
            self.diff = None;
            self.result = None;
            self.scroll = 0;
        }
    }
}

fn edit(text: &mut String, key: KeyCode) {
    match key {
        KeyCode::Backspace => {
            text.pop();
        }
        KeyCode::Char(character) => text.push(character),
        _ => {}
    }
}
