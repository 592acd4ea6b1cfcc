//! Running the check on trees, in scratch worktrees.

mod checker;
mod pristine;
mod reporters;
mod trouble;
mod worker;

pub(super) use checker::{Checked, Checker, Job};
pub(super) use trouble::cannot_run;
