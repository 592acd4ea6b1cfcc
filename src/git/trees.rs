//! New trees from old ones, with no worktree involved.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Git, fields, path};
use crate::error::Result;
use crate::names::{CommitId, TreeId};

const ABSENT: &str = "000000";
pub(super) const SUBMODULE: &str = "160000";

/// One path that differs between two trees. A rename is two of these.
#[derive(Debug, PartialEq)]
pub struct Edit {
    pub path: PathBuf,
    old_mode: String,
    /// The mode and the hash that it has afterwards; zeros if it is gone.
    object: String,
}

impl Edit {
    pub fn is_removal(&self) -> bool {
        self.object.starts_with(ABSENT)
    }

    /// As `update-index --index-info` takes it.
    pub(super) fn entry(&self) -> Vec<u8> {
        [self.object.as_bytes(), b"\t", self.path.as_os_str().as_bytes()].concat()
    }

    /// Before or afterwards.
    pub fn is_submodule(&self) -> bool {
        self.old_mode == SUBMODULE || self.object.starts_with(SUBMODULE)
    }

    /// Whether it takes a place that git counts as free, as it does a submodule's whole folder.
    pub(super) fn claims_a_place(&self) -> bool {
        let becomes_a_file = !self.is_removal() && !self.object.starts_with(SUBMODULE);
        self.old_mode == ABSENT || (self.old_mode == SUBMODULE && becomes_a_file)
    }
}

pub struct Merged {
    /// With markers in the files that conflict.
    pub tree: TreeId,
    pub conflicts: Vec<PathBuf>,
}

