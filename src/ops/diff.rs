//! `diff`: a lane against the base, or against another lane.

use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::git::{DiffRange, DiffText, Git};
use crate::lane::{Work, part_of};
use crate::project::{TestFiles, is_generated, is_prose};
use crate::store::split_version;
use crate::text::printable;

const LONGEST_TEXT: usize = 2 << 20;

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DiffArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    pub lane: Option<String>,
    /// Show the way from the first lane to this one, instead of from the base
    pub other: Option<String>,
    /// Only the changes that match these pathspecs
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Option<Vec<String>>,
    /// Only the files, and how many lines changed in each
    #[arg(long, action = SetTrue)]
    pub stat: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diff {
    pub diff: String,
    /// The diff is longer than 2 MiB, and this is its beginning.
    pub truncated: bool,
}

impl Conclusion for Diff {}

pub fn diff(cx: &Context, args: DiffArgs) -> Result<Diff> {
    let (git, mut difference) = between(cx, args)?;
    // A panel shows the beginning, which should be the source.
    let tests = TestFiles::new(None)?;
    let mut changed =
        Vec::from_iter(git.edits(&difference.from, &difference.to, &[])?.into_iter().map(|edit| edit.path));
    changed.sort_by_cached_key(|file| (is_generated(file), is_prose(file), tests.contains(file)));
    let pattern = |file: &PathBuf| file.to_string_lossy().replace(['*', '[', '\\', '#', '\n'], "?") + "\n";
    let folder = git.temporary_folder()?;
    files::write(
        difference.order.insert(folder.path().join("order")),
        String::from_iter(changed.iter().map(pattern)),
    )?;
    let DiffText { text, is_cut, .. } = git.diff_text(&difference, LONGEST_TEXT)?;
    Ok(Diff { diff: text, truncated: is_cut })
}

/// Leaves the caller's output to git. git would pass a file's control sequences on to a terminal,
/// so there a diff that has any goes to the pager without them.
pub fn show(cx: &Context, args: DiffArgs, is_terminal: bool) -> Result<()> {
    let (git, difference) = between(cx, args)?;
    match is_terminal.then(|| git.diff_text(&difference, LONGEST_TEXT)).transpose()? {
        Some(DiffText { text, is_cut, is_active: true }) => {
            git.page(printable(&Diff { diff: text, truncated: is_cut }.to_string()))
        }
        _ => git.show_diff(&difference),
    }
}

impl std::fmt::Display for Diff {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let rest = "[The rest is left out; send `multi-model diff` to a file for all of it.]\n";
        write!(formatter, "{}{}", self.diff, if self.truncated { rest } else { "" })
    }
}

fn between(cx: &Context, args: DiffArgs) -> Result<(Git<'_>, DiffRange)> {
    let runs = Runs::of(cx)?;
    let [run, lane, other] = runs.sort_words([args.run, args.lane, args.other]);
    // Earlier versions outlast `clean`.
    let is_version = |name: &String| split_version(name).1.is_some();
    let needs_no_worktree = lane.as_ref().is_some_and(is_version) && other.iter().all(is_version);
    let run = if needs_no_worktree { runs.find_any(run.as_deref())? } else { runs.find(run.as_deref())? };
    let other = other.map(|name| run.find_version(&name)).transpose()?;
    let (lane, version) =
        lane.map_or_else(|| run.require_lane(None).map(|lane| (lane, None)), |name| run.find_version(&name))?;
    let git = Git::unstored(cx, &run)?;
    let work = Work::at(&git, lane, version)?;
    let (from, to) = match other {
        Some((other, version)) => (work.on_base, Work::at(&git, other, version)?.on_base),
        None => (work.from, work.to),
    };
    let to = match part_of(&git, lane, [&from, &to], &args.paths.unwrap_or_default()) {
        Err(Error::NothingMatches(_)) if other.is_some() => from.clone(),
        part => part?,
    };
    Ok((git, DiffRange { stat: args.stat == Some(true), ..DiffRange::whole(from, to) }))
}
