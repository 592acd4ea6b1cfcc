//! A comparison as callers see it: its data, its one screen, and its details.

mod brief;
mod data;
mod describe;
mod details;
pub(super) mod differences;
mod judge;
#[cfg(test)]
mod tests;
mod words;

pub(super) use brief::HEADING;
pub use data::{Cell, Compared, Comparison, Concluded, Difference, DisputeView, Raced, TestRow};
pub(super) use details::{side, title, whose_tests, word};

use super::{Render, html};
use crate::browser;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::compare::Report;
use crate::ops::race::Finished;

/// Also writes the page, if there is to be one.
pub fn comparison(cx: &Context, report: Report) -> Result<Comparison> {
    let comparison = describe::describe(&report);
    if let Some(page) = &report.page {
        html::write(&comparison, &report, page)?;
        if page.is_to_be_opened {
            browser::show(cx, &page.file);
        }
    }
    Ok(comparison)
}

pub fn raced(cx: &Context, Finished { report, run, launch_notes }: Finished) -> Result<Raced> {
    Ok(Raced { comparison: comparison(cx, report)?, run, launch_notes })
}

pub fn concluded(cx: &Context, (report, conversation): (Report, Option<String>)) -> Result<Concluded> {
    Ok(Concluded { comparison: comparison(cx, report)?, conversation })
}

impl Render for Comparison {
    fn text(&self, width: usize) -> String {
        if self.wants_details { self.in_detail(width) } else { self.on_one_screen(width) }
    }
}

impl Render for Raced {
    fn text(&self, width: usize) -> String {
        self.comparison.text(width)
    }
}

/// opencode's screen has keys in place of commands.
impl Render for Concluded {
    fn text(&self, width: usize) -> String {
        self.comparison.in_brief(width)
    }
}
