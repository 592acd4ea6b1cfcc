//! A client for opencode 2's shared background service.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::exec::{Command, Context, Endpoint, Output};
use crate::{files, text};

const ATTEMPTS: u32 = 3;
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// What the service writes about itself while it runs.
#[derive(Deserialize)]
struct Address {
    url: String,
    password: String,
    pid: i32,
}

pub(super) struct Service<'a>(pub &'a Context);

impl Service<'_> {
    /// Makes a change, starting the service if it is down. Every change that we make names its
    /// subject by an id of our own, so repeating one is harmless.
    pub fn change(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Output> {
        let mut attempt = 1;
        loop {
            match self.request(method, path, body) {
                Err(Error::Service(_)) if attempt < ATTEMPTS => self.start(attempt)?,
                answer => return answer,
            }
            attempt += 1;
        }
    }

    /// As [`Service::change`], where a refusal is an error.
    pub fn must(&self, action: &str, method: &str, path: &str, body: &Value) -> Result<()> {
        let answer = self.change(method, path, Some(body))?;
        if answer.ok() {
            Ok(())
        } else {
            Err(Error::Command { action: action.into(), words: reason(&answer) })
        }
    }

    /// `None` if there is no such thing. It never starts the service, which would set every interrupted
    /// conversation going.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        #[derive(Deserialize)]
        struct Body<T> {
            data: T,
        }
        let answer = self.request("GET", path, None)?;
        match answer.code {
            0 => serde_json::from_slice(&answer.stdout)
                .map(|Body { data }| Some(data))
                .map_err(|error| Error::Service(format!("its reply to {path} has a new form: {error}"))),
            404 => Ok(None),
            _ => Err(Error::Service(reason(&answer))),
        }
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        Ok(self.get(path)?.unwrap_or_default())
    }

    /// With the service turned off, each window has a server of its own, which knows nothing of our prompts.
    pub fn require_enabled(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Switch {
            disabled: bool,
        }
        match files::read_json(&self.0.host.opencode_config()?.join("service.json")) {
            Some(Switch { disabled: true }) => Err(Error::ServiceDisabled),
            _ => Ok(()),
        }
    }

    pub fn pid(&self) -> Option<i32> {
        Some(self.address().ok()??.pid)
    }

    /// The address is read each time, since a restart may change it.
    fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Output> {
        let Address { url, password, .. } =
            self.address()?.ok_or_else(|| Error::Service("it is not running.".into()))?;
        let command = Command::http(
            method,
            path,
            Endpoint { origin: url, login: Some(format!("opencode:{password}")) },
        );
        let answer = self
            .0
            .run(command.input(body.map(Value::to_string).unwrap_or_default()).time_limit(TIME_LIMIT))?;
        match answer.code {
            401 | 500.. => Err(Error::Service(reason(&answer))),
            _ => Ok(answer),
        }
    }

    fn address(&self) -> Result<Option<Address>> {
        Ok(files::read_json(&self.0.host.opencode_state()?.join("service.json")))
    }

    fn start(&self, attempt: u32) -> Result<()> {
        self.0.sleep(Duration::from_millis(500) * (attempt - 1))?;
        let started = self.0.run(Command::new("opencode").args(["service", "start"]).cwd("/"))?;
        if started.ok() { Ok(()) } else { Err(Error::Service(started.words())) }
    }
}

fn reason(answer: &Output) -> String {
    let body: Value = serde_json::from_slice(&answer.stdout).unwrap_or_default();
    format!("HTTP {} {}", answer.code, text::excerpt(body["message"].as_str().unwrap_or(""), 200))
        .trim_end()
        .to_owned()
}
