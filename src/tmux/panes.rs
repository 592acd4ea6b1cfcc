//! The panes that a server has.

use std::path::PathBuf;

use super::{MARK, PaneId, Sequence, Tmux};
use crate::error::Result;
use crate::host::Host;

#[derive(Debug, Clone, PartialEq)]
pub struct Pane {
    pub id: PaneId,
    pub pid: u32,
    pub is_dead: bool,
    pub mark: String,
    /// The name of the program in the foreground.
    program: String,
    pub window: String,
    pub(super) session_id: String,
    pub session: String,
    /// The folder that the session was opened in.
    pub session_folder: PathBuf,
}

impl Pane {
    /// Whether anything but a shell is in its foreground.
    pub fn is_busy(&self, host: &Host) -> bool {
        let own_shell = host.var("SHELL").and_then(|shell| shell.rsplit('/').next());
        let mut shells = ["sh", "bash", "dash", "zsh", "fish"].into_iter().chain(own_shell);
        !self.is_dead && !shells.any(|shell| shell == self.program)
    }

    pub fn is_callers(&self, host: &Host) -> bool {
        host.var("TMUX_PANE") == Some(&self.id.0)
    }
}

impl Tmux<'_> {
    /// Every pane. A server that is not running has none.
    pub fn panes(&self) -> Result<Vec<Pane>> {
        let fields = [
            "pane_id",
            "pane_pid",
            "pane_dead",
            MARK,
            "pane_current_command",
            "window_name",
            "session_id",
            "session_name",
            "session_path",
        ];
        let format = fields.map(|field| format!("#{{{field}}}")).join("\t");
        let listed = self.run(Sequence::of(["-u", "list-panes", "-a", "-F", &format]))?;
        // tmux has no status of its own for these, and does not translate its messages.
        let absent =
            ["no server running", "error connecting", "server exited", "no current target", "no sessions"];
        if !listed.ok() && absent.iter().any(|message| listed.words().starts_with(message)) {
            return Ok(Vec::new());
        }
        Ok(listed.or_fail("list the tmux panes")?.text().lines().filter_map(parse).collect())
    }
}

fn parse(line: &str) -> Option<Pane> {
    let fields: Vec<_> = line.splitn(9, '\t').collect();
    let [id, pid, dead, mark, program, window, session_id, session, folder] = fields[..] else { return None };
    Some(Pane {
        id: PaneId::parse(id)?,
        pid: pid.parse().ok()?,
        is_dead: dead == "1",
        mark: mark.into(),
        program: program.into(),
        window: window.into(),
        session_id: session_id.into(),
        session: session.into(),
        session_folder: folder.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_may_hold_the_separator() {
        let pane = parse("%3\t41\t0\tf0-1\tzsh\tgpt 4\t$1\tfix\t/a\tb").unwrap();
        assert_eq!((pane.pid, &*pane.mark, pane.session_folder.to_str()), (41, "f0-1", Some("/a\tb")));
        assert_eq!(parse("the rest of a folder's name"), None);
    }
}
