//! A worktree's whole state as a tree, made without touching its files, its index or the stash.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Git, admin_folder, fields, joined, path};
use crate::error::{At, Result};
use crate::exec::is_running;
use crate::files;
use crate::host::Host;
use crate::names::TreeId;

const INDEX: &str = "index";
/// Begins the name of a temporary folder. The id of its process follows.
const TEMPORARY: &str = "multi-model-git-";

pub struct Snapshot {
    /// Every file that is tracked, or untracked and not ignored, as it is on disk.
    pub tree: TreeId,
    /// What a tree cannot hold: untracked repositories, and folders that cannot be read.
    pub nested: Vec<PathBuf>,
}

/// git on a throwaway index.
pub(super) struct TempIndex<'a> {
    pub git: Git<'a>,
    folder: TempDir,
}

impl TempIndex<'_> {
    fn file(&self) -> PathBuf {
        self.folder.path().join(INDEX)
    }
}

impl<'a> Git<'a> {
    /// The folder must be the top of a worktree.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_including(&[])
    }

    /// Takes in the files of `also` even where they are ignored.
    pub fn snapshot_including(&self, also: &[PathBuf]) -> Result<Snapshot> {
        self.snapshot_with(also).map(|(snapshot, _)| snapshot)
    }

    /// Also hands back an index that matches the files.
    pub(super) fn snapshot_with(&self, also: &[PathBuf]) -> Result<(Snapshot, TempIndex<'a>)> {
        let action = "take a snapshot";
        let (temp, had_index) = self.copy_of_index()?;
        let git = &temp.git;
        let listed = git.must(
            action,
            git.command(["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"])
                .env("LC_ALL", "C"),
        )?;
        let FileList { mut untracked, mut nested, unwatched } = FileList::parse(&listed.stdout);
        let warnings = String::from_utf8_lossy(&listed.stderr);
        let unread =
            warnings.lines().filter_map(|line| line.strip_prefix("warning: could not open directory '"));
        nested.extend(unread.filter_map(|rest| Some(rest.rsplit_once("/':")?.0.into())));
        untracked.retain(|file| !self.left_out.covers(file));
        nested.retain(|folder| !self.left_out.covers(folder));

        // A sparse checkout's absent files are unwatched too, and must not count as deleted.
        let unwatched: Vec<_> =
            unwatched.into_iter().filter(|file| files::exists(&self.folder.join(file))).collect();
        git.update_index(&["--no-assume-unchanged"], &unwatched)?;
        git.update_index(&["--no-skip-worktree"], &unwatched)?;

        // With no index, the checkout never finished, and a missing file was never there to delete.
        let tracked: &[_] = if had_index { &["--update"] } else { &["--ignore-removal", "."] };
        git.must(action, git.command(["-c", "core.safecrlf=false", "add", "--sparse"]).args(tracked))?;
        let aliases = files::aliases(&self.folder, also);
        git.update_index(&["--force-remove"], &aliases)?;
        untracked
            .extend(also.iter().filter(|file| self.has_on_disk(file) && !aliases.contains(file)).cloned());
        git.update_index(&["--add", "--remove", "--replace"], &untracked)?;
        Ok((Snapshot { tree: git.write_tree()?, nested }, temp))
    }

    /// Whether a file or a link is at that path of the worktree itself.
    pub(super) fn has_on_disk(&self, file: &Path) -> bool {
        let is_there = self.folder.join(file).symlink_metadata().is_ok_and(|found| !found.is_dir());
        is_there && !files::is_past_link(&self.folder, file)
    }

    pub fn temporary_folder(&self) -> Result<TempDir> {
        let parent = self.cx.host.temporary();
        tempfile::Builder::new()
            .prefix(&format!("{TEMPORARY}{}-", std::process::id()))
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .at("create a folder in", parent)
    }

    pub(super) fn empty_index(&self) -> Result<TempIndex<'a>> {
        let folder = self.temporary_folder()?;
        Ok(TempIndex { git: Git { index: Some(folder.path().join(INDEX)), ..self.clone() }, folder })
    }

    /// A copy of the index and true, or where there is none, one read from `HEAD` and false.
    pub(super) fn copy_of_index(&self) -> Result<(TempIndex<'a>, bool)> {
        let git_dir = match admin_folder(&self.folder) {
            Some(folder) => folder,
            None => {
                self.must("find the index", self.command(["rev-parse", "--absolute-git-dir"]))?.text().into()
            }
        };
        let index = git_dir.join(INDEX);
        let temp = self.empty_index()?;
        let had_index = index.exists();
        if had_index {
            copy_with_time(&index, &temp.file()).at("copy git's index to", temp.file())?;
        } else {
            temp.git.read_tree("HEAD")?;
        }
        Ok((temp, had_index))
    }

    pub(super) fn read_tree(&self, tree: &str) -> Result<()> {
        self.must("read a tree", self.command(["read-tree", tree])).map(drop)
    }

    /// Changes the files that differ between two trees, and no others. With `-m` the index must match
    /// `from`; with `--reset`, whatever is in the way is written over.
    pub(super) fn switch_files(&self, mode: &str, from: &str, to: &TreeId) -> Result<()> {
        let command = self.command([
            "read-tree",
            mode,
            "-u",
            "--no-recurse-submodules",
            "--no-sparse-checkout",
            from,
            to,
        ]);
        self.must("write the files", command).map(drop)
    }

    /// A partial clone would otherwise fetch each file that its sparse checkout leaves out.
    pub(super) fn write_tree(&self) -> Result<TreeId> {
        self.must("write a tree", self.command(["write-tree", "--missing-ok"]))?.text().try_into()
    }

    pub(super) fn update_index(&self, flags: &[&str], paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let command =
            self.command(["-c", "core.safecrlf=false", "update-index"]).args(flags).args(["-z", "--stdin"]);
        self.must("take a snapshot", command.input(joined(paths))).map(drop)
    }
}

/// Removes the temporary folders of commands that were killed.
pub fn remove_abandoned_folders(host: &Host) {
    let owner = |folder: &Path| {
        folder.file_name()?.to_str()?.strip_prefix(TEMPORARY)?.split('-').next()?.parse().ok()
    };
    for folder in files::list(host.temporary()).unwrap_or_default() {
        if owner(&folder).is_some_and(|pid| !is_running(pid)) {
            let _ = files::remove(&folder);
        }
    }
}

/// git trusts an entry's size and time only if the index is newer, so the copy must be no newer.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let modified = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    File::open(to)?.set_modified(modified)
}

#[derive(Debug, Default, PartialEq)]
struct FileList {
    untracked: Vec<PathBuf>,
    nested: Vec<PathBuf>,
    /// Tracked files whose edits git has been told not to look for.
    unwatched: Vec<PathBuf>,
}

impl FileList {
    /// Reads `ls-files -z -v --cached --others`.
    fn parse(output: &[u8]) -> Self {
        let mut listing = Self::default();
        for entry in fields(output) {
            match entry {
                [b'?', b' ', folder @ .., b'/'] => listing.nested.push(path(folder)),
                [b'?', b' ', file @ ..] => listing.untracked.push(path(file)),
                [b'h' | b's' | b'S', b' ', file @ ..] => listing.unwatched.push(path(file)),
                _ => {}
            }
        }
        listing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_sorts_files_by_their_tag() {
        assert_eq!(
            FileList::parse(b"? new file\0? vendor/lib/\0H kept\0h local\0S sparse\0"),
            FileList {
                untracked: vec!["new file".into()],
                nested: vec!["vendor/lib".into()],
                unwatched: vec!["local".into(), "sparse".into()],
            }
        );
    }
}
