//! tmux. Sessions are named exactly (`=name:`) and panes by id, since any other target can match
//! the wrong thing.

mod panes;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use panes::Pane;

use crate::error::{Error, Result};
use crate::exec::{Command, Context, Io, Output};
use crate::names::{LaneName, RunName};
use crate::secrets::is_secret;

/// The pane option that says whose a pane is. Ids are reused by the next server; this is not.
const MARK: &str = "@multi-model";
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PaneId(String);

impl PaneId {
    /// An empty target would mean whichever pane was used last.
    fn parse(text: &str) -> Option<Self> {
        text.strip_prefix('%')?.parse::<u32>().ok().map(|_| Self(text.to_owned()))
    }
}

impl std::fmt::Display for PaneId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Several tmux commands for one call. tmux stops at the first that fails.
#[derive(Default)]
struct Sequence(Vec<OsString>);

impl Sequence {
    fn of(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self::default().args(words)
    }

    fn then(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.push(";".into());
        self.args(words)
    }

    /// A word that ends in `;` would end its command.
    fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.extend(words.into_iter().map(|word| match word.as_ref().as_bytes() {
            [most @ .., b';'] => OsString::from_vec([most, b"\\;"].concat()),
            _ => word.as_ref().to_owned(),
        }));
        self
    }

    /// tmux expands `-c` as a format, in which `#(...)` runs a command.
    fn starting_in(self, folder: &Path) -> Self {
        let parts: Vec<_> = folder.as_os_str().as_bytes().split(|&byte| byte == b'#').collect();
        self.args(["-c".into(), OsString::from_vec(parts.join(&b"##"[..]))])
    }

    fn marking(self, pane: &PaneId, mark: &str) -> Self {
        self.then(["set-option", "-p", "-t", &pane.0, MARK, mark])
    }
}

#[derive(Clone, Copy)]
pub struct Tmux<'a> {
    cx: &'a Context,
    socket: Option<&'a Path>,
}

impl<'a> Tmux<'a> {
    /// The server at `socket`, or the one that the caller's environment leads to.
    pub fn new(cx: &'a Context, socket: Option<&'a Path>) -> Self {
        Self { cx, socket }
    }

    /// Every tmux command is built here.
    fn command<'c>(&self, sequence: Sequence) -> Command<'c> {
        let command = match self.socket {
            // `clean` may have removed the folder that it was called in.
            Some(socket) => Command::new("tmux").arg("-S").arg(socket).cwd("/"),
            None => Command::new("tmux"),
        };
        command.args(sequence.0).time_limit(TIME_LIMIT)
    }

    fn run(&self, sequence: Sequence) -> Result<Output> {
        self.cx.run(self.command(sequence))
    }

    /// A bare name also matches a longer one, so a yes is confirmed.
    pub fn has_session(&self, name: &RunName) -> Result<bool> {
        let has = |target: &str| Ok::<_, Error>(self.run(Sequence::of(["has-session", "-t", target]))?.ok());
        Ok(has(name)? && has(&exactly(name))?)
    }

    pub fn new_session(&self, name: &RunName, window: &LaneName, folder: &Path) -> Result<()> {
        let sequence = Sequence::of(["new-session", "-d", "-s", name, "-n", window]).starting_in(folder);
        // This may start the server, which gives its environment to every later session, of any project.
        let secrets = self.cx.host.env().iter().filter(|(name, value)| is_secret(name, value));
        let command = self.command(sequence).without(secrets.map(|(name, _)| name.clone()).collect());
        self.cx.run(command)?.or_fail("create tmux session").map(drop)
    }

    /// The pane of a new session, and its server's socket. A fault in `tmux.conf` opens that pane
    /// in a mode that takes no typing, so this also leaves the mode.
    pub fn first_pane(&self, session: &RunName) -> Result<(PaneId, PathBuf)> {
        let target = exactly(session);
        let list = ["-u", "list-panes", "-t", &target, "-F", "#{pane_id} #{socket_path}"];
        let listed = self.run(Sequence::of(list).then(["copy-mode", "-q", "-t", &target]))?;
        let text = listed.text();
        let first = text.lines().next().and_then(|line| line.split_once(' '));
        match first.and_then(|(id, socket)| Some((PaneId::parse(id)?, socket.into()))) {
            Some(found) => Ok(found),
            None => Err(self.vanished()),
        }
    }

    pub fn new_window(&self, session: &RunName, window: &LaneName, folder: &Path) -> Result<PaneId> {
        let sequence =
            Sequence::of(["new-window", "-d", "-t", &exactly(session), "-n", window]).starting_in(folder);
        let opened = self.run(sequence.args(["-P", "-F", "#{pane_id}"]))?.or_fail("create tmux window")?;
        PaneId::parse(opened.text().lines().next().unwrap_or("")).ok_or_else(|| self.vanished())
    }

