//! `exec`: one command in every lane at once.

use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::lane::worktree;
use crate::error::{Error, Problem, Result};
use crate::exec::{Clip, Command, Context, Io};
use crate::names::LaneName;
use crate::store::{Lane, Store};

const TIME_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_LINE: usize = 1 << 16;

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
    let (clip, unfinished) = (Mutex::new(Clip::default()), Mutex::new(Vec::new()));
    let sink = |bytes: &[u8]| {
        let Some(on_line) = on_line else { return clip.lock().push(bytes) };
        let mut line = unfinished.lock();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend(piece);
            if line.ends_with(b"\n") || line.len() > LONGEST_LINE {
                on_line(
                    &lane.name,
                    String::from_utf8_lossy(&std::mem::take(&mut *line)).trim_end_matches(['\r', '\n']),
                );
            }
        }
    };
    let command = Command::new(program).args(arguments).cwd(lane.path()).envs(lane.variables());
    let ended = worktree(cx, lane).and_then(|_| cx.run(command.io(Io::Stream(&sink)).time_limit(TIME_LIMIT)));
    if !unfinished.lock().is_empty() {
        sink(b"\n");
    }
    let code = ended.as_ref().ok().map(|output| output.code);
    let error = ended.and_then(|output| output.or_fail(format!("run {program}"))).err().map(Problem::from);
    Execution { name: lane.name.clone(), code, output: clip.into_inner().into_text(), error }
}
