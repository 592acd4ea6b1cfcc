//! Opens one lane: worktree, window, agent.

use super::is_opencodes;
use super::prepare::hide_copies_from_git;
use super::starter::{Starter, forget_last_start};
use super::undo::{Made, unwind};
use super::{AtLaunch, Programs, Windows, Worktree, agent_of, prepare, prepare_repository, repo_at};
use crate::agent::{self, AgentReport, State};
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, Relay, Turn, default_jobs};
use crate::files::{self, PathSet};
use crate::git::{Checkout, Git, Repository, is_checked_out};
use crate::host::AGENT_VARIABLE;
use crate::store::{Lane, Locked, Stage, Store};
use crate::tmux::{PaneId, Tmux};

const CARRY_ON: &str = "Your last turn was cut short. Carry on from where you were.";

/// Lanes overlap, but register their worktrees and open their windows in order.
#[derive(Default)]
struct Turns {
    worktrees: Relay,
    windows: Relay,
}

/// Where a lane's agent is to run.
pub enum Place {
    /// The lane has no agent.
    Nowhere,
    NewSession,
    NewWindow,
    Pane(PaneId),
}

pub struct Opener<'a> {
    pub run: &'a Locked,
    pub programs: &'a Programs,
    /// Whether an agent that was ended in the middle of a turn is told to carry on.
    pub carries_on: bool,
}

/// Refuses a folder or a branch that is somebody else's.
pub fn require_unclaimed(git: &Git, lane: Lane) -> Result<()> {
    if files::exists(&lane.path()) {
        return Err(Error::PathExists(lane.path()));
    }
    if git.branch_exists(&lane.branch())? {
        return Err(Error::BranchExists(lane.branch()));
    }
    Ok(())
}

