//! Finds the processes that belong to lanes, by a variable that they inherit. Unlike parentage, it
//! survives `nohup`, `setsid` and the death of a parent. A process whose environment cannot be seen,
//! as when a server writes its title over it, is known by its parent or by its folder.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::Context;
use super::system::GRACE;
use crate::error::{Error, Result};
use crate::host::{AGENT_VARIABLE, Env};

#[derive(Debug, Default, PartialEq)]
pub struct Process {
    pub pid: i32,
    parent: i32,
    pub env: Env,
    /// Its working folder, where the system tells.
    pub folder: Option<PathBuf>,
    has_terminal: bool,
    leads_session: bool,
    /// It had an environment, and has written over it.
    is_retitled: bool,
}

impl Process {
    pub fn mark(&self) -> Option<&str> {
        self.env.get(AGENT_VARIABLE).map(String::as_str)
    }

    /// `folder` must have its links resolved.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.folder.as_ref().is_some_and(|own| own.starts_with(folder))
    }

    /// Whether it is what a terminal was opened with, such as the shell in a lane's window.
    pub fn is_prompt(&self) -> bool {
        self.has_terminal && self.leads_session
    }

    pub fn is_daemon_in(&self, folder: &Path) -> bool {
        self.is_retitled && !self.has_terminal && self.is_in(folder)
    }
}

impl Context {
    /// Those of this user, other than this one.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let mut found = if cfg!(target_os = "linux") { from_proc() } else { self.ask_ps()? };
        found.retain(|process| process.pid.unsigned_abs() != std::process::id());
        Ok(with_inherited_marks(found))
    }

    /// Ends the processes that `select` keeps, and any that they start meanwhile.
    pub fn end_processes(&self, select: impl Fn(Vec<Process>) -> Vec<Process>) -> Result<()> {
        let (began, mut asked) = (Instant::now(), HashSet::new());
        loop {
            let running = select(self.processes()?);
            if running.is_empty() {
                return Ok(());
            }
            if began.elapsed() > GRACE * 5 {
                let words = format!("process {} is still running", running[0].pid);
                return Err(Error::Command { action: "stop the agents".into(), words });
            }
            for pid in running.iter().filter_map(|process| Pid::from_raw(process.pid)) {
                if began.elapsed() > GRACE {
                    let _ = kill_process(pid, Signal::KILL);
                } else if asked.insert(pid) {
                    let _ = kill_process(pid, Signal::TERM);
                }
            }
            self.sleep(Duration::from_millis(20))?;
        }
    }

    fn ask_ps(&self) -> Result<Vec<Process>> {
        let command = super::Command::new("/bin/ps").args(["-xEww", "-o", "pid=,ppid=,command="]);
        Ok(parse_ps(&self.run(command)?.or_fail("list processes")?.text()))
    }
}

pub fn is_running(pid: i32) -> bool {
    Pid::from_raw(pid.max(0)).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

/// Every shell, and the starter, has one of these.
fn is_hidden(env: &Env) -> bool {
    !["PATH", "HOME", "TERM", AGENT_VARIABLE].iter().any(|name| env.contains_key(*name))
}

fn with_inherited_marks(mut all: Vec<Process>) -> Vec<Process> {
    loop {
        let marks: HashMap<_, _> =
            all.iter().filter_map(|process| Some((process.pid, process.mark()?.to_owned()))).collect();
        let heir =
            all.iter_mut().find(|process| is_hidden(&process.env) && marks.contains_key(&process.parent));
        let Some(heir) = heir else { return all };
        heir.env.insert(AGENT_VARIABLE.into(), marks[&heir.parent].clone());
    }
}

fn from_proc() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let text = |name| {
            std::fs::read(entry.path().join(name))
                .ok()
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let (environ, stat) = (text("environ")?, text("stat")?);
        let [state, parent, _, session, terminal, ..] =
            stat.rsplit_once(") ")?.1.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let env = variables(environ.split('\0'));
        (state != "Z").then(|| Process {
            pid,
            parent: parent.parse().unwrap_or_default(),
            folder: entry.path().join("cwd").read_link().ok(),
            has_terminal: terminal != "0",
            leads_session: session.parse() == Ok(pid),
            is_retitled: !environ.is_empty() && is_hidden(&env),
            env,
        })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// `ps` separates variables with spaces, so a value may be cut short. Ours hold none.
fn parse_ps(output: &str) -> Vec<Process> {
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        (!line.ends_with("<defunct>")).then(|| Process {
            pid,
            parent,
            env: variables(words),
            ..Process::default()
        })
    };
    output.lines().filter_map(parse).collect()
}

fn variables<'a>(assignments: impl Iterator<Item = &'a str>) -> Env {
    assignments
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_has_its_own_mark_or_if_that_is_hidden_its_parents() {
        let listed =
            "  41 1 node a.js A=b c MULTI_MODEL_AGENT=f0-1\n42 41 zsh HOME=/u\n43 44 sleep 9\n44 41 npm ci\n";
        let found = with_inherited_marks(parse_ps(listed));
        assert_eq!(
            Vec::from_iter(found.iter().map(Process::mark)),
            [Some("f0-1"), None, Some("f0-1"), Some("f0-1")]
        );
    }
}
