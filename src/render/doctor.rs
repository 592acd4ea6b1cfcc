//! The findings of `doctor`.

use super::{Render, paragraph};
use crate::ops::doctor::{Checkup, Diagnosis, Level};

impl Render for Diagnosis {
    fn text(&self, _: usize) -> String {
        let describe = |Checkup { name, level, detail, remedy }: &Checkup| {
            let level = match level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Failed => "failed",
            };
            let remedy = remedy.as_ref().map(|remedy| format!("\n{:22}{remedy}", "")).unwrap_or_default();
            format!("{level:9}{name:13}{detail}{remedy}")
        };
        paragraph(self.checks.iter().map(describe))
    }
}
