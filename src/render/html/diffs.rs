//! Each changed file, with the lanes' diffs side by side.

use std::collections::BTreeMap;
use std::path::Path;

use maud::{Markup, html};
use synoptic::{Highlighter, TokOpt};

use super::scrolling;
use crate::evidence::{Role, Table};
use crate::git::Patch;
use crate::names::LaneName;
use crate::ops::compare::Page;
use crate::render::compare::Comparison;
use crate::text::{count, listed};

/// A browser's time goes into the lines that it lays out, so files are folded past these.
const LINES_OF_ONE_DIFF: usize = 400;
const LINES_OF_THE_PAGE: usize = 4_000;
/// In bytes. Longer lines are generated code, and slow to colour.
const LONGEST_COLOURED: usize = 300;

pub(super) fn section(comparison: &Comparison, table: &Table, details: &Page) -> Markup {
    let mut files = BTreeMap::new();
    for lane in &comparison.lanes {
        for patch in details.patches.get(&lane.name).into_iter().flatten() {
            let role =
                table.candidate_of(&lane.name).map_or(Role::Source, |id| table[id].role_of(&patch.file.path));
            files.entry(&patch.file.path).or_insert((role, Vec::new())).1.push((&lane.name, patch));
        }
    }
    // Within a role, the files that most lanes changed come first.
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, (role, patches))| (*role, std::cmp::Reverse(patches.len())));
    let mut room = LINES_OF_THE_PAGE;
    let mut unfolds = |patches: &[(_, &Patch)]| {
        let lengths = || patches.iter().map(|(_, patch)| patch.hunks.lines().count() + 1);
        let is_plain = patches.iter().all(|(_, patch)| !patch.is_cut && patch.file.lines.is_some());
        let left = room
            .checked_sub(lengths().sum())
            .filter(|_| is_plain && lengths().max() <= Some(LINES_OF_ONE_DIFF));
        room = left.unwrap_or(room);
        left.is_some()
    };
    html! {
        @if !files.is_empty() { h2 { "Changes" } }
        @for (path, (role, patches)) in &files {
            @let is_open = *role <= Role::Runner && unfolds(patches);
            details.file open[is_open] {
                summary { code { (path.display()) } " " span.quiet { (count(patches.len(), "version")) } }
                (scrolling(&path.display().to_string(), html! {
                    @for (lane, patch) in patches { (column(comparison, lane, patch, is_open)) }
                }))
            }
        }
    }
}

fn column(comparison: &Comparison, lane: &LaneName, patch: &Patch, is_coloured: bool) -> Markup {
    let alike = comparison.lanes.iter().filter(|other| other.same_as.as_ref() == Some(lane));
    let facts = [
        Some(
            patch
                .file
                .lines
                .map_or("binary or huge".into(), |(added, removed)| format!("+{added} -{removed}")),
        ),
        patch.file.old_path.as_ref().map(|old| format!("was {}", old.display())),
        patch.new_mode.as_ref().map(|mode| format!("mode {mode}")),
    ];
    let mut syntax = is_coloured.then(|| syntax_of(&patch.file.path)).flatten();
    html! {
        section {
            h3 {
                (listed([lane].into_iter().chain(alike.map(|other| &other.name))))
                " " span.quiet { (listed(facts.into_iter().flatten())) }
            }
            pre.diff { @for text in patch.hunks.lines() { (line(text, syntax.as_mut())) } }
            @if patch.is_cut {
                p.quiet { "The rest is too long for this page: " code { "multi-model diff " (comparison.name) " " (lane) } }
            }
        }
    }
}

fn syntax_of(file: &Path) -> Option<Highlighter> {
    let extension = match file.extension()?.to_str()? {
        "mjs" | "cjs" | "jsx" => "js",
        "mts" | "cts" => "ts",
        other => other,
    };
    synoptic::from_extension(extension, 4)
}

/// Each line is coloured on its own, since a hunk may begin in the middle of a string or a comment.
fn line(text: &str, syntax: Option<&mut Highlighter>) -> Markup {
    let (sign, code) = text.split_at_checked(1).unwrap_or(("", text));
    let tokens = syntax.filter(|_| code.len() <= LONGEST_COLOURED).map(|syntax| {
        syntax.run(&[code.to_owned()]);
        syntax.line(0, code)
    });
    let coloured = html! {
        (sign)
        @for token in tokens.unwrap_or_else(|| vec![TokOpt::None(code.to_owned())]) {
            @match token {
                TokOpt::Some(text, kind) => span class=(kind) { (text) },
                TokOpt::None(text) => (text),
            }
        }
    };
    match sign {
        "+" => html! { ins { (coloured) } },
        "-" => html! { del { (coloured) } },
        " " => html! { span { (coloured) } },
        _ => html! { span.quiet { (text) } },
    }
}
