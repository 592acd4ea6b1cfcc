//! The command-line door: parses arguments, calls one operation, prints its result.

mod args;
mod console;
mod help;
mod input;
mod questions;
mod watch;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, LaunchFlags, Request, Shell};
use self::console::{Console, write_line};
use crate::call::{Call, Envelope, Product, Verb};
use crate::error::{At, Problem, Result};
use crate::exec::{Asker, Cancel, Context};
use crate::host::{Env, Host};
use crate::ops;
use crate::ops::exec::ExecArgs;
use crate::ops::outcome::Conclusion;
use crate::ops::visit::LaneArgs;
use crate::render::Render;
use crate::render::compare::raced;
use crate::render::figures::labelled;
use crate::text::printable;

/// Returns the exit status. `arguments` leaves out the program's name.
pub fn main(arguments: Vec<String>, cwd: PathBuf, env: Env, cancel: Cancel) -> u8 {
    let lists_all =
        matches!(&arguments[..], [help, all] if ["help", "--help"].contains(&&**help) && all == "--all");
    let arguments = if lists_all { vec!["--help".into()] } else { arguments };
    let matches = help::with_pages(Cli::command(), lists_all)
        .try_get_matches_from(["multi-model".to_owned()].iter().chain(&arguments));
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return usage(&error, arguments.iter().any(|argument| argument == "--json")),
    };
    let console = Console::new(cli.json);
    let cwd = cwd.join(cli.directory.unwrap_or_default());
    match cwd.canonicalize().at("enter", &cwd) {
        Ok(cwd) => {
            let mut host = Host::new(cwd, env);
            host.has_streams = !cli.json;
            Door { host, cancel, console, verbose: cli.verbose }.open(cli.request)
        }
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
    fn open(&self, request: Request) -> u8 {
        match request {
            Request::Launch(flags) => self.launch(flags),
            Request::Race(flags) => self.run(|cx| {
                let finished = ops::race::race(cx, flags.into_args());
                if cx.check_cancelled().is_ok() {
                    console::notify("The race has ended");
                }
                let raced = raced(cx, finished?)?;
                Ok(Box::new(questions::settle(cx, raced)?))
            }),
            Request::Verb(Verb::Exec(args)) if !self.console.json => self.exec(args),
            Request::Verb(Verb::Diff(args)) if !self.console.json => {
                self.interact(|cx| ops::diff::show(cx, args, io::stdout().is_terminal()))
            }
            Request::Verb(Verb::Revise(args)) => self.run(|cx| questions::revise_and_follow(cx, args)),
            Request::Verb(verb) => self.run(|cx| verb.run(cx)),
            Request::Attach(args) => self.interact(|cx| ops::visit::attach(cx, args)),
            Request::Watch(args) => self.interact(|cx| watch::watch(cx, args.run)),
            Request::Completions { shell } => self.run(|_| Ok(Box::new(completions(shell)))),
        }
    }

    /// For what uses the terminal itself, and leaves nothing to print.
    fn interact(&self, operation: impl FnOnce(&Context) -> Result<()>) -> u8 {
        self.run(|cx| operation(cx).map(|()| Box::new(Text::default()) as _))
    }

    fn run(&self, operation: impl FnOnce(&Context) -> Result<Box<dyn Product>>) -> u8 {
        let for_commands = self.console.clone();
        let for_progress = self.console.clone();
        let verbose = self.verbose;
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
            on_progress: Box::new(move |progress| for_progress.progress(&progress)),
        };
        let has_user = io::stdin().is_terminal() && io::stderr().is_terminal() && !self.console.json;
        let console = self.console.clone();
        let ask = move |cx: &Context, question: &str| console.suspended(|| input::ask(cx, question));
        self.console.finish(&call.run(|cx| operation(&cx.asking(has_user.then(|| Arc::new(ask) as Asker)))))
    }

    fn launch(&self, flags: LaunchFlags) -> u8 {
        let wants_attach = flags.attach;
        let launch = if flags.run.is_some() { ops::launch::launch } else { ops::launch::launch_unnamed };
        let mut run = None;
        let status = self.run(|cx| {
            let launched = launch(cx, flags.into_args(cx)?)?;
            run = Some(launched.run.name.to_string());
            Ok(Box::new(launched))
        });
        if !wants_attach || status == 1 {
            return status;
        }
        let attached = self.interact(|cx| ops::visit::attach(cx, LaneArgs { run, lane: None }));
        if attached == 0 { status } else { 3 }
    }

    /// Lines are printed as they come. A reader that goes away ends the commands, as in any pipeline.
    fn exec(&self, args: ExecArgs) -> u8 {
        let print = |lane: &str, line: &str| {
            if !write_line(io::stdout(), &printable(&labelled(lane, line))) {
                self.cancel.cancel();
            }
        };
        self.run(|cx| Ok(Box::new(ops::exec::exec(cx, args, Some(&print))?)))
    }
}

/// A result with no data behind it.
#[derive(Default, serde::Serialize)]
struct Text(String);

impl Conclusion for Text {}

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
