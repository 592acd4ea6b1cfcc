//! From a list of models to the names of their lanes, and the limits of a run.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::models::last_segment;
use crate::names::{LaneName, RunName};

pub const BRANCH_PREFIX: &str = "opencode";
pub const MAX_LANES: usize = 32;
pub const MAX_PROMPT_BYTES: usize = 1 << 20;
const LANE_NAME_CHARACTERS: usize = 24;

pub fn base_name(model: &str) -> LaneName {
    let name = last_segment(model);
    // `claude:claude-opus` says its agent's name twice.
    let unrepeated = name.split_once(':').filter(|(agent, rest)| rest.starts_with(agent));
    lane_name(unrepeated.map_or(name, |(_, rest)| rest))
}

pub fn lane_name(text: &str) -> LaneName {
    LaneName::fitted(text, "", LANE_NAME_CHARACTERS)
}

/// One name for each model. They differ in more than letter case, since macOS folders ignore it,
/// and a numbered name never takes the one that another model has by right.
pub fn lane_names(models: &[impl AsRef<str>]) -> Vec<LaneName> {
    let key = |name: &LaneName| name.to_lowercase().to_uppercase();
    let bases: Vec<_> = models.iter().map(|model| base_name(model.as_ref())).collect();
    let mut reserved: HashSet<_> = bases.iter().map(key).collect();
    let mut given = HashSet::new();
    let mut names = Vec::new();
    for base in bases {
        let is_first = given.insert(key(&base));
        let name = if is_first { base } else { numbered(&base, |name| !reserved.contains(&key(name))) };
        reserved.insert(key(&name));
        names.push(name);
    }
    names
}

/// The first of `base-2`, `base-3` and so on that is free.
fn numbered(base: &LaneName, is_free: impl Fn(&LaneName) -> bool) -> LaneName {
    let mut names = (2..).map(|number| LaneName::fitted(base, &format!("-{number}"), LANE_NAME_CHARACTERS));
    names.find(is_free).expect("numbers do not run out")
}

/// For a lane that joins others.
pub fn free_name(base: LaneName, taken: &[&LaneName]) -> LaneName {
    let is_free = |name: &LaneName| taken.iter().all(|other| other.to_lowercase() != name.to_lowercase());
    if is_free(&base) { base } else { numbered(&base, is_free) }
}

/// The first few words of a task that say anything.
pub fn run_name_for(task: &str) -> String {
    const IDLE: &str =
        "an and are be can could for in is it of on please should that the this to when with would you";
    let words = task.split(|letter: char| !letter.is_ascii_alphanumeric()).map(str::to_lowercase);
    let words =
        words.filter(|word| (2..=16).contains(&word.len()) && !IDLE.split(' ').any(|idle| idle == word));
    Some(words.take(3).collect::<Vec<_>>().join("-")).filter(|name| !name.is_empty()).unwrap_or("race".into())
}

pub fn branch(run: &RunName, lane: &LaneName) -> String {
    format!("{BRANCH_PREFIX}/{run}/{lane}")
}

pub fn check_lane_count(lanes: usize) -> Result<()> {
    if lanes > MAX_LANES {
        return Err(Error::Limit { what: format!("A run of {lanes} lanes"), limit: "32 lanes" });
    }
    Ok(())
}

pub fn check_prompt(text: &str) -> Result<()> {
    if text.len() > MAX_PROMPT_BYTES {
        return Err(Error::Limit { what: "The prompt".into(), limit: "1 MiB" });
    }
    if text.trim().is_empty() {
        let hint = "Write what the agents should do.";
        return Err(Error::BadArgument { what: "The prompt", problem: "is empty".into(), hint });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_model_really_called_dash_two_keeps_its_name() {
        let names = lane_names(&["a/gpt-4o", "b/GPT-4o", "c/gpt-4o-2"]);
        assert_eq!(names.iter().map(|name| &**name).collect::<Vec<_>>(), ["gpt-4o", "GPT-4o-3", "gpt-4o-2"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn lane_names_are_short_and_unique(models in prop::collection::vec("p/(a{21,26})?[aA2./-]{0,3}", 0..33)) {
            let names = lane_names(&models);
            prop_assert!(names.iter().all(|name| (1..=24).contains(&name.chars().count())));
            prop_assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), models.len());
        }
    }
}
