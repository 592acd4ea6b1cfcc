//! `exec`: one command in every lane at once.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Problem, Result};
use crate::exec::{Command, Context};
use crate::lane::worktree;
use crate::names::LaneName;
use crate::store::{Lane, Store};

const TIME_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub struct ExecArgs {
    pub run: String,
    /// A program and its arguments; no shell reads them.
    pub command: Vec<String>,
    /// All of them by default.
    pub lanes: Option<Vec<String>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Executed {
    pub lanes: Vec<Execution>,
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
    let run = Store::of(&cx.host)?.find(&args.run)?;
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
    let command = Command::new(program).args(arguments).cwd(lane.path());
    let command = command.envs(lane.variables()).time_limit(TIME_LIMIT);
    let (ended, output) = match (worktree(cx, lane), on_line) {
        (Err(error), _) => (Err(error), String::new()),
        (_, None) => cx.run_clipped(command),
        (_, Some(on_line)) => {
            let pass_on = |line: &str| on_line(&lane.name, line.trim_end_matches(['\r', '\n']));
            (cx.run_lines(command, pass_on), String::new())
        }
    };
    let code = ended.as_ref().ok().map(|output| output.code);
    let error = ended.and_then(|output| output.or_fail(format!("run {program}"))).err().map(Problem::from);
    Execution { name: lane.name.clone(), code, output, error }
}
