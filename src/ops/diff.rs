//! `diff`: a lane against the base, or against another lane.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::git::{DiffText, Difference};
use crate::lane::Work;
use crate::store::{Run, Store};
use crate::text::printable;

const LONGEST_TEXT: usize = 2 << 20;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub struct DiffArgs {
    pub run: String,
    pub lane: String,
    /// Show the way from `lane` to this lane, instead of from the base to `lane`.
    pub other: Option<String>,
    /// Only the files, and how many lines changed in each.
    pub stat: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diff {
    pub diff: String,
    /// The diff is longer than 2 MiB, and this is its beginning.
    pub truncated: bool,
}

pub fn diff(cx: &Context, args: DiffArgs) -> Result<Diff> {
    let run = Store::of(&cx.host)?.find(&args.run)?;
    let DiffText { text, is_cut, .. } =
        Git::of(cx, &run)?.diff_text(&between(cx, &run, &args)?, LONGEST_TEXT)?;
    Ok(Diff { diff: text, truncated: is_cut })
}

/// Leaves the caller's output to git. git would pass a file's control sequences on to a terminal,
/// so there a diff that has any goes to the pager without them.
pub fn show(cx: &Context, args: DiffArgs, is_terminal: bool) -> Result<()> {
    let run = Store::of(&cx.host)?.find(&args.run)?;
    let (git, difference) = (Git::of(cx, &run)?, between(cx, &run, &args)?);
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

fn between(cx: &Context, run: &Run, args: &DiffArgs) -> Result<Difference> {
    let other = args.other.as_ref().map(|name| run.find_lane(name)).transpose()?;
    let work = Work::of(cx, run.find_lane(&args.lane)?)?;
    let (from, to) = match other {
        Some(other) => (work.tree, Work::of(cx, other)?.tree),
        None => (work.base, work.tree),
    };
    Ok(Difference { from, to, stat: args.stat.unwrap_or(false) })
}
