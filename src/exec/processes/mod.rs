//! The table of this user's processes, and ending some of them.

mod claim;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(not(target_os = "linux"), test))]
mod mac;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use claim::Claim;
#[cfg(target_os = "linux")]
use linux::table;
#[cfg(not(target_os = "linux"))]
use mac::table;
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
    session: i32,
    pub env: Env,
    /// Its working folder, where the system tells.
    folder: Option<PathBuf>,
    /// It runs as a daemon does, with no terminal or with no parent left.
    is_adrift: bool,
}

impl Process {
    pub fn mark(&self) -> Option<&str> {
        self.env.get(AGENT_VARIABLE).map(String::as_str)
    }

    /// `folder` must have its links resolved.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.folder.as_ref().is_some_and(|own| own.starts_with(folder))
    }

    pub fn is_daemon_in(&self, folder: &Path) -> bool {
        self.is_adrift && self.is_in(folder)
    }

    /// Every shell, and the starter, has one of these variables.
    fn is_hidden(&self) -> bool {
        !["PATH", "HOME", "TERM", AGENT_VARIABLE].iter().any(|name| self.env.contains_key(*name))
    }
}

/// All but this one.
pub fn processes() -> Vec<Process> {
    let mut found = table();
    found.retain(|process| process.pid.unsigned_abs() != std::process::id());
    found
}

impl Context {
    /// Ends the processes that `select` keeps, and any that they start meanwhile.
    pub fn end_processes(&self, select: impl Fn(&[Process]) -> Vec<&Process>) -> Result<()> {
        let began = Instant::now();
        let mut asked = HashSet::new();
        loop {
            let all = processes();
            // One that was known by its parent is not forgotten when that parent ends.
            let lingering = all.iter().filter(|process| asked.contains(&process.pid));
            let running: Vec<_> =
                select(&all).into_iter().chain(lingering).map(|process| process.pid).collect();
            let Some(first) = running.first() else { return Ok(()) };
            if began.elapsed() > GRACE * 5 {
                let words = format!("process {first} is still running");
                return Err(Error::Command { action: "stop the agents".into(), words });
            }
            for pid in running.into_iter().filter_map(Pid::from_raw) {
                if began.elapsed() > GRACE {
                    let _ = kill_process(pid, Signal::KILL);
                } else if asked.insert(pid.as_raw_pid()) {
                    let _ = kill_process(pid, Signal::TERM);
                }
            }
            self.sleep(Duration::from_millis(20))?;
        }
    }
}

pub fn is_running(pid: i32) -> bool {
    Pid::from_raw(pid.max(0)).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

fn variables<'a>(assignments: impl Iterator<Item = &'a str>) -> Env {
    assignments
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}
