//! Settings: the project's file over the user's.

mod commands;
mod parse;
mod plugin_list;
mod project;

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub use self::commands::{AUTO, ShellLine};
use self::parse::{fault, parse};
pub use self::plugin_list::with_plugin;
pub use self::project::ProjectSetting;
use crate::error::{Error, Result};
use crate::files;
use crate::host::Host;

/// In bytes.
const LARGEST_FILE: u64 = 1 << 20;

// A field here is the whole of a setting: its key, its checks and its part of schema.json follow from it.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "opencode-multi-model settings")]
#[schemars(extend("allowComments" = true, "allowTrailingCommas" = true))]
pub struct Settings {
    /// For your editor: the path of this package's schema.json.
    #[serde(rename = "$schema")]
    #[schemars(example = &"./schema.json")]
    schema: Option<String>,
    /// The opencode agent that lanes use.
    #[schemars(example = &"build")]
    pub agent: Option<String>,
    /// Approve whatever a lane asks for, unless your permissions deny it. Only your own settings can turn this on.
    #[schemars(example = true)]
    pub auto_approve: bool,
    /// The revision that lanes start from, instead of HEAD.
    #[schemars(example = &"main")]
    pub base: Option<String>,
    /// The shell command that says whether code is good, or "auto" for the project's usual one.
    #[schemars(example = &"npm test")]
    pub check: Option<String>,
    /// The seconds that one check may take; 600 by default.
    #[schemars(example = 120)]
    pub check_timeout: Option<NonZeroU32>,
    /// Refuse an agent's edits in your checkout or another lane, and its use of your stash. Only your own settings can turn this off, and only where there is no sandbox.
    #[schemars(example = false)]
    pub guard: Option<bool>,
    /// Start lanes with your uncommitted work.
    #[schemars(example = true)]
    pub include_changes: bool,
    /// What an agent with a task is told besides, in place of the usual lines; "" for nothing.
    #[schemars(example = &"Add tests for what you change.")]
    pub instructions: Option<String>,
    /// The model that weighs what the tests leave open, or "auto" for one of those in the run.
    #[schemars(example = &"provider/model")]
    pub judge: Option<String>,
    /// The dollars that one lane may spend.
    #[schemars(example = 2.5)]
    pub max_cost: Option<f64>,
    /// The minutes that one lane may work.
    #[schemars(example = 30)]
    pub max_minutes: Option<f64>,
    /// A shell command whose last number is shown for the base and for each result.
    #[schemars(example = &"npm run bench")]
    pub measure: Option<String>,
    /// Named lists of models. The one called default is used when a launch names none.
    #[schemars(example = json!({ "default": ["provider/model"] }))]
    pub presets: BTreeMap<String, Vec<String>>,
    /// The shell command that serves the project on $PORT, for previews and screenshots; by default its usual one.
    #[schemars(example = &"node server.js")]
    pub preview: Option<String>,
    /// Whether the judge writes a probe, which is run on each result; true by default.
    #[schemars(example = false)]
    pub probe: Option<bool>,
    /// How many times a race sends the lanes their failures, at most.
    #[schemars(example = 1)]
    pub rounds: Option<u8>,
    /// Whether set-up, checks and agents' commands are kept from writing to your checkout; by default, wherever they can be. Only your own settings can turn this off.
    #[schemars(example = false)]
    pub sandbox: Option<bool>,
    /// Lanes for each model.
    #[schemars(example = 2, range(max = 32))]
    pub samples: Option<NonZeroU8>,
    /// A shell command that runs in each lane before its agent, or "auto" for the project's usual one.
    #[schemars(example = &"npm ci")]
    pub setup: Option<String>,
    /// A shell command that runs in each lane, and each check's worktree, before it is removed.
    #[schemars(example = &"docker compose down")]
    pub teardown: Option<String>,
    /// The JUnit XML files that the check writes, as gitignore patterns, where they are not in a usual place.
    #[schemars(example = ["out/report.xml"])]
    pub test_reports: Option<Vec<String>>,
    /// Which files are tests, as gitignore patterns, in place of the usual conventions.
    #[schemars(example = ["checks/"])]
    pub test_paths: Option<Vec<String>>,
    /// The files that these came from.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// For each key, the folder that its command runs in, relative to the checkout.
    #[serde(skip)]
    folders: BTreeMap<String, PathBuf>,
    /// Whether the user has a virtualenv active, which lanes then get their own of.
    #[serde(skip)]
    has_virtualenv: bool,
    /// The user's `PATH`, on which `auto` looks for a project's tools.
    #[serde(skip)]
    search_path: Option<String>,
    /// What the user should hear about those files.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Settings {
    /// Reads the settings for the checkout that holds `folder`. `vet` is given the project's file and its
    /// settings, and returns those that are not to hold.
    pub fn load(
        host: &Host,
        folder: &Path,
        vet: impl FnOnce(&Path, Vec<ProjectSetting>) -> Result<Vec<ProjectSetting>>,
    ) -> Result<Self> {
        let user = file_in(&host.opencode_config()?)?;
        let project = project_file(folder)?;
        let read = |file: &Option<PathBuf>| match file {
            Some(file) => parse(file, &files::read_at_most(file, LARGEST_FILE)?.unwrap_or_default()),
            None => Ok(Map::new()),
        };
        let mut merged = read(&user)?;
        let mut over = read(&project)?;
        let notes = project::remove_powers(&mut over, &merged);
        if let Some(file) = &project {
            for refused in vet(file, project::needing_consent(&over, &merged))? {
                project::remove(&mut over, &merged, &refused);
            }
        }
        let project_folder = project.as_ref().and_then(|file| file.ancestors().nth(2)).unwrap_or(folder);
        let mut folders: BTreeMap<_, _> = merged.keys().map(|key| (key.clone(), below_top(folder))).collect();
        for (key, value) in over {
            folders.insert(key.clone(), below_top(project_folder));
            match (merged.get_mut(&key), value) {
                (Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
                (_, value) => {
                    merged.insert(key, value);
                }
            }
        }
        let settings =
            Self::deserialize(Value::Object(merged)).map_err(|error| Error::Internal(error.to_string()))?;
        Ok(Self {
            sources: user.into_iter().chain(project).collect(),
            notes,
            folders,
            has_virtualenv: host.var("VIRTUAL_ENV").is_some(),
            search_path: host.var("PATH").map(String::from),
            ..settings
        })
    }
}

impl ProjectSetting {
    /// Whether a settings file with this text has the same value.
    pub fn is_in(&self, file: &Path, text: &str) -> bool {
        parse(file, text)
            .is_ok_and(|settings| settings.get(&self.key).is_some_and(|value| value == &self.value))
    }
}

fn below_top(folder: &Path) -> PathBuf {
    let folder = files::resolved(folder);
    let top = folder.ancestors().find(|top| files::exists(&top.join(".git"))).unwrap_or(&folder);
    folder.strip_prefix(top).map(Path::to_owned).unwrap_or_default()
}

/// The nearest file, looking no higher than the top of the checkout.
fn project_file(folder: &Path) -> Result<Option<PathBuf>> {
    for folder in folder.ancestors() {
        let file = file_in(&folder.join(".opencode"))?;
        if file.is_some() || files::exists(&folder.join(".git")) {
            return Ok(file);
        }
    }
    Ok(None)
}

fn file_in(folder: &Path) -> Result<Option<PathBuf>> {
    let mut found = ["multi-model.jsonc", "multi-model.json"]
        .map(|name| folder.join(name))
        .into_iter()
        .filter(|f| f.exists());
    match (found.next(), found.next()) {
        (Some(file), Some(_)) => {
            Err(fault(&file, "", 0, "multi-model.json is beside this file; keep only one.".into()))
        }
        (file, _) => Ok(file),
    }
}