impl Opener<'_> {
    /// Opens one lane on its own, as the one that makes the tmux session must be.
    pub fn open_one(&self, cx: &Context, index: usize, place: Place) -> Result<()> {
        let turns = Turns::default();
        self.open(cx, index, place, turns.worktrees.join(), turns.windows.join())
    }

    /// Opens lanes side by side. Each failure is left in its lane's record.
    pub fn open_all(&self, cx: &Context, lanes: impl IntoIterator<Item = (usize, Place)>) {
        let turns = Turns::default();
        let lanes = lanes.into_iter().map(|lane| (lane, turns.worktrees.join(), turns.windows.join()));
        cx.parallel(default_jobs(), lanes, |cx, ((index, place), worktree, window)| {
            let _ = self.open(cx, index, place, worktree, window);
        });
    }

    /// As [`Opener::open_all`], for a run whose tmux session may be gone.
    pub fn reopen(&self, cx: &Context, lanes: Vec<(usize, Place)>, windows: &Windows) -> Result<()> {
        let run = self.run.get();
        let mut has_session = run.is_windowless || windows.in_session(&run).next().is_some();
        let needs_session = lanes.iter().any(|(_, place)| matches!(place, Place::NewWindow));
        if needs_session
            && !has_session
            && Tmux::new(cx, self.programs.socket.as_deref()).has_session(&run.name)?
        {
            return Err(Error::SessionExists(run.name.to_string()));
        }
        let mut rest = Vec::new();
        for (index, place) in lanes {
            match place {
                Place::NewWindow if !has_session => {
                    has_session = self.open_one(cx, index, Place::NewSession).is_ok()
                }
                place => rest.push((index, place)),
            }
        }
        self.open_all(cx, rest);
        Ok(())
    }

    fn open(
        &self,
        cx: &Context,
        index: usize,
        place: Place,
        worktree_turn: Turn,
        window_turn: Turn,
    ) -> Result<()> {
        let name = self.run.get().lanes[index].name.clone();
        let mut made = Vec::new();
        let steps = || {
            cx.progress(format!("{name}: preparing the worktree"));
            self.provide_worktree(cx, index, worktree_turn, &mut made)?;
            let pane = self.open_window(cx, index, &place, window_turn, &mut made)?;
            self.complete_worktree(cx, index)?;
            self.start_agent(cx, index, pane.as_ref(), !matches!(place, Place::Pane(_)), &mut made)
        };
        let result = steps();
        if let Err(error) = &result {
            unwind(cx, self.run, index, self.programs, made);
            let _ = self.run.update_lane(index, |lane| lane.error = Some(Problem::from(error)));
        }
        result
    }

    /// Makes the worktree, unless an earlier attempt has. One deleted by hand is made again from its branch.
    fn provide_worktree(&self, cx: &Context, index: usize, turn: Turn, made: &mut Vec<Made>) -> Result<()> {
        let run = self.run.get();
        let lane = run.lane(index);
        let git = Git::new(cx, run.checkout()).alone(index == 0);
        let branch = lane.branch();
        match lane.stage {
            Stage::Planned => require_unclaimed(&git, lane)?,
            stage if stage.is_put_away() => return Err(Error::LaneCleaned(lane.name.to_string())),
            _ if is_checked_out(&lane.path()) => return Ok(()),
            _ if lane.kept.is_some() => return Err(Error::LaneCleaned(lane.name.to_string())),
            _ if files::exists(&lane.path()) => return Err(Error::PathExists(lane.path())),
            _ => files::remove(&lane.files().set_up())?,
        }

        turn.wait();
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        if lane.stage != Stage::Planned {
            // git's entry for the deleted folder may be all that holds the commits of a detached HEAD.
            let detached =
                git.registered(&lane.path())?.and_then(|entry| entry.head.filter(|_| entry.branch.is_none()));
            if let Some(head) = &detached {
                git.retain(&run, [head])?;
            }
            git.forget_worktree(&lane.path())?;
            if git.branch_exists(&branch)? {
                self.run.update_lane(index, |lane| lane.stage = Stage::Creating)?;
                // The branch of a lane that began detached has none of its start.
                let is_behind =
                    run.includes_changes && git.branch_tip(&branch)? == git.committed_base(&run)?;
                let head = if is_behind { detached.as_ref().or(lane.start()) } else { detached.as_ref() };
                let checkout = head.map_or(Checkout::Branch(&branch), Checkout::Detached);
                return git.add_worktree(&lane.path(), checkout, (lock, turn));
            }
        }
        made.extend([Made::Branch, Made::Worktree]);
        self.run.update_lane(index, |lane| lane.stage = Stage::Creating)?;
        let added = add_new(&git, lane, (lock, turn));
        added.map_err(|error| match error {
            Error::Command { words, .. } if words.contains("git-crypt") => Error::GitCrypt(words),
            Error::Command { .. } => {
                explain_failed_add(&git, lane, made).unwrap_or_else(Some).unwrap_or(error)
            }
            other => other,
        })
    }

    fn open_window(
        &self,
        cx: &Context,
        index: usize,
        place: &Place,
        turn: Turn,
        made: &mut Vec<Made>,
    ) -> Result<Option<PaneId>> {
        turn.wait();
        cx.check_cancelled()?;
        // A window that was opened as the call was cancelled would be unknown to the undo.
        let cx = &cx.uncancellable();
        let run = self.run.get();
        let lane = run.lane(index);
        let tmux = Tmux::new(cx, self.programs.socket.as_deref());
        // Until the new window is marked, it is known as the lane's only by the lane having no starter.
        forget_last_start(lane)?;
        match place {
            _ if run.is_windowless => Ok(None),
            Place::Nowhere => Ok(None),
            Place::Pane(pane) => Ok(Some(pane.clone())),
            Place::NewWindow => {
                let pane = tmux.new_window(&run.name, &lane.name, &lane.path())?;
                made.push(Made::Window(pane.clone()));
                Ok(Some(pane))
            }
            Place::NewSession => {
                self.run.update(|record| record.tmux_socket.clone_from(&self.programs.socket))?;
                tmux.new_session(&run.name, &lane.name, &lane.path())?;
                made.push(Made::Session);
                let (pane, socket) = tmux.first_pane(&run.name)?;
                self.run.update(|record| record.tmux_socket = Some(socket))?;
                Ok(Some(pane))
            }
        }
    }

    /// The first worktree tells the run what it rests on.
    fn learn_repo(&self, cx: &Context, lane: Lane) -> Result<()> {
        let git = Git::new(cx, &lane.run.cwd);
        // Newer git makes an empty worktree where there are no commits, so this is the first to fail.
        let (root, git_dir, tip) = git
            .locate_with_tip(&lane.branch())
            .map_err(|error| if matches!(git.commit("HEAD"), Ok(None)) { Error::NoCommits } else { error })?;
        let base = lane.start.clone().unwrap_or(tip);
        let repo = repo_at(cx, self.programs, &lane.run.cwd, Repository { root, git_dir }, base)?;
        self.run.update(|record| record.repo = Some(repo))?;
        prepare_repository(cx, self.run)
    }

    fn complete_worktree(&self, cx: &Context, index: usize) -> Result<()> {
        let run = self.run.get();
        if run.repo.is_none() {
            self.learn_repo(cx, run.lane(index))?;
        }
        if run.lanes[index].stage != Stage::Ready {
            prepare(cx, self.run.get().lane(index))?;
        }
        self.run.update_lane(index, |lane| {
            lane.stage = Stage::Ready;
            lane.error = None;
            lane.kept = None;
        })
    }

    /// A run may get its first lane of opencode's long after it began.
    fn note_opencode(&self, cx: &Context, index: usize) -> Result<()> {
        let run = self.run.get();
        if run.repo()?.opencode.is_some() || !is_opencodes(&run.lanes[index].model) {
            return Ok(());
        }
        let major = self.programs.major(cx)?;
        self.run.update(|record| record.repo.iter_mut().for_each(|repo| repo.opencode = major))
    }

    fn start_agent(
        &self,
        cx: &Context,
        index: usize,
        pane: Option<&PaneId>,
        is_new: bool,
        made: &mut Vec<Made>,
    ) -> Result<()> {
        self.note_opencode(cx, index)?;
        let run = self.run.get();
        let lane = run.lane(index);
        let Some(agent) = agent_of(lane)? else { return Ok(()) };
        if agent.is_in_own_sandbox(&cx.host, lane) {
            self.run.update(|record| record.has_own_sandboxes = true)?;
        }
        cx.progress(format!("{}: starting {}", lane.name, agent.name()));
        let prompt = lane.prompt_file().map(|file| files::read(&file)).transpose()?.flatten();
        let mut env = cx.host.env().clone();
        env.extend(Worktree::of(lane).environment(&cx.host)?);
        env.extend(lane.variables());
        hide_copies_from_git(cx, lane, &mut env)?;
        env.insert(AGENT_VARIABLE.into(), lane.mark());

        files::create_private_folder(lane.files().folder())?;
        if run.is_sandboxed {
            let own = lane.files();
            let copied = PathSet::read(&own.copied());
            Worktree::of(lane).write_sandbox(&cx.host, &own.sandbox(), &copied, Some(lane))?;
        }
        AtLaunch::store_if_missing(cx, &self.run.get())?;
        let last = AgentReport::last(lane);
        let was_capped = agent::cap_met(lane).is_some();
        let was_at_work = matches!(last.state, Some(State::Working | State::NeedsInput));
        let has_lost_its_turn = self.carries_on && was_at_work && !agent.carries_on_by_itself();
        agent::forget_cap_met(lane)?;
        // A task that no model ever answered is begun again, rather than continued below its error.
        let is_fruitless = last.error.is_some() && last.tokens.is_none() && prompt.is_some();
        let resumed = if is_fruitless { None } else { agent.resume(cx, lane, &env)? };
        let invocation = match resumed {
            Some(invocation) => {
                if last.error.is_some() || was_capped || has_lost_its_turn {
                    agent.send(cx, lane, CARRY_ON, &|| false)?;
                }
                invocation
            }
            None => {
                made.push(Made::Conversation(agent));
                agent.start(cx, lane, prompt.as_deref(), &env)?
            }
        };
        Starter { lane, pane, programs: self.programs, env: &env, invocation, is_new }.run(cx)
    }
}

