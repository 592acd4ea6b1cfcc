//! What the plugin's screen in opencode asks for, so that it need hold no rules of its own.

use std::time::Instant;

use serde::Serialize;

use super::driver::drive;
use super::lineup::{last_check, last_judge, last_used};
use crate::compare::present_results;
use crate::config::AUTO;
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::lane::Windows;
use crate::names::{LaneName, RunName};
use crate::ops::compare::{JUDGES_TOKENS, Report, compare_again};
use crate::ops::outcome::Conclusion;
use crate::ops::runs::Runs;
use crate::ops::view::{RunView, State};
use crate::ops::{RunArgs, settings_for};
use crate::store::Run;
use crate::verdict::{Outcome, Verdict};
use crate::{files, models, opencode, relay};

/// What a race from this folder would be, unless the user says otherwise.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Lineup {
    pub models: Vec<String>,
    /// A model, "auto" or "none".
    pub judge: String,
    /// Roughly what a judge reads and writes, to be multiplied by its prices.
    pub judge_tokens: [f64; 2],
    pub max_cost: Option<f64>,
    pub max_minutes: Option<f64>,
    /// The command that would run the tests.
    pub check: Option<String>,
    /// An id for each other agent that is installed.
    pub agents: Vec<String>,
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
    /// The one that was cleaned last, until it is pruned.
    pub cleaned: Option<LastCleaned>,
    /// Whether the caller is inside a lane.
    pub is_in_lane: bool,
    /// How long to wait before asking again, so that asking takes a small share of a processor.
    pub rest_ms: u64,
}

