//! How `stop` and `clean` end a check or a race that another process is running.

use std::time::Duration;

use super::{ScratchFolder, stop_previews};
use crate::error::{Error, Result};
use crate::exec::{Cancel, Context};
use crate::store::{Lock, Run, RunLock, Store};

const TICK: Duration = Duration::from_millis(50);

/// While this lives, nothing checks or races the run. Its previews have ended.
pub struct Halt {
    _scratch: ScratchFolder,
    _locks: [Lock; 2],
}

impl Halt {
    /// `signal` says whether the run is being stopped or cleaned.
    pub fn of(cx: &Context, run: &Run, signal: RunLock) -> Result<Self> {
        let store = Store::of(&cx.host)?;
        let signal = store.hold(cx, &run.name, signal)?;
        let scratch = ScratchFolder::take(cx, run)?;
        stop_previews(cx, run, None)?;
        ScratchFolder::for_commit(cx, run)?;
        Ok(Self { _locks: [signal, store.hold(cx, &run.name, RunLock::Driver)?], _scratch: scratch })
    }
}

/// Does `work` under a context that a [`Halt`] cancels, and then fails with the cause.
pub fn until_halted<T>(cx: &Context, run: &Run, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
    let store = Store::of(&cx.host)?;
    let cause = || {
        if store.is_held(&run.name, RunLock::Cleaning) {
            Some(Error::RunCleaned(run.name.to_string()))
        } else if store.is_held(&run.name, RunLock::Stopping) {
            Some(Error::RunStopped(run.name.to_string()))
        } else {
            None
        }
    };
    let cancel = Cancel::default();
    let inner = cx.also_cancelled_by(cancel.clone());
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            while inner.sleep(TICK).is_ok() {
                if let Some(cause) = cause() {
                    cancel.cancel();
                    return Some(cause);
                }
            }
            None
        });
        let end_of_watch = cancel.on_drop();
        let result = work(&inner);
        drop(end_of_watch);
        match (result, watcher.join()) {
            (Err(_), Ok(Some(cause))) => Err(cause),
            (result, _) => result,
        }
    })
}
