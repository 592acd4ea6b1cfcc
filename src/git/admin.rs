//! The part of a worktree's state that git keeps outside it, and that no commit describes.

use std::path::{Path, PathBuf};

use super::{Git, admin_folder};
use crate::error::Result;
use crate::files;

/// The index with what it knows of each file, the sparse-checkout patterns, and the submodules' repositories.
const KEPT: [&str; 5] = ["index", "sharedindex.", "info", "config.worktree", "modules"];

impl Git<'_> {
    pub fn save_state(&self, folder: &Path) -> Result<()> {
        files::remove(folder)?;
        copy_state(&admin_folder(&self.folder).unwrap_or_default(), folder)
    }

    pub fn load_state(&self, folder: &Path) -> Result<()> {
        let admin = admin_folder(&self.folder).unwrap_or_default();
        copy_state(folder, &admin)?;
        self.relink_submodules(&admin)
    }

    /// git numbers its folders for worktrees that have the same name, so this one's may be another than it was.
    fn relink_submodules(&self, admin: &Path) -> Result<()> {
        for (name, path) in self.submodules()? {
            let inner = Git::new(self.cx, self.folder.join(path));
            let link = inner.folder.join(".git");
            let repository = admin.join("modules").join(name);
            if link.is_file() && repository.is_dir() {
                files::write(&link, format!("gitdir: {}\n", repository.display()))?;
                inner.relink_submodules(&repository)?;
            }
        }
        Ok(())
    }
}

fn copy_state(from: &Path, to: &Path) -> Result<()> {
    for entry in files::list(from)? {
        let name = PathBuf::from(entry.file_name().unwrap_or_default());
        let is_kept = KEPT.iter().any(|start| name.to_string_lossy().starts_with(start));
        if is_kept && name.extension().is_none_or(|ending| ending != "lock") {
            files::remove(&to.join(&name))?;
            files::copy(&entry, &to.join(name))?;
        }
    }
    Ok(())
}
