//! Tells the user what the lanes are doing, and each piece of news once.

use std::collections::BTreeSet;

use crate::exec::Context;
use crate::ops::view::{Detail, LaneView, RunView, State};
use crate::text::{excerpt, listed};

#[derive(Default)]
pub(super) struct News {
    told: BTreeSet<String>,
}

impl News {
    /// `also` follows the lanes' states on the line of progress.
    pub fn tell(&mut self, cx: &Context, view: &RunView, also: &str) {
        for lane in &view.lanes {
            let name = &lane.name;
            match (&lane.asked, &lane.error) {
                (Some(asked), _) => {
                    let how = if asked.is_permission { "--allow (or --always, or --deny)" } else { "TEXT" };
                    let words = excerpt(&asked.to_string(), 800) + &asked.diff_in_brief();
                    self.once(
                        cx,
                        &asked.id,
                        format!("{name}: {words}\n  multi-model answer {} {name} {how}", view.name),
                    );
                }
                (None, Some(error)) => {
                    let text = format!("{name}: {}", excerpt(&error.message, 400));
                    self.once(cx, &text.clone(), text);
                }
                (None, None) if lane.state == State::Idle => {
                    self.once(cx, name, format!("{name} has finished."))
                }
                (None, None) if lane.detail == Some(Detail::RateLimited) => {
                    let note = lane.note.as_deref().unwrap_or_default();
                    self.once(cx, &format!("{name} is rate limited"), format!("{name}: {note}"));
                }
                (None, None) => {}
            }
        }
        cx.progress(listed(view.lanes.iter().map(progress)) + also);
    }

    pub fn once(&mut self, cx: &Context, key: &str, text: String) {
        if self.told.insert(key.to_owned()) {
            cx.announce(text);
        }
    }
}

fn progress(lane: &LaneView) -> String {
    let cost = lane.cost.map(|cost| format!(" ${cost:.2}")).unwrap_or_default();
    format!("{} {}{cost}", lane.name, lane.activity())
}
