//! Files that git ignores or does not track.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Git, fields, joined, path};
use crate::error::Result;
use crate::files::PathSet;

/// For a script, the arguments that make git list all that differs from `HEAD`. [`parse_status`] reads that.
pub const STATUS_ARGUMENTS: &str =
    "--no-optional-locks status --porcelain -z --no-renames -uall --ignored=matching";

/// The paths that git does not track, and those that it tracks and finds edited.
pub fn parse_status(output: &[u8]) -> (PathSet, PathSet) {
    let (mut untracked, mut edited) = (PathSet::default(), PathSet::default());
    for entry in fields(output) {
        match entry {
            [b'?' | b'!', _, b' ', name @ ..] => untracked.extend([path(name)]),
            [_, _, b' ', name @ ..] => edited.extend([path(name)]),
            _ => {}
        }
    }
    (untracked, edited)
}

impl Git<'_> {
    /// The ignored files that the gitignore-style `patterns` file matches, and the ignored folders that hold them.
    pub fn ignored_matching(&self, patterns: &Path) -> Result<(Vec<PathBuf>, PathSet)> {
        let command =
            self.command(["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(patterns);
        let matched: Vec<_> =
            fields(&self.must("list the files to include", command)?.stdout).map(path).collect();
        let folders: BTreeSet<_> = matched.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        let folders: PathSet =
            self.ignored_among(folders.into_iter().filter(|folder| *folder != ""))?.into_iter().collect();
        Ok((self.ignored_among(&matched)?, folders.outermost()))
    }

    /// What this worktree's rules ignore. A folder that a rule matches is one entry, with a slash at its end.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let status = self.must("list the ignored files", self.command(STATUS_ARGUMENTS.split(' ')))?;
        Ok(fields(&status.stdout).filter_map(|entry| entry.strip_prefix(b"!! ")).map(path).collect())
    }

    /// Those of `paths` that this worktree's rules ignore. They need not exist; a folder's then ends in a slash.
    pub fn ignored_among(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>> {
        // The prefix keeps a name that starts with a colon from being read as a pathspec.
        let asked = joined(paths.into_iter().map(|file| Path::new(".").join(file)));
        let ignored = self.cx.run(self.command(["check-ignore", "-z", "--stdin"]).input(asked))?;
        let ignored = if ignored.code == 1 { ignored } else { ignored.or_fail("ask what is ignored")? };
        Ok(fields(&ignored.stdout).map(|file| path(file).iter().skip(1).collect()).collect())
    }
}
