//! A worktree's own virtualenv in place of the user's. It sees their packages, imports its own code
//! where theirs is installed as editable, and takes what is installed into it. No Python runs to make it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Worktree;
use crate::error::{At, Result};
use crate::files::{self, Relocation};
use crate::host::Env;
use crate::text::shell_quote;

pub const ACTIVE: &str = "VIRTUAL_ENV";
const SETTINGS: &str = "pyvenv.cfg";
/// Written last, so that a virtualenv is made once, and again if that was cut short.
const FINISHED: &str = ".multi-model";
/// In bytes. A larger program is compiled, and has no paths to rewrite.
const LARGEST_SCRIPT: u64 = 1 << 20;
/// The longest first line of a script that every system reads.
const LONGEST_SHEBANG: usize = 127;

pub(super) fn activate(env: &mut Env, venv: &Path) {
    if venv.join(SETTINGS).is_file() {
        let path = format!("{}/bin:{}", venv.display(), env.get("PATH").map_or("", String::as_str));
        env.extend([("PATH".into(), path), (ACTIVE.into(), venv.display().to_string())]);
    }
}

/// The user's virtualenvs that a command could reach, each with the place of the worktree's own.
pub(super) fn counterparts(place: &Worktree, env: &Env) -> Vec<(PathBuf, PathBuf)> {
    let checkout = place.run.checkout();
    let on_path = env.get("PATH").into_iter().flat_map(|path| path.split(':'));
    let in_use = on_path.filter_map(|bin| Path::new(bin).parent()).chain(env.get(ACTIVE).map(Path::new));
    let folders = place.run.start_folder().ancestors().map(|folder| checkout.join(folder));
    let in_project = folders.flat_map(|folder| files::list(&folder).unwrap_or_default());

    let counterpart = |users: PathBuf| {
        let real = files::resolved(&users);
        let own = match [&users, &real].iter().find_map(|path| path.strip_prefix(checkout).ok()) {
            Some(inside) if !place.top.join(inside).is_symlink() => place.top.join(inside),
            _ => {
                let mut hasher = DefaultHasher::new();
                real.hash(&mut hasher);
                place.built.join(format!("venv-{:04x}", hasher.finish() as u16))
            }
        };
        (users, own)
    };
    let is_users = |venv: &PathBuf| venv.is_absolute() && !venv.starts_with(place.run.folder());
    let all = in_use.map(PathBuf::from).chain(in_project);
    all.filter(|venv| is_users(venv) && venv.join(SETTINGS).is_file()).map(counterpart).collect()
}

/// Makes `own`, or mends it where it is a plain copy. One that the lane made for itself is left alone.
pub(super) fn provide(users: &Path, own: &Path, checkout: &Path, relocation: &Relocation) -> Result<()> {
    let settings = |venv: &Path| fs::read(venv.join(SETTINGS)).ok();
    let is_copy = settings(own).is_some();
    if own.join(FINISHED).exists() || (is_copy && settings(own) != settings(users)) {
        return Ok(());
    }
    files::create_folder(own)?;
    files::write(&own.join(".gitignore"), "*\n")?;
    let mirror = |inside: &Path| mirror(&users.join(inside), &own.join(inside), relocation);
    mirror("bin".as_ref())?;
    for python in files::list(&users.join("lib"))? {
        let site = Path::new("lib").join(python.file_name().unwrap_or_default()).join("site-packages");
        for entry in
            files::list(&users.join(&site))?.iter().filter(|entry| leads_elsewhere(entry, relocation))
        {
            mirror(&site.join(entry.file_name().unwrap_or_default()))?;
        }
        if !is_copy {
            files::create_folder(&own.join(&site))?;
            files::write(
                &own.join(&site).join("zz-multi-model.pth"),
                fall_back_on(&users.join(&site), checkout),
            )?;
        }
    }
    if users.join("lib64").is_symlink() && !files::exists(&own.join("lib64")) {
        symlink("lib", own.join("lib64")).at("create a link in", own)?;
    }
    mirror(SETTINGS.as_ref())?;
    files::write(&own.join(FINISHED), "")
}

/// Whether an entry of `site-packages` is part of an editable install from a folder that has moved.
fn leads_elsewhere(entry: &Path, relocation: &Relocation) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    let pointer = match name.rsplit('.').next() {
        Some("dist-info") => entry.join("direct_url.json"),
        Some("pth" | "egg-link") => entry.to_owned(),
        _ => return name.contains("editable"),
    };
    let text = fs::read_to_string(pointer).unwrap_or_default();
    relocation.apply(&text) != text && (!entry.is_dir() || text.contains("\"editable\""))
}

/// A line that Python runs as it starts. It puts the user's packages after the lane's, without their code.
fn fall_back_on(site: &Path, checkout: &Path) -> String {
    let site = json!(site);
    let checkout = json!(checkout.join(""));
    let is_wanted =
        format!("p.startswith({site}) or not os.path.join(os.path.realpath(p), '').startswith({checkout})");
    format!(
        "import os, site, sys; site.addsitedir({site}); sys.path[:] = [p for p in sys.path if not p or {is_wanted}]\n"
    )
}

/// Copies text with its paths rewritten, and links to anything else.
fn mirror(from: &Path, to: &Path, relocation: &Relocation) -> Result<()> {
    let found = from.symlink_metadata().at("read", from)?;
    if found.is_dir() {
        let inside =
            |entry: &PathBuf| mirror(entry, &to.join(entry.file_name().unwrap_or_default()), relocation);
        return files::list(from)?.iter().try_for_each(inside);
    }
    files::create_folder(to.parent().unwrap_or(to))?;
    files::remove(to)?;
    if found.is_symlink() {
        return files::copy(from, to);
    }
    match files::read_at_most(from, LARGEST_SCRIPT) {
        Ok(Some(text)) => {
            files::write(to, with_usable_shebang(relocation.apply(&text)))?;
            fs::set_permissions(to, found.permissions()).at("set the mode of", to)
        }
        _ => symlink(from, to).at("create", to),
    }
}

/// A path that is long or has spaces cannot follow `#!`. sh runs these lines, and Python reads them as a string.
fn with_usable_shebang(script: String) -> String {
    match script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) {
        Some((python, rest))
            if (python.len() > LONGEST_SHEBANG || python.contains(' ')) && python.contains("/bin/python") =>
        {
            let (folder, program) = python.rsplit_once('/').unwrap_or_default();
            format!("#!/bin/sh\n'''exec' {}/{program} \"$0\" \"$@\"\n' '''\n{rest}", shell_quote(folder))
        }
        _ => script,
    }
}
