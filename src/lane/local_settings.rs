//! The user's ignored settings files, such as `.env`, of which a worktree has copies: the paths and the
//! secrets in them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::Worktree;
use crate::error::{At, Result};
use crate::exec::Context;
use crate::files::{self, PathSet};
use crate::git::Git;
use crate::host::Host;
use crate::secrets::{self, Secrets, Suspects};

/// In bytes. A larger file is data or a program.
const LARGEST: u64 = 64 << 10;
static FULL_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|[\s="':])/*(/[^\s"'?;,:]+)"#).expect("the pattern is valid"));

impl Worktree<'_> {
    /// The user's own files that those settings name by their full paths, such as a database.
    pub(super) fn files_named_in_copies(&self, copied: &PathSet) -> Vec<PathBuf> {
        let mut named = Vec::new();
        for (_, text) in self.local_settings(copied) {
            named.extend(FULL_PATH.captures_iter(&text).map(|found| PathBuf::from(&found[1])));
        }
        named.retain(|file| file.is_file());
        named
    }

    /// Where a copy names a path in the checkout, has it name the worktree's own.
    pub(super) fn relocate_copies(&self, host: &Host, copied: &PathSet) -> Result<()> {
        let settings = self.local_settings(copied);
        if settings.is_empty() {
            return Ok(());
        }
        let relocation = self.relocation(host);
        for (file, text) in settings {
            let copy = self.top.join(file);
            let moved = relocation.apply(&text);
            if moved != text && files::is_plain(&copy) {
                let found = copy.metadata().at("read", &copy)?;
                files::write(&copy, moved)?;
                // A newer time would make it look edited by the agent.
                found
                    .modified()
                    .and_then(|time| std::fs::File::open(&copy)?.set_modified(time))
                    .at("date", &copy)?;
                std::fs::set_permissions(&copy, found.permissions()).at("set the mode of", &copy)?;
            }
        }
        Ok(())
    }

    /// Copies in those of the checkout's `files` that the worktree lacks.
    pub fn bring(&self, host: &Host, files: &[PathBuf]) -> Result<()> {
        let mut brought = PathSet::default();
        for file in files
            .iter()
            .filter(|file| !files::exists(&self.top.join(file)) && !files::is_past_link(&self.top, file))
        {
            files::copy(&self.run.checkout().join(file), &self.top.join(file))?;
            brought.extend([file.clone()]);
        }
        self.relocate_copies(host, &brought)
    }

    /// The files of the checkout that a worktree would get copies of.
    pub fn files_to_copy(&self, cx: &Context) -> Result<Vec<PathBuf>> {
        let (mut wanted, _) = self.wanted(cx)?;
        let git = Git::new(cx, self.run.checkout());
        let tracked: PathSet = git.files_of(&self.run.repo()?.base)?.into_iter().collect();
        wanted.retain(|file| !tracked.covers(file) && !file.iter().any(|part| part == "node_modules"));
        wanted.sort();
        Ok(wanted)
    }

    /// What a command here could print, and must not pass on. `copied` is from [`Worktree::files_to_copy`].
    pub fn secrets(&self, cx: &Context, copied: &[PathBuf]) -> Result<Secrets> {
        /// More files than this are a build, and the shallowest are the settings among them.
        const MOST_READ: usize = 200;
        let mut files = Vec::from_iter(copied);
        files.sort_by_key(|file| file.components().count());
        let mut suspects = Suspects::default();
        for file in files.into_iter().take(MOST_READ) {
            suspects.add_file(file, &self.text_of(file).unwrap_or_default());
        }
        suspects.add_environment(cx.host.env());
        // A password such as "postgres" that the project's own files spell out is no secret, and is in tests' names.
        let values = suspects.named.iter().chain(&suspects.guessed);
        let words: Vec<_> = values.filter(|value| secrets::is_word(value)).cloned().collect();
        let public = Git::of(cx, self.run)?.found_in(&self.run.repo()?.base, &words)?;
        for values in [&mut suspects.named, &mut suspects.guessed] {
            values.retain(|value| !public.contains(value));
        }
        Ok(Secrets::new(suspects))
    }

    /// The agents' own files are left as they are: a rule about the checkout must not become one about the lane.
    fn local_settings<'c>(&self, copied: &'c PathSet) -> Vec<(&'c PathBuf, String)> {
        let agents: PathSet = self.agents_files().into_iter().collect();
        let own = copied.iter().filter(|file| !agents.covers(file));
        own.filter_map(|file| Some((file, self.text_of(file)?))).collect()
    }

    fn text_of(&self, file: &Path) -> Option<String> {
        files::read_at_most(&self.run.checkout().join(file), LARGEST)
            .ok()?
            .filter(|text| !text.contains('\0'))
    }
}
