//! The screens, on the imaginary projects that the verdict's own tests play out.

use super::describe::describe;
use crate::evidence::{Changes, Evidence, NumberedDispute};
use crate::names::LaneName;
use crate::ops::compare::Report;
use crate::ops::view::{LaneView, State};
use crate::render::Render;
use crate::verdict::Verdict;
use crate::verdict::cases::{named, play};

fn lane(name: &LaneName) -> LaneView {
    LaneView {
        name: name.clone(),
        model: format!("provider/{name}").try_into().unwrap(),
        branch: String::new(),
        path: "/lane".into(),
        port: None,
        state: State::Idle,
        detail: None,
        note: None,
        pending: false,
        answered_by: None,
        cost: Some(0.25),
        tokens: None,
        seconds: Some(95.0),
        changes: None,
        last_words: None,
        last_words_cut: false,
        asked: None,
        error: None,
    }
}

fn report(base: &str, lanes: &[&str]) -> Report {
    let mut evidence =
        Evidence { check: Some("npm test".into()), table: play(base, &named(lanes)), ..Evidence::default() };
    for candidate in &mut evidence.table.candidates {
        candidate.changes = Changes { files: 2, added: 12, removed: 3 };
    }
    for dispute in Verdict::of(&evidence).disputes {
        let author = dispute.test.author.map(|author| evidence.table.name(author).clone());
        let source = Some("assert.equal(median([1, 2]), 1.5);".into());
        evidence.numbered.0.push(NumberedDispute {
            test: dispute.test.name,
            author,
            source,
            ..NumberedDispute::default()
        });
    }
    Report {
        name: "run".to_owned().try_into().unwrap(),
        base: "0".repeat(40).try_into().unwrap(),
        logs: "/logs".into(),
        lanes: evidence.table.ids().map(|id| lane(evidence.table.name(id))).collect(),
        verdict: Verdict::of(&evidence),
        evidence,
        checks_run: 9,
        warnings: Vec::new(),
        wants_details: false,
        page: None,
    }
}

fn screen(report: &Report) -> String {
    describe(report).text(100)
}

#[test]
fn a_winner() {
    insta::assert_snapshot!(screen(&report("o | old:o task:t", &["ot | new:t", "t", "ox | task:-"])));
}

#[test]
fn the_users_call() {
    insta::assert_snapshot!(screen(&report("o | old:o", &["ouh | more:u helper:h", "ou | guard:o", "ox"])));
}

#[test]
fn none_will_do() {
    insta::assert_snapshot!(screen(&report("o | old:o given:t", &["ox", "o!"])));
}

#[test]
fn the_details() {
    let report = report("o | old:o task:t", &["otu | more:u", "ot", "t | old:t"]);
    insta::assert_snapshot!(screen(&Report { wants_details: true, ..report }));
}

#[test]
fn whatever_three_lanes_have_to_show_fits_one_screen() {
    let lane = |own: char, rest: &str| {
        let tests: String =
            (0..20).map(|number| format!(" {}{number}:{own}", "long_name_".repeat(12))).collect();
        format!("{own}{rest} | old:- kept:{own} helper:{own}{tests}")
    };
    let lanes = [lane('a', "bh"), lane('b', "c"), lane('c', "a")];
    let mut report = report("o | old:o kept:o red:z", &lanes.each_ref().map(String::as_str));
    report.warnings = vec!["a warning ".repeat(50); 6];
    let screen = screen(&report);
    assert!(
        screen.lines().count() <= 30 && screen.lines().all(|line| line.chars().count() <= 100),
        "{screen}"
    );
    assert!(screen.contains("Dispute"), "{screen}");
}
