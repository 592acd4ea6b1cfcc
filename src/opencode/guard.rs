//! What a lane's agent is told, and what it is kept from doing.

use std::path::PathBuf;

use serde_json::json;

use crate::error::Result;
use crate::files;
use crate::store::{Lane, Run};

const GUARD: &str = include_str!("guard.js");
const USUAL_INSTRUCTIONS: &str = "\
Your working folder is a complete copy of the project, made for this task. Change files only there, even where \
the task gives a path in another copy.
When you change behaviour, add tests for it to the project's own test suite. Test through the public interface, \
so that the tests would suit any correct solution.
If the task changes what an existing test expects, update that test. Do not delete or skip a test to make the suite pass.
Before you finish, remove any scratch scripts, notes and summaries that you made.";

/// Writes the plugin where opencode 2 finds it for every lane, and returns its path for opencode 1.
pub(super) fn install(run: &Run) -> Result<Option<PathBuf>> {
    if run.is_unguarded {
        return Ok(None);
    }
    let folder = run.opencode_folder().join("plugins/multi-model-guard");
    let (plugin, own) = (folder.join("index.js"), files::resolved(run.folder()));
    let rules = json!({ "checkout": files::resolved(run.checkout()), "run": own, "runs": own.parent() });
    files::create_folder(&folder)?;
    // opencode 2 loads a plugin again whenever it is written.
    for (file, text) in [(&folder.join("rules.json"), &*rules.to_string()), (&plugin, GUARD)] {
        if files::read(file)?.as_deref() != Some(text) {
            files::write(file, text)?;
        }
    }
    Ok(Some(plugin))
}

/// For the system prompt of a lane that has a task.
pub(super) fn instructions<'a>(lane: Lane<'a>) -> Option<&'a str> {
    let text = lane.run.instructions.as_deref().unwrap_or(USUAL_INSTRUCTIONS).trim();
    (lane.prompt.is_some() && !text.is_empty()).then_some(text)
}
