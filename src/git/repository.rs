//! Which repository a folder is in, read from its files, since nearly every command asks.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq)]
pub struct Repository {
    /// The top of the checkout.
    pub root: PathBuf,
    /// The git folder that all its worktrees share.
    pub git_dir: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        let mut git_dir = root.join(".git");
        if git_dir.is_file() {
            git_dir = root.join(read_to_string(&git_dir).ok()?.strip_prefix("gitdir: ")?.trim_end());
        }
        if let Ok(common) = read_to_string(git_dir.join("commondir")) {
            git_dir.push(common.trim_end());
        }
        Some(Self { root: root.into(), git_dir: git_dir.canonicalize().ok()? })
    }
}
