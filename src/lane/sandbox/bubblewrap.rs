//! The sandbox on Linux, where a path can be made read-only or be replaced by another.

use std::path::Path;

use super::Limits;
use crate::error::Result;
use crate::files;
use crate::text::quote_path;

const AROUND: &str = include_str!("around.sh");
/// Here root's files seem to be nobody's, and ssh refuses to include such a file. It gets copies.
const SSH_SETTINGS: &str = "/etc/ssh/ssh_config.d";

/// What the script needs is put in `folder`.
pub(super) fn script(program: &Path, limits: &Limits, folder: &Path) -> Result<String> {
    // A later mount covers an earlier one.
    let mut mounts = Vec::new();
    let mut mount = |flag, from: &Path, to: &Path| {
        mounts.push(format!("{flag} {} {}", quote_path(from), quote_path(to)));
    };
    limits.read_only.iter().for_each(|path| mount("--ro-bind-try", path, path));
    if let Some((real, own)) = &limits.replaced {
        mount("--bind", own, real);
    }
    limits.lent.iter().for_each(|path| mount("--ro-bind-try", path, path));
    limits.writable.iter().for_each(|path| mount("--bind-try", path, path));
    let ssh = folder.join("ssh");
    if copy_contents(SSH_SETTINGS.as_ref(), &ssh)? {
        mount("--bind", &ssh, SSH_SETTINGS.as_ref());
    }
    let mounts = mounts.join(" \\\n  ");
    Ok(format!("set -- {} --dev-bind / / \\\n  {mounts} -- \"$@\"\n{AROUND}", quote_path(program)))
}

/// Says whether there were any that could be read.
fn copy_contents(from: &Path, to: &Path) -> Result<bool> {
    for file in files::list(from).unwrap_or_default() {
        if let Ok(content) = std::fs::read(&file) {
            files::create_folder(to)?;
            files::write(&to.join(file.file_name().unwrap_or_default()), content)?;
        }
    }
    Ok(to.exists())
}
