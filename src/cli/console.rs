//! The process's two output streams, and the spinner that shares one of them.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::call::Envelope;
use crate::exec::{Entry, Progress};
use crate::host::Host;
use crate::text::printable;

#[derive(Clone)]
pub struct Console {
    pub json: bool,
    spinner: ProgressBar,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let spinner =
            if io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        Self { json, spinner: spinner.with_style(style) }
    }

    pub fn progress(&self, Progress { message, lasting }: &Progress) {
        if *lasting {
            self.spinner.suspend(|| write_line(io::stderr(), &printable(message)));
        } else if !self.spinner.is_hidden() {
            if self.spinner.message().is_empty() {
                self.spinner.enable_steady_tick(Duration::from_millis(120));
            }
            self.spinner.set_message(printable(message));
        }
    }

    /// For what needs the terminal to itself.
    pub fn suspended<T>(&self, work: impl FnOnce() -> T) -> T {
        self.spinner.suspend(work)
    }

    pub fn command(&self, entry: &Entry) {
        let code = entry.code.map_or("no status".into(), |code| format!("status {code}"));
        let line = printable(&format!("$ {}  [{code}, {} ms]", entry.line, entry.duration_ms));
        if self.spinner.message().is_empty() || self.spinner.is_finished() {
            write_line(io::stderr(), &line);
        } else {
            self.spinner.suspend(|| write_line(io::stderr(), &line));
        }
    }

    /// Prints the result and returns the exit status.
    pub fn finish(&self, envelope: &Envelope) -> u8 {
        self.spinner.finish_and_clear();
        if self.json {
            // JSON allows the C1 controls unescaped, and terminals act on them.
            let escape = |c: char| {
                if crate::text::is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
            };
            write_line(io::stdout(), &envelope.to_json().chars().map(escape).collect::<String>());
        } else {
            write_line(io::stdout(), &envelope.report);
            write_line(io::stderr(), &envelope.complaint);
        }
        match (envelope.ok, envelope.partial) {
            (false, _) => 1,
            (true, true) => 3,
            (true, false) => 0,
        }
    }
}

/// For a user who has looked away: a desktop notice where the terminal gives those, and its bell.
pub fn notify(message: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\x1b]9;multi-model: {message}\x07\x07");
    }
}

/// Says whether anybody is still reading. A reader that has gone away, as `head` does, is no error.
pub fn write_line(mut stream: impl Write, text: &str) -> bool {
    text.is_empty() || writeln!(stream, "{text}").and_then(|()| stream.flush()).is_ok()
}

/// The terminal's width, else `COLUMNS`, else no limit.
pub fn width(host: &Host) -> usize {
    let of_terminal = rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| size.ws_col.into());
    of_terminal
        .or_else(|| host.var("COLUMNS")?.parse().ok())
        .filter(|&columns| columns > 0)
        .unwrap_or(usize::MAX)
}
