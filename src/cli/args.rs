//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::input;
use crate::call::Verb;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::RunArgs;
use crate::ops::launch::LaunchArgs;
use crate::ops::visit::LaneArgs;

/// Let several models try one task in opencode, and keep the best result.
#[derive(Parser)]
#[command(name = "multi-model", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 done in part.")]
pub struct Cli {
    #[command(subcommand)]
    pub request: Request,
    /// Act as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Everywhere")]
    pub directory: Option<PathBuf>,
    /// Print one JSON object, on failure too
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    /// Print each external command on stderr
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub verbose: bool,
}

/// The verbs, and what only a terminal can do.
#[derive(Subcommand)]
pub enum Request {
    /// Give each model its own git worktree, tmux window and agent
    Launch(LaunchFlags),
    #[command(flatten)]
    Verb(Verb),
    /// Open the run's tmux session, or one lane's window
    Attach(LaneArgs),
    /// Follow one run, or all, on a live dashboard
    #[command(mut_arg("run", |run| run.help("The run's name or id; all runs by default")))]
    Watch(RunArgs),
    /// Print a completion script
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct LaunchFlags {
    #[command(flatten)]
    args: LaunchArgs,
    /// Read the task from FILE, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "prompt", value_hint = ValueHint::FilePath)]
    prompt_file: Option<PathBuf>,
    /// Leave uncommitted work behind, whatever the settings say
    #[arg(long, conflicts_with = "include_changes")]
    no_include_changes: bool,
    /// Let lanes ask, whatever the settings say
    #[arg(long, conflicts_with = "auto_approve")]
    no_auto_approve: bool,
    /// Open the tmux session afterwards
    #[arg(long, conflicts_with_all = ["dry_run", "json"])]
    pub attach: bool,
}

impl LaunchFlags {
    pub fn into_args(self, cx: &Context) -> Result<LaunchArgs> {
        // With neither flag of a pair, the settings decide.
        let switch = |on: Option<bool>, off: bool| on.filter(|&on| on || off);
        let from_file = self.prompt_file.map(|file| input::read_prompt(cx, &file)).transpose()?;
        Ok(LaunchArgs {
            prompt: self.args.prompt.or(from_file),
            include_changes: switch(self.args.include_changes, self.no_include_changes),
            auto_approve: switch(self.args.auto_approve, self.no_auto_approve),
            ..self.args
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}
