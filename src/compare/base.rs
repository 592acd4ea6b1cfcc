//! What the results are measured against: the run's base, with the user's own tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::users_tests::UsersTests;
use crate::check::CheckSpec;
use crate::error::Result;
use crate::evidence::{Side, Table};
use crate::files;
use crate::git::Git;
use crate::names::TreeId;
use crate::project::holds_test_cases;
use crate::store::Run;

pub(super) struct Base {
    pub run: Run,
    pub task: Option<String>,
    pub tree: TreeId,
    pub files: BTreeSet<PathBuf>,
    pub users: UsersTests,
    /// The same with those, and the files in which it then differs.
    pub with_tests: TreeId,
    pub overlaid: BTreeSet<PathBuf>,
    /// That tree's files of test cases.
    pub cases: BTreeSet<PathBuf>,
}

impl Base {
    pub fn new(git: &Git, run: &Run, spec: &CheckSpec, users: UsersTests) -> Result<Self> {
        let tree = git.tree_of(&run.repo()?.base)?;
        let texts = users.texts.iter().map(|(file, text)| (&**file, Some(text.as_bytes())));
        let data = users.data.iter().map(|(file, bytes)| (&**file, Some(&**bytes)));
        let with_tests =
            git.rewritten(&tree, texts.chain(data).chain(users.removed.iter().map(|file| (&**file, None))))?;
        let overlaid = git.changed_paths(&tree, &with_tests)?;
        let files: BTreeSet<_> = git.files_of(&tree)?.into_iter().collect();
        let cases = files.iter().chain(&overlaid).filter(|file| !users.removed.contains(*file));
        let cases = cases.filter(|file| spec.is_test(file) && holds_test_cases(file));
        Ok(Self {
            run: run.clone(),
            task: files::read(&run.prompt_file())?,
            cases: cases.cloned().collect(),
            tree,
            files,
            users,
            with_tests,
            overlaid,
        })
    }

    /// As checks get it.
    pub fn tree_of<'t>(&'t self, table: &'t Table, side: Side) -> &'t TreeId {
        side.map_or(&self.with_tests, |id| &table[id].checked)
    }

    /// The folder of the package that a file is in.
    pub fn package_of<'p>(&self, file: &'p Path, manifests: &[&str]) -> &'p Path {
        let is_package =
            |folder: &&Path| manifests.iter().any(|name| self.files.contains(&folder.join(name)));
        file.ancestors().skip(1).find(is_package).unwrap_or("".as_ref())
    }
}
