//! Two ways to order results that the tests leave level.

use std::collections::BTreeSet;

/// A record counts from this many runs on.
const FEWEST_RUNS: usize = 3;

/// The words on the lines that a change adds or removes, each with its file and its sign.
#[derive(Debug, Default)]
pub struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    /// Comments are passed over, since no two models word them alike.
    pub fn add(&mut self, file: &str, hunks: &str) {
        for (sign, line) in hunks.lines().filter_map(|line| line.split_at_checked(1)) {
            if matches!(sign, "+" | "-")
                && !["#", "//"].iter().any(|start| line.trim_start().starts_with(start))
            {
                self.0.extend(identifiers(line).map(|word| format!("{file} {sign}{word}")));
            }
        }
    }

    /// The share of their words that both have, in thousandths.
    fn likeness(&self, other: &Self) -> u32 {
        let shared = self.0.intersection(&other.0).count();
        (1000 * shared / (self.0.len() + other.0.len() - shared).max(1)) as u32
    }
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// For each result, given with the number of lanes that have it, the sum of its likeness to every other lane.
pub fn agreement(results: &[(Vocabulary, usize)]) -> Vec<u32> {
    let with_all = |own: &Vocabulary| {
        results.iter().map(|(other, lanes)| own.likeness(other) * *lanes as u32).sum::<u32>()
    };
    results.iter().map(|(own, _)| with_all(own) - own.likeness(own)).collect()
}

/// In thousandths, from whether a model was picked in each of its runs: here if there are enough, else anywhere.
pub fn pick_rate(here: &[bool], anywhere: &[bool]) -> Option<u32> {
    let runs = [here, anywhere].into_iter().find(|runs| runs.len() >= FEWEST_RUNS)?;
    Some((1000 * runs.iter().filter(|was_picked| **was_picked).count() / runs.len()) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_agrees_with_its_twins_and_with_changes_in_the_same_words() {
        let result = |file, hunks, lanes| {
            let mut words = Vocabulary::default();
            words.add(file, hunks);
            (words, lanes)
        };
        let results = [
            result("a", "+x = y\n z", 1),
            result("a", "+ x=y\n+# why", 1),
            result("a", "-x = y", 1),
            result("b", "+x", 3),
        ];
        assert_eq!(agreement(&results), [1000, 1000, 0, 2000]);
    }

    #[test]
    fn the_record_here_comes_first_and_none_counts_before_three_runs() {
        let anywhere = [true, true, true, false];
        assert_eq!(pick_rate(&[false, false], &[false, false]), None);
        assert_eq!(pick_rate(&[false, false], &anywhere), Some(750));
        assert_eq!(pick_rate(&[false; 3], &anywhere), Some(0));
    }
}
