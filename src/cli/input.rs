//! What the command reads: a prompt, and a choice of models.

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

/// By number, or by a name that is expanded as any other.
pub fn choose_models(cx: &Context, models: &[String]) -> Result<Vec<String>> {
    let list =
        models.iter().zip(1..).map(|(model, number)| format!("{number:>4}  {model}\n")).collect::<String>();
    write_line(
        io::stderr(),
        &printable(&format!("{list}Which models should race? Type their numbers or names:")),
    );
    let line = awaited(cx, std::thread::spawn(|| io::stdin().lines().next().transpose()))?
        .at("read", "the terminal")?;
    let model = |word: &str| {
        word.parse()
            .ok()
            .and_then(|number: usize| models.get(number.checked_sub(1)?))
            .map_or(word.into(), Clone::clone)
    };
    Ok(line.unwrap_or_default().split([' ', ',', '\t']).filter(|word| !word.is_empty()).map(model).collect())
}

fn awaited<T>(cx: &Context, reader: JoinHandle<T>) -> Result<T> {
    while !reader.is_finished() {
        cx.sleep(Duration::from_millis(1))?;
    }
    reader.join().map_err(|panic| crate::call::internal(&*panic))
}
