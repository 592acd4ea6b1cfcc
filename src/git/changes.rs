//! How much differs, and in which files.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Git, fields, path};
use crate::error::Result;
use crate::evidence::Changes;
use crate::exec::Output;
use crate::names::{CommitId, TreeId};

/// Past this a file counts as binary, so that it is never read into a diff.
const LARGEST_TEXT: u64 = 4 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct FileChange {
    pub path: PathBuf,
    /// Its name before a rename.
    pub old_path: Option<PathBuf>,
    /// Lines added and removed; `None` for a binary file.
    pub lines: Option<(u64, u64)>,
}

impl FileChange {
    /// Its name, and the one before a rename.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.old_path).map(PathBuf::as_path)
    }
}

impl Changes {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a FileChange>) -> Self {
        files.into_iter().fold(Self::default(), |sum, file| {
            let (added, removed) = file.lines.unwrap_or_default();
            Self { files: sum.files + 1, added: sum.added + added, removed: sum.removed + removed }
        })
    }
}

impl Git<'_> {
    /// The worktree against `base`. It stores nothing and takes no lock, so it is cheap to repeat
    /// beside a working agent.
    pub fn changes_since(&self, base: &CommitId) -> Result<Vec<FileChange>> {
        let action = "count the changes";
        let tracked =
            self.must(action, self.diff_command("diff-index").args(["--numstat", "-z", "-M", base, "--"]))?;
        let untracked =
            self.must(action, self.command(["ls-files", "-z", "--others", "--exclude-standard"]))?;
        let new_file = |name| {
            let lines = count_lines(&self.folder.join(path(name))).map(|added| (added, 0));
            FileChange { path: path(name), old_path: None, lines }
        };
        Ok(self
            .without_touched(parse_numstat(&tracked.stdout), base)?
            .into_iter()
            .chain(fields(&untracked.stdout).filter(|name| !self.left_out.covers(&path(name))).map(new_file))
            .collect())
    }

    /// `diff-index` takes a binary file for changed when only its time is.
    fn without_touched(&self, mut changes: Vec<FileChange>, base: &CommitId) -> Result<Vec<FileChange>> {
        if changes.iter().any(|change| change.lines.is_none()) {
            let list = |command| self.must("count the changes", command).map(|listed| listed.stdout);
            let mut names = list(self.command(["ls-files", "-z", "--modified"]))?;
            names.extend(list(self.command(["diff-index", "--cached", "--name-only", "-z", base, "--"]))?);
            let changed: HashSet<_> = fields(&names).map(path).collect();
            changes.retain(|change| change.lines.is_some() || changed.contains(&change.path));
        }
        Ok(changes)
    }

    pub fn changes_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FileChange>> {
        let command = self.diff_command("diff-tree").args(["-r", "-M", "--numstat", "-z", from, to]);
        Ok(parse_numstat(&self.must("count the changes", command)?.stdout))
    }

    pub(super) fn diff_command<'c>(&self, plumbing: &str) -> crate::exec::Command<'c> {
        self.command(["-c", &format!("core.bigFileThreshold={LARGEST_TEXT}"), plumbing])
    }

    /// Those of `words` that some file of the commit holds.
    pub fn found_in(&self, commit: &CommitId, words: &[String]) -> Result<HashSet<String>> {
        if words.is_empty() {
            return Ok(HashSet::new());
        }
        let plain = ["--no-color", "--no-line-number", "--no-column", "-h", "-o", "-I", "-F", "-f", "-"];
        let command = self.command(["grep"]).args(plain).arg(commit).input(words.join("\n"));
        let mut found = HashSet::new();
        self.cx.run_lines(command, |line| {
            found.insert(line.trim_end().to_owned());
        })?;
        Ok(found)
    }

    /// The text of a file in a commit or a tree.
    pub fn file_at(&self, tree: &str, file: &Path) -> Result<Option<String>> {
        Ok(self.show_blob(tree, file)?.map(|shown| shown.text()))
    }

    pub(super) fn show_blob(&self, tree: &str, file: &Path) -> Result<Option<Output>> {
        let shown = self.ask(["cat-file", "blob", &format!("{tree}:{}", file.display())])?;
        Ok(shown.ok().then_some(shown))
    }
}

fn count_lines(file: &Path) -> Option<u64> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_TEXT)?;
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(LARGEST_TEXT).read_to_end(&mut bytes).ok()?;
    (!bytes.contains(&0)).then(|| bytes.split_inclusive(|&byte| byte == b'\n').count() as u64)
}

/// Reads `--numstat -z`. A rename leaves the name empty, and gives both names in the next two fields.
fn parse_numstat(output: &[u8]) -> Vec<FileChange> {
    let mut fields = fields(output);
    let next = || {
        let mut parts = fields.next()?.splitn(3, |&byte| byte == b'\t');
        let mut number = || str::from_utf8(parts.next()?).ok()?.parse().ok();
        let added = number();
        let removed = number();
        let (old_path, name) = match parts.next()? {
            [] => (Some(path(fields.next()?)), fields.next()?),
            name => (None, name),
        };
        Some(FileChange { path: path(name), old_path, lines: added.zip(removed) })
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numstat_covers_edits_binaries_and_renames() {
        let change = |name: &str, old: Option<&str>, lines| FileChange {
            path: name.into(),
            old_path: old.map(Into::into),
            lines,
        };
        assert_eq!(
            parse_numstat(b"3\t1\ta\tb\0-\t-\tlogo.png\x000\t2\t\0old\0new\0"),
            [
                change("a\tb", None, Some((3, 1))),
                change("logo.png", None, None),
                change("new", Some("old"), Some((0, 2)))
            ]
        );
    }
}