    /// The error for a window that is gone, with the settings that can cause it.
    fn vanished(&self) -> Error {
        let show = |option| ["show-options", "-g", option];
        let sequence =
            Sequence::of(["start-server"]).then(show("destroy-unattached")).then(show("default-command"));
        match self.run(sequence) {
            Ok(shown) => Error::WindowVanished(format!("tmux has {}", shown.words().replace('\n', " and "))),
            Err(error) => error,
        }
    }

    /// Types a line into the pane, and marks the pane.
    pub fn type_line(&self, pane: &PaneId, line: &str, mark: &str) -> Result<()> {
        let keys = Sequence::of(["send-keys", "-t", &pane.0, "-l", "--", line]).then([
            "send-keys",
            "-t",
            &pane.0,
            "Enter",
        ]);
        self.run(keys.marking(pane, mark))?.or_fail("send the start command to the tmux window").map(drop)
    }

    /// Replaces whatever the pane runs with `argv`, which no shell reads, and marks the pane.
    pub fn respawn(&self, pane: &PaneId, argv: [&OsStr; 3], mark: &str) -> Result<()> {
        let sequence = Sequence::of(["respawn-pane", "-k", "-t", &pane.0]).args(argv).marking(pane, mark);
        if self.run(sequence)?.ok() { Ok(()) } else { Err(self.vanished()) }
    }

    /// Whether the wait for `channel` ends in time. A server that is going down ends it too.
    pub fn wait_for(&self, channel: &str, limit: Duration) -> Result<bool> {
        match self.cx.run(self.command(Sequence::of(["wait-for", channel])).time_limit(limit)) {
            Err(Error::TimedOut { .. }) => Ok(false),
            ended => ended?.or_fail("hear from the lane's window").map(|_| true),
        }
    }

    pub fn require_pane(&self, pane: &PaneId) -> Result<()> {
        let listed = self.run(Sequence::of(["list-panes", "-t", &pane.0]))?;
        listed.or_fail("hear from the lane's window").map(drop)
    }

    /// Closes the pane, unless it is gone already.
    pub fn kill_pane(&self, pane: &PaneId) -> Result<()> {
        self.run(Sequence::of(["kill-pane", "-t", &pane.0])).map(drop)
    }

    pub fn rename_session(&self, name: &RunName, to: &str) -> Result<()> {
        self.run(Sequence::of(["rename-session", "-t", &exactly(name), to]))?
            .or_fail("rename the tmux session")
            .map(drop)
    }

    /// Closes the session, unless it is gone already.
    pub fn kill_session(&self, name: &RunName) -> Result<()> {
        self.run(Sequence::of(["kill-session", "-t", &exactly(name)])).map(drop)
    }

    /// Shows the pane's session on the caller's terminal, at that pane if `select` is set.
    /// From outside this server, it returns when the user detaches.
    pub fn attach(&self, pane: &Pane, select: bool) -> Result<()> {
        let verb = if self.is_callers_server() { "switch-client" } else { "attach-session" };
        let target = if select { &pane.id.0 } else { &pane.session_id };
        // In a pane of another server, tmux refuses to attach unless this is empty.
        let command = self.command(Sequence::of([verb, "-t", target]));
        let command =
            if self.is_callers_server() { command } else { command.env("TMUX", "").io(Io::Terminal) };
        self.cx.run(command.time_limit(Duration::MAX))?.or_fail("attach to tmux")?;
        if self.is_callers_server() {
            let way_back = "To go back, press #{prefix} then L, or run: tmux switch-client -l";
            self.run(Sequence::of(["display-message", "-d", "4000", way_back]))?;
        }
        Ok(())
    }

    /// Whether the caller is in a pane of this server.
    pub fn is_callers_server(&self) -> bool {
        let callers = self.cx.host.var("TMUX").and_then(|value| value.rsplitn(3, ',').last());
        callers.is_some_and(|callers| self.socket.is_none_or(|socket| socket == Path::new(callers)))
    }

    pub fn version(&self) -> Result<String> {
        Ok(self.run(Sequence::of(["-V"]))?.or_fail("ask tmux for its version")?.text())
    }
}

/// The colon keeps a name of digits from being read as a window's number.
fn exactly(session: &RunName) -> String {
    format!("={session}:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_stays_text() {
        let sequence = Sequence::of(["new-window"]).starting_in(Path::new("/a#(id)/b;"));
        assert_eq!(sequence.0, ["new-window", "-c", "/a##(id)/b\\;"]);
    }

    #[test]
    fn only_a_pane_id_is_a_target() {
        assert_eq!(
            ["%12", "", "%", "1"].map(|text| PaneId::parse(text).is_some()),
            [true, false, false, false]
        );
    }
}
