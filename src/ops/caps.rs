//! Caps as a caller gives them, and whether they can hold.

use std::path::Path;

use crate::error::{Error, Result};
use crate::exec::Context;
use crate::names::{ModelId, without_variant};
use crate::opencode;
use crate::store::Caps;

pub fn checked(dollars: Option<f64>, minutes: Option<f64>) -> Result<Caps> {
    for (what, cap) in [("maxCost", dollars), ("maxMinutes", minutes)] {
        if let Some(cap) = cap.filter(|cap| !cap.is_finite() || *cap <= 0.0) {
            return Err(Error::BadArgument {
                what,
                problem: format!("is {cap}"),
                hint: "Give a number above 0.",
            });
        }
    }
    Ok(Caps { dollars, minutes })
}

/// opencode counts a model with no price as free. That is refused, unless a cap on time holds the lane instead.
pub fn require_prices<'a>(
    cx: &Context,
    program: &Path,
    caps: Caps,
    models: impl IntoIterator<Item = &'a ModelId>,
) -> Result<Option<String>> {
    if caps.dollars.is_none() {
        return Ok(None);
    }
    let priced = opencode::for_major(opencode::usable_version(cx, program)?.major)?.prices(cx)?;
    let is_unpriced = |model: &&ModelId| !priced.contains_key(without_variant(model));
    let unpriced: Vec<_> = models.into_iter().filter(is_unpriced).map(ToString::to_string).collect();
    match caps.minutes {
        _ if unpriced.is_empty() => Ok(None),
        None => Err(Error::Unpriced(unpriced)),
        Some(_) => Ok(Some(format!(
            "opencode has no price for {}, so only the cap on time holds there.",
            unpriced.join(", ")
        ))),
    }
}
