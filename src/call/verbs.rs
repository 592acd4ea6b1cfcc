//! The table of verbs. A row makes the subcommand, the JavaScript function and its declaration.

use clap::Subcommand;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Product;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::{
    self, NoArgs, RunArgs, compare, diff, doctor, exec, launch, pick, prune, race, send, stats, status,
    visit, wait,
};
use crate::render::compare::{comparison, concluded, raced};
use crate::render::preview::previewed;

/// A fault names its field. serde forgets that of a shared group of options, so there it is found by leaving each out.
fn read<Args: DeserializeOwned>(args: Value) -> Result<Args, String> {
    let error = match serde_path_to_error::deserialize(&args) {
        Ok(args) => return Ok(args),
        Err(error) => error,
    };
    let is_at_fault = |key: &&String| {
        let mut rest = args.clone();
        rest.as_object_mut().map(|all| all.remove(*key));
        let other = Args::deserialize(rest).err().map(|other| other.to_string());
        other.is_none_or(|other| other != error.inner().to_string() && !other.starts_with("missing field"))
    };
    let is_unnamed = error.path().iter().next().is_none() && !error.to_string().contains(" field `");
    match args.as_object().filter(|_| is_unnamed).and_then(|all| all.keys().find(is_at_fault)) {
        Some(key) => Err(format!("{key}: {error}")),
        None => Err(error.to_string()),
    }
}

macro_rules! verbs {
    ($(#[doc = $doc:literal] $(#[$more:meta])* $verb:ident as $function:ident($args:ty) = $operation:expr;)*) => {
        #[derive(Debug, Subcommand)]
        pub enum Verb {
            $(#[doc = $doc] $(#[$more])* $verb($args),)*
        }

        impl Verb {
            /// The call of a JavaScript function, if there is one of that name.
            pub fn of_function(name: &str, args: Value) -> Option<Result<Self, String>> {
                match name {
                    $(stringify!($function) => Some(read(args).map(Self::$verb)),)*
                    _ => None,
                }
            }

            pub fn run(self, cx: &Context) -> Result<Box<dyn Product>> {
                match self {
                    $(Self::$verb(args) => {
                        let operation: fn(&Context, $args) -> Result<_> = $operation;
                        Ok(Box::new(operation(cx, args)?))
                    })*
                }
            }

            #[cfg(test)]
            pub(super) fn declare(declarations: &mut super::declarations::Declarations) {
                $(declarations.function::<$args, _>(stringify!($function), $doc, $operation);)*
            }
        }
    };
}

verbs! {
    /// Give a task to several models, wait, and say which did it best
    #[command(skip)]
    Race as race(race::RaceArgs) = |cx, args| raced(cx, race::race(cx, args)?);
    /// Give each model its own git worktree, tmux window and agent
    #[command(skip)]
    Launch as execute(launch::LaunchArgs) = launch::launch;
    /// Bring another model, a branch or a patch into a run
    Add as add(launch::AddArgs) = launch::add;
    /// Show every run, cleaned ones too
    List as list(NoArgs) = |cx, _| status::list(cx);
    /// Show each lane's state, cost, changes and last words
    Status as status(RunArgs) = status::status;
    /// Return once no lane is starting or working
    Wait as wait(wait::WaitArgs) = wait::wait;
    /// Print a lane's last answer whole, or every lane's
    Read as read(ops::read::ReadArgs) = ops::read::read;
    /// Queue a follow-up for the agents
    Send as send(send::SendArgs) = send::send;
    /// Reply to the permission or the question that a lane is waiting on
    Answer as answer(ops::answer::AnswerArgs) = ops::answer::answer;
    /// Have a lane mend its faults and take its rivals' best parts
    Revise as revise(ops::revise::ReviseArgs) = ops::revise::revise;
    /// Print a lane's folder
    Path as path(visit::LaneArgs) = visit::path;
    /// Run a command in every lane
    Exec as exec(exec::ExecArgs) = |cx, args| exec::exec(cx, args, None);
    /// End the agents and what they started; the work stays
    Stop as stop(ops::stop::StopArgs) = ops::stop::stop;
    /// Start stopped lanes again, and retry failed ones
    Resume as resume(ops::resume::ResumeArgs) = ops::resume::resume;
    /// Show a lane's changes, or how two lanes differ
    Diff as diff(diff::DiffArgs) = diff::diff;
    /// Check the lanes, rank them and say why
    Compare as compare(compare::CompareArgs) = |cx, args| comparison(cx, compare::compare(cx, args)?);
    /// Run each lane's dev server, and show them side by side
    Preview as preview(ops::preview::PreviewArgs) = |cx, args| {
        let is_starting = args.stop != Some(true);
        previewed(cx, ops::preview::preview(cx, args)?, is_starting)
    };
    /// Say whether a disputed test is right, and get the verdict that follows
    Rule as rule(ops::rule::RuleArgs) = |cx, args| comparison(cx, ops::rule::rule(cx, args)?);
    /// Bring the winner, or any lane, into your checkout, or commit it
    Pick as pick(pick::PickArgs) = pick::pick;
    /// Take the last pick back, and keep what you have edited since
    Undo as undo(pick::UndoArgs) = pick::undo;
    /// Put the run away: its windows, worktrees and branches. Nothing is lost
    Clean as clean(RunArgs) = ops::clean::clean;
    /// Bring back a cleaned run
    Restore as restore(RunArgs) = ops::restore::restore;
    /// Discard, for good, what clean kept
    Prune as prune(prune::PruneArgs) = prune::prune;
    /// Bring back what lanes with no sandbox did to your files and branches
    Recover as recover(ops::recover::RecoverArgs) = ops::recover::recover;
    /// Allow the commands and the spending in the project's settings
    Allow as allow(ops::consent::AllowArgs) = ops::consent::allow;
    /// Show how each model has done in this repository
    Stats as stats(stats::StatsArgs) = stats::stats;
    /// For a screen: the models and options that a race from here would have
    #[command(skip)]
    Lineup as lineup(NoArgs) = |cx, _| race::lineup(cx);
    /// For a screen: this repository's runs, with a few lines on each as the output
    #[command(skip)]
    Overview as overview(NoArgs) = |cx, _| race::overview(cx);
    /// For a screen: compare as the run's race would, and say which conversation to tell
    #[command(skip)]
    Conclude as conclude(RunArgs) = |cx, args| concluded(cx, race::conclude(cx, args)?);
    /// For a screen: write the last comparison as a page, and open it on a desktop
    #[command(skip)]
    OpenPage as openPage(RunArgs) = |cx, args| comparison(cx, compare::page(cx, args)?);
    /// Check git, tmux, opencode, the data folder and the settings
    Doctor as doctor(NoArgs) = |cx, _| doctor::doctor(cx);
}
