//! What both doors share: runs one operation and wraps whatever comes of it in the envelope.

#[cfg(test)]
mod declarations;
mod verbs;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};
pub use verbs::Verb;

use crate::error::{Error, Problem, Result};
use crate::exec::{Cancel, Context, Entry, Log, Progress, Runner, Scripted, System};
use crate::host::Host;
use crate::ops::outcome::{Completion, Conclusion};
use crate::render::{self, Render};
use crate::text::printable;

/// What an operation returns: data that can be shown, and that says how it went.
pub trait Product: Render + Conclusion + Send {
    fn data(&self) -> serde_json::Result<Value>;
}

impl<T: Render + Conclusion + Serialize + Send> Product for T {
    fn data(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

pub struct Call {
    pub host: Host,
    pub cancel: Cancel,
    /// The columns that the text may take.
    pub width: usize,
    pub script: Option<Scripted>,
    pub on_command: Box<dyn Fn(&Entry) + Send + Sync>,
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

#[derive(Debug, Serialize)]
pub struct Envelope {
    pub ok: bool,
    pub partial: bool,
    /// The result as text, then any error and notices. Safe to show on a terminal.
    pub output: String,
    #[serde(flatten)]
    pub data: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    pub commands: Vec<Entry>,
    /// The two parts of `output`, which a command line sends to different streams.
    #[serde(skip)]
    pub report: String,
    #[serde(skip)]
    pub complaint: String,
}

impl Call {
    pub fn run(self, operation: impl FnOnce(&Context) -> Result<Box<dyn Product>>) -> Envelope {
        let log = match Log::open(&self.host, self.on_command) {
            Ok(log) => Arc::new(log),
            Err(error) => return Envelope::failure(error.into()),
        };
        let script = self.script.map(Arc::new);
        let runner = script.clone().map_or(Arc::new(System) as Arc<dyn Runner>, |script| script);
        let cx = Context::new(self.host, runner, log.clone(), self.cancel, self.on_progress);

        let result = catch_unwind(AssertUnwindSafe(|| {
            operation(&cx).and_then(|product| Envelope::of(&*product, self.width))
        }));
        let result = script
            .map_or(Ok(()), |script| script.verify())
            .and(result.unwrap_or_else(|panic| Err(internal(&*panic))));
        let envelope = result.unwrap_or_else(|error| Envelope::failure(error.into()));
        Envelope { commands: log.take(), ..envelope.with_notices(cx.notices()) }
    }
}

impl Envelope {
    pub fn failure(problem: Problem) -> Self {
        Self::new(String::new(), Completion::Failed(problem), Map::new())
    }

    fn of(product: &dyn Product, width: usize) -> Result<Self> {
        let data = match product.data().map_err(|error| Error::Internal(error.to_string()))? {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        Ok(Self::new(product.text(width), product.completion(), data))
    }

    fn new(text: String, outcome: Completion, data: Map<String, Value>) -> Self {
        let partial = matches!(outcome, Completion::Partial);
        let error = if let Completion::Failed(problem) = outcome { Some(problem) } else { None };
        let complaint = error.as_ref().map(|problem| format!("Error: {}", render::problem(problem)));
        let report = printable(&text);
        let complaint = printable(&complaint.unwrap_or_default());
        let output = format!("{report}\n\n{complaint}").trim_matches('\n').to_owned();
        Self {
            ok: error.is_none(),
            partial,
            output,
            data,
            error,
            notices: Vec::new(),
            commands: Vec::new(),
            report,
            complaint,
        }
    }

    fn with_notices(mut self, notices: Vec<String>) -> Self {
        for text in [&mut self.output, &mut self.complaint] {
            for notice in &notices {
                *text += &format!("{}{}", if text.is_empty() { "" } else { "\n" }, printable(notice));
            }
        }
        Self { notices, ..self }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an envelope holds only JSON values")
    }
}

pub fn internal(panic: &(dyn Any + Send)) -> Error {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::Internal(message.unwrap_or("panic").to_owned())
}
