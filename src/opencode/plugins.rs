//! What a lane's agent is told, and the plugins that hold it to its lane and to its caps.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, json};

use super::Detail;
use crate::error::Result;
use crate::files;
use crate::host::AGENT_VARIABLE;
use crate::store::{Lane, Run};

const GUARD: &str = include_str!("guard.js");
const ATTENDANT: &str = include_str!("attendant.js");
const USUAL_INSTRUCTIONS: &str = "\
Your working folder is a complete copy of the project, made for this task. Change files only there, even where \
the task gives a path in another copy.
When you change behaviour, add tests for it to the project's own test suite. Test through the public interface, \
so that the tests would suit any correct solution.
If the task changes what an existing test expects, update that test. Do not delete or skip a test to make the suite pass.
Before you finish, remove any scratch scripts, notes and summaries that you made.";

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
    let rules = json!({ "checkout": files::resolved(run.checkout()), "run": own, "runs": own.parent() });
    let guard = (!run.is_unguarded).then_some(("guard", GUARD, "rules.json", rules));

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

/// The cap that ended the lane's last turn.
pub fn cap_met(lane: Lane) -> Option<Detail> {
    #[derive(Deserialize)]
    struct Meter {
        met: Detail,
    }
    files::read_json(&lane.files().meter()).map(|Meter { met }| met)
}

/// Leaves what the lane has used as it is.
pub fn forget_cap_met(lane: Lane) -> Result<()> {
    let Some(mut meter) = files::read_json::<Map<_, _>>(&lane.files().meter()) else { return Ok(()) };
    meter.remove("met");
    files::write_json(&lane.files().meter(), &meter)
}

/// For the system prompt of a lane that has a task.
pub(super) fn instructions<'a>(lane: Lane<'a>) -> Option<&'a str> {
    let text = lane.run.instructions.as_deref().unwrap_or(USUAL_INSTRUCTIONS).trim();
    (lane.prompt.is_some() && !text.is_empty()).then_some(text)
}
