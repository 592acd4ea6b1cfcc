//! The judge's replies, read with patience for small slips. No I/O.

use serde_json::Value;

use crate::text::excerpt;

/// In characters.
const LONGEST_REMARK: usize = 600;
const MOST_POINTS: usize = 12;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checklist {
    pub cause: Option<String>,
    pub points: Vec<String>,
}

/// One order's answer. Candidates are counted from zero, as that order showed them.
#[derive(Debug)]
pub(super) struct Assessment {
    pub ranking: Vec<usize>,
    whole: Value,
}

/// Models wrap JSON in prose and fences, so this tries each object, the last first.
pub(super) fn last_object<T>(reply: &str, read: impl Fn(Value) -> Option<T>) -> Option<T> {
    let at =
        |(start, _)| serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>().next()?.ok();
    reply.rmatch_indices('{').filter_map(at).find_map(read)
}

pub(super) fn remark(value: &Value) -> Option<String> {
    Some(excerpt(value.as_str()?, LONGEST_REMARK)).filter(|text| !text.is_empty())
}

/// From 2, "2" or "candidate 2".
fn number(value: &Value) -> Option<usize> {
    number_in(&value.as_str().map_or_else(|| value.to_string(), String::from))
}

fn number_in(text: &str) -> Option<usize> {
    text.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
}

fn truth(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| match &*value.as_str()?.to_lowercase() {
        "true" | "yes" | "right" => Some(true),
        "false" | "no" | "wrong" => Some(false),
        _ => None,
    })
}

/// Of an object whose keys are numbers, or of a list whose members have theirs.
pub(super) fn member(all: &Value, wanted: usize) -> Option<&Value> {
    let own_number =
        |item: &Value| ["number", "candidate", "dispute"].iter().find_map(|key| number(item.get(key)?));
    match all {
        Value::Object(members) => {
            members.iter().find(|(key, _)| number_in(key) == Some(wanted)).map(|(_, value)| value)
        }
        Value::Array(items) => items.iter().find(|item| own_number(item) == Some(wanted)),
        _ => None,
    }
}

impl Checklist {
    pub(super) fn parse(reply: &str) -> Option<Self> {
        last_object(reply, |whole| {
            let points = whole["checklist"].as_array()?.iter().filter_map(remark).take(MOST_POINTS).collect();
            Some(Self { cause: remark(&whole["cause"]), points })
        })
    }
}

impl Assessment {
    /// It must rank every candidate once.
    pub fn parse(reply: &str, candidates: usize) -> Option<Self> {
        last_object(reply, |whole| {
            let places =
                whole["ranking"].as_array()?.iter().map(|candidate| number(candidate)?.checked_sub(1));
            let ranking: Vec<_> = places.collect::<Option<_>>()?;
            let is_whole =
                ranking.len() == candidates && (0..candidates).all(|place| ranking.contains(&place));
            is_whole.then_some(Self { ranking, whole })
        })
    }

    /// Such as "reason".
    pub fn said(&self, key: &str) -> Option<String> {
        remark(&self.whole[key])
    }

    fn on(&self, candidate: usize) -> &Value {
        member(&self.whole["candidates"], candidate + 1).unwrap_or(&Value::Null)
    }

    pub fn note_on(&self, candidate: usize) -> Option<String> {
        remark(&self.on(candidate)["note"])
    }

    /// None for anything but a yes or a no, such as "partially" or silence.
    pub fn does_the_task(&self, candidate: usize) -> Option<bool> {
        truth(&self.on(candidate)["doesTask"])
    }

    pub fn points_met(&self, candidate: usize) -> Vec<usize> {
        self.on(candidate)["meets"].as_array().into_iter().flatten().filter_map(number).collect()
    }

    pub fn is_taste(&self) -> bool {
        truth(&self.whole["taste"]) == Some(true)
    }

    /// Each with the candidate that has it.
    pub fn to_bring_over(&self) -> Vec<(usize, String)> {
        let one = |item: &Value| Some((number(&item["from"])?.checked_sub(1)?, remark(&item["what"])?));
        self.whole["bringOver"].as_array().into_iter().flatten().filter_map(one).take(MOST_POINTS).collect()
    }

    /// Whether it takes back what it expected of a case of its probe.
    pub fn retracts(&self, label: &str) -> bool {
        self.whole["mistaken"].as_array().is_some_and(|labels| labels.iter().any(|other| other == label))
    }

    /// Whether the test is right, and why.
    pub fn ruling_on(&self, dispute: usize) -> Option<(bool, Option<String>)> {
        let ruling = member(&self.whole["disputes"], dispute)?;
        Some((truth(ruling.get("right").unwrap_or(ruling))?, remark(&ruling["reason"])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_counts_only_if_it_ranks_every_candidate_once() {
        for (reply, ranking) in [
            ("Sure!\n```json\n{\"ranking\": [2, 1], \"reason\": \"a {b}\"}\n```", Some(vec![1, 0])),
            (r#"{"ranking": [2, 1]} No, rather {"ranking": [1, 2], "candidates": 3}"#, Some(vec![0, 1])),
            (r#"{"ranking": ["candidate 2", "Candidate #1."]}"#, Some(vec![1, 0])),
            (r#"{"ranking": [1, 1]}"#, None),
            (r#"{"ranking": [0, 1]}"#, None),
            (r#"{"ranking": [1]}"#, None),
            ("The second.", None),
        ] {
            assert_eq!(Assessment::parse(reply, 2).map(|read| read.ranking), ranking, "{reply}");
        }
    }

    #[test]
    fn its_findings_are_read_from_an_object_or_a_list() {
        for findings in [
            r#""candidates": {"candidate 1": {"doesTask": false, "meets": [2]}}, "disputes": {"7": {"right": true}}"#,
            r#""candidates": [{"number": 1, "doesTask": "no", "meets": ["2"]}], "disputes": {"Dispute 7": "right"}"#,
        ] {
            let read = Assessment::parse(&format!(r#"{{"ranking": [1], {findings}}}"#), 1).unwrap();
            assert_eq!(
                (read.does_the_task(0), read.points_met(0), read.ruling_on(7)),
                (Some(false), vec![2], Some((true, None)))
            );
        }
    }
}
