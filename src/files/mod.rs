//! File operations whose errors name their path.

mod folder;
mod moment;
mod path_set;
mod relocation;

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

pub use folder::{Folder, is_plain};
pub use moment::Moment;
pub use path_set::PathSet;
pub use relocation::Relocation;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{At, Result};

const LARGEST_READ: u64 = 64 << 20;

/// Whether anything is at `path`, a dangling link included.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Those of `files` that are found below `top` only because another of them, whose name differs in
/// letter case, is there. That is how a rename of this kind looks on macOS.
pub fn aliases(top: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let mut spellings = BTreeMap::<_, Vec<_>>::new();
    for file in files.iter() {
        spellings.entry(fold_case(file)).or_default().push(file);
    }
    let is_misspelt = |part: &Path| {
        let path = top.join(part);
        part != "" && list(path.parent().unwrap_or(top)).is_ok_and(|entries| !entries.contains(&path))
    };
    let is_alias = |file: &&PathBuf| exists(&top.join(file)) && file.ancestors().any(is_misspelt);
    spellings.into_values().filter(|alike| alike.len() > 1).flatten().filter(is_alias).cloned().collect()
}

fn fold_case(file: &Path) -> String {
    file.to_string_lossy().to_lowercase()
}

/// Whether one of the folders on the way from `top` to `file` is a link, which may lead anywhere.
pub fn is_past_link(top: &Path, file: &Path) -> bool {
    file.ancestors().skip(1).any(|folder| folder != "" && top.join(folder).is_symlink())
}

/// Whether `path` names something below the folder that it is read from.
pub fn stays_inside(path: &Path) -> bool {
    path.file_name().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// `inside`, or the nearest folder above it that `top` has.
pub fn nearest_folder(top: &Path, inside: &Path) -> PathBuf {
    let folders = inside.ancestors().filter(|folder| *folder != "").map(|folder| top.join(folder));
    folders.into_iter().find(|folder| folder.is_dir()).unwrap_or_else(|| top.to_owned())
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).at("create", path)
}

pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at("create", path)
}

/// Replaces the file in one step, so a reader or a crash never meets half of it. Its mode is 0600.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |file| file.write_all(content.as_ref())).at("write", path)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, |file| Ok(serde_json::to_writer_pretty(file, value)?)).at("write", path)
}

/// As [`write`], for what cannot be made again: after a power cut the file is the old one or the new.
pub fn write_durably(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |file| file.write_all(content.as_ref()).and_then(|()| sync(file))).at("write", path)
}

pub fn write_json_durably(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, |file| serde_json::to_writer_pretty(&mut *file, value).map(|()| sync(file))?)
        .at("write", path)
}

/// A program for `/bin/sh`, that only its owner may read or run.
pub fn write_script(path: &Path, script: &str) -> Result<()> {
    let fill = |file: &mut BufWriter<&File>| {
        file.get_ref().set_permissions(fs::Permissions::from_mode(0o700))?;
        write!(file, "#!/bin/sh\n{script}")
    };
    replace(path, fill).at("write", path)
}

fn sync(file: &mut BufWriter<&File>) -> io::Result<()> {
    file.flush()?;
    file.get_ref().sync_data()
}

fn replace(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let mut writer = BufWriter::new(file.as_file());
    fill(&mut writer)?;
    writer.into_inner()?;
    file.persist(path)?;
    Ok(())
}

/// The file's text, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    read_at_most(path, LARGEST_READ)
}

pub fn read_at_most(path: &Path, bytes: u64) -> Result<Option<String>> {
    unless_missing(open_plain(path, bytes).and_then(io::read_to_string)).at("read", path)
}

/// Refuses a pipe or a device without opening it, since reading one may never end.
pub fn open_plain(path: &Path, most_bytes: u64) -> io::Result<File> {
    let found = path.metadata()?;
    if !found.is_file() || found.len() > most_bytes {
        return Err(io::Error::other(format!("it is not a plain file of at most {} MiB", most_bytes >> 20)));
    }
    File::open(path)
}

/// For caches and reports, where a file that cannot be read is as good as none.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_reader(BufReader::new(open_plain(path, LARGEST_READ).ok()?)).ok()
}

/// The folder's entries in name order; none when there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = unless_missing(fs::read_dir(folder)).at("list", folder)?.into_iter().flatten();
    let mut paths =
        entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>().at("list", folder)?;
    paths.sort();
    Ok(paths)
}

/// Every file and link below the folder that can be read, relative to it.
pub fn below(folder: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).filter_map(move |entry| {
        Some((entry.path().strip_prefix(folder).ok()?.to_owned(), entry.metadata().ok()?))
    })
}

/// The bytes that removing the folder would free. A file with other links to it frees none.
pub fn disk_use(folder: &Path) -> u64 {
    below(folder).filter(|(_, found)| found.nlink() == 1).map(|(_, found)| found.blocks() * 512).sum()
}

/// Reads a piece at a time, since either may be larger than memory.
pub fn same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let mut one = BufReader::new(File::open(one)?);
    let mut other = BufReader::new(File::open(other)?);
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    create_folder(to.parent().unwrap_or(to))?;
    fs::rename(from, to).at("move", from)
}

/// Removes a file or a whole folder, if it is there. Links are never followed.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) => Err(error),
    };
    unless_missing(removed).map(drop).at("remove", path)
}

/// Package caches, Go's among them, make their folders read-only.
fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    let inside = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in inside {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

/// Copies a file or a folder with its modes and times, by reflink where the file system has them.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    copy_retargeting(from, to, &|_, target| target)
}

/// Each link is made anew, to what `retarget` returns for the link's path and its target.
pub fn copy_retargeting(from: &Path, to: &Path, retarget: &dyn Fn(&Path, PathBuf) -> PathBuf) -> Result<()> {
    let found = from.symlink_metadata().at("read", from)?;
    create_folder(to.parent().unwrap_or(to))?;
    if found.is_symlink() {
        let target = retarget(from, from.read_link().at("read", from)?);
        return std::os::unix::fs::symlink(target, to).at("create", to);
    }
    if found.is_dir() {
        create_folder(to)?;
        for entry in list(from)? {
            copy_retargeting(&entry, &to.join(entry.file_name().unwrap_or_default()), retarget)?;
        }
    } else if found.is_file() {
        reflink_copy::reflink_or_copy(from, to).at("copy", from)?;
        // A copy that looked newer than the sources would keep make from building it again.
        found.modified().and_then(|time| fs::File::open(to)?.set_modified(time)).at("date", to)?;
    } else {
        return Ok(());
    }
    fs::set_permissions(to, found.permissions()).at("set the mode of", to)
}

/// `path` with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    })
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_the_same_only_to_their_last_byte() {
        let folder = tempfile::tempdir().unwrap();
        let file = |ending: &str| {
            let path = folder.path().join(format!("file{ending}"));
            fs::write(&path, "x".repeat(1 << 16) + ending).unwrap();
            path
        };
        let same = |(one, other)| same_bytes(&file(one), &file(other)).unwrap();
        assert_eq!([("a", "a"), ("a", "b"), ("", "a"), ("a", "")].map(same), [true, false, false, false]);
    }
}
