//! Large files, whose content git-lfs keeps beside the repository, and prunes whatever our refs say.

use std::path::PathBuf;

use super::Git;
use crate::error::Result;
use crate::names::CommitId;

impl Git<'_> {
    /// The contents that the commits between the two need, as paths below the git folder.
    pub fn large_files(&self, since: &CommitId, tip: &str) -> Result<Vec<PathBuf>> {
        let command = self.command([
            "log",
            "-p",
            "--diff-merges=first-parent",
            "--format=",
            "--text",
            "-G^oid sha256:",
        ]);
        let command =
            command.args(["--no-color", "--no-textconv", "--no-ext-diff", tip, "--not", since, "--"]);
        let mut found = Vec::new();
        let ended = self.cx.run_lines(command, |line| {
            let id = line.strip_prefix("+oid sha256:").unwrap_or("").trim_end();
            if id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                found.push(format!("lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]).into());
            }
        })?;
        ended.or_fail("list the large files").map(|_| found)
    }
}
