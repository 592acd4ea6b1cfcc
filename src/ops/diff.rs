//! `diff`: a lane against the base, or against another lane.

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::error::Result;
use crate::exec::Context;
use crate::git::{DiffRange, DiffText, Git};
use crate::lane::Work;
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
    let (git, difference) = between(cx, args)?;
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
    let run = runs.find(run.as_deref())?;
    let other = other.map(|name| run.find_lane(&name)).transpose()?;
    let lane = run.require_lane(lane.as_deref())?;
    let git = Git::unstored(cx, &run)?;
    let work = Work::of(&git, lane)?;
    let (from, to) = match other {
        Some(other) => (work.on_base, Work::of(&git, other)?.on_base),
        None => (work.from, work.to),
    };
    Ok((git, DiffRange { from, to, stat: args.stat.unwrap_or(false) }))
}
