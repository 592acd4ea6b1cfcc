//! `watch`: the dashboard. This thread only draws and reads messages; all that takes time is on others.

mod board;
mod draw;
mod screen;
mod tasks;

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ratatui::crossterm::event::Event;

use self::board::{Board, Order};
use self::screen::Screen;
use self::tasks::{Message, Tasks};
use crate::error::Result;
use crate::exec::{Cancel, Context};
use crate::ops::status::Follower;
use crate::ops::visit::{LaneArgs, attach};

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(250);

pub fn watch(cx: &Context, run: Option<String>) -> Result<()> {
    let mut follower = Follower::new(run);
    let first = follower.update(cx)?;
    let (sender, messages) = mpsc::channel();
    let mut screen = Screen::open(sender.clone())?;
    let _ = sender.send(Message::Update(Ok(first)));

    let stop = Cancel::default();
    let tasks_cx = cx.cancelled_by(stop.clone()).asking(None).reporting_to({
        let sender = sender.clone();
        move |progress| drop(sender.send(Message::Progress(progress.message)))
    });
    std::thread::scope(|scope| {
        let _stop_on_any_exit = stop.on_drop();
        let tasks = Tasks::start(scope, &tasks_cx, sender, follower);
        let ended = attend(cx, &mut screen, &messages, &tasks);
        // The terminal is given back first, since a task may take a moment to end.
        drop(screen);
        ended
    })
}

fn attend(cx: &Context, screen: &mut Screen, messages: &Receiver<Message>, tasks: &Tasks) -> Result<()> {
    let mut board = Board::default();
    let in_colour = cx.host.var("NO_COLOR").is_none();
    while cx.check_cancelled().is_ok() {
        let Ok(message) = messages.recv_timeout(TICK) else { continue };
        let was_input = matches!(message, Message::Input(_));
        let order = match message {
            Message::Input(Event::Key(key)) => board.press(key),
            other => {
                board.hear(other);
                None
            }
        };
        match order {
            Some(Order::Quit) => break,
            Some(Order::Attach(lane)) => {
                let args = LaneArgs { run: Some(lane.run), lane: Some(lane.name) };
                let attached = screen.lend(|| attach(cx, args))?;
                board.hear(Message::Progress(
                    attached.err().map(|error| error.to_string()).unwrap_or_default(),
                ));
            }
            Some(Order::Do(task)) => tasks.order(task),
            None => {}
        }
        if let Some(lane) = board.wanted_diff() {
            tasks.fetch_diff(lane);
        }
        screen.draw(|frame| draw::draw(frame, &mut board, in_colour))?;
        if was_input {
            screen.read_on();
        }
    }
    Ok(())
}
