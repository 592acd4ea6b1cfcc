//! Which model judges, if any.

use std::collections::BTreeMap;

use crate::agent::Price;
use crate::compare::record_of;
use crate::config::AUTO;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::lane::is_opencodes;
use crate::names::{ModelId, without_variant};
use crate::ops::roster::{self, Demands};
use crate::store::{Run, Store, Summary};
use crate::text::yes_or_no;
use crate::{files, opencode, relay};

const NO_JUDGE: &str = "none";

#[derive(Debug, Clone, PartialEq)]
pub enum JudgeChoice {
    /// None is asked, and an earlier judgement of the same results stands.
    Nobody,
    /// The same, but it does not stand.
    Dismissed,
    /// `model` is `None` for one of those in the run. With `insists`, a judge that failed is tried again.
    Asked { model: Option<ModelId>, insists: bool },
}

impl JudgeChoice {
    pub(super) fn of(cx: &Context, argument: Option<String>, setting: Option<String>) -> Result<Self> {
        let insists = argument.is_some();
        Ok(match argument.or(setting).as_deref() {
            Some(NO_JUDGE) if insists => Self::Dismissed,
            None | Some(NO_JUDGE) => Self::Nobody,
            Some(AUTO) => Self::Asked { model: None, insists },
            Some(name) => {
                cx.progress("Checking the judge's model");
                let model = roster::resolve(cx, &[name.to_owned()])?.pop();
                Self::Asked { model, insists }
            }
        })
    }

    /// The same, as one that was not made just now: it neither takes a judgement away nor pays for one again.
    pub fn standing(self) -> Self {
        match self {
            Self::Asked { model, .. } => Self::Asked { model, insists: false },
            _ => Self::Nobody,
        }
    }

    /// As an argument would give it.
    pub fn name(&self) -> String {
        match self {
            Self::Asked { model: Some(model), .. } => model.to_string(),
            Self::Asked { model: None, .. } => AUTO.into(),
            _ => NO_JUDGE.into(),
        }
    }

    /// Refuses a judge that the run's cap on cost could not hold.
    pub fn model(&self, cx: &Context, run: &Run, history: &[Summary]) -> Result<Option<ModelId>> {
        let model = match self {
            Self::Asked { model: Some(model), .. } => model.clone(),
            Self::Asked { model: None, .. } => best_of_run(cx, run, history)?,
            _ => return Ok(None),
        };
        roster::require_able(
            cx,
            std::slice::from_ref(&model),
            &Demands { caps: run.caps, ..Demands::default() },
        )?;
        Ok(Some(model))
    }
}

/// The dollars for a million tokens in and out, where opencode's catalogue has them.
fn prices(cx: &Context, models: &[ModelId]) -> Result<BTreeMap<ModelId, Price>> {
    if !models.iter().any(|model| is_opencodes(model)) {
        return Ok(BTreeMap::new());
    }
    let catalogue = opencode::installed(cx)?.catalogue(cx)?;
    Ok(models
        .iter()
        .filter_map(|model| Some((model.clone(), catalogue.get(without_variant(model))?.price?)))
        .collect())
}

/// The model with the best record, or else the dearest, since price is all that a catalogue says of ability.
fn best_of_run(cx: &Context, run: &Run, history: &[Summary]) -> Result<ModelId> {
    let models = Vec::from_iter(run.lanes.iter().map(|lane| lane.model.clone()).filter(ModelId::has_agent));
    let prices = prices(cx, &models)?;
    let merit = |model: &&ModelId| {
        let dearness = prices.get(*model).map_or(0.0, |price| price.input + price.output);
        let counts_cost = relay::for_model(model).is_none_or(|agent| agent.abilities().counts_cost);
        (record_of(model, run, history).filter(|record| *record > 0), (dearness * 1e6) as u64, counts_cost)
    };
    // Of equals, the first that was named.
    let best = models.iter().rev().max_by_key(merit).ok_or(Error::BadArgument {
        what: "The judge",
        problem: "cannot be auto, since no lane has a model".into(),
        hint: "Give --judge one of the models that `opencode models` lists, or claude, or codex.",
    })?;
    Ok(best.clone())
}

/// In tokens: reading the project, three questions that each hold the diffs, and the replies with the probe.
pub const JUDGES_TOKENS: [f64; 2] = [110_000.0, 8_000.0];

/// For a user at a terminal who has not said: `auto` or nothing. They are asked once, before anything is spent.
pub fn offer_judge(cx: &Context, models: &[String]) -> Result<Option<String>> {
    if !cx.can_ask() {
        return Ok(None);
    }
    let able = roster::resolve(cx, models)?;
    let file = Store::of(&cx.host)?.judge_answer();
    let mut answer = files::read_json::<bool>(&file);
    if answer.is_none() && !able.is_empty() {
        let prices = prices(cx, &able)?.into_values();
        let [input, output] = JUDGES_TOKENS;
        let cost = prices.map(|price| (input * price.input + output * price.output) / 1e6).reduce(f64::max);
        let cost =
            cost.map_or("at a cost that is not known".into(), |dollars| format!("for roughly ${dollars:.2}"));
        let question = format!(
            "Where tests cannot decide, one of the models can judge: it runs the results on inputs of its own and shows \
             where they differ, {cost} a race.\nHave a judge, now and from now on? [Y/n]"
        );
        answer = cx
            .ask(&question)?
            .and_then(|reply| if reply.is_empty() { Some(true) } else { yes_or_no(&reply) });
        if let Some(answer) = answer {
            files::create_private_folder(&file.with_file_name(""))?;
            files::write_json(&file, &answer)?;
        }
    }
    Ok((answer == Some(true) && !able.is_empty()).then(|| AUTO.into()))
}
