//! Files that git ignores or does not track.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Git, admin_folder, fields, joined, path};
use crate::error::Result;
use crate::files::{self, PathSet};
use crate::host::Env;

/// For a script, the arguments that make git list all that differs from `HEAD`. [`parse_status`] reads that.
pub const STATUS_ARGUMENTS: &str =
    "--no-optional-locks status --porcelain -z --no-renames -uall --ignored=matching";

/// The paths that git does not track, and those that it tracks and finds edited.
pub fn parse_status(output: &[u8]) -> (PathSet, PathSet) {
    let mut untracked = PathSet::default();
    let mut edited = PathSet::default();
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

    /// The files that differ from `HEAD`, untracked ones too.
    pub fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let arguments = STATUS_ARGUMENTS.split(' ').filter(|word| !word.starts_with("--ignored"));
        let (untracked, edited) =
            parse_status(&self.must("read the checkout's status", self.command(arguments))?.stdout);
        Ok(untracked.into_iter().chain(edited).collect())
    }

    /// What this worktree's rules ignore. A folder that a rule matches is one entry, with a slash at its end.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let status = self.must("list the ignored files", self.command(STATUS_ARGUMENTS.split(' ')))?;
        Ok(fields(&status.stdout).filter_map(|entry| entry.strip_prefix(b"!! ")).map(path).collect())
    }

    /// The ignored paths, where a folder that ignores all of itself is one entry too. None has a tracked file.
    pub fn ignored_whole(&self) -> Result<Vec<PathBuf>> {
        let command =
            self.command(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
        Ok(fields(&self.must("list the ignored files", command)?.stdout)
            .map(|name| path(name).components().collect())
            .collect())
    }

    /// Adds to `env` what makes git ignore `paths` in this worktree alone. The rules are written to `file`.
    ///
    /// git's own places for them are shared with the user's checkout, or are tracked.
    pub fn ignore_through(&self, env: &mut Env, paths: &PathSet, file: &Path) -> Result<()> {
        let Some(admin) = admin_folder(&self.folder) else { return Ok(()) };
        // There can be only one such file, so ours begins with the user's.
        let users = match self.ask(["config", "--path", "core.excludesFile"])?.answer("read a setting")? {
            Some(path) => self.folder.join(path),
            None => self.cx.host.opencode_config()?.with_file_name("git/ignore"),
        };
        let mut rules = std::fs::read(users).unwrap_or_default();
        for path in paths.iter() {
            rules.extend(format!("\n/{}", literal(path)).bytes());
        }
        files::write(file, rules)?;
        let settings = file.with_extension("config");
        files::write(&settings, format!("[core]\nexcludesFile = {}\n", serde_json::json!(file)))?;

        let count: usize = env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        let key = format!("includeIf.gitdir:{}.path", literal(&files::resolved(&admin)));
        env.insert(format!("GIT_CONFIG_KEY_{count}"), key);
        env.insert(format!("GIT_CONFIG_VALUE_{count}"), settings.display().to_string());
        env.insert("GIT_CONFIG_COUNT".into(), (count + 1).to_string());
        Ok(())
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

/// A pattern that matches this path and no other.
fn literal(path: &Path) -> String {
    let mut pattern = String::new();
    for character in path.to_string_lossy().chars() {
        match character {
            '\n' => pattern.push('?'),
            '*' | '?' | '[' | '\\' | ' ' => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}
