//! Older records, brought up to the present format.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::run::PROMPT_FILE;
use super::{Run, UnknownFields};
use crate::evidence::{Candidate, Changes, Evidence, Given, Opinion, Source, Table};
use crate::files;
use crate::names::{LaneName, TreeId};

/// Version 1 held the repository, the base and opencode's version apart, each null until it was known.
/// Its lanes all began at the base, on one prompt.
pub(super) fn from_version_1(record: &mut UnknownFields, has_prompt: bool) {
    let [mut basis, base, opencode] =
        ["repository", "base", "opencode"].map(|key| record.shift_remove(key).unwrap_or_default());
    if basis.is_object() && !base.is_null() && !opencode.is_null() {
        (basis["base"], basis["opencode"]) = (base.clone(), opencode);
        record.insert("basis".into(), basis);
    }
    let lanes = record.get_mut("lanes").and_then(Value::as_array_mut).into_iter().flatten();
    for lane in lanes.filter_map(Value::as_object_mut) {
        lane.insert("start".into(), base.clone());
        lane.insert("prompt".into(), json!(has_prompt.then_some(PROMPT_FILE)));
    }
    record.insert("version".into(), 2.into());
}

/// Version 2 had only the judge of a race, and a flag that it was one.
pub(super) fn from_version_2(record: &mut UnknownFields) {
    let judge = record.shift_remove("judge").unwrap_or_default();
    if record.shift_remove("assumesAuto") == Some(Value::Bool(true)) {
        record.insert("race".into(), json!({ "judge": judge }));
    }
    record.insert("version".into(), 3.into());
}

/// What a table of version 1 held beside its results, and they now hold themselves.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Table1 {
    facts: Vec<Changes>,
    held_out: Vec<String>,
}

pub(super) fn from_table_1(mut evidence: Evidence, Table1 { facts, held_out }: Table1) -> Evidence {
    for (candidate, changes) in evidence.table.candidates.iter_mut().zip(facts) {
        candidate.changes = changes;
    }
    evidence.table.sources = held_out.into_iter().map(|test| (test, Source::Hidden)).collect();
    Evidence { version: Evidence::VERSION, ..evidence }
}

/// Runs that have no table kept what `stats` needs in two files: the lanes that passed, and the judge's choice.
impl Run {
    pub fn figures_without_table(&self) -> (BTreeMap<LaneName, bool>, Vec<LaneName>) {
        let [passes, judged] = ["passes.json", "judged.json"].map(|name| self.own_folder.join(name));
        (files::read_json(&passes).unwrap_or_default(), files::read_json(&judged).unwrap_or_default())
    }
}

/// Beside a record of version 2, a comparison was kept as its winner and its trees. The judge's choice still
/// stands. A winner by the tests may have rested on its own, so the table is left for `compare` to fill.
pub(super) fn comparison_of_version_2(run: &Run) -> Option<Evidence> {
    #[derive(Default, Deserialize)]
    struct Last {
        winner: Option<LaneName>,
        verdict: String,
        lanes: BTreeMap<LaneName, LastResult>,
    }
    #[derive(Deserialize)]
    struct LastResult {
        tree: TreeId,
    }
    let last = files::read_json::<Last>(&run.own_folder.join("comparison.json"));
    let check = files::read_json::<Value>(&run.own_folder.join("check.json"));
    if last.is_none() && check.is_none() {
        return None;
    }
    let last = last.unwrap_or_default();
    let check = check.unwrap_or_default();

    let mut lanes_by_tree = BTreeMap::<_, Vec<_>>::new();
    for (lane, result) in last.lanes {
        lanes_by_tree.entry(result.tree).or_default().push(lane);
    }
    let table = Table::new(
        lanes_by_tree.into_iter().map(|(tree, lanes)| Candidate::new(lanes, tree)).collect(),
        true,
    );
    let mut opinion = Opinion::default();
    if let Some(winner) = last.winner.and_then(|lane| table.candidate_of(&lane))
        && last.verdict.ends_with("with the judge")
    {
        opinion = Opinion { ranks: vec![vec![winner]], does_the_task: [winner].into(), is_taste: false };
    }
    let line = |key: &str| check[key]["line"].as_str().map(String::from);
    let evidence = Evidence {
        given: Given { check: line("given"), ..Given::default() },
        check_in_settings: line("in_settings"),
        table,
        opinion,
        ..Evidence::default()
    };
    if run.own_folder.join("told").exists() {
        run.claim_telling(&evidence.results());
    }
    Some(evidence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Record;

    fn rewritten(opencode: Value) -> Value {
        let hash = "a".repeat(40);
        let mark = json!({ "nested": [1] });
        let stored = json!({
            "version": 1, "id": "1", "name": "x", "createdAt": 1, "cwd": "/r/sub", "new": mark,
            "repository": { "root": "/r", "gitDir": "/r/.git", "new": mark }, "base": hash, "opencode": opencode,
            "includesChanges": false, "autoApprove": false,
            "lanes": [{ "name": "a", "model": "p/a", "port": 1, "stage": "ready", "new": mark }],
            "picks": [{ "lane": "a", "commit": hash, "new": mark }],
        });
        let mut stored = serde_json::from_value(stored).unwrap();
        from_version_1(&mut stored, true);
        json!(serde_json::from_value::<Record>(stored.into()).unwrap())
    }

    #[test]
    fn fields_that_this_release_does_not_know_are_written_back() {
        let record = rewritten(json!(2));
        for place in ["/new", "/basis/new", "/lanes/0/new", "/picks/0/new"] {
            assert_eq!(record.pointer(place), Some(&json!({ "nested": [1] })), "{place}");
        }
    }

    #[test]
    fn a_launch_that_started_no_agent_has_no_basis_and_keeps_its_start() {
        let record = rewritten(Value::Null);
        assert_eq!((&record["basis"], &record["lanes"][0]["start"]), (&Value::Null, &json!("a".repeat(40))));
    }
}
