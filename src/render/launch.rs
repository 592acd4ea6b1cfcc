//! The result of a launch.

use super::{Render, indent, page, paragraph, problem};
use crate::ops::launch::Launched;
use crate::ops::view::LaneView;
use crate::text::count;

impl Render for Launched {
    fn text(&self, _: usize) -> String {
        let name = &self.run.name;
        let lanes = &self.run.lanes;
        let started = lanes.iter().filter(|lane| lane.error.is_none()).count();
        let of = if started < lanes.len() { format!("{started} of ") } else { String::new() };
        let base = self.run.base.as_ref().map_or("HEAD", |base| base.short());
        let (verb, last) = match self.dry_run {
            true => ("Would launch", "This was a dry run; nothing was made.".to_owned()),
            false if lanes.iter().all(|lane| !lane.model.has_agent()) => ("Added", String::new()),
            false => ("Launched", format!("Attach with: {}", self.attach)),
        };
        let headline = format!("{verb} {of}{} in the run {name}, from {base}.", count(lanes.len(), "lane"));
        page([headline, paragraph(lanes.iter().map(lane)), paragraph(&self.notes), last])
    }
}

fn lane(lane: &LaneView) -> String {
    let (mark, details) = match &lane.error {
        None => ("", format!("branch  {}\nfolder  {}", lane.branch, lane.path.display())),
        Some(error) => (" failed", problem(error)),
    };
    format!("{} ({}){mark}\n{}", lane.name, lane.model, indent(&details))
}
