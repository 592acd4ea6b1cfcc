//! Rules for the list of models that a caller names, and suggestions for names that match nothing.

use std::collections::{BTreeSet, HashSet};

use crate::error::{Error, Result, did_you_mean};
use crate::names::{ModelId, without_variant};

const SUGGESTIONS: usize = 3;

pub fn normalize(models: &[String]) -> Vec<String> {
    models.iter().map(|model| model.trim()).filter(|model| !model.is_empty()).map(str::to_owned).collect()
}

/// Each repeated id once, in the order in which they first repeat.
pub fn duplicates(models: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut repeated = Vec::new();
    for model in models {
        if !seen.insert(model) && !repeated.contains(model) {
            repeated.push(model.clone());
        }
    }
    repeated
}

/// Accepts the ids that opencode offers. It lists models without their variants.
pub fn validate(models: &[String], available: &[String]) -> Result<Vec<ModelId>> {
    let is_offered = |id: &str| available.iter().any(|known| known == id || known == without_variant(id));
    let invalid: Vec<_> = models.iter().filter(|id| !is_offered(id)).cloned().collect();
    if !invalid.is_empty() {
        return Err(Error::InvalidModels(describe_invalid(&invalid, available)));
    }
    models.iter().cloned().map(ModelId::try_from).collect()
}

/// The ids that `name` could stand for, by the first of these that finds any: the whole id, its end after a
/// `/`, or any part. A name with a `/` is never a part, or `openai/gpt-5` would pay for `openai/gpt-5-pro`.
pub fn meant<'a>(name: &str, ids: &'a [impl AsRef<str>]) -> Vec<&'a str> {
    let name = name.to_lowercase();
    let ending = format!("/{name}");
    let may_be_part = !name.is_empty() && !name.contains('/');
    let ways: [&dyn Fn(&str) -> bool; 3] =
        [&|id| id == name, &|id| id.ends_with(&ending), &|id| may_be_part && id.contains(&name)];
    for is_meant in ways {
        let found: Vec<_> = ids.iter().map(AsRef::as_ref).filter(|id| is_meant(&id.to_lowercase())).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// The one model that a short name such as `sonnet` stands for. Anything else stays as it is.
pub fn expand(name: &str, available: &[String]) -> Result<String> {
    let (wanted, variant) = name.split_at(name.find('#').unwrap_or(name.len()));
    match meant(wanted, available)[..] {
        // Two ids may differ only in letter case.
        ref found if found.is_empty() || found.contains(&wanted) => Ok(name.to_owned()),
        [only] => Ok(format!("{only}{variant}")),
        ref several => {
            Err(Error::InvalidModels(format!("{name:?} could be {}.", crate::text::some_of(several))))
        }
    }
}

pub fn describe_invalid(invalid: &[String], available: &[String]) -> String {
    let describe = |id: &String| format!("Invalid model {id:?}.{}", did_you_mean(&suggest(id, available)));
    invalid.iter().map(describe).collect::<Vec<_>>().join("\n")
}

/// Up to three of `known` that `wanted` may be a slip for, nearest first.
///
/// Only the part after the last `/` decides what is near enough, since a shared provider would
/// otherwise make any two short names look alike.
pub fn suggest(wanted: &str, known: &[impl AsRef<str>]) -> Vec<String> {
    let wanted = without_variant(wanted).trim().to_lowercase();
    let name = last_segment(&wanted);
    let length = name.chars().count();
    let slips_allowed = ((length + 1) / 3).min(3);

    /// Sorts nearest first.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Near<'a> {
        /// A wrong provider counts as one slip, however unlike it is.
        distance: usize,
        in_name: usize,
        in_whole: usize,
        id: &'a str,
    }

    let mut near = BTreeSet::new();
    for id in known.iter().map(AsRef::as_ref) {
        let candidate = id.to_lowercase();
        let in_name = strsim::osa_distance(name, last_segment(&candidate));
        let in_whole = strsim::levenshtein(&wanted, &candidate);
        if in_name <= slips_allowed || (length >= 3 && last_segment(&candidate).contains(name)) {
            near.insert(Near { distance: in_whole.min(in_name + 1), in_name, in_whole, id });
        }
    }
    near.into_iter().take(SUGGESTIONS).map(|near| near.id.to_owned()).collect()
}

pub fn last_segment(id: &str) -> &str {
    id.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: [&str; 5] =
        ["openai/gpt-4o", "openai/gpt-4o-mini", "azure/gpt-4o", "openai/o3", "anthropic/claude-sonnet-4"];

    #[test]
    fn a_slip_finds_its_model_first() {
        for (wanted, first) in [
            ("openai/gpt4o", "openai/gpt-4o"),
            ("OpenAI/GPT-4O", "openai/gpt-4o"),
            ("azur/gpt-4o", "azure/gpt-4o"),
            ("claude-sonnet-4", "anthropic/claude-sonnet-4"),
            ("sonnet", "anthropic/claude-sonnet-4"),
            ("openai/03#high", "openai/o3"),
        ] {
            assert_eq!(suggest(wanted, &KNOWN)[0], first, "{wanted}");
        }
    }

    #[test]
    fn nothing_far_fetched_is_suggested() {
        for wanted in ["openai/zz", "openai/banana", "", "x"] {
            assert_eq!(suggest(wanted, &KNOWN), [""; 0], "{wanted}");
        }
    }

    #[test]
    fn a_variant_is_valid_when_its_model_is() {
        let available = KNOWN.map(String::from);
        assert!(validate(&["openai/o3#high".into()], &available).is_ok());
        assert!(validate(&["openai/o4#high".into()], &available).is_err());
    }
}
