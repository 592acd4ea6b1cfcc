//! Worktrees that hold nobody's work: those of a run's checks, its previews, and the commit of `pick --branch`.

use std::path::{Path, PathBuf};

use super::{Teardown, Worktree};
use crate::error::Result;
use crate::exec::{Claim, Context, default_jobs};
use crate::files;
use crate::git::{Checkout, Git};
use crate::host::Host;
use crate::names::CommitId;
use crate::store::{Lane, Lock, Preview, Run, RunLock, Store};

const TEARDOWN: &str = "teardown";
const BRANCH: &str = "branch";

/// The sole right to one of a run's scratch folders. Dropping it removes all that is there, except previews.
pub struct ScratchFolder {
    cx: Context,
    pub run: Run,
    folder: PathBuf,
    purpose: Purpose,
    _lock: Lock,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Checks,
    Previews,
    Commit,
}

impl Purpose {
    /// It is part of the mark of their processes.
    fn word(self) -> &'static str {
        match self {
            Self::Checks => "scratch",
            Self::Previews => "previews",
            Self::Commit => "commit",
        }
    }
}

/// Not in the data folder: web servers refuse files below a hidden folder, and a socket's path must be short.
/// Nor among temporary files, since tools look for settings in every folder above theirs.
pub(super) fn scratch_place(host: &Host, run: &Run) -> PathBuf {
    match host.var("HOME").map(Path::new).filter(|home| home.is_absolute()) {
        Some(home) => home.join("multi-model-checks").join(&run.id),
        None => run.scratch_folder(),
    }
}

fn previews_place(host: &Host, run: &Run) -> PathBuf {
    scratch_place(host, run).with_added_extension("previews")
}

/// Those of these lanes, or all, the base's too.
pub fn stop_previews(cx: &Context, run: &Run, lanes: Option<&[Lane]>) -> Result<()> {
    let scratch = ScratchFolder::of_previews(cx, run)?;
    let Some(lanes) = lanes else { return scratch.clear() };
    let is_meant = |preview: &Preview| lanes.iter().any(|lane| Some(&lane.name) == preview.lane.as_ref());
    let (ended, rest): (Vec<_>, Vec<_>) = run.previews().into_iter().partition(is_meant);
    if rest.iter().all(|preview| preview.lane.is_none()) {
        return scratch.clear();
    }
    ended.iter().try_for_each(|preview| scratch.discard(&preview.name))?;
    run.write_previews(&rest)
}

impl ScratchFolder {
    /// Begins by removing what a killed comparison left.
    pub fn take(cx: &Context, run: &Run) -> Result<Self> {
        let store = Store::of(&cx.host)?;
        let waiting = store.hold(cx, &run.name, RunLock::Waiting)?;
        let lock = store.hold(cx, &run.name, RunLock::Scratch)?;
        drop(waiting);
        let scratch = Self {
            cx: cx.uncancellable(),
            run: run.clone(),
            folder: scratch_place(&cx.host, run),
            purpose: Purpose::Checks,
            _lock: lock,
        };
        scratch.clear()?;
        Ok(scratch)
    }

    pub fn of_previews(cx: &Context, run: &Run) -> Result<Self> {
        Ok(Self {
            _lock: Store::of(&cx.host)?.hold(cx, &run.name, RunLock::Previews)?,
            cx: cx.uncancellable(),
            run: run.clone(),
            folder: previews_place(&cx.host, run),
            purpose: Purpose::Previews,
        })
    }

    /// Begins by removing what a killed pick left.
    pub fn for_commit(cx: &Context, run: &Run) -> Result<Self> {
        let scratch = Self {
            _lock: Store::of(&cx.host)?.hold(cx, &run.name, RunLock::Commit)?,
            cx: cx.uncancellable(),
            run: run.clone(),
            folder: scratch_place(&cx.host, run).with_added_extension(Purpose::Commit.word()),
            purpose: Purpose::Commit,
        };
        scratch.clear().map(|()| scratch)
    }

    /// Some browsers may not read below a hidden folder.
    pub fn page_of_previews(host: &Host, run: &Run) -> PathBuf {
        previews_place(host, run).join("index.html")
    }

    /// Whether another command is waiting for it.
    pub fn is_wanted(&self) -> bool {
        Store::of(&self.cx.host).is_ok_and(|store| store.is_held(&self.run.name, RunLock::Waiting))
    }

    /// A path in it, with nothing there.
    pub fn make_room(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        if files::exists(&folder) {
            self.remove(&self.cx, &folder)?;
        }
        files::create_private_folder(&self.folder)?;
        Ok(folder)
    }

    /// A new worktree at the run's base, in place of any that had the name.
    pub fn add(&self, cx: &Context, name: &str) -> Result<PathBuf> {
        let folder = self.make_room(name)?;
        files::remove(&self.worktree(name).built)?;
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        let git = Git::of(cx, &self.run)?;
        // A comparison that lost its repository, as when that was moved, could not take its entries out.
        git.forget_worktree(&folder)?;
        git.add_worktree(&folder, Checkout::Detached(&self.run.repo()?.base), lock)?;
        Ok(folder)
    }

