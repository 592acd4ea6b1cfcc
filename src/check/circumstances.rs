//! All that a check's result depends on besides its tree, and the ignored files that it may need.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::host::Env;
use crate::store::Run;
use crate::{digest, files};

/// What differs between two terminals of one user, or between a terminal and opencode.
static OF_THE_CALLER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        "^(_$|PWD$|OLDPWD$|SHLVL$|SHELL$|COLUMNS$|LINES$|PS[0-4]$|AGENT$|WINDOWID$|INIT_CWD$|GPG_TTY$|STY$|",
        "TERM|COLORTERM|COLORFGBG|TMUX|SSH_|ITERM_|KITTY_|WEZTERM_|ALACRITTY_|GHOSTTY_|VSCODE_|WT_|ZELLIJ|KONSOLE_|",
        "GNOME_TERMINAL|XDG_SESSION|STARSHIP_|ATUIN_|DIRENV_|__MISE_|OPENCODE|OTUI_|OPENTUI_|MULTI_MODEL_|",
        "npm_(command|execpath|lifecycle_|package_|node_))"
    ))
    .expect("the pattern is valid")
});

/// Stands for the variables that a check could read, and for the files that are copied in for it.
pub(super) fn of(env: &Env, checkout: &Path, copied: &[PathBuf]) -> String {
    let variables: Vec<_> = env.iter().filter(|(name, _)| !OF_THE_CALLER.is_match(name)).collect();
    digest::of(&(variables, stamps(checkout, copied)))
}

pub(super) fn stamps(checkout: &Path, files: &[PathBuf]) -> String {
    let stamp = |file: &PathBuf| {
        let found = checkout.join(file).metadata().ok()?;
        Some((file.to_string_lossy().into_owned(), found.len(), found.mtime(), found.mtime_nsec()))
    };
    digest::of(&Vec::from_iter(files.iter().map(stamp)))
}

/// The checkout's ignored files that no workplace gets, and that are neither packages, a build nor a cache.
pub(super) fn left_behind(cx: &Context, run: &Run, copied: &[PathBuf]) -> Result<Vec<PathBuf>> {
    const MOST_IN_A_FOLDER: usize = 200;
    const MOST_FILES: usize = 2000;
    const LARGEST_FILE: u64 = 16 << 20;
    const BUILT: [&str; 8] =
        ["node_modules", "__pycache__", "target", "build", "dist", "out", "coverage", "htmlcov"];
    const LITTER: [&str; 6] = [".pyc", ".log", ".swp", ".DS_Store", ".coverage", ".tsbuildinfo"];

    let checkout = run.checkout();
    // The checkout may have been removed since the launch.
    let Ok(ignored) = Git::new(cx, checkout).ignored_whole() else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for path in ignored {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let own = checkout.join(&path);
        if files::is_plain(&own) {
            found.push(path);
        } else if !own.is_symlink()
            && !name.starts_with('.')
            && !name.ends_with(".egg-info")
            && !BUILT.contains(&&*name)
        {
            let inside: Vec<_> =
                files::below(&own).take(MOST_IN_A_FOLDER + 1).map(|(file, _)| path.join(file)).collect();
            if inside.len() <= MOST_IN_A_FOLDER {
                found.extend(inside);
            }
        }
    }
    found.retain(|file| {
        let is_small = checkout
            .join(file)
            .symlink_metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_FILE);
        let is_litter = LITTER.iter().any(|ending| file.to_string_lossy().ends_with(ending))
            || file.parent().is_some_and(|folder| {
                folder.iter().any(|part| {
                    BUILT.iter().any(|name| part == *name) || part.to_string_lossy().starts_with('.')
                })
            });
        is_small && !is_litter && copied.binary_search(file).is_err()
    });
    found.sort();
    found.dedup();
    found.truncate(MOST_FILES);
    Ok(found)
}
