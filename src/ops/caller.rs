//! The repository that a command is called in, and which runs are its own wherever it has been moved.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::exec::Context;
use crate::files;
use crate::git::{Git, Repository, admin_folder};
use crate::store::{REFS, Repo, Run};

pub(super) struct Caller<'a> {
    cx: &'a Context,
    pub repository: Option<Repository>,
    traces: OnceCell<Traces>,
}

/// What runs have left in a repository. It goes along when that is moved.
#[derive(Default)]
struct Traces {
    refs: Vec<String>,
    worktrees: Vec<PathBuf>,
}

impl Traces {
    fn of(git: &Git) -> Self {
        let worktrees = git.worktrees().unwrap_or_default().into_iter().map(|entry| entry.folder).collect();
        Self { refs: git.refs(&[REFS.into()]).unwrap_or_default(), worktrees }
    }

    fn show(&self, run: &Run) -> bool {
        let prefix = run.ref_name("");
        let folder = files::resolved(run.folder());
        let has_worktree = !run.is_archived() && self.worktrees.iter().any(|path| path.starts_with(&folder));
        has_worktree || self.refs.iter().any(|name| name.starts_with(&prefix))
    }
}

impl<'a> Caller<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, repository: Repository::around(&cx.host.cwd), traces: OnceCell::new() }
    }

    pub fn owns(&self, run: &Run) -> bool {
        let git_dir = match &run.repo {
            Some(repo) => Some(repo.git_dir.clone()),
            None => Repository::around(&run.cwd).map(|repository| repository.git_dir),
        };
        self.repository.as_ref().is_some_and(|own| Some(&own.git_dir) == git_dir.as_ref())
    }

    pub fn mention_if_foreign(&self, run: &Run) {
        if !self.owns(run) {
            self.cx.notice(format!(
                "The run {} belongs to the repository {}.",
                run.name,
                run.checkout().display()
            ));
        }
    }

    /// The run, with its repository where that is now.
    pub fn relocate(&self, run: Run) -> Run {
        let Some(repo) = &run.repo else { return run };
        match self.present_git_dir(&run, repo).filter(|git_dir| *git_dir != repo.git_dir) {
            Some(git_dir) => {
                let root = self.present_root(repo, &git_dir);
                run.moved_to(root, git_dir)
            }
            None => run,
        }
    }

    /// A lane that git knows says where its repository is. Without one, the caller's repository has the run
    /// if it has the run's traces and the recorded one has not.
    fn present_git_dir(&self, run: &Run, repo: &Repo) -> Option<PathBuf> {
        // A cleaned run has no worktrees, and a later run may have its folder.
        let lanes =
            if run.is_archived() { Vec::new() } else { run.each_lane().map(|lane| lane.path()).collect() };
        let (known, unknown): (Vec<_>, Vec<_>) =
            lanes.into_iter().partition(|path| admin_folder(path).is_some());
        if let Some(lane) = known.first() {
            return Repository::around(lane).map(|repository| repository.git_dir);
        }
        let own = self.repository.as_ref().filter(|own| own.git_dir != repo.git_dir)?;
        let git = Git::new(self.cx, &own.root);
        let is_here = self.traces.get_or_init(|| Traces::of(&git)).show(run);
        if !is_here || Git::of(self.cx, run).is_ok_and(|recorded| Traces::of(&recorded).show(run)) {
            return None;
        }
        if unknown.iter().any(|path| path.is_dir()) {
            git.repair_worktrees().ok()?;
        }
        Some(own.git_dir.clone())
    }

    fn present_root(&self, repo: &Repo, git_dir: &Path) -> PathBuf {
        let was_main_checkout = repo.git_dir == repo.root.join(".git");
        let callers = self.repository.as_ref().filter(|own| own.git_dir == git_dir);
        match (git_dir.parent(), callers) {
            (Some(main_checkout), _) if was_main_checkout => main_checkout.into(),
            (_, Some(own)) if !repo.root.is_dir() => own.root.clone(),
            _ => repo.root.clone(),
        }
    }
}