    pub fn worktree(&self, name: &str) -> Worktree<'_> {
        let top = self.folder.join(name);
        Worktree { run: &self.run, built: self.folder.join(format!("{name}-built")), top }
    }

    /// The processes that run in one of these worktrees, in one role or in any.
    pub fn claim(&self, name: &str, role: Option<&str>) -> Claim {
        let all = self.claim_of_all();
        let mark = [&*all.mark, name].into_iter().chain(role).collect::<Vec<_>>().join("-");
        Claim { mark, folder: all.folder.map(|folder| folder.join(name)), starter: None }
    }

    fn claim_of_all(&self) -> Claim {
        Claim {
            mark: format!("{}-{}", self.run.id, self.purpose.word()),
            folder: Some(files::resolved(&self.folder)),
            starter: None,
        }
    }

    /// Has it run before that worktree goes, whichever command removes it.
    pub fn arrange(&self, teardown: &Teardown) -> Result<()> {
        files::write_json(&self.folder.join(&teardown.name).with_extension(TEARDOWN), teardown)
    }

    /// Puts one of these worktrees on a new branch, which goes with it.
    pub fn lend_branch(&self, git: &Git, branch: &str, head: &CommitId) -> Result<()> {
        files::write(&self.folder.join(BRANCH), branch)?;
        git.begin_branch(branch, head)
    }

    /// Ends what runs in one worktree, and removes it.
    pub fn discard(&self, name: &str) -> Result<()> {
        self.tear_down(name)?;
        self.end(&self.claim(name, None))?;
        self.make_room(name).map(drop)
    }

    fn tear_down(&self, name: &str) -> Result<()> {
        let file = self.folder.join(name).with_extension(TEARDOWN);
        let arranged = files::read_json::<Teardown>(&file);
        if let Some(note) = arranged.and_then(|teardown| teardown.run(&self.cx, &self.worktree(name))) {
            self.cx.notice(note);
        }
        files::remove(&file)
    }

    /// It cannot be cancelled.
    pub fn end(&self, claim: &Claim) -> Result<()> {
        self.cx.end_processes(|all| claim.among(all))
    }

    fn remove(&self, cx: &Context, folder: &Path) -> Result<()> {
        files::remove(folder)?;
        let _lock = Store::of(&cx.host)?.lock_worktrees(cx).ok();
        Git::of(cx, &self.run).map_or(Ok(()), |git| git.forget_worktree(folder))
    }

    pub fn clear(&self) -> Result<()> {
        let record = match self.purpose {
            Purpose::Checks => self.run.scratch_folder(),
            Purpose::Previews => self.run.previews_folder(),
            Purpose::Commit => self.folder.clone(),
        };
        let places = [&self.folder, &record].map(|place| files::resolved(place));
        if !places.iter().any(|place| place.exists()) {
            return Ok(());
        }
        let mut arranged = files::list(&self.folder)?;
        arranged.retain(|file| file.extension().is_some_and(|ending| ending == TEARDOWN));
        let names = arranged.iter().filter_map(|file| file.file_stem()?.to_str());
        self.cx
            .parallel(default_jobs(), names, |_, name| self.tear_down(name))
            .into_iter()
            .collect::<Result<()>>()?;
        // Nobody but a check works there, so a daemon that has dropped our variable is a check's too.
        let claim = self.claim_of_all();
        self.cx.end_processes(|all| {
            let daemons = all.iter().filter(|process| process.is_daemon_in(&places[0]));
            claim.among(all).into_iter().chain(daemons).collect()
        })?;
        for note in super::safeguard::mend_hooks(&self.cx, &self.run, &self.folder)? {
            self.cx.notice(note);
        }
        if let Ok(git) = Git::of(&self.cx, &self.run) {
            let all = git.worktrees()?;
            let ours = all.iter().filter(|entry| places.iter().any(|place| entry.folder.starts_with(place)));
            if let Some(lent) = files::read(&self.folder.join(BRANCH))?
                && ours.clone().any(|entry| entry.branch.as_ref() == Some(&lent))
            {
                git.delete_refs(&[format!("refs/heads/{lent}")])?;
            }
            let removed = self.cx.parallel(default_jobs(), ours, |cx, entry| self.remove(cx, &entry.folder));
            removed.into_iter().collect::<Result<()>>()?;
        }
        places.iter().try_for_each(|place| files::remove(place))?;
        if !self.folder.starts_with(self.run.own_folder()) {
            // It stays while another run has checks there.
            let _ = std::fs::remove_dir(self.folder.with_file_name(""));
        }
        Ok(())
    }
}

impl Drop for ScratchFolder {
    /// What cannot be removed now is tried again by the next comparison, or by `clean`.
    fn drop(&mut self) {
        if self.purpose != Purpose::Previews {
            let _ = self.clear();
        }
    }
}
