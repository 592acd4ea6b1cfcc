//! What the command reads: a prompt, and replies to its questions.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Duration;

use super::console::write_line;
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::plan::{MAX_PROMPT_BYTES, check_prompt};
use crate::text::printable;

/// Reads no further than the limit, and on a thread, so that Ctrl-C works while input is awaited.
pub fn read_prompt(cx: &Context, name: &Path) -> Result<String> {
    let path = (name != "-").then(|| cx.host.cwd.join(name));
    let reader = std::thread::spawn(move || {
        let source: Box<dyn Read> =
            if let Some(path) = path { Box::new(File::open(path)?) } else { Box::new(io::stdin()) };
        let mut bytes = Vec::new();
        source.take(MAX_PROMPT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = awaited(cx, reader)?.at("read the prompt file", name)?;
    if bytes.len() > MAX_PROMPT_BYTES {
        check_prompt(&String::from_utf8_lossy(&bytes))?;
    }
    String::from_utf8(bytes).map_err(|_| Error::BadArgument {
        what: "The prompt file",
        problem: format!("{} is not UTF-8 text", name.display()),
        hint: "Save it as UTF-8.",
    })
}

/// The line that the user types in reply; empty at the end of input.
pub fn ask(cx: &Context, question: &str) -> Result<String> {
    write_line(io::stderr(), &printable(question));
    let line = awaited(cx, std::thread::spawn(|| io::stdin().lines().next().transpose()))?;
    Ok(line.at("read", "the terminal")?.unwrap_or_default().trim().to_owned())
}

fn awaited<T>(cx: &Context, reader: JoinHandle<T>) -> Result<T> {
    while !reader.is_finished() {
        cx.sleep(Duration::from_millis(1))?;
    }
    reader.join().map_err(|panic| crate::call::internal(&*panic))
}
