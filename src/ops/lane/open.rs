//! Opens one lane: worktree, window, agent.

use super::Programs;
use super::prepare::prepare;
use super::starter::Starter;
use super::undo::{Made, unwind};
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, Relay, Turn};
use crate::git::{Checkout, Git};
use crate::host::AGENT_VARIABLE;
use crate::store::{Lane, Locked, Repository, Stage, Store};
use crate::tmux::{PaneId, Tmux};
use crate::{files, opencode};

/// Lanes overlap, but register their worktrees and open their windows in order.
#[derive(Default)]
struct Turns {
    worktrees: Relay,
    windows: Relay,
}

pub struct Opener<'a> {
    pub run: &'a Locked,
    pub programs: &'a Programs,
    pub prompt: Option<&'a str>,
}

/// Refuses a folder or a branch that is somebody else's.
pub fn require_unclaimed(cx: &Context, lane: Lane) -> Result<()> {
    if files::exists(&lane.path()) {
        return Err(Error::PathExists(lane.path()));
    }
    if Git::new(cx, lane.run.checkout()).branch_exists(&lane.branch())? {
        return Err(Error::BranchExists(lane.branch()));
    }
    Ok(())
}

impl Opener<'_> {
    /// Opens the lane that also opens the tmux session.
    pub fn open_first(&self, cx: &Context, index: usize) -> Result<()> {
        let turns = Turns::default();
        self.open(cx, index, true, turns.worktrees.join(), turns.windows.join())
    }

    /// Opens further lanes side by side. Each failure is left in its lane's record.
    pub fn open_rest(&self, cx: &Context, indexes: impl IntoIterator<Item = usize>) {
        let turns = Turns::default();
        let lanes = indexes.into_iter().map(|index| (index, turns.worktrees.join(), turns.windows.join()));
        let jobs = std::thread::available_parallelism().map_or(4, usize::from).max(4);
        cx.parallel(jobs, lanes, |cx, (index, worktree, window)| {
            drop(self.open(cx, index, false, worktree, window))
        });
    }

    fn open(
        &self,
        cx: &Context,
        index: usize,
        first: bool,
        worktree_turn: Turn,
        window_turn: Turn,
    ) -> Result<()> {
        let name = self.run.get().lanes[index].name.clone();
        let mut made = Vec::new();
        let steps = || {
            cx.progress(format!("{name}: creating the worktree"));
            self.create_worktree(cx, index, worktree_turn, &mut made)?;
            let pane = self.open_window(cx, index, first, window_turn, &mut made)?;
            self.complete_worktree(cx, index)?;
            cx.progress(format!("{name}: starting opencode"));
            self.start_agent(cx, index, &pane, &mut made)
        };
        let result = steps();
        if let Err(error) = &result {
            unwind(cx, self.run, index, self.programs, made);
            let _ = self.run.update_lane(index, |lane| lane.error = Some(Problem::from(error)));
        }
        result
    }

    fn create_worktree(&self, cx: &Context, index: usize, turn: Turn, made: &mut Vec<Made>) -> Result<()> {
        let run = self.run.get();
        let (lane, git) = (run.lane(index), Git::new(cx, run.checkout()));
        require_unclaimed(cx, lane)?;

        turn.wait();
        let lock = Store::of(&cx.host)?.lock_worktrees(cx)?;
        made.extend([Made::Branch, Made::Worktree]);
        self.run.update_lane(index, |lane| lane.stage = Stage::Creating)?;
        let branch = lane.branch();
        let added =
            git.add_worktree(&lane.path(), Checkout::NewBranch(&branch, run.base.as_ref()), (lock, turn));
        added.map_err(|error| match error {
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
        first: bool,
        turn: Turn,
        made: &mut Vec<Made>,
    ) -> Result<PaneId> {
        turn.wait();
        cx.check_cancelled()?;
        // A window that was opened as the call was cancelled would be unknown to the undo.
        let cx = &cx.uncancellable();
        let run = self.run.get();
        let (lane, tmux) = (run.lane(index), Tmux::new(cx, self.programs.socket.as_deref()));
        if !first {
            let pane = tmux.new_window(&run.name, &lane.name, &lane.path())?;
            made.push(Made::Window(pane.clone()));
            return Ok(pane);
        }
        tmux.new_session(&run.name, &lane.name, &lane.path())?;
        made.push(Made::Session);
        let (pane, socket) = tmux.first_pane(&run.name)?;
        self.run.update(|record| record.tmux_socket = Some(socket))?;
        Ok(pane)
    }

    /// The first worktree also tells the run its repository and its base.
    fn complete_worktree(&self, cx: &Context, index: usize) -> Result<()> {
        let run = self.run.get();
        if run.repository.is_none() {
            let git = Git::new(cx, &run.cwd);
            // Newer git makes an empty worktree where there are no commits, so this is the first to fail.
            let (root, git_dir, tip) = git.locate_with_tip(&run.lane(index).branch()).map_err(|error| {
                if matches!(git.commit("HEAD"), Ok(None)) { Error::NoCommits } else { error }
            })?;
            self.run.update(|record| {
                record.repository = Some(Repository { root, git_dir });
                record.base.get_or_insert(tip);
            })?;
        }
        prepare(cx, self.run.get().checkout(), &run.lane(index).path())?;
        self.run.update_lane(index, |lane| lane.stage = Stage::Ready)
    }

    fn start_agent(&self, cx: &Context, index: usize, pane: &PaneId, made: &mut Vec<Made>) -> Result<()> {
        let major = match self.run.get().opencode {
            Some(major) => major,
            None => {
                let major = opencode::version(cx, &self.programs.opencode)?.major;
                self.run.update(|record| record.opencode = Some(major))?;
                major
            }
        };
        let (opencode, run) = (opencode::for_major(major)?, self.run.get());
        let lane = run.lane(index);
        let mut env = cx.host.env().clone();
        env.extend(lane.variables());
        env.insert(AGENT_VARIABLE.into(), lane.mark());

        files::create_private_folder(&lane.own_folder())?;
        made.push(Made::Conversation(opencode));
        let invocation = opencode.start(cx, lane, self.prompt, &env)?;
        Starter { lane, pane, programs: self.programs, env: &env, invocation }.run(cx)
    }
}

/// A better error than git's, where there is one.
fn explain_failed_add(git: &Git, lane: Lane, made: &mut Vec<Made>) -> Result<Option<Error>> {
    let branch = lane.branch();
    let start = match &lane.run.base {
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
