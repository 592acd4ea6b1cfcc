//! Applies a patch to a tree, as people really save and send one. It gives the author's tree, or a refusal.

#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::text::{Section, as_written, for_crlf_files, is_mail, sections};
use super::{Git, fields, path};
use crate::error::{At, Result};
use crate::exec::Output;
use crate::files;
use crate::names::TreeId;

/// How many more folders may be taken off a name, as for `old/project/x` and `new/project/x`.
const MORE_STRIPS: usize = 3;

#[derive(Debug, PartialEq)]
pub enum Refusal {
    NoDiff,
    DoesNotApply(Vec<PathBuf>),
    /// This line follows a hunk that does not count it.
    Miscounted(String),
    /// This line says that a change is not in it.
    Omits(String),
    /// Several diffs in an order that is not known, as from `git log -p`.
    SeveralDiffs,
    /// It has no context, and was made on other files than these.
    NoContext,
    /// It only adds files, whose names may begin at the top or at the caller's folder.
    Unplaced,
}

pub struct Applied {
    pub tree: TreeId,
    /// That of a mailed patch of one commit.
    pub message: Option<String>,
}

impl Git<'_> {
    /// The folder must be the top of a checkout, and the caller is in `here`, below that.
    pub fn apply_patch(&self, tree: &TreeId, patch: &[u8], here: &Path) -> Result<Result<Applied, Refusal>> {
        let written = as_written(patch);
        let commits = if is_mail(&written) { self.read_mail(&written)? } else { vec![(None, written)] };
        let mut tree = tree.clone();
        let mut messages = Vec::new();
        for (message, diff) in commits {
            let applied = match sections(&diff) {
                // A cover letter.
                Ok(sections) if sections.is_empty() => continue,
                Ok(sections) => self.apply_diff(&tree, &diff, &sections, here)?,
                Err(refusal) => Err(refusal),
            };
            match applied {
                Ok(next) => tree = next,
                Err(refusal) => return Ok(Err(refusal)),
            }
            messages.push(message);
        }
        Ok(match &messages[..] {
            [] => Err(Refusal::NoDiff),
            [message] => Ok(Applied { tree, message: message.clone() }),
            _ => Ok(Applied { tree, message: None }),
        })
    }

    /// Each commit's message and diff, as `git am` reads them.
    fn read_mail(&self, mail: &[u8]) -> Result<Vec<(Option<String>, Vec<u8>)>> {
        let (action, folder) = ("read the patch", self.temporary_folder()?);
        let split =
            self.command(["mailsplit", "-b", "--keep-cr"]).arg(format!("-o{}", folder.path().display()));
        self.must(action, split.input(mail))?;
        let [body, diff] = ["body", "diff"].map(|name| folder.path().join(name));
        let read = |file: &Path| std::fs::read(file).at("read", file);
        let mut commits = Vec::new();
        for one in files::list(folder.path())? {
            let head =
                self.must(action, self.command(["mailinfo"]).args([&body, &diff]).input(read(&one)?))?.text();
            let subject = head.lines().find_map(|line| line.strip_prefix("Subject: ")).unwrap_or("");
            let message = format!("{subject}\n\n{}", String::from_utf8_lossy(&read(&body)?));
            commits.push((Some(message.trim().to_owned()), read(&diff)?));
        }
        Ok(commits)
    }

    fn apply_diff(
        &self,
        tree: &TreeId,
        diff: &[u8],
        sections: &[Section],
        here: &Path,
    ) -> Result<Result<TreeId, Refusal>> {
        let strip = sections[0].strip();
        let names = self.files_in(diff, &[format!("-p{strip}")])?;
        let blobs = self.blobs_of(tree)?;
        let folder = folder_of(sections, &names, &blobs);
        let only_adds = sections.iter().all(|section| section.is_new);
        if only_adds && here != "" && !names.iter().any(|name| name.starts_with(here)) {
            return Ok(Err(Refusal::Unplaced));
        }
        let is_bare = sections.iter().any(|section| section.is_bare);
        if is_bare && folder.is_none() {
            return Ok(Err(Refusal::NoContext));
        }
        let folder = folder.unwrap_or_default();
        let flags = |strip: usize| {
            let within = (folder != Path::new("")).then(|| format!("--directory={}", folder.display()));
            let zero = (is_bare || has_own_hashes(sections, &names, &blobs, &folder, 0))
                .then(|| "--unidiff-zero".into());
            Vec::from_iter([format!("-p{strip}")].into_iter().chain(within).chain(zero))
        };

        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        // A new file would apply anywhere, and git's own headings leave no doubt.
        let more = if only_adds || sections[0].hashes.is_some() { 0 } else { MORE_STRIPS };
        for text in [diff, &for_crlf_files(diff)] {
            for strip in strip..=strip + more {
                if index.git.apply(text, &flags(strip))?.ok() {
                    let applied = index.git.write_tree()?;
                    let is_misplaced =
                        is_bare && !has_own_hashes(sections, &names, &self.blobs_of(&applied)?, &folder, 1);
                    return Ok(if is_misplaced { Err(Refusal::NoContext) } else { Ok(applied) });
                }
            }
        }

        let mut failing = Vec::new();
        for file in names.iter().map(|name| folder.join(name)) {
            let only =
                [flags(strip), vec!["--check".into(), format!("--include={}", file.display())]].concat();
            if !failing.contains(&file) && !index.git.apply(diff, &only)?.ok() {
                failing.push(file);
            }
        }
        Ok(Err(if failing.is_empty() { Refusal::NoDiff } else { Refusal::DoesNotApply(failing) }))
    }

    /// One name for each section: the file's afterwards, unless it is deleted.
    fn files_in(&self, diff: &[u8], flags: &[String]) -> Result<Vec<PathBuf>> {
        let listed = self.apply(diff, &[flags, &["--numstat".into(), "-z".into()]].concat())?;
        let names = fields(&listed.stdout).filter_map(|line| line.splitn(3, |&byte| byte == b'\t').nth(2));
        Ok(names.map(path).collect())
    }

    fn blobs_of(&self, tree: &TreeId) -> Result<BTreeMap<PathBuf, String>> {
        let listed = self.must("list a tree", self.command(["ls-tree", "-r", "-z", tree]))?;
        let entry = |line: &[u8]| {
            let tab = line.iter().position(|&byte| byte == b'\t')?;
            Some((path(&line[tab + 1..]), str::from_utf8(&line[..tab]).ok()?.rsplit(' ').next()?.to_owned()))
        };
        Ok(fields(&listed.stdout).filter_map(entry).collect())
    }

    fn apply(&self, diff: &[u8], flags: &[String]) -> Result<Output> {
        self.cx.run(self.command(["apply", "--cached", "--whitespace=nowarn"]).args(flags).input(diff))
    }
}

