//! Processes as `/proc` lists them. sysinfo is not used here, since on Linux it raises its host's limit on open files.

use std::fs::{self, DirEntry};

use super::{Process, variables};

pub(super) fn table() -> Vec<Process> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

fn read(entry: DirEntry) -> Option<Process> {
    let pid = entry.file_name().to_str()?.parse().ok()?;
    let text =
        |name| fs::read(entry.path().join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let environ = text("environ").ok()?;
    let stat = text("stat").ok()?;
    let [state, parent, _, session, terminal, ..] =
        stat.rsplit_once(") ")?.1.split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    (state != "Z").then_some(Process {
        pid,
        parent: parent.parse().ok()?,
        session: session.parse().ok()?,
        env: variables(environ.split('\0')),
        folder: entry.path().join("cwd").read_link().ok(),
        // Any process has no environment for a moment as it starts.
        is_adrift: terminal == "0" && !environ.is_empty(),
    })
}
