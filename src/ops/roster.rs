//! From the models that a caller names to ids that can do what is asked, before anything is made or paid for.

use std::collections::{BTreeMap, BTreeSet};

use crate::agent::{Abilities, Agent};
use crate::error::{Error, Result, did_you_mean};
use crate::exec::Context;
use crate::names::{ModelId, without_variant};
use crate::store::{Attachment, Caps, Record};
use crate::text::listed;
use crate::{models, opencode, relay};

/// What a run asks of each of its models.
#[derive(Default)]
pub struct Demands<'a> {
    pub caps: Caps,
    pub attachments: &'a [Attachment],
    /// An option in use that only opencode 2 can honour.
    pub of_opencode_2: Option<&'static str>,
}

impl<'a> Demands<'a> {
    pub fn of(run: &'a Record) -> Self {
        let copies_conversation = run.origin.as_ref().is_some_and(|origin| origin.is_copied);
        let of_opencode_2 = match (run.is_windowless, copies_conversation) {
            (true, _) => Some("noWindows"),
            (_, true) => Some("withConversation"),
            _ => None,
        };
        Self { caps: run.caps, attachments: &run.attachments, of_opencode_2 }
    }
}

/// Takes ids, and short names for opencode's.
pub fn resolve(cx: &Context, named: &[String]) -> Result<Vec<ModelId>> {
    let is_opencodes = |name: &&String| relay::for_model(name).is_none();
    let available =
        if named.iter().any(|name| is_opencodes(&name)) { opencode::models(cx)? } else { Vec::new() };
    let mut ids = Vec::new();
    for name in named {
        match relay::for_model(name) {
            None => ids.push(models::expand(name, &available)?),
            Some(agent) if without_variant(name).ends_with(':') => {
                let example = format!("{}:default", agent.program);
                return Err(Error::InvalidModels(format!(
                    "{name:?} names no model.{}",
                    did_you_mean(&[example])
                )));
            }
            Some(agent) => ids.push(agent.whole_id(name)),
        }
    }
    models::validate(&Vec::from_iter(ids.iter().filter(is_opencodes).cloned()), &available)?;
    ids.into_iter().map(ModelId::try_from).collect()
}

/// Returns what the user should hear about the models. opencode is asked only where its answer matters.
pub fn require_able(cx: &Context, models: &[ModelId], demands: &Demands) -> Result<Option<String>> {
    require_agents(cx, models, demands.of_opencode_2)?;
    let kinds: BTreeSet<_> = demands.attachments.iter().filter_map(kind_of).collect();
    let is_in_question = |model: &&ModelId| {
        model.has_agent()
            && (demands.caps.dollars.is_some() || !kinds.is_empty() || model.variant().is_some())
    };
    let models: Vec<_> = models.iter().filter(is_in_question).collect();
    let mut catalogue = BTreeMap::new();
    if models.iter().any(|model| relay::for_model(model).is_none()) {
        catalogue = opencode::installed(cx)?.catalogue(cx)?;
    }

    let mut uncounted = Vec::new();
    let mut refusals = Vec::new();
    for model in models {
        let abilities = match relay::for_model(model) {
            Some(agent) => agent.abilities(),
            None => catalogue.get(without_variant(model)).cloned().unwrap_or_default(),
        };
        refusals.extend(shortcoming(model, &abilities, &kinds));
        if demands.caps.dollars.is_some() && !abilities.counts_cost {
            uncounted.push(model.to_string());
        }
    }
    match demands.caps.minutes {
        _ if !refusals.is_empty() => Err(Error::Unable(refusals)),
        _ if uncounted.is_empty() => Ok(None),
        None => Err(Error::Unpriced(uncounted)),
        Some(_) => Ok(Some(format!(
            "There is no price for {}, so only the cap on time holds there.",
            listed(uncounted)
        ))),
    }
}

fn require_agents(cx: &Context, models: &[ModelId], of_opencode_2: Option<&'static str>) -> Result<()> {
    let others: BTreeMap<_, _> = models
        .iter()
        .filter_map(|model| relay::for_model(model))
        .map(|agent| (agent.name(), agent))
        .collect();
    if let Some(what) = of_opencode_2 {
        if let Some(other) = others.keys().next() {
            let problem = format!("works only for opencode's lanes, and not for {other}");
            return Err(Error::BadArgument { what, problem, hint: "Leave one of the two out." });
        }
        if !opencode::usable_version(cx, &cx.find("opencode")?)?.has_service() {
            let hint = "Leave it out, or update opencode.";
            return Err(Error::BadArgument { what, problem: "needs opencode 2".into(), hint });
        }
    }
    others.values().try_for_each(|agent| agent.require_ready(cx))
}

/// As the catalogues call it. Every model takes text.
fn kind_of(attachment: &Attachment) -> Option<&'static str> {
    match &*attachment.mime {
        "application/pdf" => Some("pdf"),
        mime if mime.starts_with("image/") => Some("image"),
        _ => None,
    }
}

fn shortcoming(model: &ModelId, abilities: &Abilities, kinds: &BTreeSet<&str>) -> Option<String> {
    let name = without_variant(model);
    if let Some(variant) = model.variant()
        && !abilities.variants.iter().any(|known| known == variant)
    {
        return Some(match &abilities.variants[..] {
            [] => format!("{name} has no variants."),
            known => format!("{name} has no variant {variant:?}. It has {}.", listed(known)),
        });
    }
    let missing = kinds.iter().find(|kind| !abilities.inputs.iter().any(|taken| taken == *kind))?;
    Some(format!("{name} cannot take the attached {missing}."))
}
