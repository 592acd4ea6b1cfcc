//! Which of a tmux server's panes are a run's.

use super::PhaseEntry;
use crate::error::Result;
use crate::exec::Context;
use crate::store::{Lane, Run};
use crate::tmux::{Pane, Tmux};

/// The panes of the server that a run was opened on.
pub struct Windows(Vec<Pane>);

impl Windows {
    pub fn of(cx: &Context, run: &Run) -> Result<Self> {
        if run.is_windowless {
            return Ok(Self(Vec::new()));
        }
        Tmux::new(cx, run.tmux_socket.as_deref()).panes().map(Self)
    }

    /// The panes with the lane's mark, wherever the user has moved them. A launch that was killed
    /// before it could mark one leaves a window of the lane's name in the run's session.
    pub fn of_lane(&self, lane: Lane) -> Vec<&Pane> {
        let mark = lane.mark();
        let marked: Vec<_> = self.0.iter().filter(|pane| pane.mark == mark).collect();
        if !marked.is_empty() || PhaseEntry::of(lane).is_some() {
            return marked;
        }
        self.in_session(lane.run)
            .find(|pane| pane.mark.is_empty() && pane.window == *lane.name)
            .into_iter()
            .collect()
    }

    /// The panes of the session that the run opened, which is known by the folder it was opened in.
    pub fn in_session<'a>(&'a self, run: &Run) -> impl Iterator<Item = &'a Pane> {
        self.0
            .iter()
            .filter(|pane| pane.session == *run.name && pane.session_folder.starts_with(run.folder()))
    }

    pub fn has_any(&self, run: &Run) -> bool {
        self.in_session(run).next().is_some() || run.each_lane().any(|lane| !self.of_lane(lane).is_empty())
    }
}
