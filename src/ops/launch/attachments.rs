//! The files that go with a task. The run keeps copies, so that a lane that starts later gets the same.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::files;
use crate::store::{Attachment, Run};

/// In bytes, for all of them together. Providers refuse a request much larger.
const LIMIT: u64 = 20 << 20;
const TAKEN: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

#[derive(Default)]
pub(super) struct Attached {
    pub list: Vec<Attachment>,
    contents: Vec<Vec<u8>>,
}

impl Attached {
    pub fn read(cx: &Context, given: &[PathBuf]) -> Result<Self> {
        let mut attached = Self::default();
        let mut room = LIMIT;
        for (index, path) in given.iter().enumerate() {
            let file = cx.host.cwd.join(path);
            let size = file.metadata().at("attach", path)?.len();
            let too_large = || Error::Limit { what: "What is attached".into(), limit: "20 MiB" };
            room = room.checked_sub(size).ok_or_else(too_large)?;
            let mut content = Vec::new();
            files::open_plain(&file, LIMIT)
                .and_then(|mut file| file.read_to_end(&mut content))
                .at("attach", path)?;

            // A full path would lead an agent to the user's own copy.
            let base_name = Path::new(file.file_name().unwrap_or_default());
            let name = file.strip_prefix(&cx.host.cwd).unwrap_or(base_name).display().to_string();
            let mime = mime_of(&content).ok_or_else(|| Error::BadArgument {
                what: "The file",
                problem: format!("{} is of no kind that a model takes", path.display()),
                hint: "Attach PNG, JPEG, GIF, WebP, PDF or UTF-8 text.",
            })?;
            let file = Path::new("attached").join(index.to_string()).join(base_name);
            attached.list.push(Attachment { file, name, mime: mime.into() });
            attached.contents.push(content);
        }
        Ok(attached)
    }

    pub fn store(&self, run: &Run) -> Result<()> {
        for (Attachment { file, .. }, content) in run.attached().iter().zip(&self.contents) {
            files::create_folder(&file.with_file_name(""))?;
            files::write(file, content)?;
        }
        Ok(())
    }
}

fn mime_of(content: &[u8]) -> Option<&'static str> {
    match infer::get(content).map(|kind| kind.mime_type()) {
        Some(mime) if TAKEN.contains(&mime) => Some(mime),
        _ => str::from_utf8(content).is_ok_and(|text| !text.contains('\0')).then_some("text/plain"),
    }
}