impl Conclusion for Overview {}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LastCleaned {
    pub id: String,
    pub name: RunName,
    pub has_pick: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunOverview {
    pub run: RunView,
    /// Each lane's conversation in opencode 2, in the lanes' order.
    pub conversations: Vec<Option<String>>,
    /// The conversation that launched it.
    pub origin: Option<String>,
    /// Whether its last comparison is of the work as it is now.
    pub has_verdict: bool,
    /// That of the last comparison, in a few words, while no lane is at work.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub verdict: Option<VerdictInShort>,
    pub winner: Option<LaneName>,
    pub has_pick: bool,
    /// How many disputes have no ruling.
    pub open_disputes: usize,
    /// Stands for the lanes' results, once none is at work.
    pub results: Option<String>,
    /// The conversation that launched it has yet to hear the verdict on those: call `conclude`.
    pub is_due: bool,
}

pub enum VerdictInShort {
    Wins(LaneName),
    UsersCall,
    NoneWillDo,
    Picked(LaneName),
    /// A lane has changed since.
    Outdated,
}

impl Serialize for VerdictInShort {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn lineup(cx: &Context) -> Result<Lineup> {
    let git = Git::new(cx, &cx.host.cwd);
    git.require_work_tree()?;
    let settings = settings_for(cx, &cx.host.cwd, &["presets", "judge", "check"])?;
    let given = settings.check().map(|check| check.line).filter(|line| line != AUTO);
    let check = given.or(last_check(&Runs::of(cx)?, &cx.host.cwd)?).filter(|line| line != AUTO);
    let check = check.or_else(|| Some(settings.usual_check(&cx.host.cwd)?.line));
    Ok(Lineup {
        models: match settings.presets.get("default") {
            Some(preset) => models::normalize(preset),
            None => last_used(&Runs::of(cx)?, &opencode::models(cx)?)?,
        },
        check,
        agents: relay::installed(&cx.host),
        max_minutes: settings.max_minutes,
        judge: settings.judge.or(last_judge(&Runs::of(cx)?)?).unwrap_or(AUTO.into()),
        judge_tokens: JUDGES_TOKENS,
        max_cost: settings.max_cost,
        include_changes: git.is_dirty()?.then_some(settings.include_changes),
        no_windows: cx.find("tmux").is_err(),
    })
}

pub fn overview(cx: &Context) -> Result<Overview> {
    let began = Instant::now();
    let known = Runs::of(cx)?;
    let is_in_lane = known.store.run_around(&cx.host.cwd).is_some();
    let is_shown = |run: &Run| !is_in_lane && known.caller.owns(run);
    let mut live: Vec<_> = known.live()?.into_iter().flatten().filter(is_shown).collect();
    live.sort_by_key(|run| std::cmp::Reverse(run.created_at));

    let mut runs = Vec::new();
    for run in &live {
        match of_run(cx, run) {
            Ok(overview) => runs.push(overview),
            Err(error) => cx.notice(format!("{}: {error}", run.name)),
        }
    }
    let archived = known.store.archived()?.into_iter().rev();
    let cleaned = archived.filter_map(|entry| known.load_cleaned(&entry).ok()).find(is_shown);
    let cleaned = cleaned.map(|run| LastCleaned {
        id: run.id.clone(),
        name: run.name.clone(),
        has_pick: !run.picks.is_empty(),
    });

    let is_moving = runs.iter().flat_map(|entry| &entry.run.lanes).any(|lane| lane.state.is_under_way());
    let took = began.elapsed().as_millis() as u64;
    Ok(Overview {
        runs,
        cleaned,
        is_in_lane,
        rest_ms: if is_moving { (took * 10).clamp(1_000, 5_000) } else { (took * 100).clamp(3_000, 30_000) },
    })
}

fn of_run(cx: &Context, run: &Run) -> Result<RunOverview> {
    let view = RunView::observed(cx, run, &Windows::of(cx, run)?)?.with_changes(cx, run)?;
    let is_over =
        view.lanes.iter().all(|lane| matches!(lane.state, State::Idle | State::Failed | State::Stopped));
    let has_worked = view.lanes.iter().any(|lane| lane.tokens.is_some());
    let evidence = if is_over { run.comparison()? } else { None };
    let is_of_interest = is_over && (evidence.is_some() || run.origin.is_some());
    let results = if is_of_interest { present_results(cx, run).ok() } else { None };

    let mut overview = RunOverview {
        conversations: run
            .each_lane()
            .map(|lane| files::read(&lane.files().conversation()).ok().flatten())
            .collect(),
        origin: run.origin.as_ref().map(|origin| origin.conversation.clone()),
        has_verdict: false,
        verdict: None,
        winner: None,
        has_pick: !run.picks.is_empty(),
        open_disputes: 0,
        is_due: has_worked
            && run.origin.is_some()
            && view.race.is_none()
            && results.as_ref().is_some_and(|results| !run.has_told_verdict(results)),
        results,
        run: view,
    };
    match evidence {
        Some(evidence) if Some(evidence.results()) == overview.results => {
            let verdict = Verdict::of(&evidence);
            overview.has_verdict = true;
            overview.winner = verdict.outcome.winner().map(|who| evidence.table.name(who).clone());
            let pick = run.standing_picks().rfind(|pick| !pick.was_absent);
            let outcome = match verdict.outcome {
                Outcome::Winner { who, .. } => VerdictInShort::Wins(evidence.table.name(who).clone()),
                Outcome::UsersCall { .. } => VerdictInShort::UsersCall,
                Outcome::NoneWillDo => VerdictInShort::NoneWillDo,
            };
            overview.verdict = Some(pick.map_or(outcome, |pick| VerdictInShort::Picked(pick.lane.clone())));
            overview.open_disputes =
                verdict.disputes.iter().filter(|dispute| dispute.ruling.is_none()).count();
        }
        Some(_) => overview.verdict = Some(VerdictInShort::Outdated),
        None => {}
    }
    Ok(overview)
}

/// Takes the race to its end if its lanes have finished, and otherwise compares them as they are. Also returns
/// the conversation that is to hear the verdict, to only one caller.
pub fn conclude(cx: &Context, args: RunArgs) -> Result<(Report, Option<String>)> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let view = RunView::observed(cx, &run, &Windows::of(cx, &run)?)?;
    if view.is_at_work() || view.race.is_some() {
        return Ok((compare_again(cx, &run)?, None));
    }
    // A round that the user began is compared at no cost, as in a shell.
    let is_revised = run.lanes.iter().any(|lane| !lane.versions.is_empty());
    let has_rounds = run.race.as_ref().is_some_and(|race| race.rounds > 0);
    let report = drive(cx, &run, false, has_rounds || !is_revised)?;
    let results = report.evidence.results();
    let mut conversation = None;
    if let Some(origin) = &run.origin
        && run.claim_telling(&results)
    {
        conversation = Some(origin.conversation.clone());
    }
    Ok((report, conversation))
}
