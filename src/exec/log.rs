//! The command log: kept for the result, passed to a listener, and appended to `MULTI_MODEL_LOG`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;

use parking_lot::Mutex;
use serde::Serialize;

use crate::error::{At, Result};
use crate::host::Host;

/// A wait of hours would otherwise grow without end. The listener and the file get every entry.
const KEPT_ENTRIES: usize = 5_000;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CommandEntry"))]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// `argv` joined by single spaces.
    pub line: String,
    pub argv: Vec<String>,
    pub cwd: String,
    /// The exit status; null when the command could not start, ran out of time or was cancelled.
    pub code: Option<i32>,
    pub duration_ms: f64,
}

pub(super) trait Sink: Send + Sync {
    fn add(&self, entry: Entry);
}

pub struct Log {
    entries: Mutex<VecDeque<Entry>>,
    file: Option<File>,
    listener: Box<dyn Fn(&Entry) + Send + Sync>,
}

impl Log {
    pub fn open(host: &Host, listener: impl Fn(&Entry) + Send + Sync + 'static) -> Result<Self> {
        let open = |name| {
            let path = host.cwd.join(name);
            File::options().create(true).append(true).open(&path).at("open MULTI_MODEL_LOG at", &path)
        };
        let file = host.var("MULTI_MODEL_LOG").map(open).transpose()?;
        Ok(Self { entries: Mutex::default(), file, listener: Box::new(listener) })
    }

    pub fn take(&self) -> Vec<Entry> {
        self.entries.lock().drain(..).collect()
    }
}

impl Sink for Log {
    fn add(&self, entry: Entry) {
        let mut entries = self.entries.lock();
        if let (Some(mut file), Ok(json)) = (self.file.as_ref(), serde_json::to_string(&entry)) {
            // A log that fills its disk is no reason to abandon the work half way.
            let _ = file.write_all((json + "\n").as_bytes());
        }
        (self.listener)(&entry);
        if entries.len() == KEPT_ENTRIES {
            entries.pop_front();
        }
        entries.push_back(entry);
    }
}
