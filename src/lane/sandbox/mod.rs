//! Keeps a workplace's commands from writing to the user's checkout, branches and git settings, and to
//! other lanes. All else stays as it is, the network too.

mod bubblewrap;
mod seatbelt;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Workplace;
use crate::error::{At, Error, Result};
use crate::exec::{Command, Context};
use crate::files::{self, PathSet};
use crate::git::{Repository, admin_folder};
use crate::host::Host;
use crate::names::CommitId;
use crate::store::{Lane, Store};
use crate::text::quote_path;

const IS_MAC: bool = cfg!(target_os = "macos");
const PROGRAM: &str = if IS_MAC { "sandbox-exec" } else { "bwrap" };
/// What commits and fetches write in the git folder.
const SHARED: [&str; 6] = ["objects", "lfs", "rr-cache", "refs/remotes", "refs/tags", "logs/refs/remotes"];

/// What may be written, where it is not simply everything.
struct Limits {
    read_only: Vec<PathBuf>,
    /// Read-only too, but for what follows.
    git_dir: PathBuf,
    writable: Vec<PathBuf>,
    /// The files of the lane's own branch and of its reflog.
    branch: Vec<PathBuf>,
}

/// Says why commands cannot be confined here. It tries, since a system may have the program and forbid what it needs.
pub fn require_sandbox(cx: &Context, folder: &Path) -> Result<()> {
    let program = program(&cx.host)?;
    if let Some(Repository { root, git_dir }) = Repository::around(folder) {
        if git_dir.join("reftable").exists() {
            return Err(Error::NoSandbox("this repository keeps all its branches in one table".into()));
        }
        if holds_home(&cx.host, &root) {
            return Err(Error::NoSandbox(
                "the checkout holds your home folder, in which every tool writes".into(),
            ));
        }
    }
    let allow_all: &[_] =
        if IS_MAC { &["-p", "(version 1)(allow default)"] } else { &["--dev-bind", "/", "/"] };
    let tried = cx.run(Command::new(&program).args(allow_all).args(["/bin/sh", "-c", ":"]))?;
    if tried.ok() { Ok(()) } else { Err(Error::NoSandbox(tried.words().trim_end_matches('.').into())) }
}

fn program(host: &Host) -> Result<PathBuf> {
    host.locate(PROGRAM).ok_or_else(|| Error::NoSandbox(format!("`{PROGRAM}` is not on PATH")))
}

fn holds_home(host: &Host, folder: &Path) -> bool {
    host.var("HOME").is_some_and(|home| files::resolved(home.as_ref()).starts_with(folder))
}

/// The entries of the lane's own stash.
pub(super) fn stashed(lane: Lane) -> Vec<CommitId> {
    let log = files::read(&bubblewrap::own_git_dir(&lane.files().sandbox()).join("logs/refs/stash"));
    let log = log.ok().flatten().unwrap_or_default();
    log.lines().filter_map(|line| line.split(' ').nth(1)?.to_owned().try_into().ok()).collect()
}

impl Workplace<'_> {
    /// Writes two scripts into `folder`: `run`, which takes a command, and `shell`, which stands in for one.
    pub fn write_sandbox(
        &self,
        host: &Host,
        folder: &Path,
        copied: &PathSet,
        branch: Option<&str>,
    ) -> Result<()> {
        let program = program(host)?;
        let limits = self.limits(host, copied, branch)?;
        files::create_folder(&self.built)?;
        files::create_private_folder(folder)?;

        // Packing refs removes empty folders, and the sandbox could not make them again.
        let folders = limits.branch.iter().map(|file| file.with_file_name(""));
        let folders =
            folders.chain(["refs/remotes", "logs/refs/remotes"].map(|name| limits.git_dir.join(name)));
        let mut run = format!("/bin/mkdir -p {}\n", Vec::from_iter(folders.map(quote_path)).join(" "));
        run += &if IS_MAC {
            seatbelt::script(&program, &limits)
        } else {
            bubblewrap::script(&program, &limits, folder)?
        };
        let shell = host.locate("bash").unwrap_or("/bin/sh".into());
        let shell = format!("exec {} {} \"$@\"\n", quote_path(folder.join("run")), quote_path(&shell));
        for (file, script) in [(folder.join("run"), run), (folder.join("shell"), shell)] {
            files::write(&file, format!("#!/bin/sh\n{script}"))?;
            fs::set_permissions(&file, Permissions::from_mode(0o700)).at("set the mode of", &file)?;
        }
        Ok(())
    }

    fn limits(&self, host: &Host, copied: &PathSet, branch: Option<&str>) -> Result<Limits> {
        let basis = self.run.basis()?;
        let git_dir = basis.git_dir.clone();
        let store = files::resolved(Store::of(host)?.root());

        let mut read_only = Repository { root: basis.root.clone(), git_dir: git_dir.clone() }.checkouts();
        read_only.retain(|checkout| !checkout.starts_with(&store) && !holds_home(host, checkout));
        read_only.push(store);
        read_only.extend(host.git_settings());
        read_only.extend(
            ["multi-model.json", "multi-model.jsonc"]
                .map(|name| host.opencode_config().unwrap_or_default().join(name)),
        );
        read_only.extend(self.files_named_in_copies(copied));
        read_only.retain(|path| path.exists());

        let mut writable = vec![self.top.clone(), self.built.clone()];
        writable.extend(admin_folder(&self.top));
        let mut writable = Vec::from_iter(writable.iter().map(|path| files::resolved(path)));
        writable.extend(SHARED.map(|name| git_dir.join(name)));

        let heads = ["refs/heads", "logs/refs/heads"];
        let branch =
            branch.iter().flat_map(|branch| heads.map(|top| git_dir.join(top).join(branch))).collect();
        let read_only = read_only.iter().map(|path| files::resolved(path)).collect();
        Ok(Limits { read_only, git_dir, writable, branch })
    }
}
