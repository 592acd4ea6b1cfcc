//! Files set aside exactly as they were, with their modes, and the way back.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};

/// A folder that has some of a checkout's paths as they are, or were, or are to be. A path that it lacks is absent.
#[derive(Debug, Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn path(&self, file: &Path) -> PathBuf {
        self.0.join(file)
    }

    /// Whether a file or a link is at that path itself.
    pub fn has(&self, file: &Path) -> bool {
        let is_there = self.path(file).symlink_metadata().is_ok_and(|found| !found.is_dir());
        is_there && !super::is_past_link(&self.0, file)
    }

    pub fn copy_from(&self, other: &Self, files: &[PathBuf]) -> Result<()> {
        super::create_private_folder(&self.0)?;
        let aliases = super::aliases(&other.0, files);
        for file in files.iter().filter(|file| other.has(file) && !aliases.contains(file)) {
            super::remove(&self.path(file))?;
            super::copy(&other.path(file), &self.path(file))?;
        }
        Ok(())
    }

    /// Whether both lack the file, or have it with the same bytes and mode.
    pub fn agrees_with(&self, other: &Self, file: &Path) -> bool {
        match (self.has(file), other.has(file)) {
            (true, true) => are_alike(&self.path(file), &other.path(file)).unwrap_or(false),
            (own, others) => own == others,
        }
    }

    /// Makes each of `files` as `model` has it. A file that stays is written in place, so that its owner,
    /// its attributes and its other hard links stay too.
    pub fn make_like(&self, model: &Self, files: &[PathBuf]) -> Result<()> {
        for file in files.iter().filter(|file| !model.has(file) && self.has(file)) {
            super::remove(&self.path(file))?;
            self.remove_empty_folders_above(file);
        }
        for file in files.iter().filter(|file| model.has(file) && !self.agrees_with(model, file)) {
            let from = model.path(file);
            let to = self.path(file);
            if super::is_past_link(&self.0, file) {
                return Err(io::Error::other("a folder on its way is a link")).at("write", &to);
            }
            if is_plain(&from) && is_plain(&to) {
                overwrite(&from, &to).at("write", &to)?;
            } else {
                clear(&to)?;
                super::copy(&from, &to)?;
            }
            // A build tool must see that the file has changed, however old the copy is.
            if is_plain(&to) {
                let _ = File::open(&to).and_then(|file| file.set_modified(std::time::SystemTime::now()));
            }
        }
        Ok(())
    }

    fn remove_empty_folders_above(&self, file: &Path) {
        for folder in file.ancestors().skip(1).filter(|folder| *folder != "") {
            if fs::remove_dir(self.path(folder)).is_err() {
                break;
            }
        }
    }
}

pub fn is_plain(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
}

/// Makes room for a file. A folder goes only if it holds nothing but folders.
fn clear(path: &Path) -> Result<()> {
    if path.is_dir() && !path.is_symlink() && super::below(path).next().is_some() {
        return Err(io::Error::other("a folder with files is in the way")).at("write", path);
    }
    super::remove(path)
}

fn are_alike(one: &Path, other: &Path) -> io::Result<bool> {
    if one.is_symlink() || other.is_symlink() {
        return Ok(one.read_link()? == other.read_link()?);
    }
    Ok(one.metadata()?.permissions() == other.metadata()?.permissions() && super::same_bytes(one, other)?)
}

fn overwrite(from: &Path, to: &Path) -> io::Result<()> {
    let wanted = from.metadata()?.permissions();
    if to.metadata()?.permissions().readonly() {
        fs::set_permissions(to, Permissions::from_mode(wanted.mode() | 0o200))?;
    }
    io::copy(&mut File::open(from)?, &mut File::create(to)?)?;
    // Only its owner may set a file's mode, even to the same.
    if to.metadata()?.permissions() != wanted {
        fs::set_permissions(to, wanted)?;
    }
    Ok(())
}
