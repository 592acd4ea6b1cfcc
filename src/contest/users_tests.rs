//! The user's own tests that are not in the base: those that they have not committed, and those of `--test`.

use std::path::PathBuf;

use crate::check::CheckSpec;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, Shelf};
use crate::git::Git;
use crate::store::Run;

/// In bytes.
const LARGEST: u64 = 4 << 20;

/// Copies of them, by their paths in the checkout.
pub(super) fn users_tests(cx: &Context, run: &Run, spec: &CheckSpec) -> Result<Vec<(PathBuf, String)>> {
    let checkout = Shelf(run.checkout().to_owned());
    let uncommitted = Shelf(run.tests_folder().join("uncommitted"));
    let given = Shelf(run.tests_folder().join("given"));

    // After a pick the checkout has a lane's tests, and on another commit it has another task's. The copies then stand.
    let git = Git::new(cx, run.checkout());
    let has_pick = run.picks.iter().any(|pick| pick.branch.is_none());
    let is_at_base = checkout.0.is_dir() && git.commit("HEAD")? == git.committed_base(run)?;
    if !has_pick && is_at_base && run.checkout().join(".git").exists() {
        let mut tests = git.uncommitted()?;
        tests.retain(|file| spec.tests.contains(file) && !crate::project::is_generated(file));
        files::remove(&uncommitted.0)?;
        uncommitted.copy_from(&checkout, &tests)?;
    }
    let (new, known): (Vec<_>, Vec<_>) = spec.held_out.iter().cloned().partition(|file| !given.has(file));
    given.copy_from(&checkout, &new)?;
    if !has_pick {
        given.copy_from(&checkout, &known)?;
    }

    let mut texts = Vec::new();
    for (file, _) in files::below(&uncommitted.0).filter(|(file, _)| !spec.held_out.contains(file)) {
        // A file that is not text is data, which is of no use without its test.
        texts.extend(
            files::read_at_most(&uncommitted.path(&file), LARGEST).ok().flatten().map(|text| (file, text)),
        );
    }
    for file in &spec.held_out {
        let text = files::read_at_most(&given.path(file), LARGEST)?.ok_or_else(|| Error::BadArgument {
            what: "The test",
            problem: format!("{} is not there", file.display()),
            hint: "Give --test a file in your checkout.",
        })?;
        texts.push((file.clone(), text));
    }
    Ok(texts)
}
