//! The hooks and the stash, which git shares between the checkout and every lane. Whatever set-up or an
//! agent does to them is noticed, and put right where that is safe.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{AtLaunch, Work, worktree};
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::git::{Git, StashEntry};
use crate::store::{Lane, Run, Store};

/// What was last seen of them. Copies of the hooks are beside it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SharedState {
    hooks_path: Option<PathBuf>,
    /// The user's own entries.
    stash: Vec<StashEntry>,
    /// What has been found and dealt with.
    notes: Vec<String>,
}

struct Mender<'a> {
    cx: &'a Context,
    run: &'a Run,
    git: Git<'a>,
    git_dir: &'a Path,
    state: SharedState,
}

/// To be called before anything runs in a lane.
pub(super) fn remember(cx: &Context, run: &Run) -> Result<()> {
    let git_dir = &run.basis()?.git_dir;
    let git = Git::new(cx, run.checkout());
    // What another run has done to the hooks must not pass for the user's.
    for other in Store::of(&cx.host)?.runs()?.iter().flatten() {
        if other.basis.as_ref().is_some_and(|basis| basis.git_dir == *git_dir) {
            mend_shared(cx, other);
        }
    }
    files::remove(&run.shared_folder())?;
    files::create_folder(&run.shared_folder())?;
    for name in hooks_in(&git_dir.join("hooks"))? {
        files::copy(&git_dir.join("hooks").join(&name), &run.shared_folder().join("hooks").join(name))?;
    }
    let state = SharedState { hooks_path: git.hooks_path()?, stash: git.stash(git_dir)?, notes: Vec::new() };
    files::write_json(&state_file(run), &state)
}

/// Returns all that the user should hear. A failure here is one more note, and stops no verb.
pub fn mend_shared(cx: &Context, run: &Run) -> Vec<String> {
    let known = files::read_json::<SharedState>(&state_file(run));
    let (Some(before), Some(basis), Ok(git)) = (known, &run.basis, Git::of(cx, run)) else {
        return Vec::new();
    };
    let mut mender = Mender { cx, run, git, git_dir: &basis.git_dir, state: before.clone() };
    let lasting = [mender.hooks(), mender.hooks_path(), mender.stash(), mender.branches()]
        .map(|found| {
            found.unwrap_or_else(|error| vec![format!("Your hooks and stash could not be checked. {error}")])
        })
        .concat();
    if mender.state != before {
        let _ = files::write_json(&state_file(run), &mender.state);
    }
    [mender.state.notes, lasting].concat()
}

/// Each of its checks returns what is still amiss, and notes in the state what it has dealt with.
impl<'a> Mender<'a> {
    fn hooks(&mut self) -> Result<Vec<String>> {
        let now = self.git_dir.join("hooks");
        let then = self.run.shared_folder().join("hooks");
        let mut names = [hooks_in(&now)?, hooks_in(&then)?].concat();
        names.sort();
        names.dedup();
        let mut amiss = Vec::new();
        for name in names {
            let hook = now.join(&name);
            let original = then.join(&name);
            let shown = name.display();
            if content(&hook) == content(&original) {
                continue;
            }
            if content(&hook).is_some_and(|text| self.leads_into_run(&text)) {
                files::remove(&hook)?;
                if files::exists(&original) {
                    files::copy(&original, &hook)?;
                }
                // Installers move the hook that they find to another name.
                for moved in ["legacy", "old"].map(|ending| hook.with_extension(ending)) {
                    if content(&moved) == content(&original) {
                        files::remove(&moved)?;
                    }
                }
                self.note(format!(
                    "Set-up or a lane pointed your {shown} hook at itself; it is as it was again."
                ));
            } else if files::exists(&original) {
                amiss.push(format!(
                    "Your {shown} hook has changed since the launch; the earlier one is {}.",
                    original.display()
                ));
            } else {
                amiss.push(format!(
                    "The hook {} is new since the launch, and runs for you too.",
                    hook.display()
                ));
            }
        }
        Ok(amiss)
    }

    fn hooks_path(&mut self) -> Result<Vec<String>> {
        match self.git.hooks_path()? {
            now if now == self.state.hooks_path => Ok(Vec::new()),
            Some(now) if self.leads_into_run(&now.to_string_lossy()) || self.is_only_in_lanes(&now) => {
                self.git.set_hooks_path(self.state.hooks_path.as_deref())?;
                self.note(
                    "Set-up or a lane set core.hooksPath to a folder of its own; it is as it was again."
                        .into(),
                );
                Ok(Vec::new())
            }
            _ => Ok(vec!["core.hooksPath has changed since the launch, for your checkout too.".into()]),
        }
    }

