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
    /// This file has changed since, and a hunk's context is in it more than once.
    FitsTwice(PathBuf),
    /// It applies both at the top and in the caller's folder.
    Unplaced,
}

/// The hash of each file of a tree.
type Blobs = BTreeMap<PathBuf, String>;

struct Commit {
    message: Option<String>,
    diff: Vec<u8>,
    sections: Vec<Section>,
    /// One for each section.
    names: Vec<PathBuf>,
}

pub struct Applied {
    pub tree: TreeId,
    /// That of a mailed patch.
    pub message: Option<String>,
}

impl Git<'_> {
    /// The folder must be the top of a checkout, and the caller is in `here`, below that.
    pub fn apply_patch(&self, tree: &TreeId, patch: &[u8], here: &Path) -> Result<Result<Applied, Refusal>> {
        let written = as_written(patch);
        let mails = if is_mail(&written) { self.read_mail(&written)? } else { vec![(None, written)] };
        let mut commits = Vec::new();
        for (message, diff) in mails {
            match sections(&diff) {
                // A cover letter.
                Ok(sections) if sections.is_empty() => {}
                Ok(sections) => {
                    let names = self.files_in(&diff, &[format!("-p{}", sections[0].strip())])?;
                    commits.push(Commit { message, diff, sections, names });
                }
                Err(refusal) => return Ok(Err(refusal)),
            }
        }
        let message = match &commits[..] {
            [] => return Ok(Err(Refusal::NoDiff)),
            [only] => only.message.clone(),
            all => of_series(all.iter().filter_map(|commit| commit.message.as_deref())),
        };
        Ok(self.place(tree, &commits, here)?.map(|tree| Applied { tree, message }))
    }

    /// The names begin in the folder that has the very files which the patch was made on. With no such folder they
    /// begin at the top or `here`, and it must fit only one of the two.
    fn place(&self, tree: &TreeId, commits: &[Commit], here: &Path) -> Result<Result<TreeId, Refusal>> {
        let blobs = self.blobs_of(tree)?;
        let top = Path::new("");
        let known = commits.iter().find_map(|commit| folder_of(&commit.sections, &commit.names, &blobs));
        let is_from_top = commits.iter().flat_map(|commit| &commit.names).any(|name| name.starts_with(here));
        if known.is_some() || is_from_top {
            return self.apply_all(tree, commits, known.as_deref().unwrap_or(top));
        }
        Ok(match [self.apply_all(tree, commits, top)?, self.apply_all(tree, commits, here)?] {
            [Ok(_), Ok(_)] => Err(Refusal::Unplaced),
            [Err(_), Ok(tree)] => Ok(tree),
            [at_the_top, _] => at_the_top,
        })
    }

    fn apply_all(&self, tree: &TreeId, commits: &[Commit], folder: &Path) -> Result<Result<TreeId, Refusal>> {
        let mut tree = tree.clone();
        for commit in commits {
            match self.apply_commit(&tree, commit, folder)? {
                Ok(next) => tree = next,
                refused => return Ok(refused),
            }
        }
        Ok(Ok(tree))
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

    fn apply_commit(&self, tree: &TreeId, commit: &Commit, folder: &Path) -> Result<Result<TreeId, Refusal>> {
        let Commit { diff, sections, names, .. } = commit;
        let strip = sections[0].strip();
        let blobs = self.blobs_of(tree)?;
        let is_exact = has_own_hashes(sections, names, &blobs, folder, 0);
        let is_bare = sections.iter().any(|section| section.is_bare);
        if is_bare && !is_exact {
            return Ok(Err(Refusal::NoContext));
        }
        for (section, name) in sections.iter().zip(names) {
            let file = folder.join(section.old_name().unwrap_or(name));
            if !has_own_hash(section, name, &blobs, folder, 0)
                && let Some(text) = self.file_at(tree, &file)?
                && section.fits_twice(&text, section.hashes.is_none())
            {
                return Ok(Err(Refusal::FitsTwice(file)));
            }
        }
        let flags = |strip: usize| {
            let within = (folder != "").then(|| format!("--directory={}", folder.display()));
            let zero = is_exact.then(|| "--unidiff-zero".into());
            Vec::from_iter([format!("-p{strip}")].into_iter().chain(within).chain(zero))
        };

        let index = self.empty_index()?;
        index.git.read_tree(tree)?;
        // A new file would apply anywhere, and git's own headings leave no doubt.
        let only_adds = sections.iter().all(|section| section.is_new);
        let more = if only_adds || sections[0].hashes.is_some() { 0 } else { MORE_STRIPS };
        for text in [diff, &for_crlf_files(diff)] {
            for strip in strip..=strip + more {
                if index.git.apply(text, &flags(strip))?.ok() {
                    let applied = index.git.write_tree()?;
                    let is_misplaced =
                        is_bare && !has_own_hashes(sections, names, &self.blobs_of(&applied)?, folder, 1);
                    return Ok(if is_misplaced { Err(Refusal::NoContext) } else { Ok(applied) });
                }
            }
        }
        if let Some(line) = sections.iter().find_map(|section| section.omission.clone()) {
            return Ok(Err(Refusal::Omits(line)));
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

    fn blobs_of(&self, tree: &TreeId) -> Result<Blobs> {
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
fn folder_of(sections: &[Section], names: &[PathBuf], blobs: &Blobs) -> Option<PathBuf> {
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
    blobs: &Blobs,
    folder: &Path,
    side: usize,
) -> bool {
    sections.len() == names.len()
        && sections.iter().zip(names).all(|(section, name)| has_own_hash(section, name, blobs, folder, side))
}

fn has_own_hash(section: &Section, name: &Path, blobs: &Blobs, folder: &Path, side: usize) -> bool {
    let blob = blobs.get(&folder.join(section.old_name().filter(|_| side == 0).unwrap_or(name)));
    match &section.hashes {
        Some(hashes) if hashes[side].bytes().all(|digit| digit == b'0') => true,
        Some(hashes) => blob.is_some_and(|blob| blob.starts_with(&hashes[side])),
        None => section.is_gits() && blob.is_some() && !section.has_hunks(),
    }
}

/// One message for several commits, oldest first: the first's subject, and a list of all.
pub fn of_series<'m>(messages: impl Iterator<Item = &'m str>) -> Option<String> {
    let subjects = Vec::from_iter(messages.filter_map(|message| message.lines().next()));
    Some(format!("{}\n\n- {}", subjects.first()?, subjects.join("\n- ")))
}
