//! The JavaScript door. Work runs on a thread of its own, and reports back through one callback,
//! so that the result always arrives after the events that led to it.

pub mod helpers;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use napi::Status;
use napi::bindgen_prelude::FnArgs;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::call::{Call, Envelope, Product, Verb, internal};
use crate::error::Result;
use crate::exec::{Answer, Cancel, Context, Scripted};
use crate::host::{Env, Host};
use crate::ops::require_outside_lanes;

/// Takes an event's name and its JSON.
type Emit = ThreadsafeFunction<FnArgs<(String, String)>, (), FnArgs<(String, String)>, Status, false>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    cwd: PathBuf,
    env: Env,
    known_models: Option<Vec<String>>,
    script: Option<BTreeMap<String, Answer>>,
    #[serde(default)]
    for_agent: bool,
    #[serde(default)]
    attended: bool,
    width: Option<usize>,
    #[serde(default)]
    aborted: bool,
}

#[napi]
pub struct Handle(Cancel);

#[napi]
impl Handle {
    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// Starts a function. Its events are `command`, `progress` and, last, `done` with the envelope.
#[napi(catch_unwind)]
pub fn start(verb: String, args: String, options: String, emit: Emit) -> napi::Result<Handle> {
    let options: Options = parse(&options)?;
    let verb = parse_verb(&verb, &args)?;
    spawn(emit, options.aborted, move |cancel, emit| {
        let for_commands = emit.clone();
        let for_progress = emit;
        let mut host = Host::new(options.cwd, options.env);
        host.known_models = options.known_models;
        host.is_attended = options.attended || options.for_agent;
        host.is_for_agent = options.for_agent;
        let call = Call {
            host,
            cancel,
            width: options.width.unwrap_or(usize::MAX),
            script: options.script.map(Scripted::new),
            on_command: Box::new(move |entry| send(&for_commands, "command", json!(entry).to_string())),
            on_progress: Box::new(move |progress| {
                send(&for_progress, "progress", json!(progress).to_string())
            }),
        };
        call.run(|cx| perform(cx, verb)).to_json()
    })
}

/// Starts the command line. Its one event is `done`, with the exit status.
#[napi(catch_unwind)]
pub fn start_cli(arguments: Vec<String>, options: String, emit: Emit) -> napi::Result<Handle> {
    let Options { cwd, env, .. } = parse(&options)?;
    spawn(emit, false, move |cancel, _| crate::cli::main(arguments, cwd, env, cancel).to_string())
}

fn spawn(
    emit: Emit,
    aborted: bool,
    work: impl FnOnce(Cancel, Arc<Emit>) -> String + Send + 'static,
) -> napi::Result<Handle> {
    // The default hook would print over the host's screen. This one is the addon's alone.
    std::panic::set_hook(Box::new(|_| ()));
    let cancel = Cancel::default();
    let emit = Arc::new(emit);
    if aborted {
        cancel.cancel();
    }
    let handle = Handle(cancel.clone());
    std::thread::Builder::new().name("multi-model".into()).spawn(move || {
        let result = catch_unwind(AssertUnwindSafe(|| work(cancel, emit.clone())));
        send(
            &emit,
            "done",
            result.unwrap_or_else(|panic| Envelope::failure(internal(&*panic).into()).to_json()),
        );
    })?;
    Ok(handle)
}

fn send(emit: &Emit, event: &str, json: String) {
    emit.call((event.to_owned(), json).into(), ThreadsafeFunctionCallMode::NonBlocking);
}

fn perform(cx: &Context, verb: Verb) -> Result<Box<dyn Product>> {
    cx.check_cancelled()?;
    if cx.host.is_for_agent {
        require_outside_lanes(cx)?;
    }
    verb.run(cx)
}

fn parse_verb(name: &str, args: &str) -> napi::Result<Verb> {
    let unknown = || napi::Error::from_reason(format!("There is no function {name}."));
    Verb::of_function(name, parse(args)?).ok_or_else(unknown)?.map_err(invalid)
}

fn parse<T: DeserializeOwned>(json: &str) -> napi::Result<T> {
    let value: serde_json::Value = serde_json::from_str(json).map_err(invalid)?;
    serde_path_to_error::deserialize(value).map_err(invalid)
}

/// A fault names its field, so that a model can correct its call.
fn invalid(error: impl ToString) -> napi::Error {
    let message = error.to_string().replace("a sequence", "a list").replace("f64", "a number");
    napi::Error::new(Status::InvalidArg, message)
}
