//! The caller's folder and environment, as a value. The process's own may differ: Bun keeps
//! `process.env` to itself, and opencode serves many folders from one process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub type Env = BTreeMap<String, String>;

/// `git rev-parse --local-env-vars`. Inherited from a hook or an alias, these would aim every git
/// command, ours and the agents', at the user's own index and branch. The two that only carry
/// settings stay, as they do when git enters a submodule.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub const RUN_VARIABLE: &str = "MULTI_MODEL_RUN";
pub const LANE_VARIABLE: &str = "MULTI_MODEL_LANE";
pub const PORT_VARIABLE: &str = "MULTI_MODEL_PORT";
/// Set for a lane's set-up and agent but not for its shell, so that what they start can be found.
pub const AGENT_VARIABLE: &str = "MULTI_MODEL_AGENT";

#[derive(Debug, Clone)]
pub struct Host {
    pub cwd: PathBuf,
    env: Env,
    /// The models that opencode offers, from a caller that has the list already.
    pub known_models: Option<Vec<String>>,
    /// Whether the caller is opencode, which can put a question to the user and then call again.
    pub is_attended: bool,
    /// Whether the call is a model's, whose word is not the user's.
    pub is_for_agent: bool,
    /// Whether the standard streams are ours to lend to another program.
    pub has_streams: bool,
}

impl Host {
    pub fn new(cwd: PathBuf, mut env: Env) -> Self {
        let of_a_lane = [RUN_VARIABLE, LANE_VARIABLE, PORT_VARIABLE, AGENT_VARIABLE];
        for name in REPOSITORY_VARIABLES.iter().chain(&of_a_lane) {
            env.remove(*name);
        }
        Self { cwd, env, known_models: None, is_attended: false, is_for_agent: false, has_streams: false }
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    /// The variable's value, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Where `program` is on the caller's `PATH`.
    pub fn locate(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.var("PATH"), &self.cwd).ok()
    }

    /// Where the user's own git settings may be.
    pub fn git_settings(&self) -> Vec<PathBuf> {
        let mut places = Vec::from_iter(self.var("GIT_CONFIG_GLOBAL").map(PathBuf::from));
        places.extend(self.var("HOME").map(|home| Path::new(home).join(".gitconfig")));
        places.extend(self.opencode_config().map(|folder| folder.with_file_name("git")));
        // The variable may name /dev/null.
        places.retain(|place| place.is_file() || place.is_dir());
        places
    }

    pub fn temporary(&self) -> &Path {
        Path::new(self.var("TMPDIR").unwrap_or("/tmp"))
    }

    pub fn opencode_data(&self) -> Result<PathBuf> {
        self.opencode_folder("XDG_DATA_HOME", ".local/share")
    }

    pub fn opencode_config(&self) -> Result<PathBuf> {
        self.opencode_folder("XDG_CONFIG_HOME", ".config")
    }

    pub fn opencode_state(&self) -> Result<PathBuf> {
        self.opencode_folder("XDG_STATE_HOME", ".local/state")
    }

    /// opencode uses the XDG folders on macOS too, so `dirs` supplies only the home folder.
    fn opencode_folder(&self, variable: &str, below_home: &str) -> Result<PathBuf> {
        let absolute =
            |name| self.var(name).map(Path::new).filter(|path| path.is_absolute()).map(Path::to_owned);
        let home = || absolute("HOME").or_else(dirs::home_dir);
        let base = absolute(variable).or_else(|| Some(home()?.join(below_home)));
        base.map(|base| base.join("opencode")).ok_or(Error::BadArgument {
            what: "HOME",
            problem: "is not set".into(),
            hint: "Set it to your home folder.",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(env: &[(&str, &str)]) -> Host {
        Host::new("/".into(), env.iter().map(|&(name, value)| (name.into(), value.into())).collect())
    }

    #[test]
    fn an_empty_or_relative_xdg_folder_falls_back_to_home() {
        for (xdg, expected) in
            [("/x", "/x/opencode"), ("", "/h/.local/share/opencode"), ("x", "/h/.local/share/opencode")]
        {
            let host = host(&[("HOME", "/h"), ("XDG_DATA_HOME", xdg)]);
            assert_eq!(host.opencode_data().unwrap(), Path::new(expected));
        }
    }

    #[test]
    fn of_the_variables_that_git_calls_local_only_settings_stay() {
        let listed =
            std::process::Command::new("git").args(["rev-parse", "--local-env-vars"]).output().unwrap();
        let listed = String::from_utf8(listed.stdout).unwrap();
        assert!(listed.contains("GIT_DIR"));
        let env: Vec<_> = listed.lines().map(|name| (name, "x")).collect();
        assert_eq!(Vec::from_iter(host(&env).env().keys()), ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"]);
    }
}
