//! git, through its own command, so that the user's hooks, filters and settings apply.

mod admin;
mod changes;
mod checkout;
mod committing;
mod diff;
mod fork;
mod ignored;
mod keep;
mod lfs;
mod nested;
mod operation;
mod patch;
mod refs;
mod repository;
mod retain;
mod snapshot;
mod stash;
mod submodules;
mod trees;
mod view;
mod worktree;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use changes::FileChange;
pub use diff::{DiffLimits, DiffRange, DiffText, Patch};
pub use ignored::{STATUS_ARGUMENTS, parse_status};
pub use patch::{Applied, Refusal, of_series};
pub use repository::Repository;
pub use retain::retained_bytes;
pub use snapshot::remove_abandoned_folders;
pub use stash::StashEntry;
pub use trees::Merged;
pub use view::View;
pub use worktree::{Checkout, admin_folder, is_checked_out};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::exec::{Command, Context, Output};
use crate::files::{self, PathSet};
use crate::store::Run;

/// A checkout may download LFS objects or submodules.
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub struct Git<'a> {
    cx: &'a Context,
    folder: PathBuf,
    /// An index to use in place of the worktree's own.
    index: Option<PathBuf>,
    is_alone: bool,
    /// Untracked paths that snapshots pass over.
    left_out: Arc<PathSet>,
    /// Where new objects go, in place of the repository.
    objects: Option<Arc<TempDir>>,
}

impl<'a> Git<'a> {
    pub fn new(cx: &'a Context, folder: impl Into<PathBuf>) -> Self {
        Self {
            cx,
            folder: folder.into(),
            index: None,
            is_alone: false,
            left_out: Arc::default(),
            objects: None,
        }
    }

    /// git in the run's repository, even if the checkout that it was launched from has since been removed.
    pub fn of(cx: &'a Context, run: &Run) -> Result<Self> {
        let is_checkout = |folder: &Path| files::exists(&folder.join(".git"));
        let is_git_dir = |folder: &Path| files::exists(&folder.join("HEAD"));
        let folder = match &run.repo {
            Some(repo) if is_git_dir(&repo.git_dir) && is_checkout(&repo.root) => &repo.root,
            Some(repo) if is_git_dir(&repo.git_dir) => &repo.git_dir,
            None if run.cwd.is_dir() && run.cwd.ancestors().any(is_checkout) => &run.cwd,
            _ => return Err(Error::NoRepository(run.checkout().to_owned())),
        };
        Ok(Self::new(cx, folder))
    }

    /// The same git in another worktree of the repository.
    pub fn at(&self, folder: impl Into<PathBuf>) -> Self {
        Self { objects: self.objects.clone(), ..Self::new(self.cx, folder) }
    }

    /// For looking: what it stores lasts as long as this value and its copies, and the repository gets none.
    pub fn unstored(cx: &'a Context, run: &Run) -> Result<Self> {
        let git = Self::of(cx, run)?;
        let objects = git.temporary_folder()?;
        let real = run.repo()?.git_dir.join("objects");
        files::create_folder(&objects.path().join("info"))?;
        files::write(&objects.path().join("info/alternates"), real.as_os_str().as_bytes())?;
        Ok(Self { objects: Some(Arc::new(objects)), ..git })
    }

    pub fn context(&self) -> &'a Context {
        self.cx
    }

    pub fn leaving_out(self, untracked: PathSet) -> Self {
        Self { left_out: Arc::new(untracked), ..self }
    }

    /// Every git command is built here.
    fn command<'c>(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command<'c> {
        let mut command = Command::new("git").args(arguments).cwd(&self.folder).time_limit(TIME_LIMIT);
        if let Some(index) = &self.index {
            command = command.env("GIT_INDEX_FILE", index);
        }
        if let Some(objects) = &self.objects {
            command = command.env("GIT_OBJECT_DIRECTORY", objects.path());
        }
        command
    }

    fn ask(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        self.cx.run(self.command(arguments))
    }

    fn must(&self, action: &str, command: Command) -> Result<Output> {
        self.cx.run(command)?.or_fail(action)
    }

    pub fn version(&self) -> Result<String> {
        Ok(self.must("ask git for its version", self.command(["--version"]))?.text())
    }

    /// A bare repository and the inside of `.git` answer "false", with a status of zero.
    pub fn require_work_tree(&self) -> Result<()> {
        let answer = self.ask(["rev-parse", "--is-inside-work-tree"])?;
        if answer.ok() && answer.text() != "false" {
            return Ok(());
        }
        let words = if answer.ok() { String::new() } else { answer.words() };
        Err(Error::NotARepository { cwd: self.folder.clone(), words })
    }

    /// The top of this checkout, and the git folder that its worktrees share.
    pub fn locate(&self) -> Result<(PathBuf, PathBuf)> {
        let [root, git_dir] = self.locate_and([])?;
        Ok((root.into(), git_dir.into()))
    }

    /// As [`Git::locate`], with the commit at the tip of `branch`, in one command.
    pub fn locate_with_tip(&self, branch: &str) -> Result<(PathBuf, PathBuf, crate::names::CommitId)> {
        let [root, git_dir, tip] = self.locate_and([format!("refs/heads/{branch}")])?;
        Ok((root.into(), git_dir.into(), tip.try_into()?))
    }

    fn locate_and<const MORE: usize, const ALL: usize>(
        &self,
        revisions: [String; MORE],
    ) -> Result<[String; ALL]> {
        let action = "find the repository";
        let command =
            self.command(["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]);
        let answer = self.must(action, command.args(revisions))?.text();
        let lines: Vec<_> = answer.lines().map(str::to_owned).collect();
        lines
            .try_into()
            .map_err(|_| Error::Command { action: action.into(), words: format!("git said {answer:?}") })
    }

    /// `core.hooksPath`, where the repository sets it. Most do not, and a look at the file spares them a command.
    pub fn hooks_path(&self) -> Result<Option<PathBuf>> {
        let file = Repository::around(&self.folder).map(|repository| repository.git_dir.join("config"));
        let settings = file.and_then(|file| files::read(&file).ok()?).unwrap_or_default();
        if !settings.to_lowercase().contains("hookspath") {
            return Ok(None);
        }
        Ok(self.ask(["config", "--local", "core.hooksPath"])?.answer("read a setting")?.map(PathBuf::from))
    }

    pub fn set_hooks_path(&self, path: Option<&Path>) -> Result<()> {
        let command = self.command(["config", "--local"]).args(path.is_none().then_some("--unset"));
        self.must("write a setting", command.arg("core.hooksPath").args(path)).map(drop)
    }

    /// The lines of a settings file, each `name=value`, without those of the files that it includes.
    pub fn settings_in(&self, file: &Path) -> Result<Vec<String>> {
        let listed =
            self.must("read the settings", self.command(["config", "--list", "-z", "-f"]).arg(file))?;
        Ok(fields(&listed.stdout)
            .map(|field| String::from_utf8_lossy(field).replacen('\n', "=", 1))
            .collect())
    }

    /// Whether there is uncommitted work. The index is not refreshed, so it stays as it was.
    pub fn is_dirty(&self) -> Result<bool> {
        let command = self
            .command(["status", "--porcelain", "--untracked-files=normal"])
            .env("GIT_OPTIONAL_LOCKS", "0");
        Ok(!self.must("read the checkout's status", command)?.stdout.is_empty())
    }
}

/// The fields of `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == 0).map(|field| field.strip_suffix(&[0]).unwrap_or(field))
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Input for `-z --stdin`.
fn joined(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), &[0]].concat()).collect()
}
