//! What the plugin's screen in opencode asks for, so that it need hold no rules of its own.

use std::time::Instant;

use serde::Serialize;

use super::lineup::last_used;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::{Windows, Work};
use crate::names::LaneName;
use crate::ops::compare::{CompareArgs, Comparison, compare};
use crate::ops::outcome::{Conclusion, Outcome};
use crate::ops::runs::Runs;
use crate::ops::view::{RunView, State};
use crate::ops::{RunArgs, settings_for};
use crate::store::{LastComparison, Run};
use crate::{files, models, opencode};

/// What a race from this folder would be, unless the user says otherwise.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Lineup {
    pub models: Vec<String>,
    pub judge: Option<String>,
    pub max_cost: Option<f64>,
    /// Null where the checkout has no uncommitted work to offer.
    pub include_changes: Option<bool>,
    pub no_windows: bool,
}

impl Conclusion for Lineup {}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// This repository's, newest first; none from inside a lane.
    pub runs: Vec<RunOverview>,
    /// How long to wait before asking again, so that asking takes a small share of a processor.
    pub rest_ms: u64,
}

impl Conclusion for Overview {}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunOverview {
    pub run: RunView,
    /// Each lane's conversation in opencode 2, in the lanes' order.
    pub conversations: Vec<Option<String>>,
    /// That of the last comparison, in a few words, while no lane is at work.
    pub verdict: Option<String>,
    pub winner: Option<LaneName>,
    pub has_pick: bool,
    /// Its lanes have finished, and the conversation that launched it has yet to hear: call `conclude`.
    pub is_due: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Concluded {
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The conversation to tell. Only one call for a run ever gets it.
    pub conversation: Option<String>,
}

impl Conclusion for Concluded {
    fn outcome(&self) -> Outcome {
        self.comparison.outcome()
    }
}

pub fn lineup(cx: &Context) -> Result<Lineup> {
    let (git, settings) =
        (Git::new(cx, &cx.host.cwd), settings_for(cx, &cx.host.cwd, &["presets", "judge"])?);
    git.require_work_tree()?;
    Ok(Lineup {
        models: match settings.presets.get("default") {
            Some(preset) => models::normalize(preset),
            None => last_used(&Runs::of(cx)?, &opencode::models(cx)?)?,
        },
        judge: settings.judge,
        max_cost: settings.max_cost,
        include_changes: git.is_dirty()?.then_some(settings.include_changes),
        no_windows: cx.find("tmux").is_err(),
    })
}

pub fn overview(cx: &Context) -> Result<Overview> {
    let (known, began) = (Runs::of(cx)?, Instant::now());
    let is_outside_lanes = known.store.run_around(&cx.host.cwd).is_none();
    let mut live: Vec<_> = known
        .live()?
        .into_iter()
        .flatten()
        .filter(|run| is_outside_lanes && known.caller.repository.is_some() && known.caller.owns(run))
        .collect();
    live.sort_by_key(|run| std::cmp::Reverse(run.created_at));
    let tell = |run: &Run, error: Error| cx.notice(format!("{}: {error}", run.name));
    let runs: Vec<_> =
        live.iter().filter_map(|run| of_run(cx, run).map_err(|error| tell(run, error)).ok()).collect();
    let is_moving = runs.iter().flat_map(|entry| &entry.run.lanes).any(|lane| lane.state.is_under_way());
    let took = began.elapsed().as_millis() as u64;
    Ok(Overview {
        runs,
        rest_ms: if is_moving { (took * 10).clamp(1_000, 5_000) } else { (took * 100).clamp(3_000, 30_000) },
    })
}

fn of_run(cx: &Context, run: &Run) -> Result<RunOverview> {
    let view = RunView::observed(cx, run, &Windows::of(cx, run)?)?.with_changes(cx, run)?;
    let is_over =
        view.lanes.iter().all(|lane| matches!(lane.state, State::Idle | State::Failed | State::Stopped));
    let has_worked = view.lanes.iter().any(|lane| lane.tokens.is_some());
    let mut compared = run.last_comparison().filter(|_| is_over);
    if let Some(stale) = compared.as_mut().filter(|compared| !is_current(cx, run, compared)) {
        (stale.winner, stale.verdict) = (None, "Changed since the verdict".into());
    }
    Ok(RunOverview {
        run: view,
        conversations: run
            .each_lane()
            .map(|lane| files::read(&lane.files().conversation()).ok().flatten())
            .collect(),
        winner: compared.as_ref().and_then(|compared| compared.winner.clone()),
        verdict: compared.map(|compared| compared.verdict),
        has_pick: !run.picks.is_empty(),
        is_due: is_over && has_worked && run.origin.is_some() && !run.has_told_verdict(),
    })
}

fn is_current(cx: &Context, run: &Run, compared: &LastComparison) -> bool {
    let Ok(git) = Git::unstored(cx, run) else { return false };
    run.each_lane().all(|lane| {
        let now = Work::of(&git, lane).ok().map(|work| work.on_base);
        now.as_ref() == compared.lanes.get(&lane.name).map(|result| &result.tree)
    })
}

pub fn conclude(cx: &Context, args: RunArgs) -> Result<Concluded> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let is_due = of_run(cx, &run)?.is_due;
    let comparison = compare(
        cx,
        CompareArgs { run: Some(run.id.clone()), judge: run.judge.clone(), ..Default::default() },
    )?;
    let conversation = run
        .origin
        .as_ref()
        .filter(|_| is_due && run.claim_telling())
        .map(|origin| origin.conversation.clone());
    Ok(Concluded { comparison, conversation })
}
