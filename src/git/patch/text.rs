//! What git does not say of a patch before it applies it: where it means its files to be, and whether it is whole. No I/O.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Refusal;

static HUNK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@").expect("the pattern is valid"));
static COMMIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^commit [0-9a-f]{40}").expect("the pattern is valid"));
/// With these `diff -r` says that it has left a change out.
const OMISSIONS: [&str; 5] = ["Only in ", "Binary files ", "Files ", "File ", "Symbolic links "];

/// The part of a patch that is about one file.
#[derive(Debug, Default)]
pub(super) struct Section {
    /// What follows `diff --git`.
    heading: Option<String>,
    renamed_from: Option<String>,
    /// As `---` and `+++` give them. None is /dev/null.
    names: [Option<String>; 2],
    /// Each hunk's first line, counted from 1, and the lines that it expects there.
    hunks: Vec<(usize, Vec<String>)>,
    /// The line with which git says that it has left a binary change out.
    pub omission: Option<String>,
    /// The abbreviated hashes of the file before and after.
    pub hashes: Option<[String; 2]>,
    pub is_new: bool,
    /// A hunk in the middle of the file has no context to be found by.
    pub is_bare: bool,
}

impl Section {
    pub fn is_gits(&self) -> bool {
        self.heading.is_some()
    }

    pub fn has_hunks(&self) -> bool {
        !self.hunks.is_empty()
    }

    /// That of a file that is renamed or copied.
    pub fn old_name(&self) -> Option<&Path> {
        self.renamed_from.as_deref().map(Path::new)
    }

    /// Whether a hunk would fit more than one place of the file. Where it `may_be_the_same` file, the place
    /// that the hunk names settles that.
    pub fn fits_twice(&self, text: &str, may_be_the_same: bool) -> bool {
        let lines = Vec::from_iter(text.lines());
        self.hunks.iter().filter(|(_, expected)| !expected.is_empty()).any(|(start, expected)| {
            let places = lines.windows(expected.len()).zip(1..).filter(|(found, _)| found == expected);
            let places = Vec::from_iter(places.map(|(_, place)| place));
            places.len() > 1 && !(may_be_the_same && places.contains(start))
        })
    }

    /// How many leading folders of its names are not the project's.
    pub fn strip(&self) -> usize {
        match (&self.heading, &self.renamed_from, &self.names) {
            (Some(heading), Some(old), _) => usize::from(!heading.starts_with(&format!("{old} "))),
            (Some(heading), ..) => {
                let halves = heading.split_at_checked(heading.len() / 2);
                usize::from(halves.is_none_or(|(old, new)| Some(old) != new.strip_prefix(' ')))
            }
            (.., [Some(old), Some(new)]) => {
                let shared = old.rsplit('/').zip(new.rsplit('/')).take_while(|(a, b)| a == b).count();
                if shared == 0 { 0 } else { new.split('/').count() - shared }
            }
            (.., [Some(name), None] | [None, Some(name)]) => {
                usize::from(matches!(name.split('/').next(), Some("a" | "b" | ".")))
            }
            _ => 1,
        }
    }
}

pub(super) fn is_mail(patch: &[u8]) -> bool {
    lines(patch).take_while(|line| !is_heading(line)).any(|line| line.starts_with(b"Subject: "))
}

