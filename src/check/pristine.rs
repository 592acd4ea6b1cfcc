//! What set-up left in a worker, so that each check can start from just that.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Result;
use crate::files;

/// Tells one content from another without reading it. A folder has none.
type Stamp = Option<(u64, i64, i64)>;

pub(super) struct Pristine {
    top: PathBuf,
    /// Copies of what can be put back. Installed packages are too many, and are installed again instead.
    backup: PathBuf,
    entries: BTreeMap<PathBuf, Stamp>,
}

impl Pristine {
    /// With a server running, whose files must not be changed under it, nothing is copied.
    pub fn record(top: &Path, untracked: &[PathBuf], backup: PathBuf, has_server: bool) -> Result<Self> {
        files::remove(&backup)?;
        let entries = walk(top, untracked);
        let is_packages =
            |folder: &Path| folder.ends_with("node_modules") || folder.ends_with("site-packages");
        for (file, _) in entries
            .iter()
            .filter(|(file, stamp)| stamp.is_some() && !has_server && !file.ancestors().any(is_packages))
        {
            files::copy(&top.join(file), &backup.join(file))?;
        }
        Ok(Self { top: top.to_owned(), backup, entries })
    }

    /// What is there now and was not then.
    pub fn added(&self, untracked: &[PathBuf]) -> Vec<PathBuf> {
        let is_known = |path: &Path| {
            self.entries.range(path.to_owned()..).next().is_some_and(|(known, _)| known.starts_with(path))
        };
        let added: files::PathSet =
            walk(&self.top, untracked).into_keys().filter(|path| !is_known(path)).collect();
        added.outermost().into_iter().collect()
    }

    /// Removes what checks have added, and puts back what they have changed. Says whether that could be done.
    /// A path that the tree under test has as a file of its own is left as it is.
    pub fn restore(&self, untracked: &[PathBuf]) -> Result<bool> {
        self.added(untracked).iter().try_for_each(|path| files::remove(&self.top.join(path)))?;
        let untracked: files::PathSet = untracked.iter().cloned().collect();
        for (path, then) in &self.entries {
            // The tree under test, or a check, has put a link on the way, which may lead anywhere.
            if files::is_past_link(&self.top, path) {
                continue;
            }
            let own = self.top.join(path);
            let kept = self.backup.join(path);
            match own.symlink_metadata().ok().map(|found| stamp(&found)) {
                Some(now) if now == *then || !untracked.covers(path) => continue,
                _ => files::remove(&own)?,
            }
            match then {
                None => files::create_folder(&own)?,
                Some(_) if files::exists(&kept) => files::copy(&kept, &own)?,
                Some(_) => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// cargo's folder is passed over and so stays: it knows by itself what is stale, and holds the compiled dependencies.
fn walk(top: &Path, untracked: &[PathBuf]) -> BTreeMap<PathBuf, Stamp> {
    let is_cargos =
        |entry: &walkdir::DirEntry| entry.depth() == 0 && entry.path().join(".rustc_info.json").exists();
    let trees = untracked.iter().map(|path| WalkDir::new(top.join(path)).follow_root_links(false));
    let entries = trees.flat_map(|tree| tree.into_iter().filter_entry(|entry| !is_cargos(entry)).flatten());
    entries
        .filter_map(|entry| {
            Some((entry.path().strip_prefix(top).ok()?.to_owned(), stamp(&entry.metadata().ok()?)))
        })
        .collect()
}

/// A link that is made again has a new time.
fn stamp(found: &Metadata) -> Stamp {
    let time = if found.is_symlink() { (0, 0) } else { (found.mtime(), found.mtime_nsec()) };
    (!found.is_dir()).then_some((found.len(), time.0, time.1))
}
