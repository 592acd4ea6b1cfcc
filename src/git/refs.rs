//! Branches, refs and commits.

use std::collections::BTreeMap;

use super::Git;
use crate::error::{Error, Result};
use crate::exec::Command;
use crate::names::{CommitId, TreeId};
use crate::plan::BRANCH_PREFIX;

const TIP_AND_NAME: &str = "--format=%(objectname) %(refname:lstrip=2)";

impl Git<'_> {
    /// The commit that `revision` names, if it names one.
    pub fn commit(&self, revision: &str) -> Result<Option<CommitId>> {
        let verify = |revision: &str| {
            let answer = self.ask(["rev-parse", "-q", "--verify", "--end-of-options", revision])?;
            answer.answer("read a revision")?.map(CommitId::try_from).transpose()
        };
        // In `:/fix the login`, a suffix would become part of the search.
        if revision.starts_with(":/") { verify(revision) } else { verify(&format!("{revision}^{{commit}}")) }
    }

    pub fn branch_exists(&self, branch: &str) -> Result<bool> {
        let asked = self.ask(["show-ref", "--verify", "--quiet", &format!("refs/heads/{branch}")])?;
        Ok(asked.answer("look for the branch")?.is_some())
    }

    /// Refuses a name that is taken, or that git would not accept or would read as another.
    pub fn require_new_branch(&self, branch: &str) -> Result<()> {
        let problem = match self.ask(["check-ref-format", "--branch", branch])? {
            checked if !checked.ok() || checked.text() != branch => "is not a name that git accepts",
            _ if self.branch_exists(branch)? => "exists already",
            _ => return Ok(()),
        };
        let problem = format!("{branch:?} {problem}");
        Err(Error::BadArgument { what: "The branch", problem, hint: "Choose another name." })
    }

    pub fn branch_tip(&self, branch: &str) -> Result<Option<CommitId>> {
        self.commit(&format!("refs/heads/{branch}"))
    }

    /// A branch that git cannot have beside `branch`, because one name is a folder of the other.
    pub fn branch_in_the_way(&self, branch: &str) -> Result<Option<String>> {
        let top = branch.split('/').next().unwrap_or(branch);
        let related = self.refs(&[format!("refs/heads/{top}")])?;
        let below =
            |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        let mut names = related.iter().filter_map(|name| name.strip_prefix("refs/heads/"));
        Ok(names.find(|other| below(branch, other) || below(other, branch)).map(str::to_owned))
    }

    /// The tip of each branch that is no lane's.
    pub fn users_branches(&self) -> Result<BTreeMap<String, CommitId>> {
        let mut all = self.tips(self.command(["for-each-ref", TIP_AND_NAME, "refs/heads"]))?;
        all.retain(|name, _| !name.starts_with(&format!("{BRANCH_PREFIX}/")));
        Ok(all)
    }

    /// The object that each tag names, which need not be a commit.
    pub fn tags(&self) -> Result<BTreeMap<String, CommitId>> {
        self.tips(self.command(["for-each-ref", TIP_AND_NAME, "refs/tags"]))
    }

    /// The user's branches and tags that have this commit in their history.
    pub fn refs_holding(&self, commit: &CommitId) -> Result<Vec<String>> {
        let command =
            self.command(["for-each-ref", TIP_AND_NAME, "--contains", commit, "refs/heads", "refs/tags"]);
        Ok(self.tips(command)?.into_keys().collect())
    }

    /// Those of the objects that the repository still has.
    pub fn present(&self, objects: Vec<CommitId>) -> Result<Vec<CommitId>> {
        if objects.is_empty() {
            return Ok(objects);
        }
        let input: String = objects.iter().map(|object| format!("{object}\n")).collect();
        let command = self.command(["cat-file", "--batch-check=%(objectname)"]).input(input);
        let listed = self.must("look for objects", command)?.text();
        Ok(listed.lines().filter_map(|line| line.to_owned().try_into().ok()).collect())
    }

    fn tips(&self, command: Command) -> Result<BTreeMap<String, CommitId>> {
        let listed = self.must("list refs", command)?.text();
        let all = listed.lines().filter_map(|line| line.split_once(' '));
        all.map(|(tip, name)| Ok((name.to_owned(), tip.to_owned().try_into()?))).collect()
    }

    /// `prefix` itself and the refs below it.
    pub fn refs(&self, prefixes: &[String]) -> Result<Vec<String>> {
        let listed =
            self.must("list refs", self.command(["for-each-ref", "--format=%(refname)"]).args(prefixes))?;
        Ok(listed.text().lines().map(str::to_owned).collect())
    }

    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        self.must(&format!("delete the branch {branch}"), self.command(["branch", "-D", branch])).map(drop)
    }

    /// Fails if the branch exists.
    pub fn create_branch(&self, branch: &str, commit: &CommitId) -> Result<()> {
        let command = self.command(["branch", "--no-track", "--", branch, commit]);
        self.must(&format!("create the branch {branch}"), command).map(drop)
    }

    /// Deletes these and every ref below them, all or none.
    pub fn delete_refs(&self, prefixes: &[String]) -> Result<()> {
        if prefixes.is_empty() {
            return Ok(());
        }
        let script: String = self.refs(prefixes)?.iter().map(|name| format!("delete {name}\n")).collect();
        self.must("delete refs", self.command(["update-ref", "--no-deref", "--stdin"]).input(script))
            .map(drop)
    }

    pub fn set_ref(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.must("write a ref", self.command(["update-ref", name, commit])).map(drop)
    }

    /// A commit under the tool's own name, so that it works where the user has set none.
    pub fn commit_tree<'p>(
        &self,
        tree: &TreeId,
        parents: impl IntoIterator<Item = &'p CommitId>,
        message: &str,
    ) -> Result<CommitId> {
        let mut command = self.command(["commit-tree", "--no-gpg-sign", tree]).input(format!("{message}\n"));
        for role in ["AUTHOR", "COMMITTER"] {
            command = command.env(format!("GIT_{role}_NAME"), "multi-model");
            command = command.env(format!("GIT_{role}_EMAIL"), "multi-model@localhost");
        }
        let command = command.args(parents.into_iter().flat_map(|parent| ["-p", parent]));
        self.must("store a snapshot", command)?.text().try_into()
    }

    pub fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool> {
        Ok(self.ask(["merge-base", "--is-ancestor", older, newer])?.answer("compare commits")?.is_some())
    }

    pub fn tree_of(&self, commit: &str) -> Result<TreeId> {
        self.must("read a commit", self.command(["rev-parse", &format!("{commit}^{{tree}}")]))?
            .text()
            .try_into()
    }
}
