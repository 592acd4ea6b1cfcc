//! One HTTP request to a local service.

use std::sync::mpsc::{self, RecvTimeoutError};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::context::TICK;
use super::{Cancel, Command, Endpoint, Output};
use crate::error::{Error, Result};

/// In bytes.
const LARGEST_REPLY: u64 = 64 << 20;

pub(super) fn send(command: &Command, request: &Endpoint, cancel: &Cancel) -> Result<Output> {
    let words = command.words();
    let mut message = ureq::http::Request::builder();
    if let Some(login) = &request.login {
        message = message.header("authorization", format!("Basic {}", BASE64_STANDARD.encode(login)));
    }
    let message = (message.method(words[0].as_str()).uri(format!("{}{}", request.origin, words[1])))
        .header("content-type", "application/json")
        .body(command.input.clone())
        .map_err(|error| Error::Service(error.to_string()))?;
    // A proxy or a redirect would be handed the password.
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(command.time_limit))
        .build()
        .new_agent();

    // The request blocks, so it gets a thread that a cancelled caller can walk away from.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = sender.send(agent.run(message).and_then(|mut response| {
            let status = response.status();
            let code = if status.is_success() { 0 } else { status.as_u16().into() };
            Ok(Output {
                code,
                stdout: response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec()?,
                stderr: Vec::new(),
            })
        }));
    });
    loop {
        match receiver.recv_timeout(TICK) {
            Ok(result) => {
                return result.map_err(|error| Error::Service(format!("{}: {error}", command.line())));
            }
            Err(RecvTimeoutError::Timeout) => cancel.check()?,
            Err(error) => return Err(Error::Internal(error.to_string())),
        }
    }
}
