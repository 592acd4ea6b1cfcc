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

    /// The top of each of its worktrees, this one and the main one included.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let mut all = vec![self.root.clone()];
        if self.git_dir.ends_with(".git") {
            all.extend(self.git_dir.parent().map(Path::to_owned));
        }
        for admin in crate::files::list(&self.git_dir.join("worktrees")).unwrap_or_default() {
            let Ok(link) = read_to_string(admin.join("gitdir")) else { continue };
            all.extend(admin.join(link.trim_end()).with_file_name("").canonicalize());
        }
        all.sort();
        all.dedup();
        all
    }
}
