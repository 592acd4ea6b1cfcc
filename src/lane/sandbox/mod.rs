//! Keeps a worktree's commands from writing to the user's checkout and settings, and to other lanes.
//! Where it can, it gives them a git folder of their own too. All else stays as it is, the network too.

mod bubblewrap;
mod seatbelt;

use std::path::{Path, PathBuf};

use super::Worktree;
use crate::error::{Error, Result};
use crate::exec::{Command, Context};
use crate::files::{self, PathSet};
use crate::git::{Repository, View, is_checked_out};
use crate::host::Host;
use crate::store::{Lane, Store};
use crate::text::{quote_path, shell_quote};

const IS_MAC: bool = cfg!(target_os = "macos");
const PROGRAM: &str = if IS_MAC { "sandbox-exec" } else { "bwrap" };
/// Gives Linux the rules of a Mac, so that tests can try them there.
const SHARES_GIT_VARIABLE: &str = "MULTI_MODEL_SHARED_GIT";
/// sccache's server is found by its port while the command that started it still runs. It gets the last of the ten.
const OWN_ADDRESSES: &str =
    "unset SCCACHE_SERVER_UDS\nexport SCCACHE_SERVER_PORT=$((${MULTI_MODEL_PORT:-4217} + 9))\n";

/// What may be written, where it is not simply everything. Each list overrides those before it.
#[derive(Default)]
struct Limits {
    read_only: Vec<PathBuf>,
    /// The user's git folder, and the view that is seen in its place.
    replaced: Option<(PathBuf, PathBuf)>,
    /// Read-only, inside that view.
    lent: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

/// Says why commands cannot be confined here. It tries, since a system may have the program and forbid what it needs.
pub fn require_sandbox(cx: &Context, folder: &Path) -> Result<()> {
    let program = program(&cx.host)?;
    if Repository::around(folder).is_some_and(|repository| holds_home(&cx.host, &repository.root)) {
        return Err(Error::NoSandbox(
            "the checkout holds your home folder, in which every tool writes".into(),
        ));
    }
    let allow_all: &[_] =
        if IS_MAC { &["-p", "(version 1)(allow default)"] } else { &["--dev-bind", "/", "/"] };
    let tried = cx.run(Command::new(&program).args(allow_all).args(["/bin/sh", "-c", ":"]))?;
    if tried.ok() { Ok(()) } else { Err(Error::NoSandbox(tried.words().trim_end_matches('.').into())) }
}

/// Whether confined commands must use the user's own git folder. A view has no way to hold a reftable.
pub(super) fn must_share_git(host: &Host, git_dir: &Path) -> bool {
    IS_MAC || host.var(SHARES_GIT_VARIABLE).is_some() || git_dir.join("reftable").exists()
}

/// Brings the user's repository up to date with the lane's view, if it has one.
pub(super) fn carry(cx: &Context, lane: Lane) -> Result<()> {
    let view = View::of(lane);
    if view.exists() && is_checked_out(&lane.path()) {
        view.write_carry(&lane.run.repo()?.git_dir, &lane.path(), Some(lane), &tools(&cx.host))?;
        cx.run(Command::new("/bin/sh").arg(view.carry()))?;
    }
    Ok(())
}

/// For a worktree that has been made again.
pub fn restore_view(cx: &Context, lane: Lane) -> Result<()> {
    View::of(lane).reattach(lane)?;
    carry(cx, lane)
}

fn program(host: &Host) -> Result<PathBuf> {
    host.locate(PROGRAM).ok_or_else(|| Error::NoSandbox(format!("`{PROGRAM}` is not on PATH")))
}

fn holds_home(host: &Host, folder: &Path) -> bool {
    host.var("HOME").is_some_and(|home| files::resolved(home.as_ref()).starts_with(folder))
}

/// Where the scripts find their programs, whatever a command's own `PATH` is.
fn tools(host: &Host) -> String {
    format!("{}:/usr/bin:/bin", host.var("PATH").unwrap_or("/usr/local/bin"))
}

impl Worktree<'_> {
    /// Writes two scripts into `folder`: `run`, which takes a command, and `shell`, which stands in for one.
    pub fn write_sandbox(
        &self,
        host: &Host,
        folder: &Path,
        copied: &PathSet,
        lane: Option<Lane>,
    ) -> Result<()> {
        let program = program(host)?;
        let repo = self.run.repo()?;
        files::create_folder(&self.built)?;
        files::create_private_folder(folder)?;
        let view = self.run.has_views().then(|| View::in_folder(folder));
        if let Some(view) = &view {
            view.fill(&repo.git_dir, &repo.base)?;
            view.write_carry(&repo.git_dir, &self.top, lane, &tools(host))?;
        }

        let limits = self.limits(host, copied, view.as_ref())?;
        let run = if IS_MAC {
            seatbelt::script(&program, &limits)
        } else {
            format!(
                "mm_tools={} mm_top={} mm_built={}\nmm_carry={} mm_is_followed={}\n{}",
                shell_quote(&tools(host)),
                quote_path(files::resolved(&self.top)),
                quote_path(files::resolved(&self.built)),
                view.as_ref().map(|view| quote_path(view.carry())).unwrap_or_default(),
                if view.is_some() && lane.is_some() { "yes" } else { "" },
                bubblewrap::script(&program, &limits, folder)?
            )
        };
        files::write_script(&folder.join("run"), &format!("{OWN_ADDRESSES}{run}"))?;
        let shell = host.locate("bash").unwrap_or("/bin/sh".into());
        let shell = format!("exec {} {} \"$@\"\n", quote_path(folder.join("run")), quote_path(&shell));
        files::write_script(&folder.join("shell"), &shell)
    }

    fn limits(&self, host: &Host, copied: &PathSet, view: Option<&View>) -> Result<Limits> {
        let repo = self.run.repo()?;
        let git_dir = repo.git_dir.clone();
        let store = files::resolved(Store::of(host)?.root());

        let mut read_only = Repository { root: repo.root.clone(), git_dir: git_dir.clone() }.checkouts();
        read_only.retain(|checkout| !checkout.starts_with(&store) && !holds_home(host, checkout));
        read_only.push(store);
        read_only.extend(host.git_settings());
        read_only.extend(
            ["multi-model.json", "multi-model.jsonc"]
                .map(|name| host.opencode_config().unwrap_or_default().join(name)),
        );
        read_only.extend(self.files_named_in_copies(copied));
        read_only.retain(|path| path.exists());

        let mut limits = Limits {
            read_only: read_only.iter().map(|path| files::resolved(path)).collect(),
            writable: vec![files::resolved(&self.top), files::resolved(&self.built)],
            ..Limits::default()
        };
        match view {
            Some(view) => {
                limits.lent = View::lent(&git_dir)?;
                limits.writable.extend(View::shared(&git_dir, &self.top));
                limits.replaced = Some((git_dir, view.git_dir()));
            }
            None => limits.writable.push(git_dir),
        }
        Ok(limits)
    }
}