    fn stash(&mut self) -> Result<Vec<String>> {
        let run = self.run;
        let author = |entry: &StashEntry| run.each_lane().find(|lane| entry.branch() == Some(&lane.branch()));
        let now = self.git.stash(self.git_dir)?;
        for entry in self.state.stash.clone().iter().rev().filter(|entry| !now.contains(entry)) {
            self.keep(entry)?;
            let StashEntry { commit, subject } = entry;
            match self.holder_of(entry)? {
                Some(lane) => {
                    self.git.store_in_stash(entry)?;
                    self.note(format!("{} took your stash entry \"{subject}\". It is in the stash again, and its changes are among that lane's.", lane.name));
                }
                None => self.note(format!("Your stash entry \"{subject}\" is gone. If you did not pop it, `git stash store {commit}` brings it back.")),
            }
        }
        self.state.stash = self.git.stash(self.git_dir)?;
        self.state.stash.retain(|entry| author(entry).is_none());

        let may_have_stashed = run.each_lane().any(|lane| self.git.at(lane.path()).may_have_stashed());
        let launch = UNIX_EPOCH + Duration::from_millis(run.created_at);
        let popped =
            if may_have_stashed { self.git.stashed_since(self.git_dir, launch)? } else { Vec::new() };
        for entry in now.iter().chain(&popped) {
            let Some(lane) = author(entry) else { continue };
            let note = format!(
                "{} used the stash, which lanes share. If work of its is missing, `git stash apply {}` in its folder brings it back.",
                lane.name, entry.commit
            );
            if !self.state.notes.contains(&note) {
                self.keep(entry)?;
                self.note(note);
            }
        }
        Ok(Vec::new())
    }

    fn branches(&self) -> Result<Vec<String>> {
        let Some(at_launch) = AtLaunch::of(self.run) else { return Ok(Vec::new()) };
        Ok(Vec::from_iter(at_launch.note(&self.git, self.run)?))
    }

    fn holder_of(&self, entry: &StashEntry) -> Result<Option<Lane<'a>>> {
        let git = Git::unstored(self.cx, self.run)?;
        for lane in self.run.each_lane().filter(|&lane| worktree(lane).is_ok()) {
            let work = Work::of(&git, lane)?;
            if git.has_applied(entry, &work.to)? && !git.has_applied(entry, &work.from)? {
                return Ok(Some(lane));
            }
        }
        Ok(None)
    }

    fn keep(&self, entry: &StashEntry) -> Result<()> {
        self.git.retain(self.run, [&entry.commit])
    }

    /// A folder that is nowhere yet may be one that the user is about to make.
    fn is_only_in_lanes(&self, hooks: &Path) -> bool {
        let is_made_by = |lane: Lane| lane.path().join(hooks).is_dir();
        !self.run.is_sandboxed
            && hooks.is_relative()
            && !self.run.checkout().join(hooks).exists()
            && self.run.each_lane().any(is_made_by)
    }

    fn leads_into_run(&self, text: &str) -> bool {
        let places = [self.run.folder().to_owned(), super::scratch::scratch_place(&self.cx.host, self.run)];
        let folders = [places.each_ref().map(|place| files::resolved(place)), places].concat();
        folders.iter().any(|folder| text.contains(&*folder.join("").to_string_lossy()))
    }

    fn note(&mut self, note: String) {
        if !self.state.notes.contains(&note) {
            self.state.notes.push(note);
        }
    }
}

fn state_file(run: &Run) -> PathBuf {
    run.shared_folder().join("state.json")
}

/// git runs no file whose name has an ending, such as `.sample`.
fn hooks_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let hooks = files::list(folder)?.into_iter().filter(|file| file.extension().is_none());
    Ok(hooks.filter_map(|file| Some(file.file_name()?.into())).collect())
}

/// A hook's text, or where it is a link, its target.
fn content(hook: &Path) -> Option<String> {
    let target = hook.read_link().map(|target| target.display().to_string());
    target.or_else(|_| std::fs::read(hook).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())).ok()
}
