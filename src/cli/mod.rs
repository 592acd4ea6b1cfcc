//! The command-line door: parses arguments, calls one operation, prints its result.

mod args;
mod console;
mod input;

use std::io;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Launch, Shell, Verb};
use self::console::{Console, write_line};
use crate::call::{Call, Envelope};
use crate::error::{At, Problem, Result};
use crate::exec::{Cancel, Context};
use crate::host::{Env, Host};
use crate::ops;
use crate::ops::launch::{LaunchArgs, Launched};
use crate::render::Report;
use crate::text::printable;
use crate::tmux::Tmux;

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
            Verb::Doctor => self.run(ops::doctor::doctor),
            Verb::Completions { shell } => self.run(|_| Ok(completions(shell))),
        }
    }

    fn run<R: Report>(&self, operation: impl FnOnce(&Context) -> Result<R>) -> u8 {
        let (for_commands, for_progress, verbose) =
            (self.console.clone(), self.console.clone(), self.verbose);
        let call = Call {
            host: self.host.clone(),
            cancel: self.cancel.clone(),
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
            let launched: Launched = ops::launch::launch(cx, flags.into_args(cx)?, None)?;
            name = Some(launched.run.name.clone());
            Ok(launched)
        });
        match name.filter(|_| attach && status != 1) {
            Some(name) if self.run(|cx| Tmux::new(cx, None).attach(&name).map(|()| Text::default())) != 0 => {
                3
            }
            _ => status,
        }
    }
}

impl Launch {
    fn into_args(self, cx: &Context) -> Result<LaunchArgs> {
        let switch = |on: bool, off: bool| (on || off).then_some(on);
        let from_file = self.prompt_file.map(|file| input::read_prompt(cx, &file)).transpose()?;
        Ok(LaunchArgs {
            session_name: self.run,
            models: Some(self.models),
            prompt: self.prompt.or(from_file),
            samples: self.samples.map(f64::from),
            base: self.base,
            include_changes: switch(self.include_changes, self.no_include_changes),
            preset: self.preset,
            agent: self.agent,
            auto_approve: switch(self.auto_approve, self.no_auto_approve),
            dry_run: Some(self.dry_run),
        })
    }
}

/// A result with no data behind it.
#[derive(Default, serde::Serialize)]
struct Text(String);

impl Report for Text {
    fn text(&self) -> String {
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
