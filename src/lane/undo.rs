//! What a lane has made so far, to be taken back in reverse if it cannot start.

use super::Programs;
use crate::agent::Agent;
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::store::{Lane, Locked, Stage, Store};
use crate::tmux::{PaneId, Tmux};

pub(super) enum Made {
    Branch,
    Worktree,
    Session,
    Window(PaneId),
    Conversation(&'static dyn Agent),
}

/// Tries every step, whatever fails. If the worktree or the branch survives, so does the record's claim to it.
pub(super) fn unwind(cx: &Context, run: &Locked, index: usize, programs: &Programs, made: Vec<Made>) {
    let cx = &cx.uncancellable();
    let current = run.get();
    let mut released = made.iter().any(|step| matches!(step, Made::Worktree));
    for step in made.iter().rev() {
        let undone = step.undo(cx, current.lane(index), programs).is_ok();
        released &= undone || !matches!(step, Made::Branch | Made::Worktree);
    }
    if released {
        let _ = run.update_lane(index, |lane| lane.stage = Stage::Planned);
    }
}

impl Made {
    fn undo(&self, cx: &Context, lane: Lane, programs: &Programs) -> Result<()> {
        let git = Git::new(cx, lane.run.checkout());
        let tmux = Tmux::new(cx, programs.socket.as_deref());
        // Best effort: a full or read-only data folder must not stand in the way of an undo.
        let lock = || Store::of(&cx.host).and_then(|store| store.lock_worktrees(cx)).ok();
        match self {
            Self::Conversation(agent) => agent.discard(cx, lane),
            Self::Window(pane) => tmux.kill_pane(pane),
            Self::Session => tmux.kill_session(&lane.run.name),
            Self::Worktree => {
                let _lock = lock();
                git.remove_worktree(&lane.path())
            }
            Self::Branch => {
                let _lock = lock();
                git.delete_branch(&lane.branch()).or_else(|error| {
                    match git.branch_exists(&lane.branch())? {
                        true => Err(error),
                        false => Ok(()),
                    }
                })
            }
        }
    }
}
