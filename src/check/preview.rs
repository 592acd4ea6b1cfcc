//! Servers that outlast the command. Each has a worktree of its own, so that what it writes is nobody's work.

use std::path::{Path, PathBuf};

use super::CheckSpec;
use super::worker::{Shared, Worker};
use crate::config::ShellLine;
use crate::error::{At, Error, Result};
use crate::exec::Context;
use crate::files;
use crate::lane::ScratchFolder;
use crate::names::TreeId;
use crate::store::Preview;
use crate::text::last_lines;

/// A server writes to these, so each needs its own.
const CACHES: [&str; 4] = [".cache", ".vite", ".astro", ".tmp"];

pub struct Previewer(Shared);

/// The `node_modules` folders of a lane that has the same manifests, which spare an install.
pub struct Packages {
    pub lane: PathBuf,
    pub folders: Vec<PathBuf>,
}

impl Previewer {
    pub fn new(cx: &Context, scratch: ScratchFolder, spec: CheckSpec) -> Result<Self> {
        Shared::new(cx, scratch, spec).map(Self)
    }

    pub fn scratch(&self) -> &ScratchFolder {
        &self.0.scratch
    }

    /// Returns its address. One that fails leaves nothing behind.
    pub fn start(&self, cx: &Context, preview: &Preview, packages: Option<&Packages>) -> Result<String> {
        let Self(shared) = self;
        let mut worker = Worker::new(preview.name.clone(), preview.port);
        let mut started = self.attempt(cx, &mut worker, &preview.tree, shared.spec.setup.as_ref(), packages);
        // The usual set-up is for a server that cannot do without it.
        if let (Err(Error::ServerFailed { .. }), Some(setup)) = (&started, &shared.spec.spare_setup) {
            let again = self.attempt(cx, &mut worker, &preview.tree, Some(setup), None);
            if packages.is_none() || again.is_ok() {
                started = again;
            }
        }
        started.or_else(|error| shared.scratch.discard(&preview.name).and(Err(error)))
    }

    fn attempt(
        &self,
        cx: &Context,
        worker: &mut Worker,
        tree: &TreeId,
        setup: Option<&ShellLine>,
        packages: Option<&Packages>,
    ) -> Result<String> {
        let Self(shared) = self;
        let place = shared.scratch.worktree(&worker.name);
        worker.prepare(cx, shared, tree)?;
        place.bring(&cx.host, &shared.left_behind)?;
        let is_linked = packages.is_some_and(|Packages { lane, folders }| {
            let link = |folder: &PathBuf| link(&lane.join(folder), &place.top.join(folder));
            folders.iter().try_for_each(link).is_ok()
        });
        if let Some(failed) = worker.run_setup(cx, shared, setup.filter(|_| !is_linked))? {
            return Err(Error::ServerFailed {
                how: "could not be set up".into(),
                log: last_lines(&failed.log),
            });
        }
        worker.serve(cx, shared, true)
    }
}

/// Hard links, since bundlers refuse packages that lie outside the project. Across disks it fails.
fn link(from: &Path, to: &Path) -> Result<()> {
    let is_cache = |name: &str| CACHES.iter().any(|cache| name.starts_with(cache));
    let entries = walkdir::WalkDir::new(from).into_iter();
    let mut entries =
        entries.filter_entry(|entry| entry.depth() != 1 || !is_cache(&entry.file_name().to_string_lossy()));
    files::remove(to)?;
    entries.try_for_each(|entry| {
        let entry = entry.at("read", from)?;
        let own = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        match entry.file_type() {
            kind if kind.is_dir() => files::create_folder(&own),
            kind if kind.is_symlink() => files::copy(entry.path(), &own),
            _ => std::fs::hard_link(entry.path(), &own).at("link", &own),
        }
    })
}
