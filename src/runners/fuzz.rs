//! Every reader on real runners' output, cut up and mixed with noise.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

const SAMPLES: [&str; 11] = [
    include_str!("samples/bun.xml"),
    include_str!("samples/cargo.txt"),
    include_str!("samples/go.txt"),
    include_str!("samples/jest.txt"),
    include_str!("samples/maven.xml"),
    include_str!("samples/mocha.txt"),
    include_str!("samples/node-20.txt"),
    include_str!("samples/node-24.txt"),
    include_str!("samples/pytest.xml"),
    include_str!("samples/unittest.txt"),
    include_str!("samples/vitest.txt"),
];

/// A sample in which a few stretches are replaced, by noise or by a stretch of any sample many times over.
fn spoilt() -> impl Strategy<Value = Vec<u8>> {
    let stretch = (select(&SAMPLES[..]), any::<Index>(), 0..200usize, 1..40usize).prop_map(
        |(sample, at, length, times)| {
            Vec::from_iter(sample.bytes().skip(at.index(sample.len())).take(length)).repeat(times)
        },
    );
    let noise = prop_oneof![
        stretch,
        any::<Vec<u8>>(),
        r#"[ \n<>&#"(){}✔✖▶ß\x1b\[]{0,12}"#.prop_map(String::into_bytes)
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..30usize, noise), 0..5);
    (select(&SAMPLES[..]), edits).prop_map(|(sample, edits)| {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, length, new) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), new);
        }
        bytes
    })
}

/// The bytes that all the readers keep of it.
fn kept(input: &[u8]) -> usize {
    let mut reader = OutputReader::new();
    for line in String::from_utf8_lossy(input).lines() {
        reader.read(line);
    }
    for read in [read_junit, read_jest, read_json_lines] {
        read(&mut &*input, &mut reader.results);
    }
    serde_json::to_vec(&[reader.results, reader.node_results]).unwrap().len()
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn no_output_makes_a_reader_panic_or_keep_much_more_than_it_read(input in spoilt()) {
        prop_assert!(kept(&input) < 300 + 4 * input.len());
    }
}

#[test]
fn nesting_and_entities_do_not_multiply() {
    let suites: String = (0..500).map(|depth| format!("{:depth$}# Subtest: {depth:0>200}\n", "")).collect();
    let entities: String = (1..30).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    for input in [
        format!("TAP version 13\n{suites}{:600}ok 1 a", ""),
        format!("<!DOCTYPE a [<!ENTITY e0 'ha'>{entities}]><testcase name='&e29;'/>"),
        format!("<testcase>{}{}</testcase>", "<a>".repeat(100_000), "</a>".repeat(100_000)),
        format!("<testcase>{}{}</testcase>", "<skipped>".repeat(100_000), "</skipped>".repeat(100_000)),
        format!(r#"{{"testResults":[{{"other":{}"#, "[".repeat(100_000)),
    ] {
        assert!(kept(input.as_bytes()) < 1000);
    }
}
