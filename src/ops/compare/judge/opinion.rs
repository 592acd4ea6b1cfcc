//! The judge's reply. No I/O.

use serde::Deserialize;
use serde_json::Value;

use crate::names::LaneName;
use crate::text::excerpt;

/// In characters.
const LONGEST_REMARK: usize = 600;

#[derive(Debug, PartialEq, Deserialize)]
pub(super) struct Opinion {
    pub ranking: Vec<usize>,
    pub reason: Option<String>,
    /// By number. A list will do too.
    #[serde(default)]
    notes: Value,
    pub agree: Option<String>,
    pub disagree: Option<String>,
}

impl Opinion {
    /// Models wrap JSON in prose and fences, so this takes the last object that ranks every candidate once.
    pub fn parse(reply: &str, candidates: usize) -> Option<Self> {
        let at =
            |(start, _)| serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Self>().next()?.ok();
        let is_whole = |opinion: &Self| {
            opinion.ranking.len() == candidates
                && (1..=candidates).all(|number| opinion.ranking.contains(&number))
        };
        reply.rmatch_indices('{').filter_map(at).find(is_whole)
    }

    /// What it says of the candidate at `place` among `lanes`.
    pub fn on(&self, place: usize, lanes: &[LaneName]) -> Option<String> {
        named(self.notes[(place + 1).to_string()].as_str().or(self.notes[place].as_str()), lanes)
    }
}

/// With each lane's name in place of its number.
pub(super) fn named(text: Option<&str>, lanes: &[LaneName]) -> Option<String> {
    let name = |text: String, (lane, number): (&LaneName, usize)| {
        ["candidate", "Candidate"]
            .iter()
            .fold(text, |text, word| text.replace(&format!("{word} {number}"), lane))
    };
    Some(lanes.iter().zip(1..).fold(excerpt(text?, LONGEST_REMARK), name)).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_counts_only_if_it_ranks_every_candidate_once() {
        for (reply, ranking) in [
            ("Sure!\n```json\n{\"ranking\": [2, 1], \"reason\": \"a {b}\"}\n```", Some(vec![2, 1])),
            ("{\"ranking\": [2, 1]} No, rather {\"ranking\": [1, 2], \"notes\": 3}", Some(vec![1, 2])),
            ("{\"ranking\": [1, 1]}", None),
            ("{\"ranking\": [0, 1]}", None),
            ("{\"ranking\": [1]}", None),
            ("The second.", None),
        ] {
            assert_eq!(Opinion::parse(reply, 2).map(|opinion| opinion.ranking), ranking, "{reply}");
        }
    }
}
