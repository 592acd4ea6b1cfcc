//! Submodules for a new worktree, from the user's own copies. Neither the network nor shared settings are touched.

use std::path::{Path, PathBuf};

use super::{Git, fields};
use crate::error::Result;
use crate::files;

const ACTION: &str = "check out a submodule";

impl Git<'_> {
    /// Returns the submodules that stay empty.
    pub fn fill_submodules_from(&self, checkout: &Path) -> Result<Vec<PathBuf>> {
        let mut empty = Vec::new();
        for (name, path) in self.submodules()? {
            let own = self.folder.join(&path);
            let users = checkout.join(&path);
            let is_there = |folder: &Path| files::exists(&folder.join(".git"));
            if is_there(&own) || (is_there(&users) && self.clone_submodule(&name, &path, &users)?) {
                let inner = Git::new(self.cx, own).fill_submodules_from(&users)?;
                empty.extend(inner.iter().map(|inner| path.join(inner)));
            } else if own.is_dir() {
                empty.push(path);
            }
        }
        Ok(empty)
    }

    pub(super) fn submodules(&self) -> Result<Vec<(String, PathBuf)>> {
        if !self.folder.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let listed =
            self.ask(["config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"])?;
        let parse = |entry| {
            let (name, path) =
                str::from_utf8(entry).ok()?.strip_prefix("submodule.")?.split_once(".path\n")?;
            files::stays_inside(path.as_ref()).then(|| (name.to_owned(), path.into()))
        };
        Ok(fields(&listed.stdout).filter_map(parse).collect())
    }

    /// Says whether the user's copy had the commit.
    fn clone_submodule(&self, name: &str, path: &Path, users: &Path) -> Result<bool> {
        let settings = [
            "protocol.file.allow=always".to_owned(),
            format!("submodule.{name}.active=true"),
            format!("submodule.{name}.url={}", users.display()),
        ];
        let command = self.command(settings.iter().flat_map(|setting| ["-c", setting]));
        let command = command.args(["submodule", "update", "--checkout", "--no-recommend-shallow", "--"]);
        let is_filled = self.cx.run(command.arg(path))?.ok();

        let own = Git::new(self.cx, self.folder.join(path));
        if files::exists(&own.folder.join(".git")) {
            // What the user has is no work of the lane's, and a later fetch or push should go where theirs does.
            let known = ["+refs/remotes/*:refs/remotes/checkout/*", "+HEAD:refs/remotes/checkout/tip"];
            own.must(ACTION, own.command(["fetch", "-q", "--no-recurse-submodules"]).arg(users).args(known))?;
            let origin = Git::new(self.cx, users).ask(["config", "remote.origin.url"])?.answer(ACTION)?;
            if let Some(url) = origin {
                own.must(ACTION, own.command(["config", "--", "remote.origin.url", &url]))?;
            }
        }
        Ok(is_filled)
    }
}
