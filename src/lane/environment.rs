//! The caller's environment, turned towards a worktree: what pointed into the checkout, or at a build
//! folder that lanes would share, points at the worktree's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Worktree, virtualenv};
use crate::error::Result;
use crate::files::{self, Relocation};
use crate::host::{Env, Host};
use crate::text::quote_path;

/// The variables that send a project's build output, or its packages, to one folder wherever the project is.
const BUILD_FOLDERS: [&str; 9] = [
    CARGO_TARGET,
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "UV_PROJECT_ENVIRONMENT",
    "MIX_BUILD_PATH",
    "MIX_BUILD_ROOT",
    "MIX_DEPS_PATH",
    "DUNE_BUILD_DIR",
    "ZIG_LOCAL_CACHE_DIR",
];
/// These tools make a virtualenv for each path that a project has, and never remove one.
const VIRTUALENV_HOMES: [(&str, &str); 3] = [
    ("pyproject.toml", "POETRY_VIRTUALENVS_PATH"),
    ("pyproject.toml", "PDM_VENV_LOCATION"),
    ("Pipfile", "WORKON_HOME"),
];
const GRADLE_FILES: [&str; 3] = ["gradlew", "build.gradle", "build.gradle.kts"];
const CARGO_TARGET: &str = "CARGO_TARGET_DIR";
/// The beginnings of names that describe the user's session, not their project.
const OF_THE_SESSION: [&str; 9] =
    ["HOME", "XDG_", "TMUX", "TMPDIR", "SHELL", "PWD", "OLDPWD", "SSH_", "MULTI_MODEL_"];

impl Worktree<'_> {
    /// The variables that differ from the caller's. The virtualenvs that they name are made if need be.
    pub fn environment(&self, host: &Host) -> Result<Env> {
        let mut env = host.env().clone();
        if let Some(venv) = self.run.virtualenv.as_ref()
            && host.var(virtualenv::ACTIVE).is_none()
        {
            virtualenv::activate(&mut env, venv);
        }
        let mut relocation = self.relocation(host);
        for (users, own) in virtualenv::counterparts(self, &env) {
            relocation.add(&users, &own);
            virtualenv::provide(&users, &own, self.run.checkout(), &relocation)?;
        }
        if cargo_settings_share_a_folder(host, self.run.checkout()) {
            env.entry(CARGO_TARGET.into()).or_insert_with(|| "/".into());
        }
        let has = |name: &str| {
            self.run.start_folder().ancestors().any(|folder| self.top.join(folder).join(name).exists())
        };
        for (file, variable) in VIRTUALENV_HOMES {
            if has(file) {
                env.insert(variable.into(), self.built.join("virtualenvs").display().to_string());
            }
        }
        if GRADLE_FILES.into_iter().any(has) {
            // A daemon keeps the sandbox that it began in. If shared, it would run the user's builds inside ours, or ours outside.
            let registry =
                format!(" -Dorg.gradle.daemon.registry.base={}", quote_path(self.built.join("gradle")));
            *env.entry("GRADLE_OPTS".into()).or_default() += &registry;
        }
        Ok(turned(env, &relocation, &self.built)
            .filter(|(name, value)| host.env().get(name) != Some(value))
            .collect())
    }

    /// Files of the checkout, such as a key, which the worktree must have once a variable names its own.
    pub(super) fn files_named_by_variables(&self, host: &Host) -> Vec<PathBuf> {
        let relocation = self.relocation(host);
        let inside = |value: &String| {
            Some(Path::new(&relocation.apply(value)).strip_prefix(&self.top).ok()?.to_owned())
        };
        let values = host.env().iter().filter(|(name, _)| is_of_the_project(name)).map(|(_, value)| value);
        values.filter_map(inside).filter(|file| self.run.checkout().join(file).is_file()).collect()
    }

    /// From the checkout, by each name that the environment has for it. A checkout that holds the home
    /// folder holds all of the user's tools too, and is left alone.
    pub(super) fn relocation(&self, host: &Host) -> Relocation {
        let checkout = self.run.checkout();
        let mut relocation = Relocation::default();
        if host.var("HOME").is_some_and(|home| files::resolved(home.as_ref()).starts_with(checkout)) {
            return relocation;
        }
        relocation.add(checkout, &self.top);
        let paths = host.env().values().flat_map(|value| value.split(':')).map(Path::new);
        let folders: BTreeSet<_> =
            paths.filter(|path| path.is_absolute()).flat_map(Path::ancestors).collect();
        for folder in folders {
            if folder.canonicalize().is_ok_and(|real| real == checkout) {
                relocation.add(folder, &self.top);
            }
        }
        relocation
    }
}

fn is_of_the_project(name: &str) -> bool {
    name != "_" && !OF_THE_SESSION.iter().any(|start| name.starts_with(start))
}

fn turned(env: Env, relocation: &Relocation, built: &Path) -> impl Iterator<Item = (String, String)> {
    env.into_iter().filter(|(name, _)| is_of_the_project(name)).map(move |(name, value)| {
        let moved = relocation.apply(&value);
        let is_shared =
            BUILD_FOLDERS.contains(&&*name) && moved == value && !files::stays_inside(value.as_ref());
        let value = if is_shared { built.join(name.to_lowercase()).display().to_string() } else { moved };
        (name, value)
    })
}

/// cargo's own settings can do what the variable does, and the variable overrides them.
fn cargo_settings_share_a_folder(host: &Host, checkout: &Path) -> bool {
    let home = host
        .var("CARGO_HOME")
        .map(PathBuf::from)
        .or(host.var("HOME").map(|home| Path::new(home).join(".cargo")));
    let folders = home.into_iter().chain([checkout.join(".cargo")]);
    let texts =
        folders.flat_map(|folder| ["config.toml", "config"].map(|name| files::read(&folder.join(name))));
    let is_shared = |line: &str| line.trim_start().starts_with("target-dir") && line.contains('/');
    texts.flatten().flatten().any(|text| text.lines().any(is_shared))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_leads_to_the_checkout_or_a_shared_build_leads_to_the_lane() {
        let mut relocation = Relocation::default();
        relocation.add("/repo".as_ref(), "/lane".as_ref());
        for (name, value, expected) in [
            ("PATH", "/repo/bin:/bin:/repo2/bin", Some("/lane/bin:/bin:/repo2/bin")),
            ("DATABASE_URL", "sqlite:///repo/dev.db", Some("sqlite:///lane/dev.db")),
            ("CARGO_TARGET_DIR", "/cache", Some("/built/cargo_target_dir")),
            ("CARGO_TARGET_DIR", "../cache", Some("/built/cargo_target_dir")),
            ("CARGO_TARGET_DIR", "/repo/out", Some("/lane/out")),
            ("CARGO_TARGET_DIR", "out", Some("out")),
            ("XDG_DATA_HOME", "/repo/data", None),
        ] {
            let env = Env::from([(name.into(), value.into())]);
            let found = turned(env, &relocation, "/built".as_ref()).next().map(|(_, value)| value);
            assert_eq!(found.as_deref(), expected, "{name}={value}");
        }
    }
}
