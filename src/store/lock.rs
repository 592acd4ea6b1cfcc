//! A lock between processes, which the system releases if its holder dies.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::files;

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _held: File,
}

impl Lock {
    pub(super) fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(super) fn acquire(cx: &Context, path: PathBuf, what: &str) -> Result<Self> {
        Self::acquire_within(cx, path, what, PATIENCE)
    }

    pub(super) fn acquire_within(
        cx: &Context,
        path: PathBuf,
        what: &str,
        patience: Duration,
    ) -> Result<Self> {
        files::create_folder(path.parent().unwrap_or(&path))?;
        let began = Instant::now();
        loop {
            if let Some(file) = try_lock(&path).at("lock", &path)? {
                return Ok(Self { path, _held: file });
            }
            let waited = began.elapsed();
            if waited > patience {
                return Err(Error::Busy(what.to_owned()));
            }
            if waited > Duration::from_secs(1) {
                cx.progress(format!("Waiting for another command that is working on {what}"));
            }
            cx.sleep((waited / 4).clamp(Duration::from_millis(1), Duration::from_millis(250)))?;
        }
    }
}

/// A holder removes the file as it leaves, so the lock counts only on the file that is there now.
fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = File::create(path)?;
    match file.try_lock() {
        Ok(()) => {
            let held = file.metadata()?.ino();
            Ok(path.metadata().is_ok_and(|current| current.ino() == held).then_some(file))
        }
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
