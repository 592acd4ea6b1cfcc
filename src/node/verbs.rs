//! The table of JavaScript functions. It makes both the dispatch and their part of `index.d.ts`.

use serde::Deserialize;

use super::{Job, Options, job, parse};
use crate::ops::doctor::{self, Diagnosis};
use crate::ops::launch::{self, LaunchArgs, Launched};
use crate::ops::whereabouts::whereabouts;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
struct NoArgs {}

macro_rules! verbs {
    ($(#[doc = $doc:literal] $name:ident($args:ty) -> $result:ty = $operation:expr;)*) => {
        /// Checks the arguments' types now, and leaves the work for another thread.
        pub(super) fn prepare(verb: &str, args: &str, options: &Options) -> napi::Result<Job> {
            let for_agent = options.for_agent;
            match verb {
                $(stringify!($name) => {
                    let (args, known) = (parse::<$args>(args)?, options.known_models.clone());
                    let operation: fn(&_, $args, Option<Vec<String>>) -> _ = $operation;
                    Ok(job::<$result>(for_agent, move |cx| operation(cx, args, known)))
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
    /// Checks what a launch depends on.
    doctor(NoArgs) -> Diagnosis = |cx, _, _| doctor::doctor(cx);
}
