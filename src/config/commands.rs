//! The settings that are commands to run, with `auto` looked up.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Settings, below_top};
use crate::files;
use crate::project::{Language, Usual, holds_test_cases, usual_commands};

pub const AUTO: &str = "auto";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShellLine {
    pub line: String,
    /// Where it runs, below the top of a worktree.
    pub folder: PathBuf,
}

impl ShellLine {
    /// As an argument, which runs in the folder of the launch.
    pub fn typed_in(cwd: &Path, line: String) -> Self {
        Self { line, folder: below_top(cwd) }
    }
}

impl Settings {
    /// `auto` is looked up from `cwd`, a folder of the checkout, and told to the user in `notes`.
    pub fn setup(&self, cwd: &Path, notes: &mut Vec<String>) -> Option<ShellLine> {
        let given = self.line("setup", self.setup.as_deref())?;
        if given.line != AUTO {
            return Some(given);
        }
        let has_virtualenv = self.has_virtualenv || cwd.join(".venv").is_dir();
        let found = self
            .usual_setup(cwd)
            .filter(|found| !(has_virtualenv && found.line.starts_with("python3 -m venv")));
        notes.push(found.as_ref().map_or("No set-up is needed, or none is known.".into(), |found| {
            format!("The set-up is `{}`.", found.line)
        }));
        found
    }

    pub fn assuming_auto(mut self, cwd: &Path) -> Self {
        self.setup.get_or_insert_with(|| AUTO.into());
        self.check = self.check.take().or(self.usual_check(cwd).map(|_| AUTO.into()));
        self
    }

    /// It may be `auto`.
    pub fn check(&self) -> Option<ShellLine> {
        self.line("check", self.check.as_deref())
    }

    pub fn teardown(&self) -> Option<ShellLine> {
        self.line("teardown", self.teardown.as_deref())
    }

    pub fn preview(&self) -> Option<ShellLine> {
        self.line("preview", self.preview.as_deref()).filter(|given| given.line != AUTO)
    }

    pub fn measure(&self) -> Option<ShellLine> {
        self.line("measure", self.measure.as_deref())
    }

    /// A project's command runs in that project's folder, and the user's own where the run was launched.
    fn line(&self, key: &str, value: Option<&str>) -> Option<ShellLine> {
        let line = value.map(str::trim).filter(|line| !line.is_empty())?.to_owned();
        Some(ShellLine { line, folder: self.folders.get(key).cloned().unwrap_or_default() })
    }

    /// The usual set-up, where none is to run and the user has not asked for none.
    pub fn spare_setup(&self, cwd: &Path) -> Option<ShellLine> {
        let is_open = self.setup.as_deref().is_none_or(|line| line == AUTO);
        self.usual_setup(cwd).filter(|_| is_open && self.setup(cwd, &mut Vec::new()).is_none())
    }

    fn usual_setup(&self, cwd: &Path) -> Option<ShellLine> {
        self.usual(cwd, |usual| usual.setup)
    }

    pub fn usual_check(&self, cwd: &Path) -> Option<ShellLine> {
        self.usual(cwd, |usual| usual.check)
    }

    /// From the nearest folder that has one, up to the top of the checkout.
    fn usual(&self, cwd: &Path, choose: fn(Usual) -> Option<String>) -> Option<ShellLine> {
        let inside = below_top(cwd);
        let cwd = files::resolved(cwd);
        let top = cwd.ancestors().nth(inside.iter().count())?;
        let is_installed = |tool: &str| which::which_in(tool, self.search_path.as_ref(), &cwd).is_ok();
        inside.ancestors().find_map(|folder| {
            let read = |name: &str| files::read(&top.join(folder).join(name)).ok()?;
            let is_above = |name: &str| folder.ancestors().any(|above| top.join(above).join(name).exists());
            let has_python_tests = || {
                let mut all = ignore::WalkBuilder::new(top.join(folder)).max_depth(Some(4)).build().flatten();
                all.any(|file| {
                    Language::of(file.path()) == Some(Language::Python) && holds_test_cases(file.path())
                })
            };
            let line = choose(usual_commands(&read, &is_above, &is_installed, &has_python_tests))?;
            Some(ShellLine { line, folder: folder.to_owned() })
        })
    }
}