/// The folder in which the tree has the very files that the patch was made on: the top, unless it is `--relative`.
fn folder_of(sections: &[Section], names: &[PathBuf], blobs: &BTreeMap<PathBuf, String>) -> Option<PathBuf> {
    let folders: std::collections::BTreeSet<_> =
        blobs.keys().flat_map(|file| file.ancestors().skip(1)).collect();
    let is_telling = sections.iter().any(|section| !section.is_new);
    let mut fitting =
        folders.into_iter().filter(|folder| is_telling && has_own_hashes(sections, names, blobs, folder, 0));
    // Two folders below the top that both fit are no answer.
    let first = fitting.next()?;
    (first == "" || fitting.next().is_none()).then(|| first.to_owned())
}

/// Whether each file is as the patch says that it is before (0) or after (1).
fn has_own_hashes(
    sections: &[Section],
    names: &[PathBuf],
    blobs: &BTreeMap<PathBuf, String>,
    folder: &Path,
    side: usize,
) -> bool {
    let agrees = |(section, name): (&Section, &PathBuf)| {
        let name = section.old_name().filter(|_| side == 0).unwrap_or(name);
        let blob = blobs.get(&folder.join(name));
        match &section.hashes {
            Some(hashes) if hashes[side].bytes().all(|digit| digit == b'0') => true,
            Some(hashes) => blob.is_some_and(|blob| blob.starts_with(&hashes[side])),
            None => section.is_gits() && blob.is_some(),
        }
    };
    sections.len() == names.len() && sections.iter().zip(names).all(agrees)
}
