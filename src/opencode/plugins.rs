//! The plugins that hold an opencode to its lane and to its caps.

use std::path::PathBuf;

use serde_json::{Map, json};

use crate::error::Result;
use crate::files;
use crate::host::AGENT_VARIABLE;
use crate::store::{Lane, Run};

const GUARD: &str = include_str!("guard.js");
const ATTENDANT: &str = include_str!("attendant.js");

/// Writes the plugins where opencode 2 finds them for every lane, and returns their paths for opencode 1.
pub fn install(run: &Run) -> Result<Vec<PathBuf>> {
    let own = files::resolved(run.folder());
    let of_lane = |lane: Lane| {
        let files = lane.files();
        let shell = sandboxed_shell(lane);
        let mut variables = lane.variables();
        variables.insert(AGENT_VARIABLE.into(), lane.mark());
        (
            lane.name.to_string(),
            json!({ "report": files.report(), "meter": files.meter(), "window": files.window(), "shell": shell, "variables": variables }),
        )
    };
    let brief = json!({ "run": own, "caps": run.caps, "approves": run.auto_approve && run.is_windowless, "lanes": Map::from_iter(run.each_lane().map(of_lane)) });
    let rules = json!({ "checkout": files::resolved(run.checkout()), "run": own, "runs": own.parent(), "sharesStash": !run.has_views() });
    // opencode's file tools run outside the sandbox, so there the guard is part of it.
    let guard = (run.is_sandboxed || !run.is_unguarded).then_some(("guard", GUARD, "rules.json", rules));

    let mut plugins = Vec::new();
    for (name, code, data_file, data) in
        [("attendant", ATTENDANT, "brief.json", brief)].into_iter().chain(guard)
    {
        let folder = run.opencode_folder().join(format!("plugins/multi-model-{name}"));
        files::create_folder(&folder)?;
        // opencode 2 loads a plugin again whenever it is written.
        for (file, text) in [(folder.join(data_file), &*data.to_string()), (folder.join("index.js"), code)] {
            if files::read(&file)?.as_deref() != Some(text) {
                files::write(&file, text)?;
            }
        }
        plugins.push(folder.join("index.js"));
    }
    Ok(plugins)
}

pub(super) fn sandboxed_shell(lane: Lane) -> Option<PathBuf> {
    lane.run.is_sandboxed.then(|| lane.files().sandbox().join("shell"))
}