impl Git<'_> {
    /// `pathspecs` are read from this folder; with none, every edit is listed.
    pub fn edits(&self, from: &str, to: &str, pathspecs: &[String]) -> Result<Vec<Edit>> {
        let command = self.command(["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to, "--"]);
        Ok(parse_raw(&self.must("compare two trees", command.args(pathspecs))?.stdout))
    }

    /// The paths in which two trees differ.
    pub fn changed_paths(&self, from: &str, to: &str) -> Result<BTreeSet<PathBuf>> {
        Ok(self.edits(from, to, &[])?.into_iter().map(|edit| edit.path).collect())
    }

    /// `onto`, with the chosen paths as they are in `from`, absent ones included.
    pub fn overlay(&self, onto: &TreeId, from: &TreeId, is_chosen: impl Fn(&Path) -> bool) -> Result<TreeId> {
        let (chosen, rest): (Vec<_>, Vec<_>) =
            self.edits(onto, from, &[])?.into_iter().partition(|edit| is_chosen(&edit.path));
        if chosen.is_empty() || rest.is_empty() {
            return Ok(if chosen.is_empty() { onto } else { from }.clone());
        }
        let index = self.empty_index()?;
        index.git.read_tree(onto)?;
        index.git.set_entries(chosen.iter().map(Edit::entry))?;
        index.git.write_tree()
    }

    /// `tree` with other content in a file that it has.
    pub fn with_file(&self, tree: &TreeId, file: &Path, content: impl Into<Vec<u8>>) -> Result<TreeId> {
        let blob =
            self.must("store a file", self.command(["hash-object", "-w", "--stdin"]).input(content))?.text();
        let listed = self.command(["--literal-pathspecs", "ls-tree", "--full-tree", tree, "--"]).arg(file);
        let mode = self.must("list a tree", listed)?.text().split(' ').next().unwrap_or("").to_owned();
        let edit = Edit { path: file.into(), object: format!("{mode} {blob}"), old_mode: mode };
        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        index.git.set_entries([edit.entry()].into_iter())?;
        index.git.write_tree()
    }

    /// As [`Git::merge`]. Where the first side has given a file CRLF endings that git does not convert, as in
    /// a checkout that Windows made, the other side's lines get them too.
    pub fn merge_by_lines(
        &self,
        base: &CommitId,
        [ours, (name, theirs)]: [(&str, &TreeId); 2],
    ) -> Result<Merged> {
        let merged = self.merge(base, [ours, (name, theirs)])?;
        if merged.conflicts.is_empty() {
            return Ok(merged);
        }
        let mut trees = [self.tree_of(base)?, theirs.clone()];
        let bytes = |tree: &TreeId, file: &Path| {
            self.show_blob(tree, file).map(|shown| shown.map(|shown| shown.stdout))
        };
        let mut has_converted = false;
        let changes = self.changes_between(&trees[0], theirs)?;
        for change in changes.iter().filter(|change| merged.conflicts.contains(&change.path)) {
            let names = [change.paths().last().unwrap_or(&change.path), &change.path];
            let own = bytes(ours.1, names[0])?.unwrap_or_default();
            let before = bytes(&trees[0], names[0])?.unwrap_or_default();
            if own.contains(&b'\r') && own == with_crlf(&own) && !before.contains(&b'\r') {
                has_converted = true;
                for (tree, file) in trees.iter_mut().zip(names) {
                    if let Some(found) = bytes(tree, file)? {
                        *tree = self.with_file(tree, file, with_crlf(&found))?;
                    }
                }
            }
        }
        if !has_converted {
            return Ok(merged);
        }
        self.merge(&self.commit_tree(&trees[0], [], "The base, with CRLF")?, [ours, (name, &trees[1])])
    }

    /// A three-way merge of two trees, each with a name for its conflict markers.
    pub fn merge(&self, base: &CommitId, sides: [(&str, &TreeId); 2]) -> Result<Merged> {
        let mut command = self.command(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        for (name, tree) in sides {
            // A marker shows the argument as it is given, and git accepts the form that `describe` prints.
            let commit = self.commit_tree(tree, [base], name)?;
            command = command.arg(format!("{name}-0-g{}", &commit[..12]));
        }
        let merged = self.cx.run(command)?;
        let has_conflicts = merged.code == 1 && !merged.stdout.is_empty();
        let merged = if has_conflicts { merged } else { merged.or_fail("merge")? };
        let mut fields = fields(&merged.stdout);
        let tree = String::from_utf8_lossy(fields.next().unwrap_or_default()).into_owned().try_into()?;
        Ok(Merged { tree, conflicts: fields.map(path).collect() })
    }

    /// The paths that any commit between the two touches.
    pub fn touched(&self, since: &CommitId, tip: &CommitId) -> Result<Vec<PathBuf>> {
        let command =
            self.command(["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature"]);
        let listed =
            self.must("read the lane's commits", command.args(["--cc", tip, "--not", since, "--"]))?;
        Ok(fields(&listed.stdout).map(path).collect())
    }

    /// The files that the user's own commits have changed on the way from `since` to `HEAD`.
    pub fn touched_by_user(&self, since: &CommitId) -> Result<Vec<PathBuf>> {
        let author = self.ask(["config", "user.email"])?.text();
        let command =
            self.command(["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature"]);
        let command = command.args(["-F", &format!("--author={author}"), "HEAD", "--not", since, "--"]);
        Ok(BTreeSet::from_iter(fields(&self.must("read your commits", command)?.stdout).map(path))
            .into_iter()
            .collect())
    }

    pub fn files_of(&self, tree: &str) -> Result<Vec<PathBuf>> {
        let command = self.command(["ls-tree", "-r", "-z", "--full-tree", "--name-only", tree]);
        Ok(fields(&self.must("list a tree", command)?.stdout).map(path).collect())
    }

    /// `tree` with these plain files written, and those that have no text removed.
    pub fn rewritten<'p>(
        &self,
        tree: &TreeId,
        files: impl IntoIterator<Item = (&'p Path, Option<impl Into<Vec<u8>>>)>,
    ) -> Result<TreeId> {
        let mut entries = Vec::new();
        for (file, text) in files {
            let store =
                |text| self.must("store a file", self.command(["hash-object", "-w", "--stdin"]).input(text));
            let object = match text {
                Some(text) => format!("100644 {}", store(text)?.text()),
                None => format!("{ABSENT} {}", "0".repeat(tree.len())),
            };
            entries.push([object.as_bytes(), b"\t", file.as_os_str().as_bytes()].concat());
        }
        if entries.is_empty() {
            return Ok(tree.clone());
        }
        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        index.git.set_entries(entries.into_iter())?;
        index.git.write_tree()
    }
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    let line = |line: &[u8]| match line.strip_suffix(b"\n") {
        Some(content) if !content.ends_with(b"\r") => [content, b"\r\n"].concat(),
        _ => line.to_vec(),
    };
    text.split_inclusive(|&byte| byte == b'\n').flat_map(line).collect()
}

/// Reads `--raw -z`: ":old-mode new-mode old-hash new-hash status", then the path.
fn parse_raw(output: &[u8]) -> Vec<Edit> {
    let mut fields = fields(output);
    let next = || {
        let words: Vec<_> = str::from_utf8(fields.next()?).ok()?.split(' ').collect();
        let [old_mode, mode, _, hash, _] = words[..] else { return None };
        let old_mode = old_mode.strip_prefix(':')?.to_owned();
        Some(Edit { path: path(fields.next()?), old_mode, object: format!("{mode} {hash}") })
    };
    std::iter::from_fn(next).collect()
}
