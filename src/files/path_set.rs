//! Relative paths, each of which stands for all that is below it too.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::Result;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PathSet(BTreeSet<PathBuf>);

impl PathSet {
    /// From a file of paths that each end in a zero byte. With no such file, it is empty.
    pub fn read(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        names.map(|name| OsStr::from_bytes(name).into()).collect()
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let bytes = self.iter().flat_map(|path| path.as_os_str().as_bytes().iter().chain(&[0]));
        super::write(file, bytes.copied().collect::<Vec<_>>())
    }

    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.0.contains(part))
    }

    pub fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter()
    }

    /// Without the paths that another covers.
    pub fn outermost(&self) -> Self {
        self.iter().filter(|path| !path.parent().is_some_and(|folder| self.covers(folder))).cloned().collect()
    }
}

impl FromIterator<PathBuf> for PathSet {
    fn from_iter<I: IntoIterator<Item = PathBuf>>(paths: I) -> Self {
        Self(paths.into_iter().collect())
    }
}

impl Extend<PathBuf> for PathSet {
    fn extend<I: IntoIterator<Item = PathBuf>>(&mut self, paths: I) {
        self.0.extend(paths);
    }
}

impl IntoIterator for PathSet {
    type Item = PathBuf;
    type IntoIter = std::collections::btree_set::IntoIter<PathBuf>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
