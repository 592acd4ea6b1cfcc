//! The terminal, taken over for as long as a value lives.

use std::io::{self, IsTerminal, Stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Sender};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

use super::tasks::Message;
use crate::error::{At, Error, Result};

pub(super) struct Screen {
    /// Its own drop prints, and so panics, when the terminal has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
    read_on: Sender<()>,
}

impl Screen {
    /// Input goes to `messages`, one event for each call of [`Screen::read_on`], so that none is
    /// taken from a program to which the terminal is lent.
    pub fn open(messages: Sender<Message>) -> Result<Self> {
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            let hint = "`multi-model status RUN` prints the same once.";
            return Err(Error::BadArgument {
                what: "The dashboard",
                problem: "needs a terminal".into(),
                hint,
            });
        }
        let (read_on, permits) = mpsc::channel();
        let terminal = Terminal::new(CrosstermBackend::new(io::stdout())).at("open", "the terminal")?;
        let screen = Self { terminal: ManuallyDrop::new(terminal), read_on };
        enter()?;
        // Never joined: a read cannot be interrupted, and the process ends with the dashboard.
        std::thread::spawn(move || {
            while let Ok(event) = event::read()
                && messages.send(Message::Input(event)).is_ok()
                && permits.recv().is_ok()
            {}
        });
        Ok(screen)
    }

    pub fn read_on(&self) {
        let _ = self.read_on.send(());
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        self.terminal.draw(draw).map(drop).at("draw on", "the terminal")
    }

    /// Gives the terminal back for the time that `borrower` takes.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> Result<T> {
        leave();
        let result = borrower();
        // With both buffers empty, the next frame is drawn whole.
        self.terminal.swap_buffers();
        enter().map(|()| result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> Result<()> {
    terminal::enable_raw_mode()
        .and_then(|()| {
            execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)
        })
        .at("take over", "the terminal")
}

fn leave() {
    let _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}
