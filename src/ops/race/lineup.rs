//! What a race is called and who is in it, where the user has not said.

use crate::config::Settings;
use crate::error::Result;
use crate::exec::Context;
use crate::ops::launch::LaneOptions;
use crate::ops::runs::Runs;
use crate::store::Run;
use crate::{models, relay};

/// None, where a preset supplies them.
pub(super) fn models(
    cx: &Context,
    runs: &Runs,
    args: &LaneOptions,
    settings: &Settings,
    available: &[String],
) -> Result<Vec<String>> {
    let mut named = models::normalize(args.models.as_deref().unwrap_or_default());
    if named.is_empty() && args.preset.is_none() && !settings.presets.contains_key("default") {
        named = last_used(runs, available)?;
        if named.is_empty() {
            named = choose(cx, &[available, &relay::installed(&cx.host)].concat())?;
        }
    }
    Ok(named)
}

/// By number, or by a name that is expanded as any other. None, where there is nobody to ask.
fn choose(cx: &Context, models: &[String]) -> Result<Vec<String>> {
    let list: String =
        models.iter().zip(1..).map(|(model, number)| format!("{number:>4}  {model}\n")).collect();
    let reply = cx.ask(&format!("{list}Which models should race? Type their numbers or names:"))?;
    let model = |word: &str| {
        let numbered = word.parse().ok().and_then(|number: usize| models.get(number.checked_sub(1)?));
        numbered.map_or(word.to_owned(), Clone::clone)
    };
    Ok(reply.unwrap_or_default().split([' ', ',', '\t']).filter(|word| !word.is_empty()).map(model).collect())
}

/// The judge of this repository's latest race, if it had one.
pub(super) fn last_judge(runs: &Runs) -> Result<Option<String>> {
    let judge = latest(runs)?.and_then(|run| run.race.as_ref()?.judge.clone());
    Ok(judge.filter(|judge| judge != "none"))
}

/// The check that this repository's latest race was given, if that began in the same folder.
pub(super) fn last_check(runs: &Runs, cwd: &std::path::Path) -> Result<Option<String>> {
    Ok(latest(runs)?.filter(|run| run.cwd == cwd).and_then(|run| run.race.as_ref()?.given.check.clone()))
}

fn latest(runs: &Runs) -> Result<Option<Run>> {
    let cleaned = runs.store.archived()?.into_iter().map(|entry| runs.load_cleaned(&entry));
    let own = runs.live()?.into_iter().chain(cleaned).flatten().filter(|run| runs.caller.owns(run));
    let raced = own.filter(|run| run.lanes.iter().any(|lane| lane.model.has_agent()));
    Ok(raced.max_by_key(|run| run.created_at))
}

/// In this repository's latest run, as far as they are still on offer.
pub(super) fn last_used(runs: &Runs, available: &[String]) -> Result<Vec<String>> {
    let mut used = Vec::new();
    for lane in latest(runs)?.iter().flat_map(|run| &run.lanes) {
        let model = lane.model.to_string();
        let is_offered = relay::for_model(&model).is_some()
            || models::validate(std::slice::from_ref(&model), available).is_ok();
        if is_offered && !used.contains(&model) {
            used.push(model);
        }
    }
    Ok(used)
}
