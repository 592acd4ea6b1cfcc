//! Taking a worktree apart into objects that outlive it, and putting it together again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Git, admin_folder, fields, path};
use crate::error::{Error, Result};
use crate::files;
use crate::names::{CommitId, TreeId};
use crate::store::Kept;

/// git's notes on a merge, rebase, cherry-pick or revert under way. The first four name commits.
const OPERATION_FILES: [&str; 9] = [
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];

impl Git<'_> {
    /// Describes this worktree, and lists the other commits that it has been on or is merging.
    /// The notes on an operation under way are copied into `operation`.
    ///
    /// `fallback` stands in for a `HEAD` with no commit yet.
    pub fn take_apart(
        &self,
        tip: Option<CommitId>,
        fallback: &CommitId,
        operation: &Path,
    ) -> Result<(Kept, Vec<CommitId>)> {
        let (files, lost) = self.snapshot_and_gaps(fallback)?;
        if !lost.is_empty() {
            return Err(Error::CannotKeep(lost));
        }
        let (staged, conflicts) = self.index_as_trees()?;
        let (head, head_branch) = self.head()?;

        let mut visited = String::new();
        if head.is_some() {
            visited = self
                .must("read the reflog", self.command(["rev-list", "--walk-reflogs", "HEAD", "--"]))?
                .text();
        }
        let admin = admin_folder(&self.folder).unwrap_or_default();
        for name in &OPERATION_FILES[..4] {
            visited = format!("{visited}\n{}", files::read(&admin.join(name))?.unwrap_or_default());
        }
        files::remove(operation)?;
        copy_operation(&admin, operation)?;

        let kept = Kept {
            tip,
            head: head.unwrap_or_else(|| fallback.clone()),
            head_branch,
            files,
            staged,
            conflicts,
        };
        Ok((kept, visited.lines().filter_map(|line| line.to_owned().try_into().ok()).collect()))
    }

    /// Points `keeper` at a commit whose tree is the files, and from which all the rest can be
    /// reached, along with whatever `keeper` held before.
    pub fn keep(&self, keeper: &str, kept: &Kept, also: Vec<CommitId>) -> Result<()> {
        let mut parents: BTreeSet<_> =
            also.into_iter().chain(kept.tip.clone()).chain(self.commit(keeper)?).collect();
        for tree in [&kept.staged].into_iter().chain(&kept.conflicts) {
            parents.insert(self.commit_tree(tree, [&kept.head], "Index of a cleaned lane")?);
        }
        parents.remove(&kept.head);
        self.set_ref(
            keeper,
            &self.commit_tree(
                &kept.files,
                [&kept.head].into_iter().chain(&parents),
                "Files of a cleaned lane",
            )?,
        )
    }

    /// Fills a new worktree that is detached at `kept.head`, and puts it on `branch`.
    pub fn put_together(&self, kept: &Kept, branch: Option<&str>, operation: &Path) -> Result<()> {
        let action = "restore the index";
        if let Some(branch) = branch {
            self.must(
                "check the branch out",
                self.command(["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]),
            )?;
        }
        self.must(action, self.command(["update-index", "-q", "--refresh"]))?;
        self.switch_files(&kept.head, &kept.files)?;
        self.must(action, self.command(["read-tree", "--reset", "--no-recurse-submodules", &kept.staged]))?;
        if let Some(conflicts) = &kept.conflicts {
            let listed = self.must(action, self.command(["ls-tree", "-r", "-z", conflicts]));
            self.set_entries(fields(&listed?.stdout).filter_map(unmerged_entry))?;
        }
        copy_operation(operation, &admin_folder(&self.folder).unwrap_or_default())
    }

    fn head(&self) -> Result<(Option<CommitId>, Option<String>)> {
        let head = self.commit("HEAD")?;
        let branch = self.ask(["symbolic-ref", "-q", "HEAD"])?.answer("read HEAD")?;
        Ok((head, branch.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()))))
    }

    /// The staged files, and the unmerged entries that a tree cannot hold under their own names.
    fn index_as_trees(&self) -> Result<(TreeId, Option<TreeId>)> {
        let (staged, _) = self.copy_of_index()?;
        let unmerged =
            staged.git.must("read the index", staged.git.command(["ls-files", "-z", "--unmerged"]))?.stdout;
        let entries: Vec<_> = fields(&unmerged).filter_map(Entry::parse).collect();
        staged.git.update_index(
            &["--force-remove"],
            &entries.iter().map(|entry| path(entry.name)).collect::<Vec<_>>(),
        )?;
        if entries.is_empty() {
            return Ok((staged.git.write_tree()?, None));
        }
        let conflicts = self.empty_index()?;
        conflicts.git.set_entries(
            entries.iter().map(|entry| [entry.object, b"\t", entry.stage, b"/", entry.name].concat()),
        )?;
        Ok((staged.git.write_tree()?, Some(conflicts.git.write_tree()?)))
    }

    pub(super) fn set_entries(&self, entries: impl Iterator<Item = Vec<u8>>) -> Result<()> {
        let input: Vec<_> = entries.flat_map(|entry| entry.into_iter().chain([0])).collect();
        self.must("write the index", self.command(["update-index", "-z", "--index-info"]).input(input))
            .map(drop)
    }

    /// The submodules, and repositories added as if they were, that hold something found nowhere else.
    pub(super) fn submodules_with_work(&self, base: &CommitId) -> Result<Vec<PathBuf>> {
        let listed = self.must("read the index", self.command(["ls-files", "-z", "--stage"]))?.stdout;
        let mut found = Vec::new();
        for name in fields(&listed)
            .filter_map(Entry::parse)
            .filter(|entry| entry.object.starts_with(b"160000"))
            .map(|entry| path(entry.name))
        {
            let inner = Git::new(self.cx, self.folder.join(&name));
            let has_work = if inner.folder.join(".git").is_file() {
                let pinned = self
                    .ask(["rev-parse", "-q", "--verify", &format!("{base}:{}", name.display())])?
                    .answer("read a submodule")?;
                inner.holds_work(pinned.map(CommitId::try_from).transpose()?)?
            } else {
                !files::list(&inner.folder)?.is_empty()
            };
            found.extend(has_work.then_some(name));
        }
        Ok(found)
    }

    /// Whether this submodule has edits, or commits that its remotes and `pinned` lack.
    fn holds_work(&self, pinned: Option<CommitId>) -> Result<bool> {
        let action = "look for work in a submodule";
        let edits =
            self.command(["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]);
        let commits = self.command([
            "rev-list",
            "-1",
            "--ignore-missing",
            "--exclude=refs/tags/*",
            "--all",
            "--reflog",
            "--not",
            "--remotes",
        ]);
        Ok(!self.must(action, edits)?.stdout.is_empty()
            || !self.must(action, commits.args(&pinned))?.stdout.is_empty()
            || pinned.map_or(Ok(false), |pinned| {
                self.submodules_with_work(&pinned).map(|inner| !inner.is_empty())
            })?)
    }
}

/// A line of `ls-files --stage`.
struct Entry<'a> {
    /// The mode and the hash.
    object: &'a [u8],
    stage: &'a [u8],
    name: &'a [u8],
}

impl<'a> Entry<'a> {
    fn parse(entry: &'a [u8]) -> Option<Self> {
        let tab = entry.iter().position(|&byte| byte == b'\t')?;
        Some(Self {
            object: entry.get(..tab.checked_sub(2)?)?,
            stage: &entry[tab - 1..tab],
            name: &entry[tab + 1..],
        })
    }
}

/// Reads a line of `ls-tree` over the conflicts tree as the index entry that it stands for.
fn unmerged_entry(line: &[u8]) -> Option<Vec<u8>> {
    let tab = line.iter().position(|&byte| byte == b'\t')?;
    let mut words = line[..tab].split(|&byte| byte == b' ');
    let (mode, hash) = (words.next()?, words.next_back()?);
    Some([mode, b" ", hash, b" ", line.get(tab + 1..tab + 2)?, b"\t", line.get(tab + 3..)?].concat())
}

fn copy_operation(from: &Path, to: &Path) -> Result<()> {
    let mut present = OPERATION_FILES.iter().filter(|name| from.join(name).exists());
    present.try_for_each(|name| files::copy(&from.join(name), &to.join(name), &|_, target| target))
}
