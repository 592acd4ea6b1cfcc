//! From a merge in git's objects to bytes in the checkout. git sees a file through its filters, so the
//! files are set aside as they are, the new ones are made beside them, and only then is anything written.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::lines::reapply;
use crate::error::{At, Error, Result};
use crate::files::{self, Folder, is_plain};
use crate::git::Git;
use crate::names::{CommitId, TreeId};
use crate::store::Run;

/// The files that one pick or undo changes, before and after. Both last until the run is pruned.
pub(super) struct Rewrite {
    before: Folder,
    after: Folder,
}

/// A merge, as far as writing it needs.
pub(super) struct Trees<'a> {
    pub before: &'a TreeId,
    pub after: &'a TreeId,
    pub files: &'a [PathBuf],
}

/// A pick that a merge takes back.
pub(super) struct Undone {
    pick: Rewrite,
    /// The files that the merge does not leave as they were before that pick.
    changed: HashSet<PathBuf>,
}

impl Undone {
    pub fn of(git: &Git, run: &Run, pick: &CommitId, merged: &TreeId) -> Result<Self> {
        let edits = git.edits(&format!("{pick}^"), merged, &[])?;
        Ok(Self { pick: Rewrite::of(run, pick), changed: edits.into_iter().map(|edit| edit.path).collect() })
    }
}

impl Rewrite {
    pub fn of(run: &Run, commit: &CommitId) -> Self {
        let folder = run.picks_folder().join(&commit[..12]);
        Self { before: Folder(folder.join("before")), after: Folder(folder.join("after")) }
    }

    pub fn copy_to(&self, other: &Self) -> Result<()> {
        let folders = [(&self.before, &other.before), (&self.after, &other.after)];
        folders
            .iter()
            .filter(|(from, _)| from.0.exists())
            .try_for_each(|(from, to)| files::copy(&from.0, &to.0))
    }

    /// Fills both folders. A file that is still as `undone` left it gets the very bytes that it had before that.
    pub fn prepare(
        &self,
        git: &Git,
        checkout: &Folder,
        trees: &Trees,
        undone: Option<&Undone>,
    ) -> Result<()> {
        files::remove(&self.before.0)?;
        files::remove(&self.after.0)?;
        self.before.copy_from(checkout, trees.files)?;
        git.export(trees.after, trees.files, &self.after.0)?;
        let temporary = git.temporary_folder()?;
        let gits_view = Folder(temporary.path().to_owned());
        git.export(trees.before, trees.files, &gits_view.0)?;

        for file in trees.files {
            match undone {
                Some(Undone { pick, changed })
                    if pick.before.has(file)
                        && pick.after.agrees_with(&self.before, file)
                        && !changed.contains(file) =>
                {
                    self.after.copy_from(&pick.before, std::slice::from_ref(file))?;
                }
                _ if is_plain(&self.before.path(file)) && is_plain(&self.after.path(file)) => {
                    self.keep_the_rest(git, file, &gits_view.path(file))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the new file all that git does not see of the old: its mode, line endings and stripped lines.
    fn keep_the_rest(&self, git: &Git, file: &Path, gits_view: &Path) -> Result<()> {
        let old = self.before.path(file);
        let new = self.after.path(file);
        if !files::same_bytes(&old, gits_view).at("read", &old)? {
            let read = |path: &Path| fs::read(path).at("read", path);
            let plain = read(&new)?;
            let combined = reapply(&read(&old)?, &read(gits_view)?, &plain);
            // A filter need not work line by line, so the result counts only if git takes it for the merge.
            if git.hash_as(file, combined.clone())? == git.hash_as(file, plain)? {
                fs::write(&new, combined).at("write", &new)?;
            }
        }
        let mode = |path: &Path| path.metadata().map(|found| found.permissions().mode()).at("read", path);
        let kept = with_executable(mode(&old)?, is_executable(mode(gits_view)?), is_executable(mode(&new)?));
        fs::set_permissions(&new, Permissions::from_mode(kept)).at("set the mode of", &new)
    }

    /// Changes all of the files or none.
    pub fn write(&self, checkout: &Folder, files: &[PathBuf]) -> Result<()> {
        let aliases = files::aliases(&checkout.0, files);
        let is_edited =
            |file: &&PathBuf| !aliases.contains(file) && !checkout.agrees_with(&self.before, file);
        if let Some(file) = files.iter().find(is_edited) {
            return Err(Error::EditedMeanwhile(file.clone()));
        }
        let Err(cause) = checkout.make_like(&self.after, files) else { return Ok(()) };
        // On a full disk, the room for one file may come only from shrinking a later one.
        let put_back = || checkout.make_like(&self.before, files);
        if put_back().is_err() {
            for file in files {
                let _ = checkout.make_like(&self.before, std::slice::from_ref(file));
            }
        }
        match put_back() {
            Ok(()) => Err(cause),
            Err(_) => Err(Error::HalfWritten { cause: cause.into(), before: self.before.0.clone() }),
        }
    }
}

fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

/// Where the merge changes that, whoever may read the file may now run it, or nobody may.
fn with_executable(mode: u32, was: bool, is: bool) -> u32 {
    match (was, is) {
        (false, true) => mode | ((mode & 0o444) >> 2),
        (true, false) => mode & !0o111,
        _ => mode,
    }
}
