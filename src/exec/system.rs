//! The runner that starts real processes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::command::Channel;
use super::context::TICK;
use super::{Cancel, Command, Io, Output, Runner, http};
use crate::error::{At, Error, Result};
use crate::host::Host;

/// Time for a process to clean up after `SIGTERM`; git uses it to remove its lock files.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// How long output is still read after the process has gone, should an escaped child hold the pipe.
const LINGER: Duration = Duration::from_millis(500);
const LONGEST_GAP: Duration = Duration::from_millis(250);

pub struct System;

impl Runner for System {
    fn run(&self, command: &Command, host: &Host, cancel: &Cancel) -> Result<Output> {
        let cwd = command.cwd.as_deref().unwrap_or(&host.cwd);
        match &command.channel {
            Channel::Http(request) => http::send(command, request, cancel),
            Channel::Lookup => Ok(match locate(&command.argv[2], command, host, cwd) {
                Some(path) => Output { stdout: path.into_os_string().into_vec(), ..Output::default() },
                None => Output { code: 1, ..Output::default() },
            }),
            Channel::Process(io) => {
                cwd.read_dir().at("enter", cwd)?;
                let name = &command.argv[0];
                let program = locate(name, command, host, cwd)
                    .ok_or_else(|| Error::MissingProgram(name.display().to_string()))?;
                let mut process = process::Command::new(&program);
                process.args(&command.argv[1..]).current_dir(cwd).env_clear().envs(host.env());
                for name in &command.unset {
                    process.env_remove(name);
                }
                process.env("PWD", cwd).envs(command.env.iter().cloned());
                run(process, command, io, host, cancel).at("run", &program)?
            }
        }
    }
}

fn locate(program: &OsStr, command: &Command, host: &Host, cwd: &Path) -> Option<PathBuf> {
    let own_path = command.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| value.as_os_str());
    which::which_in(program, own_path.or(host.var("PATH").map(OsStr::new)), cwd)
        .ok()
        .map(|path| cwd.join(path))
}

/// The outer error is the system's; the inner one is a time limit or a cancellation.
fn run(
    mut process: process::Command,
    command: &Command,
    io: &Io,
    host: &Host,
    cancel: &Cancel,
) -> io::Result<Result<Output>> {
    if !command.input.is_empty() {
        let mut input = unnamed_file(host)?;
        input.write_all(&command.input)?;
        input.rewind()?;
        process.stdin(input);
    } else if matches!(io, Io::Terminal) {
        process.stdin(io::stdin().as_fd().try_clone_to_owned()?);
    } else {
        process.stdin(Stdio::null());
    }

    match io {
        // Files, because a background job left by a git hook would hold a pipe open.
        Io::Capture => {
            let stdout = unnamed_file(host)?;
            let stderr = unnamed_file(host)?;
            detach(&mut process).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
            Ok(match Running::watch(process.spawn()?, None).finish(command, cancel, &|_| ()) {
                Ok(code) => Ok(Output { code, stdout: contents(stdout)?, stderr: contents(stderr)? }),
                Err(error) => Err(error),
            })
        }
        Io::Stream(sink) => {
            let (reader, writer) = io::pipe()?;
            let child = detach(&mut process).stdout(writer.try_clone()?).stderr(writer).spawn()?;
            drop(process);
            let running = Running::watch(child, Some(reader));
            let code = running.finish(command, cancel, sink);
            running.drain(sink);
            Ok(code.map(|code| Output { code, ..Output::default() }))
        }
        // Node marks its standard streams close-on-exec, so inheriting them is not enough.
        Io::Terminal => {
            process.stdout(io::stdout().as_fd().try_clone_to_owned()?);
            process.stderr(io::stderr().as_fd().try_clone_to_owned()?);
            let code = Running::watch(process.spawn()?, None).finish(command, cancel, &|_| ());
            Ok(code.map(|code| Output { code, ..Output::default() }))
        }
    }
}

/// Gives the child a session of its own, so that it cannot prompt on the host's terminal and can be
/// ended with all that it starts; and none of the host's descriptors, which a tmux server would keep.
#[expect(unsafe_code)]
pub(super) fn detach(process: &mut process::Command) -> &mut process::Command {
    // SAFETY: both calls are async-signal-safe; they neither allocate nor take locks.
    unsafe {
        process.pre_exec(|| {
            rustix::process::setsid()?;
            close_fds::set_fds_cloexec(3, &[]);
            Ok(())
        })
    }
}

/// In memory where the system allows, so that a command can still say that the disk is full.
#[cfg_attr(target_os = "linux", expect(unused_variables))]
fn unnamed_file(host: &Host) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("multi-model", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    tempfile::tempfile_in(host.temporary())
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

enum Event {
    Printed(Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

/// A child watched by threads, since a `SIGCHLD` handler is not ours to install.
struct Running {
    pid: Pid,
    events: Receiver<Event>,
}

impl Running {
    fn watch(mut child: Child, output: Option<PipeReader>) -> Self {
        let pid = Pid::from_child(&child);
        let (sender, events) = mpsc::sync_channel(4);
        if let Some(mut output) = output {
            let sender = sender.clone();
            std::thread::spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(length @ 1..) = output.read(&mut buffer)
                    && sender.send(Event::Printed(buffer[..length].to_vec())).is_ok()
                {}
            });
        }
        std::thread::spawn(move || drop(sender.send(Event::Exited(child.wait()))));
        Self { pid, events }
    }

    fn finish(&self, command: &Command, cancel: &Cancel, sink: &dyn Fn(&[u8])) -> Result<i32> {
        if let Some(status) = self.wait(command.time_limit, cancel, sink) {
            let status = status.at("wait for", &command.argv[0])?;
            return Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)));
        }
        let never = Cancel::default();
        self.signal(Signal::TERM);
        if self.wait(GRACE, &never, sink).is_none() {
            self.signal(Signal::KILL);
            self.wait(GRACE, &never, sink);
        }
        let _ = kill_process_group(self.pid, Signal::KILL);
        cancel.check()?;
        Err(command.timed_out())
    }

    fn wait(&self, limit: Duration, cancel: &Cancel, sink: &dyn Fn(&[u8])) -> Option<io::Result<ExitStatus>> {
        // A gap much longer than a tick is time that this process spent suspended, and is not the child's.
        let mut waited = Duration::ZERO;
        let mut last_look = Instant::now();
        while waited < limit && cancel.check().is_ok() {
            match self.events.recv_timeout(TICK) {
                Ok(Event::Exited(status)) => return Some(status),
                Ok(Event::Printed(bytes)) => sink(&bytes),
                Err(_) => {}
            }
            waited += last_look.elapsed().min(LONGEST_GAP);
            last_look = Instant::now();
        }
        None
    }

    /// Ends what the process left running, and passes on the rest of its output.
    fn drain(&self, sink: &dyn Fn(&[u8])) {
        let _ = kill_process_group(self.pid, Signal::KILL);
        // A full pipe and the channel hold no more than this; anything past it is an escaped child's.
        for _ in 0..32 {
            let Ok(Event::Printed(bytes)) = self.events.recv_timeout(LINGER) else { break };
            sink(&bytes);
        }
    }

    /// A child on the terminal shares our process group, so it has none of its own to signal.
    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.pid, signal).or_else(|_| kill_process(self.pid, signal));
    }
}
