//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

/// Let several models try one task in opencode, and keep the best result.
#[derive(Parser)]
#[command(name = "multi-model", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 done in part.")]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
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

#[derive(Subcommand)]
pub enum Verb {
    /// Give each model its own git worktree, tmux window and agent
    Launch(Launch),
    /// Show every run
    List,
    /// Show each lane's state, cost, changes and last words
    Status { run: String },
    /// Return once no lane is starting or working: 0 if all are idle, 3 if some are not
    Wait {
        run: String,
        /// Give up, with status 1, after this long [default: a day]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<f64>,
    },
    /// Open the run's tmux session, or one lane's window
    Attach { run: String, lane: Option<String> },
    /// Follow one run, or all, on a live dashboard
    Watch { run: Option<String> },
    /// Queue a follow-up for the agents
    Send {
        run: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Only this lane; repeat for more
        #[arg(long = "lane", value_name = "LANE")]
        lanes: Vec<String>,
    },
    /// Print a lane's folder
    Path { run: String, lane: String },
    /// Run a command in every lane
    Exec {
        run: String,
        /// Only this lane; repeat for more
        #[arg(long = "lane", value_name = "LANE")]
        lanes: Vec<String>,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// End the agents and what they started; the work stays
    Stop { run: String },
    /// Reopen stopped lanes on their conversations, and try failed ones again
    Resume { run: String },
    /// Show a lane's work against the base, or the way from it to another lane
    Diff {
        run: String,
        lane: String,
        other: Option<String>,
        /// Only the files, and how many lines changed in each
        #[arg(long)]
        stat: bool,
    },
    /// Check the lanes, rank them and say why
    Compare(Compare),
    /// Merge a lane's work into your checkout, as uncommitted changes
    Pick(PickFlags),
    /// Take the last pick back, and keep what you have edited since
    Undo {
        run: String,
        /// Write conflict markers instead of refusing
        #[arg(long)]
        conflicts: bool,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Snapshot the lanes, then remove their windows, worktrees and branches
    Clean { run: String },
    /// Bring back the newest cleaned run of that name
    Restore { run: String },
    /// Discard, for good, what clean kept
    Prune {
        /// Only runs cleaned at least this long ago
        #[arg(long, value_name = "DAYS")]
        older_than: f64,
    },
    /// Show how each model has done in this repository
    Stats {
        /// In every repository
        #[arg(long)]
        all: bool,
    },
    /// Check git, tmux, opencode, the data folder and the settings
    Doctor,
    /// Print a completion script
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct Launch {
    /// A name for the run, its tmux session and its branches
    pub run: String,
    /// A model, as `opencode models` lists it; repeat for each
    #[arg(short, long = "model", value_name = "ID")]
    pub models: Vec<String>,
    /// The task that every lane starts on
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Read the task from FILE, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "prompt", value_hint = ValueHint::FilePath)]
    pub prompt_file: Option<PathBuf>,
    /// Lanes for each model
    #[arg(long, value_name = "N")]
    pub samples: Option<u32>,
    /// The revision to start from [default: HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Start the lanes with your uncommitted work
    #[arg(long)]
    pub include_changes: bool,
    /// Leave it behind, whatever the settings say
    #[arg(long, conflicts_with = "include_changes")]
    pub no_include_changes: bool,
    /// A list of models from the settings
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// The opencode agent
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Approve whatever a lane asks for, unless your permissions deny it
    #[arg(long)]
    pub auto_approve: bool,
    /// Let lanes ask, whatever the settings say
    #[arg(long, conflicts_with = "auto_approve")]
    pub no_auto_approve: bool,
    /// Check everything and show the plan, but make nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Open the tmux session afterwards
    #[arg(long, conflicts_with_all = ["dry_run", "json"])]
    pub attach: bool,
}

#[derive(Args)]
pub struct Compare {
    pub run: String,
    /// A shell command that succeeds on good code [default: `check` in the settings]
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// A model that orders the lanes which the checks leave tied
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Checks to run at once [default: one for each processor, up to 4]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<usize>,
    /// The time that one check may take [default: `checkTimeout` in the settings, or 600]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Ignore the results of earlier comparisons
    #[arg(long)]
    pub rerun: bool,
    /// Also write the comparison as one page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub struct PickFlags {
    pub run: String,
    pub lane: String,
    /// Make a branch of the work, and leave your checkout alone
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Write conflict markers instead of refusing
    #[arg(long, conflicts_with = "branch")]
    pub conflicts: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Only the changes in these paths
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}
