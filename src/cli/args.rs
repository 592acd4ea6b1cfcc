//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::input;
use crate::call::Verb;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::RunArgs;
use crate::ops::launch::{LaneOptions, LaunchArgs};
use crate::ops::race::RaceArgs;
use crate::ops::visit::LaneArgs;

/// Race several models on one task, and keep the best result.
#[derive(Parser)]
#[command(name = "multi-model", version, max_term_width = 100)]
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
    /// Give a task to several models, wait, and say which did it best
    Race(RaceFlags),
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
    /// Names the run, its tmux session and its branches; a few words of the task by default
    pub run: Option<String>,
    #[command(flatten)]
    args: LaunchArgs,
    /// Read the task from FILE, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "prompt", value_hint = ValueHint::FilePath)]
    prompt_file: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Open the tmux session afterwards
    #[arg(long, conflicts_with_all = ["dry_run", "json"])]
    pub attach: bool,
}

#[derive(Args)]
pub struct RaceFlags {
    #[command(flatten)]
    args: RaceArgs,
    #[command(flatten)]
    overrides: Overrides,
}

/// The flags that give an argument the value false.
#[derive(Args)]
struct Overrides {
    /// Leave uncommitted work behind, whatever the settings say
    #[arg(long, conflicts_with = "include_changes")]
    no_include_changes: bool,
    /// Let lanes ask, whatever the settings say
    #[arg(long, conflicts_with = "auto_approve")]
    no_auto_approve: bool,
    /// Do not confine the lanes
    #[arg(long, conflicts_with = "sandbox")]
    no_sandbox: bool,
}

impl Overrides {
    /// With neither flag of a pair, the settings decide.
    fn applied_to(self, options: LaneOptions) -> LaneOptions {
        let switch = |on, off| if off { Some(false) } else { on };
        LaneOptions {
            include_changes: switch(options.include_changes, self.no_include_changes),
            auto_approve: switch(options.auto_approve, self.no_auto_approve),
            sandbox: switch(options.sandbox, self.no_sandbox),
            ..options
        }
    }
}

impl LaunchFlags {
    pub fn into_args(self, cx: &Context) -> Result<LaunchArgs> {
        let from_file = self.prompt_file.map(|file| input::read_prompt(cx, &file)).transpose()?;
        Ok(LaunchArgs {
            session_name: self.run.unwrap_or_default(),
            prompt: self.args.prompt.or(from_file),
            options: self.overrides.applied_to(self.args.options),
            ..self.args
        })
    }
}

impl RaceFlags {
    pub fn into_args(self) -> RaceArgs {
        RaceArgs { lanes: self.overrides.applied_to(self.args.lanes), ..self.args }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}
