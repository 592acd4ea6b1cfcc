//! The command-line door: parses arguments, calls one operation, prints its result.

mod args;
mod console;
mod convert;
mod input;
mod watch;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Launch, Shell, Verb};
use self::console::{Console, write_line};
use crate::call::{Call, Envelope};
use crate::error::{At, Problem, Result};
use crate::exec::{Cancel, Context};
use crate::host::{Env, Host};
use crate::ops;
use crate::ops::RunArgs;
use crate::ops::diff::DiffArgs;
use crate::ops::exec::ExecArgs;
use crate::ops::launch::Launched;
use crate::ops::pick::UndoArgs;
use crate::ops::prune::PruneArgs;
use crate::ops::send::SendArgs;
use crate::ops::stats::StatsArgs;
use crate::ops::visit::LaneArgs;
use crate::ops::wait::WaitArgs;
use crate::render::figures::labelled;
use crate::render::{Render, html};
use crate::text::printable;

/// Returns the exit status. `arguments` leaves out the program's name.
pub fn main(arguments: Vec<String>, cwd: PathBuf, env: Env, cancel: Cancel) -> u8 {
    let cli = match Cli::try_parse_from(["multi-model".to_owned()].iter().chain(&arguments)) {
        Ok(cli) => cli,
        Err(error) => return usage(&error, arguments.iter().any(|argument| argument == "--json")),
    };
    let console = Console::new(cli.json);
    let cwd = cwd.join(cli.directory.unwrap_or_default());
    match cwd.canonicalize().at("enter", &cwd) {
        Ok(cwd) => Door { host: Host::new(cwd, env), cancel, console, verbose: cli.verbose }.open(cli.verb),
        Err(error) => console.finish(&Envelope::failure(error.into())),
    }
}

/// Help and the version come this way too.
fn usage(error: &clap::Error, json: bool) -> u8 {
    let message = printable(error.render().to_string().trim_end());
    if !error.use_stderr() {
        write_line(io::stdout(), &message);
        return 0;
    }
    if json {
        Console::new(json).finish(&Envelope::failure(Problem { code: "usage".into(), message, hint: None }));
    } else {
        write_line(io::stderr(), &message);
    }
    2
}

struct Door {
    host: Host,
    cancel: Cancel,
    console: Console,
    verbose: bool,
}

impl Door {
    fn open(&self, verb: Verb) -> u8 {
        match verb {
            Verb::Launch(launch) => self.launch(launch),
            Verb::List => self.run(ops::status::list),
            Verb::Status { run } => self.run(|cx| ops::status::status(cx, RunArgs { run })),
            Verb::Wait { run, timeout } => self.run(|cx| ops::wait::wait(cx, WaitArgs { run, timeout })),
            Verb::Attach { run, lane } => self.attach(&run, lane.as_deref()),
            Verb::Send { run, text, lanes } => {
                self.run(|cx| ops::send::send(cx, SendArgs { run, text, lanes: Some(lanes) }))
            }
            Verb::Path { run, lane } => self.run(|cx| ops::visit::path(cx, LaneArgs { run, lane })),
            Verb::Exec { run, lanes, command } => self.exec(ExecArgs { run, command, lanes: Some(lanes) }),
            Verb::Stop { run } => self.run(|cx| ops::stop::stop(cx, RunArgs { run })),
            Verb::Resume { run } => self.run(|cx| ops::resume::resume(cx, RunArgs { run })),
            Verb::Diff { run, lane, other, stat } => {
                self.diff(DiffArgs { run, lane, other, stat: Some(stat) })
            }
            Verb::Compare(flags) => self.run(|cx| ops::compare::compare(cx, flags.into(), html::page)),
            Verb::Pick(flags) => self.run(|cx| ops::pick::pick(cx, flags.into())),
            Verb::Undo { run, conflicts, dry_run } => self.run(|cx| {
                ops::pick::undo(cx, UndoArgs { run, conflicts: Some(conflicts), dry_run: Some(dry_run) })
            }),
            Verb::Watch { run } => self.run(|cx| watch::watch(cx, run).map(|()| Text::default())),
            Verb::Stats { all } => self.run(|cx| ops::stats::stats(cx, StatsArgs { all: Some(all) })),
            Verb::Clean { run } => self.run(|cx| ops::clean::clean(cx, RunArgs { run })),
            Verb::Restore { run } => self.run(|cx| ops::restore::restore(cx, RunArgs { run })),
            Verb::Prune { older_than } => self.run(|cx| ops::prune::prune(cx, PruneArgs { older_than })),
            Verb::Doctor => self.run(ops::doctor::doctor),
            Verb::Completions { shell } => self.run(|_| Ok(completions(shell))),
        }
    }

    fn run<R: Render>(&self, operation: impl FnOnce(&Context) -> Result<R>) -> u8 {
        let (for_commands, for_progress, verbose) =
            (self.console.clone(), self.console.clone(), self.verbose);
        let call = Call {
            host: self.host.clone(),
            cancel: self.cancel.clone(),
            width: console::width(&self.host),
            script: None,
            on_command: Box::new(move |entry| {
                if verbose {
                    for_commands.command(entry);
                }
            }),
            on_progress: Box::new(move |progress| for_progress.progress(&progress.message)),
        };
        self.console.finish(&call.run(operation))
    }

    fn launch(&self, flags: Launch) -> u8 {
        let (attach, mut name) = (flags.attach, None);
        let status = self.run(|cx| {
            let launched: Launched = ops::launch::launch(cx, flags.into_args(cx)?)?;
            name = Some(launched.run.name.clone());
            Ok(launched)
        });
        match name.filter(|_| attach && status != 1) {
            Some(name) if self.attach(&name, None) != 0 => 3,
            _ => status,
        }
    }

    fn attach(&self, run: &str, lane: Option<&str>) -> u8 {
        self.run(|cx| ops::visit::attach(cx, run, lane).map(|()| Text::default()))
    }

    fn diff(&self, args: DiffArgs) -> u8 {
        if self.console.json {
            return self.run(|cx| ops::diff::diff(cx, args));
        }
        self.run(|cx| ops::diff::show(cx, args, io::stdout().is_terminal()).map(|()| Text::default()))
    }

    /// Lines are printed as they come. A reader that goes away ends the commands, as in any pipeline.
    fn exec(&self, args: ExecArgs) -> u8 {
        let print = |lane: &str, line: &str| {
            if !write_line(io::stdout(), &printable(&labelled(lane, line))) {
                self.cancel.cancel();
            }
        };
        self.run(|cx| ops::exec::exec(cx, args, (!self.console.json).then_some(&print)))
    }
}

/// A result with no data behind it.
#[derive(Default, serde::Serialize)]
struct Text(String);

impl Render for Text {
    fn text(&self, _: usize) -> String {
        self.0.clone()
    }
}

fn completions(shell: Shell) -> Text {
    let shell = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "multi-model", &mut script);
    Text(String::from_utf8_lossy(&script).into_owned())
}
