//! The sandbox on Linux. A command sees a git folder of its own, with the real one's parts mounted in it.
//! So an installer can set hooks and settings, and a hook can stash, and none of that reaches the user.

use std::path::{Path, PathBuf};

use super::Limits;
use crate::error::Result;
use crate::files;
use crate::text::quote_path;

/// Here root's files seem to be nobody's, and ssh refuses to include such a file. It gets copies.
const SSH_SETTINGS: &str = "/etc/ssh/ssh_config.d";
/// git does not see the user's stash from here, so it must not collect garbage.
const OWN_SETTINGS: &str =
    "\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n[extensions]\n\tpreciousObjects = true\n";

/// The command gets the real stderr back, so what is left on the other is bubblewrap's alone.
const COMMAND: &str = r#"set -- -- /bin/sh -c 'exec "$@" 2>&8 8>&-' sh "$@""#;
/// git replaces its files by renaming, and one that is replaced while it is being mounted fails the mount.
/// The command has not begun by then, so it is safe to try again.
const ATTEMPTS: &str = r#"for mm_attempt in 1 2 3 4 5 6 7 8; do
  { mm_trouble=$(exec "$@" 2>&1 >&9 9>&-); } 8>&2 9>&1
  mm_status=$?
  case $mm_trouble in "bwrap: Can't "*) ;; *) break ;; esac
done
[ -z "$mm_trouble" ] || printf '%s\n' "$mm_trouble" >&2
exit "$mm_status"
"#;

/// A later mount covers an earlier one.
enum Mount {
    ReadOnly(PathBuf),
    Writable(PathBuf),
    Replaced {
        path: PathBuf,
        by: PathBuf,
    },
    /// Each entry of a folder as it is when a command starts, but for git's locks and the paths in `but`.
    ReadOnlyEntries {
        of: PathBuf,
        but: Vec<PathBuf>,
    },
}

pub(super) fn own_git_dir(folder: &Path) -> PathBuf {
    folder.join("git")
}

/// What the script needs is put in `folder`.
pub(super) fn script(program: &Path, limits: &Limits, folder: &Path) -> Result<String> {
    let git = |name: &str| limits.git_dir.join(name);
    let entries = |of: &str, but: &[&str]| Mount::ReadOnlyEntries {
        of: git(of),
        but: but.iter().map(|name| git(name)).collect(),
    };
    fill_git_dir(&limits.git_dir, &own_git_dir(folder))?;

    let mut mounts: Vec<_> = limits.read_only.iter().cloned().map(Mount::ReadOnly).collect();
    mounts.push(Mount::Replaced { path: limits.git_dir.clone(), by: own_git_dir(folder) });
    mounts.push(entries("", &["config", "hooks", "refs", "logs"]));
    mounts.push(entries("refs", &["refs/stash"]));
    mounts.push(Mount::ReadOnly(git("logs/refs/heads")));
    mounts.extend(limits.writable.iter().cloned().map(Mount::Writable));
    for file in &limits.branch {
        let of = file.with_file_name("");
        mounts.push(Mount::Writable(of.clone()));
        mounts.push(Mount::ReadOnlyEntries { of, but: vec![file.clone()] });
    }
    if copy_contents(SSH_SETTINGS.as_ref(), &folder.join("ssh"))? {
        mounts.push(Mount::Replaced { path: SSH_SETTINGS.into(), by: folder.join("ssh") });
    }

    // Each line puts its mounts in front of the arguments, so they are written from the last to the first.
    let lines: String = mounts.iter().rev().map(line).collect();
    Ok(format!("{COMMAND}\n{lines}set -- {} --dev-bind / / \"$@\"\n{ATTEMPTS}", quote_path(program)))
}

fn line(mount: &Mount) -> String {
    let bind = |flag, from, to| format!("set -- {flag} {} {} \"$@\"\n", quote_path(from), quote_path(to));
    match mount {
        Mount::ReadOnly(path) => bind("--ro-bind-try", path, path),
        Mount::Writable(path) => bind("--bind-try", path, path),
        Mount::Replaced { path, by } => bind("--bind", by, path),
        Mount::ReadOnlyEntries { of, but } => format!(
            "for f in {}*; do case $f in *.lock|{}) ;; *) set -- --ro-bind-try \"$f\" \"$f\" \"$@\" ;; esac; done\n",
            quote_path(of.join("")),
            Vec::from_iter(but.iter().map(quote_path)).join("|"),
        ),
    }
}

/// Once only, so that what set-up installs there is still there when the lane is resumed.
fn fill_git_dir(real: &Path, own: &Path) -> Result<()> {
    if own.join("config").exists() {
        return Ok(());
    }
    for folder in ["hooks", "refs", "logs/refs"] {
        files::remove(&own.join(folder))?;
        files::create_folder(&own.join(folder))?;
    }
    for hook in files::list(&real.join("hooks"))? {
        if hook.extension().is_none_or(|ending| ending != "sample") {
            files::copy(&hook, &own.join("hooks").join(hook.file_name().unwrap_or_default()))?;
        }
    }
    let settings = std::fs::read(real.join("config")).unwrap_or_default();
    files::write(&own.join("config"), [&settings, OWN_SETTINGS.as_bytes()].concat())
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
