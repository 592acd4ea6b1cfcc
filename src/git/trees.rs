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

    /// `onto`, with the chosen paths as they are in `from`, absent ones included.
    pub fn overlay(&self, onto: &TreeId, from: &TreeId, is_chosen: impl Fn(&Path) -> bool) -> Result<TreeId> {
        let (chosen, rest): (Vec<_>, Vec<_>) =
            self.edits(onto, from, &[])?.into_iter().partition(|edit| is_chosen(&edit.path));
        if chosen.is_empty() || rest.is_empty() {
            return Ok(if chosen.is_empty() { onto } else { from }.clone());
        }
        let index = self.empty_index()?;
        index.git.read_tree(onto)?;
        let entry = |edit: &Edit| [edit.object.as_bytes(), b"\t", edit.path.as_os_str().as_bytes()].concat();
        index.git.set_entries(chosen.iter().map(entry))?;
        index.git.write_tree()
    }

    /// `tree` with this text in a plain file.
    pub fn with_file(&self, tree: &TreeId, file: &Path, text: String) -> Result<TreeId> {
        let command = self.command(["hash-object", "-w", "--stdin", "--path"]).arg(file).input(text);
        let blob = self.must("store a file", command)?.text();
        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        index.git.set_entries([format!("100644 {blob}\t{}", file.display()).into_bytes()].into_iter())?;
        index.git.write_tree()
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
        files: impl IntoIterator<Item = (&'p Path, Option<String>)>,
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
