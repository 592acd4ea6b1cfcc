//! `exec`: one command in every lane at once.

use std::time::Duration;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::{Completion, Conclusion};
use super::runs::Runs;
use crate::error::{Error, Problem, Result};
use crate::exec::{Command, Context};
use crate::lane::{Worktree, worktree};
use crate::names::LaneName;
use crate::store::Lane;

const TIME_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ExecArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// A program and its arguments; no shell reads them
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Executed {
    pub lanes: Vec<Execution>,
}

impl Conclusion for Executed {
    fn completion(&self) -> Completion {
        Completion::of_lanes(self.lanes.iter().map(|lane| &lane.error))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Execution {
    pub name: LaneName,
    pub code: Option<i32>,
    /// Both streams; of long output, the beginning and the end.
    pub output: String,
    pub error: Option<Problem>,
}

/// Takes a lane's name and one line of its output.
pub type OnLine<'a> = &'a (dyn Fn(&str, &str) + Sync);

/// Output goes to `on_line` if there is one, and otherwise into the result.
pub fn exec(cx: &Context, args: ExecArgs, on_line: Option<OnLine>) -> Result<Executed> {
    let Some((program, arguments)) = args.command.split_first() else {
        return Err(Error::BadArgument {
            what: "The command",
            problem: "is empty".into(),
            hint: "Name a program to run.",
        });
    };
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let chosen = run.select(&args.lanes.unwrap_or_default())?;
    let lanes = cx.parallel(chosen.len(), chosen, |cx, lane| run_in(cx, lane, program, arguments, on_line));
    cx.check_cancelled()?;
    Ok(Executed { lanes })
}

fn run_in(
    cx: &Context,
    lane: Lane,
    program: &str,
    arguments: &[String],
    on_line: Option<OnLine>,
) -> Execution {
    let command = worktree(lane).and_then(|_| Worktree::of(lane).environment(&cx.host)).map(|env| {
        let command = Command::new(program).args(arguments).cwd(lane.folder());
        command.envs(env).envs(lane.variables()).time_limit(TIME_LIMIT)
    });
    let (ended, output) = match (command, on_line) {
        (Err(error), _) => (Err(error), String::new()),
        (Ok(command), None) => cx.run_clipped(command),
        (Ok(command), Some(on_line)) => {
            let pass_on = |line: &str| on_line(&lane.name, line.trim_end_matches(['\r', '\n']));
            (cx.run_lines(command, pass_on), String::new())
        }
    };
    let code = ended.as_ref().ok().map(|output| output.code);
    let error = ended.and_then(|output| output.or_fail(format!("run {program}"))).err().map(Problem::from);
    Execution { name: lane.name.clone(), code, output, error }
}
