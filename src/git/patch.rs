//! Applies a patch to a tree, as people really save and send one.

use std::path::PathBuf;

use super::{Git, fields, path};
use crate::error::Result;
use crate::exec::Output;
use crate::names::TreeId;

impl Git<'_> {
    /// The tree with the patch, or the files in which it does not apply: none, if git cannot read it.
    /// The folder must be the top of a checkout.
    pub fn apply_patch(&self, tree: &TreeId, patch: &[u8]) -> Result<Result<TreeId, Vec<PathBuf>>> {
        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        let as_written = as_written(patch);
        let strips = self.strips(tree, &as_written)?;
        for text in [&as_written, &for_crlf_files(&as_written)] {
            for strip in strips {
                if index.git.apply(text, &[strip])?.ok() {
                    return index.git.write_tree().map(Ok);
                }
            }
        }

        let mut failing = Vec::new();
        for file in self.files_in(&as_written, strips[0])? {
            let only = format!("--include={}", file.display());
            if !failing.contains(&file) && !index.git.apply(&as_written, &[strips[0], "--check", &only])?.ok()
            {
                failing.push(file);
            }
        }
        Ok(Err(failing))
    }

    /// How much to take off the patch's paths, the likelier first. git writes `b/src/x`, and `diff -u` may
    /// write `src/x`. A new file would apply either way, so the order matters.
    fn strips(&self, tree: &TreeId, patch: &[u8]) -> Result<[&'static str; 2]> {
        let listed = self.must("list a tree", self.command(["ls-tree", "-z", "--name-only", tree]))?;
        let tops: Vec<_> = fields(&listed.stdout).map(path).collect();
        let whole_paths = self.files_in(patch, "-p0")?;
        let is_in_tree =
            |file: &PathBuf| !file.starts_with("b") && tops.iter().any(|top| file.starts_with(top));
        Ok(if whole_paths.iter().any(is_in_tree) { ["-p0", "-p1"] } else { ["-p1", "-p0"] })
    }

    fn files_in(&self, patch: &[u8], strip: &str) -> Result<Vec<PathBuf>> {
        let listed = self.apply(patch, &[strip, "--numstat", "-z"])?;
        let names = fields(&listed.stdout).filter_map(|line| line.splitn(3, |&byte| byte == b'\t').nth(2));
        Ok(names.map(path).collect())
    }

    fn apply(&self, patch: &[u8], flags: &[&str]) -> Result<Output> {
        self.cx.run(self.command(["apply", "--cached", "--whitespace=nowarn"]).args(flags).input(patch))
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n')
}

fn is_heading(line: &[u8]) -> bool {
    [&b"diff "[..], b"--- ", b"+++ "].iter().any(|start| line.starts_with(start))
}

/// Undoes what an editor or a mail program does: CRLF throughout, and a trimmed end. No diff program
/// ends a heading with a carriage return, so that tells it from a patch to files that have them.
fn as_written(patch: &[u8]) -> Vec<u8> {
    let was_converted = lines(patch).find(|line| is_heading(line)).is_some_and(|line| line.ends_with(b"\r"));
    let mut text = Vec::new();
    for line in lines(patch) {
        text.extend(line.strip_suffix(b"\r").filter(|_| was_converted).unwrap_or(line));
        text.push(b'\n');
    }
    // git takes these for the blank context that the last hunk lacks, and ignores the rest. `--recount`
    // would also take a patch that has lost real lines.
    text.extend(b"\n\n\n");
    text
}

/// The same patch for files whose lines end in CRLF, where it has lost those endings.
fn for_crlf_files(patch: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut is_in_hunks = false;
    let mut all = lines(patch).peekable();
    while let Some(line) = all.next() {
        is_in_hunks = line.starts_with(b"@@") || (is_in_hunks && !is_heading(line));
        let is_content = is_in_hunks && matches!(line.first(), Some(b' ' | b'+' | b'-'));
        let has_no_ending = all.peek().is_some_and(|next| next.starts_with(b"\\"));
        text.extend(line);
        text.extend(if is_content && !has_no_ending && !line.ends_with(b"\r") {
            &b"\r\n"[..]
        } else {
            b"\n"
        });
    }
    text
}
