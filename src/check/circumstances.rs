//! All that a check's result depends on besides its tree.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::digest;
use crate::host::Env;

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
