//! What to run, and what came of it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::host::{AGENT_VARIABLE, Env};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Only `argv` and `cwd` are ever logged, so secrets and prompts belong in the other fields.
pub struct Command<'a> {
    pub(super) argv: Vec<OsString>,
    pub(super) channel: Channel<'a>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) env: Vec<(String, OsString)>,
    pub(super) unset: Vec<String>,
    pub(super) input: Vec<u8>,
    pub(super) time_limit: Duration,
}

pub(super) enum Channel<'a> {
    Process(Io<'a>),
    Lookup,
    Http(Endpoint),
}

/// Where a process's output goes.
pub enum Io<'a> {
    /// Into the [`Output`].
    Capture,
    /// Both streams to a function, as they come. Whatever the process leaves running ends with it.
    Stream(&'a (dyn Fn(&[u8]) + Sync)),
    /// The process takes over the caller's terminal.
    Terminal,
}

pub struct Endpoint {
    pub origin: String,
    /// As `user:password`.
    pub login: Option<String>,
}

impl<'a> Command<'a> {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            argv: vec![program.as_ref().to_owned()],
            channel: Channel::Process(Io::Capture),
            cwd: None,
            env: Vec::new(),
            unset: Vec::new(),
            input: Vec::new(),
            time_limit: DEFAULT_TIME_LIMIT,
        }
    }

    /// Runs the arguments that are added, and returns at once. They are ended by their `mark`, and unless they
    /// `last`, also once this process is gone.
    pub fn in_background(log: &Path, mark: &str, lasts: bool) -> Self {
        const START: &str = r#"rm -f "$0.status"; ("$@"; echo $? >"$0.status") >"$0" 2>&1 &"#;
        const TETHER: &str = "(while kill -0 $PPID; do /bin/sleep 1; done; kill -KILL 0) >/dev/null 2>&1 &";
        let script = format!("{} {START}", if lasts { "" } else { TETHER });
        Self::new("/bin/sh").args(["-c", &script]).arg(log).env(AGENT_VARIABLE, mark)
    }

    /// Its exit status, once such a command has ended.
    pub fn status_in_background(log: &Path) -> Option<i32> {
        crate::files::read_json(&log.with_added_extension("status"))
    }

    /// `command -v PROGRAM`, answered from `PATH` without a shell.
    pub fn lookup(program: &str) -> Self {
        Self { channel: Channel::Lookup, ..Self::new("command").args(["-v", program]) }
    }

    /// An HTTP request, logged as `METHOD PATH`. Its code is 0 on success, else the HTTP status.
    pub fn http(method: &str, path: &str, request: Endpoint) -> Self {
        Self { channel: Channel::Http(request), ..Self::new(method).arg(path) }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.argv.push(argument.as_ref().to_owned());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(folder.into()), ..self }
    }

    pub fn env(mut self, name: impl Into<String>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().to_owned()));
        self
    }

    pub fn envs(self, variables: Env) -> Self {
        variables.into_iter().fold(self, |command, (name, value)| command.env(name, value))
    }

    /// Leaves out these variables of the caller's.
    pub fn without(self, unset: Vec<String>) -> Self {
        Self { unset, ..self }
    }

    /// Standard input, or the body of a request.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: bytes.into(), ..self }
    }

    pub fn io(self, io: Io<'a>) -> Self {
        Self { channel: Channel::Process(io), ..self }
    }

    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub(super) fn words(&self) -> Vec<String> {
        self.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    pub(super) fn line(&self) -> String {
        self.words().join(" ")
    }

    pub(super) fn timed_out(&self) -> Error {
        Error::TimedOut { line: self.line(), seconds: self.time_limit.as_secs() }
    }
}

#[derive(Debug, Default)]
pub struct Output {
    /// The exit status, or 128 plus the number of the signal that ended the process.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn ok(&self) -> bool {
        self.code == 0
    }

    /// Standard output without its last newline.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.stdout.strip_suffix(b"\n").unwrap_or(&self.stdout)).into_owned()
    }

    /// The program's own account of a failure.
    pub fn words(&self) -> String {
        let said = if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr };
        let words = crate::text::last_lines(&String::from_utf8_lossy(said));
        if words.is_empty() { format!("exit status {}", self.code) } else { words }
    }

    /// For a question that a program answers with no by status 1. Any other failure is an error.
    pub fn answer(self, action: &str) -> Result<Option<String>> {
        if self.code == 1 { Ok(None) } else { self.or_fail(action).map(|output| Some(output.text())) }
    }

    /// Turns a failure into "Failed to `action`: ...".
    pub fn or_fail(self, action: impl Into<String>) -> Result<Self> {
        if self.ok() { Ok(self) } else { Err(Error::Command { action: action.into(), words: self.words() }) }
    }
}
