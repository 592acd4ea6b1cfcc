//! The commit at the tip of a picked branch.

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::{FileChange, Git};
use crate::lane::{Provided, Work};
use crate::names::{CommitId, TreeId};
use crate::store::Lane;
use crate::text::count;

const LONGEST_SUBJECT: usize = 72;
const VERBS: &str = "add allow avoid change convert correct delete disable document drop enable extract fix handle implement \
    improve make merge migrate move prevent refactor remove rename replace return rewrite simplify speed split stop support \
    update upgrade use validate write";

/// The whole of a lane keeps the lane's own commits, with one more for what they lack. It is a single commit
/// where a message is given, or one of those holds a provided file or the user's uncommitted work.
pub(super) fn commit(
    cx: &Context,
    lane: Lane,
    work: &Work,
    tree: &TreeId,
    message: Option<String>,
) -> Result<CommitId> {
    let git = Git::new(cx, lane.path());
    let holds_users_work =
        lane.run.includes_changes && git.is_ancestor(&lane.run.basis()?.base, &work.fork)?;
    let (parent, tree) = if holds_users_work {
        without_users_work(cx, lane, work, tree)?
    } else if *tree == work.to && message.is_none() && lane.parent.is_none() && lane.model.has_agent() {
        (last_publishable(&git, lane, work)?, tree.clone())
    } else {
        (work.fork.clone(), tree.clone())
    };
    let tree = &tree;
    let before = git.tree_of(&parent)?;
    if before == *tree {
        return Ok(parent);
    }
    let task = files::read(&lane.run.prompt_file())?.unwrap_or_default();
    let subject = subject(&task, &git.changes_between(&before, tree)?);
    let credit = if lane.model.has_agent() { "Written by" } else { "Taken from" };
    git.commit_as_user(tree, &parent, &message.unwrap_or(format!("{subject}\n\n{credit} {}.", lane.model)))
}

/// The lane's own last commit, unless one of its commits holds a provided file.
fn last_publishable(git: &Git, lane: Lane, work: &Work) -> Result<CommitId> {
    let Some(head) = git.commit("HEAD")? else { return Ok(work.fork.clone()) };
    let provided = Provided::of(lane).paths();
    let is_clean = git.is_ancestor(&work.fork, &head)?
        && !git.touched(&work.fork, &head)?.iter().any(|file| provided.covers(file));
    Ok(if is_clean { head } else { work.fork.clone() })
}

/// A commit of the user's, and its tree with the lane's change alone: the commit that the run began on, or if
/// the change needs what was uncommitted then, the one that the user is on now.
fn without_users_work(cx: &Context, lane: Lane, work: &Work, tree: &TreeId) -> Result<(CommitId, TreeId)> {
    let git = Git::of(cx, lane.run)?;
    let mut conflicts = Vec::new();
    for parent in [git.committed_base(lane.run)?, git.commit("HEAD")?].into_iter().flatten() {
        let merged = git.merge(&work.fork, [("yours", &git.tree_of(&parent)?), (&lane.name, tree)])?;
        if merged.conflicts.is_empty() {
            return Ok((parent, merged.tree));
        }
        conflicts = merged.conflicts;
    }
    Err(Error::NeedsUncommitted(conflicts))
}

/// The task's first short order that stands by itself, or else what was changed.
fn subject(task: &str, changes: &[FileChange]) -> String {
    let order = |sentence: &str| {
        let is_courtesy =
            |word: &&str| matches!(&*word.to_lowercase(), "please" | "can" | "could" | "you" | "#" | "-");
        let words: Vec<_> = sentence
            .trim_end_matches(['.', '!', '?', ':'])
            .split_whitespace()
            .skip_while(is_courtesy)
            .collect();
        let [verb, object, ..] = words[..] else { return None };
        // "Fix it" says nothing without the sentence before.
        if matches!(object.trim_end_matches(','), "it" | "this" | "that" | "them") {
            return None;
        }
        let verb = VERBS.split_whitespace().find(|known| known.eq_ignore_ascii_case(verb))?;
        Some(format!("{}{} {}", verb[..1].to_uppercase(), &verb[1..], words[1..].join(" ")))
    };
    let names = changes.iter().map(|file| file.path.file_name().unwrap_or_default().to_string_lossy());
    let sentences = task.lines().take(5).flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    let mut subjects: Vec<_> = sentences.filter_map(order).collect();
    if changes.len() < 3 {
        subjects.push(format!("Update {}", Vec::from_iter(names).join(" and ")));
    }
    subjects
        .into_iter()
        .find(|subject| subject.chars().count() <= LONGEST_SUBJECT)
        .unwrap_or(format!("Update {}", count(changes.len(), "file")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_a_whole_order_or_names_the_files() {
        let changes = [FileChange { path: "src/median.js".into(), old_path: None, lines: None }];
        for (task, expected) in [
            ("Hi! It crashes. Could you please fix the login timeout? ", "Fix the login timeout"),
            ("median() is wrong for [1, 2]. Fix it, with tests.", "Update median.js"),
            (&format!("Add {}", "very ".repeat(30)), "Update median.js"),
        ] {
            assert_eq!(subject(task, &changes), expected);
        }
    }
}
