//! What each version of opencode says of a model. No I/O.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::agent::{Abilities, Price};

#[derive(Deserialize)]
pub(super) struct Catalogued<Cost, Variants, Inputs> {
    #[serde(rename = "providerID")]
    provider: String,
    id: String,
    cost: Cost,
    variants: Option<Variants>,
    capabilities: Capabilities<Inputs>,
}

#[derive(Deserialize)]
struct Capabilities<Inputs> {
    input: Inputs,
}

#[derive(Deserialize)]
pub(super) struct Variant {
    id: String,
}

type ModelOfOne = Catalogued<Price, BTreeMap<String, IgnoredAny>, BTreeMap<String, bool>>;
pub(super) type ModelOfTwo = Catalogued<Vec<Price>, Vec<Variant>, Vec<String>>;

/// Reads `opencode models --verbose`, which prints each model as its id, then a JSON object from the margin.
pub(super) fn of_one(listed: &str) -> BTreeMap<String, Abilities> {
    let mut catalogue = BTreeMap::new();
    for (start, _) in listed.match_indices("\n{") {
        let mut values = serde_json::Deserializer::from_str(&listed[start..]).into_iter::<ModelOfOne>();
        let Some(Ok(model)) = values.next() else { continue };
        let variants = model.variants.unwrap_or_default().into_keys().collect();
        let inputs = model.capabilities.input.into_iter().filter(|(_, takes)| *takes).map(|(kind, _)| kind);
        let abilities = abilities(Some(model.cost), variants, inputs.collect());
        catalogue.insert(format!("{}/{}", model.provider, model.id), abilities);
    }
    catalogue
}

pub(super) fn of_two(models: Vec<ModelOfTwo>) -> BTreeMap<String, Abilities> {
    let mut catalogue = BTreeMap::new();
    for model in models {
        let variants = model.variants.into_iter().flatten().map(|variant| variant.id).collect();
        let abilities = abilities(model.cost.first().copied(), variants, model.capabilities.input);
        catalogue.insert(format!("{}/{}", model.provider, model.id), abilities);
    }
    catalogue
}

/// opencode gives a model whose price it does not know a price of zero.
fn abilities(price: Option<Price>, variants: Vec<String>, inputs: Vec<String>) -> Abilities {
    let price = price.filter(|price| price.input + price.output > 0.0);
    Abilities { price, counts_cost: price.is_some(), variants, inputs }
}
