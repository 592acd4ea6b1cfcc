//! Finds the processes that belong to lanes, by a variable that they inherit. Unlike parentage, it
//! survives `nohup`, `setsid` and the death of a parent.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::Context;
use super::system::GRACE;
use crate::error::{Error, Result};
use crate::host::{AGENT_VARIABLE, Env};

#[derive(Debug, PartialEq)]
pub struct Process {
    pub pid: i32,
    pub env: Env,
}

impl Process {
    pub fn mark(&self) -> Option<&str> {
        self.env.get(AGENT_VARIABLE).map(String::as_str)
    }
}

impl Context {
    /// Every process that has a lane's mark, other than this one.
    pub fn marked_processes(&self) -> Result<Vec<Process>> {
        let mut found = if cfg!(target_os = "linux") { from_proc() } else { self.ask_ps()? };
        found.retain(|process| process.mark().is_some() && process.pid.unsigned_abs() != std::process::id());
        Ok(found)
    }

    /// Ends the marked processes that `select` keeps, and any that they start meanwhile.
    pub fn end_processes(&self, select: impl Fn(Vec<Process>) -> Vec<Process>) -> Result<()> {
        let (began, mut asked) = (Instant::now(), HashSet::new());
        loop {
            let running = select(self.marked_processes()?);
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
        let command = super::Command::new("/bin/ps").args(["-xEww", "-o", "pid=,command="]);
        Ok(parse_ps(&self.run(command)?.or_fail("list processes")?.text()))
    }
}

pub fn is_running(pid: i32) -> bool {
    Pid::from_raw(pid.max(0)).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

fn from_proc() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let environ = std::fs::read(entry.path().join("environ")).ok()?;
        Some(Process { pid, env: variables(String::from_utf8_lossy(&environ).split('\0')) })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// `ps` separates variables with spaces, so a value may be cut short. Ours hold none.
fn parse_ps(output: &str) -> Vec<Process> {
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let pid = words.next()?.parse().ok()?;
        Some(Process { pid, env: variables(words) })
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
    fn ps_output_gives_each_process_its_mark() {
        let found = parse_ps("  41 node server.js --port=1 A=b c MULTI_MODEL_AGENT=f0-1\n  42 zsh HOME=/u\n");
        assert_eq!(
            found.iter().map(|process| (process.pid, process.mark())).collect::<Vec<_>>(),
            [(41, Some("f0-1")), (42, None)]
        );
    }
}
