//! Processes as macOS lists them.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind::Always};

use super::{Process, variables};

/// It adopts every process whose parent has ended.
const LAUNCHD: i32 = 1;

pub(super) fn table() -> Vec<Process> {
    let wanted =
        ProcessRefreshKind::nothing().without_tasks().with_environ(Always).with_cwd(Always).with_user(Always);
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let user = rustix::process::getuid().as_raw();
    let is_ours = |process: &&sysinfo::Process| {
        process.status() != ProcessStatus::Zombie && process.user_id().is_some_and(|owner| **owner == user)
    };
    system.processes().values().filter(is_ours).map(read).collect()
}

fn read(process: &sysinfo::Process) -> Process {
    let number = |pid: Option<Pid>| pid.map_or(0, |pid| pid.as_u32() as i32);
    Process {
        pid: number(Some(process.pid())),
        parent: number(process.parent()),
        session: number(process.session_id()),
        env: variables(process.environ().iter().filter_map(|pair| pair.to_str())),
        folder: process.cwd().map(Into::into),
        is_adrift: number(process.parent()) == LAUNCHD,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::exec::system::detach;

    #[test]
    fn a_child_is_listed_with_its_folder_its_session_and_its_whole_variables() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = detach(&mut Command::new("node"))
            .args(["-e", "console.log(); process.stdin.resume()"])
            .env("TOOLS", "/Applications/My Editor/bin")
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let found = table().into_iter().find(|process| process.pid.unsigned_abs() == child.id());
        child.wait().unwrap();

        let found = found.unwrap();
        assert_eq!(found.env["TOOLS"], "/Applications/My Editor/bin");
        assert_eq!(found.parent.unsigned_abs(), std::process::id());
        assert_eq!(found.folder, Some(folder.path().canonicalize().unwrap()));
        assert_eq!(found.session, found.pid);
    }
}
