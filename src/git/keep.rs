//! Taking a worktree apart into objects that outlive it, and putting it together again.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Git, fields, path};
use crate::error::Result;
use crate::names::{CommitId, TreeId};
use crate::store::Kept;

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
        let files = self.snapshot()?.tree;
        let (staged, conflicts) = self.index_as_trees()?;
        let (head, head_branch) = self.head()?;

        let mut visited = String::new();
        if head.is_some() {
            visited = self
                .must("read the reflog", self.command(["rev-list", "--walk-reflogs", "HEAD", "--"]))?
                .text();
        }
        visited += &self.save_operation(operation)?;

        let kept = Kept {
            tip,
            branch_stayed: false,
            is_whole: true,
            head: head.unwrap_or_else(|| fallback.clone()),
            head_branch,
            files,
            staged,
            conflicts,
            unknown: Default::default(),
        };
        Ok((kept, visited.lines().filter_map(|line| line.to_owned().try_into().ok()).collect()))
    }

    /// A commit whose tree is the files, and from which all the rest can be reached.
    pub fn commit_of(&self, kept: &Kept, also: Vec<CommitId>) -> Result<CommitId> {
        let mut parents: BTreeSet<_> = also.into_iter().chain(kept.tip.clone()).collect();
        for tree in [&kept.staged].into_iter().chain(&kept.conflicts) {
            parents.insert(self.commit_tree(tree, [&kept.head], "Index of a cleaned lane")?);
        }
        parents.remove(&kept.head);
        self.commit_tree(&kept.files, [&kept.head].into_iter().chain(&parents), "Files of a cleaned lane")
    }

    /// Puts a new worktree that is detached at `kept.head` on its branch, in the middle of its operation.
    pub fn reattach(&self, branch: Option<&str>, operation: &Path) -> Result<()> {
        if let Some(branch) = branch {
            let command = self.command(["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]);
            self.must("check the branch out", command)?;
        }
        self.load_operation(operation)
    }

    /// Fills a new worktree that is detached at `kept.head`, where its own folder was not kept.
    pub fn put_together(&self, kept: &Kept) -> Result<()> {
        let action = "restore the index";
        // A post-checkout hook may have written files that the lane has its own versions of.
        self.switch_files("--reset", &kept.head, &kept.files)?;
        self.must(action, self.command(["read-tree", "--reset", "--no-recurse-submodules", &kept.staged]))?;
        if let Some(conflicts) = &kept.conflicts {
            let listed = self.must(action, self.command(["ls-tree", "-r", "-z", conflicts]));
            self.set_entries(fields(&listed?.stdout).filter_map(unmerged_entry))?;
        }
        Ok(())
    }

    pub(super) fn head(&self) -> Result<(Option<CommitId>, Option<String>)> {
        let head = self.commit("HEAD")?;
        let branch = self.ask(["symbolic-ref", "-q", "HEAD"])?.answer("read HEAD")?;
        Ok((head, branch.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()))))
    }

    /// The staged files, and the unmerged entries that a tree cannot hold under their own names.
    fn index_as_trees(&self) -> Result<(TreeId, Option<TreeId>)> {
        let (staged, _) = self.copy_of_index()?;
        let unmerged =
            staged.git.must("read the index", staged.git.command(["ls-files", "-z", "--unmerged"]))?.stdout;
        let entries: Vec<_> = fields(&unmerged).filter_map(IndexEntry::parse).collect();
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
}

/// A line of `ls-files --stage`.
pub(super) struct IndexEntry<'a> {
    /// The mode and the hash.
    pub object: &'a [u8],
    stage: &'a [u8],
    pub name: &'a [u8],
}

impl<'a> IndexEntry<'a> {
    pub fn parse(entry: &'a [u8]) -> Option<Self> {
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
    let mode = words.next()?;
    let hash = words.next_back()?;
    Some([mode, b" ", hash, b" ", line.get(tab + 1..tab + 2)?, b"\t", line.get(tab + 3..)?].concat())
}
