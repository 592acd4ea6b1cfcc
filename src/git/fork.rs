//! Where a worktree's or a branch's own history leaves everybody else's.

use std::collections::{BTreeMap, BTreeSet};

use super::{Git, admin_folder};
use crate::error::Result;
use crate::names::CommitId;
use crate::plan::BRANCH_PREFIX;

const ACTION: &str = "read the lane's history";

impl Git<'_> {
    /// The commits that were made in this worktree, as far as its reflog goes back.
    pub fn commits_made_here(&self) -> Result<BTreeSet<String>> {
        let log = self
            .ask(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"])?
            .text();
        let entries = log.lines().filter_map(|line| line.split_once(' '));
        Ok(entries.filter(|(_, what)| makes_a_commit(what)).map(|(commit, _)| commit.to_owned()).collect())
    }

    /// What this worktree would hold without its own commits and edits: `base`, unless it has merged,
    /// rebased or changed branch. A commit is its own if it was made here, now or `earlier`, or if no
    /// branch or tag of the user's has it.
    pub fn fork_point(&self, base: &CommitId, earlier: &str) -> Result<CommitId> {
        let merging =
            admin_folder(&self.folder).map(|admin| std::fs::read_to_string(admin.join("MERGE_HEAD")));
        let merging = merging.and_then(|read| read.ok()).unwrap_or_default();
        let Some(head) = self.commit("HEAD")?.filter(|head| head != base || !merging.is_empty()) else {
            return Ok(base.clone());
        };
        let heads: Vec<&str> = [&*head].into_iter().chain(merging.lines()).collect();

        let mut own = self.commits_made_here()?;
        own.extend(earlier.lines().map(str::to_owned));
        // With no reflog to go by, the branch that is checked out is taken for the lane's.
        let has_reflog = self.ask(["reflog", "exists", "HEAD"])?.ok();
        let lanes =
            [format!("{BRANCH_PREFIX}/*")].into_iter().chain(if has_reflog { None } else { self.head()?.1 });
        let beyond_base = || self.command(["rev-list"]).args(&heads).args(["--not", base]);
        let unshared = beyond_base().args(lanes.map(|name| format!("--exclude={name}")));
        let unshared = self.must(ACTION, unshared.args(["--branches", "--remotes", "--tags", "--"]))?;
        own.extend(unshared.text().lines().map(str::to_owned));

        let history = self.must(ACTION, beyond_base().args(["--parents", "--"]))?.text();
        let edge = edge_of(&own, &history, heads);
        if edge.iter().all(|commit| *commit == &**base) {
            return Ok(base.clone());
        }
        let tips = self.must(ACTION, self.command(["merge-base", "--independent"]).args(edge))?.text();
        let mut tips = tips.lines().map(|line| CommitId::try_from(line.to_owned()));
        let first = tips.next().unwrap_or(Ok(base.clone()))?;
        tips.try_fold(first, |merged, tip| self.join(&merged, &tip?))
    }

    /// The newest commit that a branch shares with `base` or with one of the project's main lines. A line that
    /// holds the whole branch says nothing of where it began.
    pub fn fork_of_branch(&self, tip: &CommitId, base: &CommitId) -> Result<Option<CommitId>> {
        let mut lines = Vec::new();
        for name in [base, "HEAD", "main", "master", "develop", "origin/HEAD", "origin/main", "origin/master"]
        {
            if let Some(line) = self.commit(name)?
                && !self.is_ancestor(tip, &line)?
            {
                lines.push(line);
            }
        }
        if lines.is_empty() {
            return Ok(None);
        }
        let found = self.cx.run(self.command(["merge-base", tip]).args(lines))?;
        found.answer("find where the branch began")?.map(CommitId::try_from).transpose()
    }

    /// Whether the branch that is checked out was once at this commit, as before an amend or a rebase.
    pub fn has_rewritten(&self, commit: &CommitId) -> Result<bool> {
        let branch = self.ask(["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(branch.ok()
            && self
                .ask(["rev-list", "--walk-reflogs", &branch.text(), "--"])?
                .text()
                .lines()
                .any(|tip| tip == &**commit))
    }

    pub fn commits_between(&self, older: &CommitId, newer: &CommitId) -> Result<usize> {
        Ok(self
            .must("list commits", self.command(["rev-list", newer, "--not", older, "--"]))?
            .text()
            .lines()
            .count())
    }

    /// A merge of two commits, with markers where they conflict.
    fn join(&self, one: &CommitId, other: &CommitId) -> Result<CommitId> {
        let merged =
            self.ask(["merge-tree", "--write-tree", "--allow-unrelated-histories", one, other])?.text();
        self.commit_tree(
            &merged.lines().next().unwrap_or("").to_owned().try_into()?,
            [one, other],
            "Upstream",
        )
    }
}

/// Whether a reflog entry tells of a new commit, and not of a move to one that was there.
fn makes_a_commit(entry: &str) -> bool {
    let (action, detail) = entry.split_once(": ").unwrap_or_default();
    let steps = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];
    let is_maker = matches!(action.split(' ').next(), Some("commit" | "cherry-pick" | "revert" | "am"))
        || steps.iter().any(|step| action.ends_with(step))
        || detail.starts_with("Merge made by");
    is_maker && !detail.eq_ignore_ascii_case("fast-forward")
}

/// The first commits that are not `own` on each way back from the heads. `history` is `rev-list --parents`.
fn edge_of<'a>(own: &BTreeSet<String>, history: &'a str, mut unread: Vec<&'a str>) -> BTreeSet<&'a str> {
    let parents: BTreeMap<_, _> =
        history.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
    let mut seen = BTreeSet::new();
    let mut edge = BTreeSet::new();
    while let Some(commit) = unread.pop() {
        match parents.get(commit).filter(|_| own.contains(commit)) {
            Some(parents) if seen.insert(commit) => unread.extend(parents.split_whitespace()),
            Some(_) => {}
            None => {
                edge.insert(commit);
            }
        }
    }
    edge
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_that_made_a_commit_count() {
        let made =
            ["commit (amend): a", "rebase (pick): a", "pull -r (pick): a", "merge main: Merge made by ort."];
        let moved = [
            "merge main: Fast-forward",
            "rebase (finish): returning",
            "checkout: moving",
            "reset: moving",
            "",
        ];
        assert_eq!((made.map(makes_a_commit), moved.map(makes_a_commit)), ([true; 4], [false; 5]));
    }

    #[test]
    fn the_edge_is_where_own_commits_meet_those_of_others() {
        let own = ["merge", "fix"].map(String::from).into();
        let history = "merge fix new\nfix base\nnew older\nolder base";
        assert_eq!(edge_of(&own, history, vec!["merge"]), ["base", "new"].into());
        assert_eq!(edge_of(&own, history, vec!["fix"]), ["base"].into());
    }
}
