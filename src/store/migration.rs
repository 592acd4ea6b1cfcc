//! Older records, brought up to the present format.

use serde_json::{Value, json};

use super::UnknownFields;
use super::run::PROMPT_FILE;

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Record;

    fn rewritten(opencode: Value) -> Value {
        let (hash, mark) = ("a".repeat(40), json!({ "nested": [1] }));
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
