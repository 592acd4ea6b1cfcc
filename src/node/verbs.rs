//! The table of JavaScript functions. It makes both the dispatch and their part of `index.d.ts`.

use serde::Deserialize;

use super::{Options, PreparedCall, job, parse};
use crate::ops::compare::{self, CompareArgs, Comparison};
use crate::ops::diff::{self, Diff, DiffArgs};
use crate::ops::doctor::{self, Diagnosis};
use crate::ops::exec::{self, ExecArgs, Executed};
use crate::ops::launch::{self, LaunchArgs, Launched};
use crate::ops::pick::{self, PickArgs, Picked, UndoArgs};
use crate::ops::prune::{self, PruneArgs, Pruned};
use crate::ops::send::{self, SendArgs};
use crate::ops::stats::{self, Stats, StatsArgs};
use crate::ops::status::{self, Listing, Status};
use crate::ops::view::Actions;
use crate::ops::visit::{self, Folder, LaneArgs};
use crate::ops::wait::{self, WaitArgs, Waited};
use crate::ops::whereabouts::whereabouts;
use crate::ops::{RunArgs, clean, restore, resume, stop};
use crate::render::html;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
struct NoArgs {}

macro_rules! verbs {
    ($(#[doc = $doc:literal] $name:ident($args:ty) -> $result:ty = $operation:expr;)*) => {
        /// Checks the arguments' types now, and leaves the work for another thread.
        pub(super) fn prepare(verb: &str, args: &str, options: &Options) -> napi::Result<PreparedCall> {
            let for_agent = options.for_agent;
            match verb {
                $(stringify!($name) => {
                    let args = parse::<$args>(args)?;
                    let operation: fn(&_, $args) -> _ = $operation;
                    Ok(job::<$result>(for_agent, move |cx| operation(cx, args)))
                })*
                "whereabouts" => Ok(job(false, whereabouts)),
                _ => Err(napi::Error::from_reason(format!("There is no function {verb}."))),
            }
        }

        #[cfg(test)]
        pub(super) fn declare(declarations: &mut super::declarations::Declarations) {
            $(declarations.function::<$args, $result>(stringify!($name), $doc);)*
        }
    };
}

verbs! {
    /// Launches a run: a git worktree, a tmux window and an agent for each model.
    execute(LaunchArgs) -> Launched = launch::launch;
    /// Every run, with the state of its lanes.
    list(NoArgs) -> Listing = |cx, _| status::list(cx);
    /// Each lane's state, cost, changes and last words.
    status(RunArgs) -> Status = |cx, args| status::status(cx, args);
    /// Resolves once no lane is starting or working; with `partial` unless all are idle.
    wait(WaitArgs) -> Waited = |cx, args| wait::wait(cx, args);
    /// Queues a follow-up for all lanes, or some.
    send(SendArgs) -> Actions = |cx, args| send::send(cx, args);
    /// A lane's folder.
    path(LaneArgs) -> Folder = |cx, args| visit::path(cx, args);
    /// Runs a command in every lane, or some.
    exec(ExecArgs) -> Executed = |cx, args| exec::exec(cx, args, None);
    /// Ends the agents and what they started, and keeps the work.
    stop(RunArgs) -> Actions = |cx, args| stop::stop(cx, args);
    /// Reopens stopped lanes on their conversations, and tries failed ones again.
    resume(RunArgs) -> Actions = |cx, args| resume::resume(cx, args);
    /// A lane against the base, or against another lane.
    diff(DiffArgs) -> Diff = |cx, args| diff::diff(cx, args);
    /// Checks the lanes, ranks them and says why.
    compare(CompareArgs) -> Comparison = |cx, args| compare::compare(cx, args, html::page);
    /// Merges a lane's work into the checkout as uncommitted changes, or makes a branch of it.
    pick(PickArgs) -> Picked = |cx, args| pick::pick(cx, args);
    /// Takes the last pick back, and keeps later edits.
    undo(UndoArgs) -> Picked = |cx, args| pick::undo(cx, args);
    /// Snapshots the lanes, then removes their windows, worktrees and branches.
    clean(RunArgs) -> Actions = |cx, args| clean::clean(cx, args);
    /// Brings back the newest cleaned run of that name.
    restore(RunArgs) -> Actions = |cx, args| restore::restore(cx, args);
    /// Discards, for good, what `clean` kept.
    prune(PruneArgs) -> Pruned = |cx, args| prune::prune(cx, args);
    /// How each model has done in past runs.
    stats(StatsArgs) -> Stats = |cx, args| stats::stats(cx, args);
    /// Checks what a launch depends on.
    doctor(NoArgs) -> Diagnosis = |cx, _| doctor::doctor(cx);
}
