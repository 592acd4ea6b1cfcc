//! git's notes on a merge, rebase, cherry-pick or revert under way.

use std::path::Path;

use super::{Git, admin_folder};
use crate::error::Result;
use crate::files;
use crate::names::CommitId;

const FILES: [&str; 6] =
    ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "rebase-merge", "rebase-apply", "sequencer"];
/// Those of the files that name commits. An autostash is the only copy of the edits in it.
const NAMING_COMMITS: [&str; 3] = ["MERGE_HEAD", "rebase-merge/autostash", "rebase-apply/autostash"];
/// These are not files in a repository that keeps its refs in a reftable.
const REFS: [&str; 4] = ["CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH"];

impl Git<'_> {
    /// Copies the notes into `folder`, and returns the commits that they need, each after a newline.
    pub(super) fn save_operation(&self, folder: &Path) -> Result<String> {
        files::remove(folder)?;
        copy_files(&admin_folder(&self.folder).unwrap_or_default(), folder)?;
        let command = self.command(["cat-file", "--batch-check=%(objectname)"]).input(REFS.join("\n"));
        let answers = self.must("look for a merge under way", command)?.text();
        for (name, answer) in REFS.iter().zip(answers.lines()) {
            if CommitId::try_from(answer.to_owned()).is_ok() {
                files::create_folder(folder)?;
                files::write(&folder.join(name), answer)?;
            }
        }
        let commits = |name: &&str| Ok(format!("\n{}", files::read(&folder.join(name))?.unwrap_or_default()));
        NAMING_COMMITS.iter().chain(&REFS).map(commits).collect()
    }

    pub(super) fn load_operation(&self, folder: &Path) -> Result<()> {
        for name in REFS {
            if let Some(commit) = files::read(&folder.join(name))? {
                self.set_ref(name, &commit.try_into()?)?;
            }
        }
        copy_files(folder, &admin_folder(&self.folder).unwrap_or_default())
    }
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    let mut present = FILES.iter().filter(|name| from.join(name).exists());
    present.try_for_each(|name| files::copy(&from.join(name), &to.join(name)))
}