/// A lane that starts from the user's uncommitted work is detached from its branch, which `git push --all`
/// would otherwise publish with that work in it.
fn add_new(git: &Git, lane: Lane, guard: impl Send) -> Result<()> {
    if lane.run.includes_changes
        && let Some(start) = lane.start()
        && let Some(committed) = git.committed_base(lane.run)?
    {
        git.create_branch(&lane.branch(), &committed)?;
        return git.add_worktree(&lane.path(), Checkout::Detached(start), guard);
    }
    git.add_worktree(&lane.path(), Checkout::NewBranch(&lane.branch(), lane.start()), guard)
}

/// A better error than git's, where there is one.
fn explain_failed_add(git: &Git, lane: Lane, made: &mut Vec<Made>) -> Result<Option<Error>> {
    let branch = lane.branch();
    let start = match lane.start() {
        Some(_) if lane.run.includes_changes => git.committed_base(lane.run)?.ok_or(Error::NoCommits)?,
        Some(base) => base.clone(),
        None => git.commit("HEAD")?.ok_or(Error::NoCommits)?,
    };
    match git.branch_tip(&branch)? {
        // Somebody made it between our check and our add, and it holds their work.
        Some(tip) if tip != start && !files::exists(&lane.path()) => {
            made.retain(|step| !matches!(step, Made::Branch));
            Ok(Some(Error::BranchExists(branch)))
        }
        Some(_) => Ok(None),
        None => {
            Ok(git.branch_in_the_way(&branch)?.map(|obstacle| Error::BranchInTheWay { branch, obstacle }))
        }
    }
}
