//! `status` and `list` over and over, at a small share of one processor.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::list_live;
use crate::error::Result;
use crate::exec::Context;
use crate::lane::{Windows, changes};
use crate::ops::runs::Runs;
use crate::ops::view::{LaneView, RunView};
use crate::store::Store;

/// A rest lasts this many times the work before it.
const REST: u32 = 100;
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(5);

pub struct Follower {
    /// All of them, if none is named.
    run: Option<String>,
    /// Each lane as it was when its changes were last counted, by its folder.
    counted: HashMap<PathBuf, (Instant, LaneView)>,
    next_routine_count: Instant,
}

pub struct Update {
    pub runs: Vec<RunView>,
    /// The folders of the lanes whose changes were counted afresh.
    pub counted: Vec<PathBuf>,
    /// How long to wait before the next.
    pub rest: Duration,
}

impl Follower {
    pub fn new(run: Option<String>) -> Self {
        Self { run, counted: HashMap::new(), next_routine_count: Instant::now() }
    }

    /// Counting changes costs most, so it is done for lanes whose agents have moved, and otherwise
    /// for one lane at a time, in case it was edited by hand.
    pub fn update(&mut self, cx: &Context) -> Result<Update> {
        let store = Store::of(&cx.host)?;
        let began = Instant::now();
        let mut runs = match &self.run {
            Some(name) => Runs::of(cx)?
                .find(Some(name))
                .and_then(|run| Ok(vec![RunView::observed(cx, &run, &Windows::of(cx, &run)?)?]))?,
            None => list_live(cx)?.runs,
        };
        let rest = (began.elapsed() * REST).clamp(SHORTEST_REST, LONGEST_REST);

        let last_count = |lane: &&LaneView| self.counted.get(&lane.path).map(|(time, _)| *time);
        let stalest = runs.iter().flat_map(|run| &run.lanes).min_by_key(last_count);
        let routine =
            if began >= self.next_routine_count { stalest.map(|lane| lane.path.clone()) } else { None };
        let mut counted = Vec::new();
        for RunView { name, lanes, .. } in &mut runs {
            for (index, lane) in lanes.iter_mut().enumerate() {
                let is_routine = routine.as_ref() == Some(&lane.path);
                match self.counted.get(&lane.path) {
                    Some((_, then))
                        if !is_routine && (then.state, then.tokens) == (lane.state, lane.tokens) =>
                    {
                        lane.changes = then.changes;
                        continue;
                    }
                    _ => counted.push(lane.path.clone()),
                }
                let began = Instant::now();
                let run = store.load(name)?.filter(|run| index < run.lanes.len());
                lane.changes = run.and_then(|run| changes(cx, run.lane(index)).ok());
                self.counted.insert(lane.path.clone(), (began, lane.clone()));
                self.next_routine_count = began + began.elapsed() * REST * 2;
            }
        }
        Ok(Update { runs, counted, rest })
    }
}
