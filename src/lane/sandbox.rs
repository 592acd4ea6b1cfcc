//! Keeps a workplace's commands from writing to the user's checkout, hooks, settings, stash and branches,
//! and to other lanes. All else stays as it is, the network too.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Workplace;
use crate::error::{At, Error, Result};
use crate::exec::{Command, Context};
use crate::files;
use crate::git::admin_folder;
use crate::store::Store;
use crate::text::{quote_path, shell_quote};

const IS_MAC: bool = cfg!(target_os = "macos");
const PROGRAM: &str = if IS_MAC { "sandbox-exec" } else { "bwrap" };

/// Tries it, since a system may have the program and forbid what it needs.
pub fn require_sandbox(cx: &Context) -> Result<PathBuf> {
    let program = cx.find(PROGRAM).map_err(|_| Error::NoSandbox(format!("`{PROGRAM}` is not on PATH")))?;
    let allow_all: &[_] =
        if IS_MAC { &["-p", "(version 1)(allow default)"] } else { &["--dev-bind", "/", "/"] };
    let tried = cx.run(Command::new(&program).args(allow_all).args(["/bin/sh", "-c", ":"]))?;
    if tried.ok() { Ok(program) } else { Err(Error::NoSandbox(tried.words())) }
}

/// A later rule overrides an earlier one.
enum Rule {
    Deny(PathBuf),
    Allow(PathBuf),
    /// The entries of a folder, as they are when a command starts. New ones can be made, such as git's locks.
    DenyEntries {
        of: PathBuf,
        but: Option<PathBuf>,
    },
}

impl Workplace<'_> {
    /// Writes two scripts into `folder`: `run`, which takes a command, and `shell`, which stands in for one.
    pub fn write_sandbox(&self, cx: &Context, folder: &Path, branch: Option<&str>) -> Result<()> {
        let (program, git_dir) = (require_sandbox(cx)?, &self.run.basis()?.git_dir);
        if git_dir.join("reftable").exists() {
            return Err(Error::NoSandbox("this repository keeps all its branches in one table".into()));
        }
        let mut rules = vec![
            Rule::Deny(self.run.checkout().into()),
            Rule::Deny(files::resolved(Store::of(&cx.host)?.root())),
            Rule::Allow(git_dir.clone()),
            Rule::DenyEntries { of: git_dir.clone(), but: None },
        ];
        let own = [git_dir.join("objects"), git_dir.join("lfs"), self.top.clone(), self.built.clone()];
        files::create_folder(&self.built)?;
        rules.extend(
            own.into_iter().chain(admin_folder(&self.top)).map(|path| Rule::Allow(files::resolved(&path))),
        );
        for file in branch
            .iter()
            .flat_map(|branch| ["refs", "logs/refs"].map(|top| git_dir.join(top).join("heads").join(branch)))
        {
            let of = file.with_file_name("");
            rules.extend([Rule::Allow(of.clone()), Rule::DenyEntries { of, but: Some(file) }]);
        }

        // Packing refs removes the branch's folder, and the sandbox could not make it again.
        let folder_of_branch =
            branch.map(|branch| git_dir.join("refs/heads").join(branch).with_file_name(""));
        let mut run = folder_of_branch
            .map(|folder| format!("/bin/mkdir -p {}\n", quote_path(&folder)))
            .unwrap_or_default();
        run += &if IS_MAC {
            seatbelt(&quote_path(&program), &rules)
        } else {
            bubblewrap(&quote_path(&program), &rules)
        };
        let shell = cx.find("bash").unwrap_or("/bin/sh".into());
        let shell = format!("exec {} {} \"$@\"\n", quote_path(folder.join("run")), quote_path(&shell));
        files::create_folder(folder)?;
        for (file, script) in [(folder.join("run"), run), (folder.join("shell"), shell)] {
            files::write(&file, format!("#!/bin/sh\n{script}"))?;
            fs::set_permissions(&file, Permissions::from_mode(0o700)).at("set the mode of", &file)?;
        }
        Ok(())
    }
}

/// Each line puts its mounts in front of the arguments, so the rules are written from the last to the first.
fn bubblewrap(program: &str, rules: &[Rule]) -> String {
    let line = |rule: &Rule| match rule {
        Rule::Deny(path) => format!("set -- --ro-bind-try {0} {0} \"$@\"\n", quote_path(path)),
        Rule::Allow(path) => format!("set -- --bind-try {0} {0} \"$@\"\n", quote_path(path)),
        Rule::DenyEntries { of, but } => format!(
            "for f in {}*; do case $f in *.lock|{}) ;; *) set -- --ro-bind-try \"$f\" \"$f\" \"$@\" ;; esac; done\n",
            quote_path(of.join("")),
            quote_path(but.clone().unwrap_or_default()),
        ),
    };
    format!(
        "set -- -- \"$@\"\n{}exec {program} --dev-bind / / \"$@\"\n",
        rules.iter().rev().map(line).collect::<String>()
    )
}

fn seatbelt(program: &str, rules: &[Rule]) -> String {
    let line = |rule: &Rule| match rule {
        Rule::Deny(path) => format!("(deny file-write* (subpath {}))", json!(path.components().as_path())),
        Rule::Allow(path) => format!("(allow file-write* (subpath {}))", json!(path.components().as_path())),
        Rule::DenyEntries { of, but } => {
            let own = but.iter().flat_map(|file| [file.clone(), file.with_added_extension("lock")]);
            let allowed = own
                .chain([of.join("packed-refs.lock")])
                .map(|file| format!("(allow file-write* (literal {}))", json!(file)));
            format!(
                "(deny file-write* (subpath {})){}",
                json!(of.components().as_path()),
                allowed.collect::<String>()
            )
        }
    };
    let profile = format!("(version 1)(allow default){}", rules.iter().map(line).collect::<String>());
    format!("exec {program} -p {} \"$@\"\n", shell_quote(&profile))
}
