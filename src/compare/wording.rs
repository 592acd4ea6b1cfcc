//! What the words of the results' changes tell: which names each chose, and how alike they are.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::base::Base;
use super::candidates::is_code;
use crate::error::Result;
use crate::evidence::Table;
use crate::git::{DiffLimits, Git, Patch};
use crate::project::{Language, title_templates};
use crate::text::identifiers;
use crate::verdict::{Vocabulary, agreement};

/// In bytes, of one file's diff and of a result's.
const READ: DiffLimits = DiffLimits { each: 64 << 10, all: 512 << 10 };
const KINDS: &str = "function|method|class|option|flag|parameter|argument|module|export|called|named";

/// A word of the task is a name only where it is written as one. "Add an undo button" names no function.
static NAMES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let marked = r#"`[^`\n]+`|['"][\w./-]+['"]|\w+\(|--[\w-]+|\w+[./]\w[\w./]*|\w*(?:_|[a-z][A-Z])\w*"#;
    [marked, &format!(r"\b(?:{KINDS}) \w+"), &format!(r"\w+ (?:{KINDS})\b")]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});
static SIGNATURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\w+)\([^)]").expect("the pattern is valid"));

fn names_in(task: &str) -> BTreeSet<&str> {
    NAMES.iter().flat_map(|name| name.find_iter(task)).flat_map(|found| identifiers(found.as_str())).collect()
}

pub(super) fn signatures_in(task: &str) -> BTreeSet<String> {
    SIGNATURE.captures_iter(task).map(|found| found[1].to_owned()).collect()
}

pub(super) fn read(git: &Git, base: &Base, table: &mut Table) -> Result<()> {
    let given = names_in(base.task.as_deref().unwrap_or(""));
    let mut vocabularies = Vec::new();
    for candidate in &mut table.candidates {
        let mut vocabulary = Vocabulary::default();
        let mut has_more_than_comments = false;
        let (mut in_code, mut in_tests) = (BTreeSet::new(), BTreeSet::new());
        for patch in git.patches(&base.tree, &candidate.tree, READ, None)? {
            let Some(file) = candidate.file(&patch.file.path).cloned() else { continue };
            let path = file.path.to_string_lossy();
            let added: String =
                patch.hunks.split_inclusive('\n').filter_map(|line| line.strip_prefix('+')).collect();
            if is_code(&file) {
                has_more_than_comments |= !is_only_comments(&patch);
                vocabulary.add(&path, &patch.hunks);
                in_code.extend(identifiers(&added).chain(identifiers(&path)).map(String::from));
            }
            if file.holds_tests() {
                in_tests.extend(identifiers(&added).map(String::from));
                candidate.templates.extend(title_templates(&added));
            }
        }
        candidate.changes_code &= has_more_than_comments;
        (candidate.given_names, candidate.own_names) =
            in_code.intersection(&in_tests).cloned().partition(|name| given.contains(&**name));
        vocabularies.push((vocabulary, candidate.lanes.len()));
    }
    for (candidate, agreement) in table.candidates.iter_mut().zip(agreement(&vocabularies)) {
        candidate.agreement = agreement;
    }
    Ok(())
}

fn is_only_comments(Patch { file, hunks, is_cut, .. }: &Patch) -> bool {
    let Some(language) = Language::of(&file.path).filter(|_| !hunks.is_empty() && !is_cut) else {
        return false;
    };
    let sign = if language == Language::Python { "#" } else { "//" };
    let mut changed = hunks.lines().filter_map(|line| line.strip_prefix(['+', '-'])).map(str::trim);
    changed.all(|line| line.is_empty() || line.starts_with(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_written_as_a_name_is_one() {
        let task = "Add an undo button, a function half, `cut`, trim(text), parse_size and maxUnits in a.js.";
        let names = names_in(task);
        let found = ["undo", "button", "half", "cut", "trim", "parse_size", "maxUnits"]
            .map(|word| names.contains(word));
        assert_eq!(found, [false, false, true, true, true, true, true]);
        assert_eq!(signatures_in("median() and clamp(x, low)"), ["clamp".to_owned()].into());
    }
}
