//! What an operation is given: the host, a runner, the log, and the caller's wish to stop.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;

use super::log::{Entry, Sink};
use super::{Command, Log, Output, Runner};
use crate::error::{Error, Result};
use crate::host::Host;

/// How often a wait looks at the [`Cancel`] flag.
pub(super) const TICK: Duration = Duration::from_millis(25);

#[derive(Debug, Clone, Default)]
pub struct Cancel {
    own: Arc<AtomicBool>,
    /// Those that cancel this one too.
    outer: Vec<Arc<AtomicBool>>,
}

impl Cancel {
    pub fn cancel(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    /// Cancels when the value goes out of scope, in a panic too.
    pub fn on_drop(&self) -> impl Drop + use<> {
        struct Guard(Cancel);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.cancel();
            }
        }
        Guard(self.clone())
    }

    pub fn check(&self) -> Result<()> {
        if self.outer.iter().chain([&self.own]).any(|flag| flag.load(Ordering::Relaxed)) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Progress {
    pub message: String,
    /// It is news that should stay in view, and not a step that the next replaces.
    pub lasting: bool,
}

/// Puts a question to the user, and returns the line that they type.
pub type Asker = Arc<dyn Fn(&Context, &str) -> Result<String> + Send + Sync>;

#[derive(Clone)]
pub struct Context {
    pub host: Arc<Host>,
    pub(super) sink: Arc<dyn Sink>,
    runner: Arc<dyn Runner>,
    cancel: Cancel,
    notices: Arc<Mutex<Vec<String>>>,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    asker: Option<Asker>,
}

impl Context {
    pub fn new(
        host: Host,
        runner: Arc<dyn Runner>,
        log: Arc<Log>,
        cancel: Cancel,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Self {
        Self {
            host: Arc::new(host),
            sink: log,
            runner,
            cancel,
            notices: Arc::default(),
            on_progress: Arc::new(on_progress),
            asker: None,
        }
    }

    pub fn run(&self, command: Command) -> Result<Output> {
        self.cancel.check()?;
        let began = Instant::now();
        let result = self.runner.run(&command, &self.host, &self.cancel);
        self.sink.add(Entry {
            line: command.line(),
            argv: command.words(),
            cwd: command.cwd.as_ref().unwrap_or(&self.host.cwd).display().to_string(),
            code: result.as_ref().ok().map(|output| output.code),
            duration_ms: (began.elapsed().as_secs_f64() * 1e4).round() / 10.0,
        });
        result
    }

    /// Where `program` is on the caller's `PATH`.
    pub fn find(&self, program: &str) -> Result<PathBuf> {
        let found = self.run(Command::lookup(program))?;
        if found.ok() { Ok(found.text().into()) } else { Err(Error::MissingProgram(program.to_owned())) }
    }

    pub fn progress(&self, message: impl Into<String>) {
        (self.on_progress)(Progress { message: message.into(), lasting: false });
    }

    pub fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    pub fn announce(&self, message: impl Into<String>) {
        (self.on_progress)(Progress { message: message.into(), lasting: true });
    }

    /// The user's reply, if there is a user at a terminal.
    pub fn ask(&self, question: &str) -> Result<Option<String>> {
        self.asker.as_ref().map(|ask| ask(self, question)).transpose()
    }

    pub fn can_ask(&self) -> bool {
        self.asker.is_some()
    }

    /// The same context, with another way to ask the user or with none.
    pub fn asking(&self, asker: Option<Asker>) -> Self {
        Self { asker, ..self.clone() }
    }

    /// Something that the caller should hear once, beside the result or the error, whatever the verb.
    pub fn notice(&self, message: String) {
        let mut notices = self.notices.lock();
        if !notices.contains(&message) {
            notices.push(message);
        }
    }

    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().clone()
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.cancel.check()
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.cancel.check()?;
            std::thread::sleep(left.min(TICK));
        }
        Ok(())
    }

    /// The same context under another flag.
    pub fn cancelled_by(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// The same context under one more flag.
    pub fn also_cancelled_by(&self, mut cancel: Cancel) -> Self {
        cancel.outer.extend(self.cancel.outer.iter().chain([&self.cancel.own]).cloned());
        self.cancelled_by(cancel)
    }

    /// The same context with another listener for its progress.
    pub fn reporting_to(&self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(on_progress), ..self.clone() }
    }

    /// The same context, in which opencode is not asked for its models again.
    pub fn knowing_models(&self, models: Vec<String>) -> Self {
        let mut host = Host::clone(&self.host);
        host.known_models = Some(models);
        Self { host: Arc::new(host), ..self.clone() }
    }

    /// For an undo, or a write that must not stop half way.
    pub fn uncancellable(&self) -> Self {
        self.cancelled_by(Cancel::default())
    }
}
