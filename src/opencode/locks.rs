//! A short command of opencode 1 begins to install packages for a new settings folder, and exits with
//! the lock held. Every lane would then sit blank for the minute that opencode takes to give up on it.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::error::Result;
use crate::exec::{Context, Output, is_running};
use crate::files;

/// A lock is a folder, in which its holder then writes its name, unless it exits first.
const TIME_TO_SIGN: Duration = Duration::from_secs(2);

pub(super) fn leaving_no_lock(cx: &Context, run: impl FnOnce() -> Result<Output>) -> Result<Output> {
    let began = SystemTime::now();
    let ended = run();
    let locks = cx.host.opencode_state().and_then(|state| files::list(&state.join("locks")));
    for lock in locks.unwrap_or_default().iter().filter(|lock| is_abandoned(lock, began, TIME_TO_SIGN)) {
        let _ = files::remove(lock);
    }
    ended
}

/// An older lock is not our command's, and its holder may be on another machine.
fn is_abandoned(lock: &Path, taken_since: SystemTime, patience: Duration) -> bool {
    let began = Instant::now();
    while lock.metadata().and_then(|found| found.modified()).is_ok_and(|time| time >= taken_since) {
        match files::read_json::<Value>(&lock.join("meta.json")).and_then(|meta| meta["pid"].as_i64()) {
            Some(pid) => return !is_running(pid as i32),
            None if began.elapsed() >= patience => return true,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_lock_is_abandoned_unless_a_living_holder_has_signed_it() {
        let lock = tempfile::tempdir().unwrap();
        let abandoned = |since| is_abandoned(lock.path(), since, Duration::ZERO);
        assert!(abandoned(SystemTime::UNIX_EPOCH));
        let signed = |pid: u32| format!(r#"{{"pid":{pid}}}"#);
        for (meta, expected) in
            [(String::new(), true), (signed(std::process::id()), false), (signed(i32::MAX as u32), true)]
        {
            files::write(&lock.path().join("meta.json"), &meta).unwrap();
            assert_eq!(abandoned(SystemTime::UNIX_EPOCH), expected, "{meta}");
            assert!(!abandoned(SystemTime::now() + Duration::from_secs(60)));
        }
    }
}
