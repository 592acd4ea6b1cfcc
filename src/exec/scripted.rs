//! A runner that answers from a table and starts nothing.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;

use super::{Cancel, Command, Output, Runner};
use crate::error::{Error, Result};
use crate::host::Host;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ScriptAnswer", optional_fields))]
pub struct Answer {
    ok: bool,
    stdout: Option<String>,
    stderr: Option<String>,
}

pub struct Scripted {
    answers: BTreeMap<String, Answer>,
    first_miss: OnceLock<String>,
}

impl Scripted {
    pub fn new(answers: BTreeMap<String, Answer>) -> Self {
        Self { answers, first_miss: OnceLock::new() }
    }

    /// Fails if any command had no answer, even one whose failure the operation could live with.
    pub fn verify(&self) -> Result<()> {
        self.first_miss.get().map_or(Ok(()), |line| Err(Error::Unscripted(line.clone())))
    }
}

impl Runner for Scripted {
    fn run(&self, command: &Command, _: &Host, _: &Cancel) -> Result<Output> {
        let line = command.line();
        // Among prefixes of one line, the longest sorts last.
        let Some((_, answer)) = self.answers.iter().rfind(|(key, _)| line.starts_with(*key)) else {
            self.first_miss.get_or_init(|| line.clone());
            return Err(Error::Unscripted(line));
        };
        let bytes = |text: &Option<String>| text.clone().unwrap_or_default().into_bytes();
        Ok(Output {
            code: i32::from(!answer.ok),
            stdout: bytes(&answer.stdout),
            stderr: bytes(&answer.stderr),
        })
    }
}