/// Refuses what git would apply only in part, without a word.
pub(super) fn sections(patch: &[u8]) -> Result<Vec<Section>, Refusal> {
    let text = String::from_utf8_lossy(patch);
    let mut lines = text.lines().peekable();
    let mut all: Vec<Section> = Vec::new();
    let mut commits = 0;
    let mut follows_a_hunk = false;
    while let Some(line) = lines.next() {
        let is_in_gits_header = all.last().is_some_and(|last| last.heading.is_some() && !last.has_hunks());
        let new_name = lines.peek().and_then(|next| next.strip_prefix("+++ "));
        commits += usize::from(COMMIT.is_match(line));
        if let Some(heading) = line.strip_prefix("diff --git ") {
            all.push(Section { heading: Some(heading.into()), ..Section::default() });
        } else if let Some((old, new)) = line.strip_prefix("--- ").zip(new_name) {
            let name =
                |text: &str| text.split('\t').next().filter(|name| *name != "/dev/null").map(String::from);
            if !is_in_gits_header {
                let is_new =
                    name(old).is_none() || old.contains("\t1970-01-01") || old.contains("\t1969-12-31");
                all.push(Section { names: [old, new].map(name), is_new, ..Section::default() });
            }
            lines.next();
        } else if let Some((hunk, last)) = HUNK.captures(line).zip(all.last_mut()) {
            let [start, mut old, mut new] = [1, 2, 3]
                .map(|place| hunk.get(place).map_or(1, |found| found.as_str().parse().unwrap_or(0_i64)));
            let mut is_bare = start > 1 || (start == 1 && old == 0);
            let mut expected = Vec::new();
            while old > 0 || new > 0 {
                let mut letters = lines.next().ok_or(Refusal::NoDiff)?.chars();
                match letters.next() {
                    Some('-') => old -= 1,
                    Some('+') => {
                        new -= 1;
                        continue;
                    }
                    Some('\\') => continue,
                    _ => (old, new, is_bare) = (old - 1, new - 1, false),
                }
                expected.push(letters.as_str().to_owned());
            }
            last.hunks.push((start as usize, expected));
            last.is_bare |= is_bare;
            follows_a_hunk = true;
            continue;
        } else if (line.starts_with("@@") && !all.is_empty())
            || (follows_a_hunk && line.starts_with(['+', '-']) && line.trim_end() != "--")
        {
            return Err(Refusal::Miscounted(line.into()));
        } else if let Some(last) = all.last_mut().filter(|_| is_in_gits_header) {
            let after = |start: &str| line.strip_prefix(start);
            last.is_new |= line.starts_with("new file ");
            last.omission = line.starts_with("Binary files ").then(|| line.into()).or(last.omission.take());
            last.renamed_from =
                last.renamed_from.take().or(after("rename from ").or(after("copy from ")).map(String::from));
            if let Some((old, new)) =
                after("index ").and_then(|rest| rest.split(' ').next()?.split_once(".."))
            {
                last.hashes = Some([old.into(), new.into()]);
            }
        } else if OMISSIONS.iter().any(|start| line.starts_with(start))
            && (line.starts_with("Only in ") || line.ends_with(" differ") || line.contains(" while file "))
        {
            return Err(Refusal::Omits(line.into()));
        }
        follows_a_hunk &= line.is_empty() || line.starts_with([' ', '\\']);
    }
    // A file that becomes a link has two sections, one after the other.
    let mut headings = Vec::from_iter(all.iter().filter_map(|section| section.heading.as_ref()));
    headings.dedup();
    let is_repeated = |place: usize| headings[..place].contains(&headings[place]);
    let is_edited_and_moved = |(place, moved): (usize, &Section)| {
        let Some(old) = moved.renamed_from.as_ref() else { return false };
        let edits_it = |earlier: &Section| earlier.heading == Some(format!("a/{old} b/{old}"));
        all[..place].iter().any(edits_it)
    };
    if commits > 1
        || (0..headings.len().min(1000)).any(is_repeated)
        || all.iter().enumerate().any(is_edited_and_moved)
    {
        return Err(Refusal::SeveralDiffs);
    }
    Ok(all)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n')
}

fn is_heading(line: &[u8]) -> bool {
    [&b"diff "[..], b"--- ", b"+++ "].iter().any(|start| line.starts_with(start))
}

/// Undoes what an editor or a mail program does: CRLF throughout, and a trimmed end. No diff program
/// ends a heading with a carriage return, so that tells it from a patch to files that have them.
pub(super) fn as_written(patch: &[u8]) -> Vec<u8> {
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
pub(super) fn for_crlf_files(patch: &[u8]) -> Vec<u8> {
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
