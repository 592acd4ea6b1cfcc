//! The longer lists of flags, as the operations' arguments.

use super::args::{Compare, Launch, PickFlags};
use super::input;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::compare::CompareArgs;
use crate::ops::launch::LaunchArgs;
use crate::ops::pick::PickArgs;

impl Launch {
    pub fn into_args(self, cx: &Context) -> Result<LaunchArgs> {
        let switch = |on: bool, off: bool| (on || off).then_some(on);
        let from_file = self.prompt_file.map(|file| input::read_prompt(cx, &file)).transpose()?;
        Ok(LaunchArgs {
            session_name: self.run,
            models: Some(self.models),
            prompt: self.prompt.or(from_file),
            samples: self.samples.map(f64::from),
            base: self.base,
            include_changes: switch(self.include_changes, self.no_include_changes),
            preset: self.preset,
            agent: self.agent,
            auto_approve: switch(self.auto_approve, self.no_auto_approve),
            dry_run: Some(self.dry_run),
        })
    }
}

impl From<Compare> for CompareArgs {
    fn from(Compare { run, check, judge, jobs, timeout, rerun, html }: Compare) -> Self {
        Self { run, check, judge, jobs, timeout, rerun: Some(rerun), html }
    }
}

impl From<PickFlags> for PickArgs {
    fn from(PickFlags { run, lane, branch, conflicts, dry_run, paths }: PickFlags) -> Self {
        Self { run, lane, paths: Some(paths), branch, conflicts: Some(conflicts), dry_run: Some(dry_run) }
    }
}
