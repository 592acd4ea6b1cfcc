//! Commits in the user's name, made by `git commit`, so that their hooks and their signing apply.

use std::time::Duration;

use super::Git;
use crate::error::{Error, Result};
use crate::exec::Io;
use crate::names::{CommitId, TreeId};
use crate::text::last_lines;

const UNDER_WAY: [&str; 5] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

impl Git<'_> {
    /// `HEAD`, unless a commit on it would conclude something else that the user has begun.
    pub fn head_at_rest(&self) -> Result<Option<CommitId>> {
        let own = self.must("find the git folder", self.command(["rev-parse", "--absolute-git-dir"]))?.text();
        let has_conflicts =
            !self.must("read the index", self.command(["ls-files", "--unmerged"]))?.stdout.is_empty();
        let is_busy =
            has_conflicts || UNDER_WAY.iter().any(|name| std::path::Path::new(&own).join(name).exists());
        if is_busy { Ok(None) } else { self.commit("HEAD") }
    }

    /// Commits `tree` on `parent`, which is `HEAD`, whatever is staged. A hook may change what it holds, unless
    /// `accept` then fails. Returns that commit, although a hook may have made more.
    pub fn commit_as_user(
        &self,
        tree: &TreeId,
        parent: &CommitId,
        message: &str,
        accept: impl FnOnce(&Git, &CommitId) -> Result<()>,
    ) -> Result<CommitId> {
        let (index, _) = self.copy_of_index()?;
        index.git.must(
            "read a tree",
            index.git.command(["read-tree", "--reset", "-i", "--no-recurse-submodules", tree]),
        )?;
        let commit =
            index.git.command(["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).input(message);
        let (ended, words) = self.cx.run_clipped(commit);
        // A hook that runs afterwards may fail, or be interrupted.
        let steady = self.cx.uncancellable();
        let git = Git::new(&steady, &self.folder);
        let since = git.command(["rev-list", "--first-parent", "HEAD", "--not", parent, "--"]);
        let listed = git.must("list commits", since)?.text();
        let (Some(head), Some(made)) = (listed.lines().next(), listed.lines().last()) else {
            return ended.and(Err(Error::NotCommitted(last_lines(&words))));
        };
        let (head, made) = (head.to_owned().try_into()?, made.to_owned().try_into()?);
        match accept(&git, &made).and_then(|()| git.follow(parent, &head)) {
            Ok(()) => Ok(made),
            Err(error) => git.move_head(&head, parent).and(Err(error)),
        }
    }

    /// Puts `HEAD` on a new branch, where it is. The branch never exists without being checked out here.
    pub fn begin_branch(&self, branch: &str, head: &CommitId) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        self.must("move HEAD", self.command(["symbolic-ref", "HEAD", &name]))?;
        self.must("create the branch", self.command(["update-ref", &name, head, ""])).map(drop)
    }

    /// Whether that commit is the tip, and no remote can be thought to have it.
    pub fn can_take_back(&self, commit: &CommitId) -> Result<bool> {
        let holders = self.command(["for-each-ref", "--count=1", "--contains", commit, "refs/remotes"]);
        // A clone of one branch keeps no note of what was pushed to another.
        let branch = self.ask(["branch", "--show-current"])?.text();
        let is_out_of_sight = self.ask(["config", &format!("branch.{branch}.merge")])?.ok()
            && !self.ask(["rev-parse", "--verify", "@{upstream}"])?.ok();
        Ok(self.head_at_rest()?.as_ref() == Some(commit)
            && !is_out_of_sight
            && self.must("list refs", holders)?.stdout.is_empty())
    }

    /// Its files stay as they are.
    pub fn take_back(&self, commit: &CommitId) -> Result<()> {
        let parent =
            self.commit(&format!("{commit}^"))?.ok_or_else(|| Error::BadRevision(commit.to_string()))?;
        self.move_head(commit, &parent)?;
        self.follow(commit, &parent)
    }

    fn move_head(&self, from: &CommitId, to: &CommitId) -> Result<()> {
        let command = self.command(["update-ref", "-m", "multi-model: undo", "HEAD", to, from]);
        self.must("move the branch", command).map(drop)
    }

    /// After `HEAD` has moved, stages the same changes against it as before. One that conflicts stays as it was staged.
    fn follow(&self, old: &CommitId, new: &CommitId) -> Result<()> {
        let staged = self.copy_of_index()?.0.git.write_tree()?;
        let merged = self.merge(old, [("staged", &staged), ("committed", &self.tree_of(new)?)])?;
        let mut edits = self.edits(&staged, &merged.tree, &[])?;
        edits.retain(|edit| !merged.conflicts.contains(&edit.path));
        self.set_entries(edits.iter().map(|edit| edit.entry()))?;
        self.ask(["update-index", "-q", "--refresh"]).map(drop)
    }

    pub fn message_of(&self, commit: &CommitId) -> Result<String> {
        let shown = self.command(["log", "-1", "--no-show-signature", "--format=%B", commit, "--"]);
        Ok(self.must("read a commit", shown)?.text().trim().to_owned())
    }

    /// A line for each commit on the way, oldest first.
    pub fn subjects(&self, since: &CommitId, tip: &CommitId) -> Result<String> {
        let log = self.command(["log", "--reverse", "--no-merges", "--no-show-signature", "--format=%s"]);
        Ok(self.must("list commits", log.args([tip, "--not", since, "--"]))?.text())
    }

    /// Hands the terminal to git's own prompt. Returns `from` with those hunks on the way to `to` that the user takes.
    pub fn choose_hunks(&self, from: &TreeId, to: &TreeId) -> Result<TreeId> {
        let index = self.empty_index()?;
        index.git.read_tree(from)?;
        let prompt = index.git.command(["reset", "--quiet", "--patch", to, "--"]);
        self.must("choose hunks", prompt.io(Io::Terminal).time_limit(Duration::MAX))?;
        index.git.write_tree()
    }
}
