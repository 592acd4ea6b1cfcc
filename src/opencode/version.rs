//! Which opencode is on `PATH`.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files;
use crate::store::Store;

pub struct Version {
    pub major: u8,
    pub text: String,
}

impl Version {
    /// Whether agents run in a service, and not in their windows.
    pub fn has_service(&self) -> bool {
        self.major == 2
    }
}

/// Refuses an opencode that cannot run lanes.
pub fn usable_version(cx: &Context, program: &Path) -> Result<Version> {
    let version = version(cx, program)?;
    if version.has_service() {
        super::service::Service(cx).require_enabled()?;
    }
    Ok(version)
}

/// opencode 1 takes most of a second to say, so the answer is kept for as long as the file is the same.
fn version(cx: &Context, program: &Path) -> Result<Version> {
    let cache = Store::of(&cx.host)?.root().join(".opencode-version");
    let identity = identity(program);
    if let Some((known, text)) = files::read_json::<(String, String)>(&cache)
        && identity.as_ref() == Some(&known)
    {
        return parse(&text);
    }
    let answer =
        cx.run(Command::new("opencode").arg("--version"))?.or_fail("ask opencode for its version")?;
    let version = parse(&answer.text())?;
    if let Some(identity) = identity {
        let _ = files::write_json(&cache, &(identity, &version.text));
    }
    Ok(version)
}

/// `None` for a script or a version manager's shim, which stays the same while its answer changes.
fn identity(program: &Path) -> Option<String> {
    let program = program.canonicalize().ok()?;
    let mut file = std::fs::File::open(&program).ok()?;
    let mut start = [0; 2];
    file.read_exact(&mut start).ok()?;
    let found = file.metadata().ok()?;
    let is_opencode = &start != b"#!" && program.file_stem()? == "opencode" && found.len() > 50 << 20;
    is_opencode.then(|| format!("{} {} {} {}", program.display(), found.ino(), found.len(), found.mtime()))
}

fn parse(answer: &str) -> Result<Version> {
    let text = answer.split_whitespace().last().unwrap_or("").trim_start_matches('v');
    match text.split_once('.').and_then(|(major, _)| major.parse().ok()) {
        Some(major) if super::for_major(major).is_ok() => Ok(Version { major, text: text.to_owned() }),
        _ => Err(Error::UnsupportedOpencode(answer.trim().to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_known_majors_are_accepted() {
        let majors = ["1.19.5\n", "opencode v2.2.5", "opencode v3.0.0", "local", ""]
            .map(|text| parse(text).ok().map(|v| v.major));
        assert_eq!(majors, [Some(1), Some(2), None, None, None]);
    }
}
