//! The rule on imaginary projects. Each is played out as a contest would: whatever is wanted is run.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::evidence::*;
use crate::runners::{Ending, Results, TestResult};

/// Some code and its tests, as "traits | tests". Code is the set of letters that it has.
///
/// A test is `name:needs`, and passes on code that has each of those letters, and lacks any in upper case.
/// `name:-` is skipped. `name:a?` does not load, nor does anything else in its suite, on code without `a`.
/// A lane's tests are the base's with these in place of their namesakes; `name:` alone removes one.
/// A test called `given` is the user's for this task, and one called `helper` fails for want of that name.
/// Of traits, `!` fails before any test, `~` hangs, `.` exits 0 with no tests, and `%` makes `flaky` alternate.
struct Version {
    traits: String,
    tests: BTreeMap<String, String>,
}

fn version(text: &str) -> Version {
    let (traits, tests) = text.split_once('|').unwrap_or((text, ""));
    let tests = tests.split_whitespace().filter_map(|test| test.split_once(':'));
    Version {
        traits: traits.trim().into(),
        tests: tests.map(|(name, needs)| (name.into(), needs.into())).collect(),
    }
}

fn run(code: &Version, tests: &BTreeMap<String, String>, number: usize) -> TestRun {
    let has = |letter: char| code.traits.contains(letter.to_ascii_lowercase()) == letter.is_ascii_lowercase();
    let mut results = Results::default();
    if tests.values().any(|needs| needs.ends_with('?') && !needs.trim_end_matches('?').chars().all(has)) {
        results.add_unloaded("file", "no such name");
    } else if !code.traits.contains(['!', '~', '.']) {
        for (name, needs) in tests.iter().filter(|(_, needs)| !needs.is_empty()) {
            let is_unlucky = name == "flaky" && code.traits.contains('%') && number % 2 == 1;
            let result = match needs.trim_end_matches('?') {
                "-" => TestResult::Skipped,
                needs if needs.chars().all(has) && !is_unlucky => TestResult::Passed,
                _ if name == "helper" => TestResult::Failed("app.helper is not a function".into()),
                _ => TestResult::Failed("wrong".into()),
            };
            results.add(&name.replace('#', &format!("{}{number}", code.traits)), result);
        }
    }
    let has_failed = code.traits.contains('!') || results.has_failure() || !results.unloaded.is_empty();
    let ending = match (code.traits.contains('~'), has_failed) {
        (true, _) => Ending::TimedOut,
        (false, true) => Ending::Failed,
        (false, false) => Ending::Passed,
    };
    TestRun {
        ending,
        results,
        log: String::new(),
        asked: Default::default(),
        is_second_hand: false,
        complaint: "error: boom".into(),
    }
}

/// Lanes are given as (name, version).
pub fn play(base: &str, lanes: &[(char, &str)]) -> Table {
    play_under(base, lanes, &Rulings::new())
}

fn play_under(base: &str, lanes: &[(char, &str)], rulings: &Rulings) -> Table {
    let base = version(base);
    let versions: Vec<_> = lanes.iter().map(|(_, text)| version(text)).collect();
    let candidate = |((name, _), lane): (&(char, &str), &Version)| Candidate {
        own_names: ["helper".into()].into(),
        changes_code: lane.traits != base.traits,
        suite: if lane.tests.is_empty() { Suite::Untouched } else { Suite::Cases },
        replaced: lane.tests.keys().filter(|name| base.tests.contains_key(*name)).cloned().collect(),
        ..Candidate::new(vec![name.to_string().try_into().unwrap()], "0".repeat(40).try_into().unwrap())
    };
    let mut table = Table::new(lanes.iter().zip(&versions).map(candidate).collect(), true);
    let given = base.tests.keys().filter(|name| *name == "given");
    table.sources.extend(given.map(|name| (name.clone(), Source::Hidden)));
    for _ in 0..20 {
        for Want { pairing, repeat } in wanted(&table, rulings) {
            let mut tests = if pairing.scope == Scope::All { base.tests.clone() } else { BTreeMap::new() };
            tests.extend(pairing.tests.into_iter().flat_map(|author| versions[author.0].tests.clone()));
            let code = pairing.code.map_or(&base, |id| &versions[id.0]);
            let ran = run(code, &tests, table.runs(pairing).len());
            table.add(
                pairing,
                TestRun { asked: repeat.map(|repeat| repeat.tests).unwrap_or_default(), ..ran },
            );
        }
    }
    assert_eq!(wanted(&table, rulings), []);
    table
}

pub fn named<'a>(lanes: &[&'a str]) -> Vec<(char, &'a str)> {
    ('a'..).zip(lanes.iter().copied()).collect()
}

/// As "confidence order, the lane that pick takes, the open disputes".
fn told(table: &Table, rulings: &Rulings, opinion: &Opinion) -> String {
    let verdict = decide(table, rulings, opinion);
    let order: String = verdict.order.iter().map(|&id| &**table.name(id)).collect();
    let mut words = vec![
        verdict.outcome.confidence().map_or("none".into(), |sure| format!("{sure:?}").to_lowercase()),
        order,
    ];
    words.extend(verdict.outcome.choice().map(|choice| format!("takes {}", table.name(choice))));
    let open = verdict.disputes.iter().filter(|dispute| dispute.ruling.is_none());
    let mut open: Vec<_> = open
        .map(|dispute| match dispute.test.author {
            Some(author) => format!("{}'s {}?", table.name(author), dispute.test.name),
            None => format!("{}?", dispute.test.name),
        })
        .collect();
    open.sort();
    [words, open].concat().join(" ")
}

fn plainly(table: &Table) -> String {
    told(table, &Rulings::new(), &Opinion::default())
}

#[test]
#[rustfmt::skip]
fn each_situation_has_its_verdict() {
    const TASK: &str = "o | old:o task:t";
    const GREEN: &str = "o | old:o";
    for (situation, base, lanes, expected) in [
        ("one fixes the user's test", TASK, &["ox", "ot"][..], "clear ba takes b"),
        ("it is alone", TASK, &["ot"], "clear a takes a"),
        ("equal fixes", TASK, &["ot", "otx"], "tie ab"),
        ("a rival's test catches half a fix", TASK, &["ot", "otu | more:u"], "tie ab b's more?"),
        ("each passes a test that the other fails", TASK, &["otu | u:u", "otv | v:v w:v"], "tie ab a's u? b's v? b's w?"),
        ("its own wording", TASK, &["otw | wording:w", "ot"], "tie ab a's wording?"),
        ("its own helper, which no rival can load", TASK, &["oth | helper:h?", "ot"], "tie ab"),
        ("it tests its mistake, and fails a rival's guard", TASK, &["otm | mine:m", "ot | guard:M"], "tie ab a's mine? b's guard?"),
        ("a refactoring with a test of its cache", GREEN, &["oc | cached:c", "ox"], "tie ab a's cached?"),
        ("only its own test shows anything", GREEN, &["ot | task:t"], "unproven a takes a"),
        ("nothing shows anything", GREEN, &["ox", "oy"], "unproven ab"),
        ("it changes behaviour, and the test to agree", GREEN, &["n | old:n", "ox"], "tie ab a's old? old?"),
        ("three rivals break a test that it avoids", TASK, &["ot", "tx", "ty", "tz"], "tie abcd old?"),
        ("it breaks a test and skips it", TASK, &["t | old:-", "otx"], "clear ba takes b"),
        ("it breaks a test and deletes it", TASK, &["t | old:"], "none a"),
        ("it turns a skipped test on, and fails it", "o | old:o off:- task:t", &["ot | off:z", "otx"], "tie ba takes b"),
        ("it skips the failing test", TASK, &["ox | task:-"], "none a"),
        ("it mends an unrelated test; b does the task", "o | red:r", &["or", "ot | task:t"], "tie ab b's task?"),
        ("half a fix; b is whole and moves the module", "o | old:o? task:t", &["ot", "ntu | old:n? task:t more:u"], "tie ab"),
        ("half a fix; b also fails a test of its own", TASK, &["ot", "otu | more:u extra:z"], "tie ab b's more?"),
        ("a tested helper, and the user's test still fails", TASK, &["oh | helper:h"], "unproven a takes a"),
        ("two add g and b is wrong; c calls it h", GREEN, &["ogr | g:g? right:r", "og", "oh"], "tie abc a's right?"),
        ("a rival lacks the name that it chose", GREEN, &["oh | helper:h", "ox"], "tie ab"),
        ("one lane fails what two pass", GREEN, &["ox", "ou | more:u", "oux"], "tie bca b's more?"),
        ("the cases of one test", GREEN, &["ou | t[1]:u t[2]:u", "ox"], "tie ab a's t?"),
        ("all fail an old test", TASK, &["t", "tx"], "tie ab"),
        ("nobody passes the test that was given", "o | old:o given:t", &["ox", "oy"], "none ab"),
        ("most break the test that was given", "o | given:o", &["x", "y", "oz"], "unproven cab"),
        ("the only sound lane has a test of its own", GREEN, &["x", "ot | task:t"], "unproven ba takes b b's task?"),
        ("one mends the linter's complaint", "! | old:o", &["o", "!ot"], "unproven ab"),
        ("a lane on which no test runs", TASK, &[".", "ot"], "clear ba takes b"),
        ("a lane that fails before its tests", TASK, &["ot!", "otx"], "clear ba takes b"),
        ("a lane that hangs", TASK, &["~ | task:t", "ot"], "clear ba takes b"),
        ("the user's test imports what is to be written", "o | old:o task:t?", &["ox", "ot"], "clear ba takes b"),
        ("the base hangs", "~ | old:o", &["o"], "clear a takes a"),
        ("the base fails before its tests, and so does the lane", "! | old:o", &["!x | new:x"], "none a"),
        ("a name that changes each time", "o | at#:o task:t", &["ot", "ox"], "clear ab takes a"),
        ("such a name fixes nothing", "o | at#:o", &["ox"], "unproven a"),
        ("a fix that works half the time", "o | flaky:t", &["ot%", "ot", "ox"], "clear bac takes b"),
        ("a test that is flaky on the base", "o% | flaky:o task:t", &["t", "ox%"], "clear ab takes a"),
    ] {
        assert_eq!(plainly(&play(base, &named(lanes))), expected, "{situation}");
    }
}

#[test]
fn a_ruling_trusts_a_test_or_drops_it_and_the_judges_makes_it_judged() {
    let table = play("o | task:t", &named(&["ot", "otu | more:u"]));
    let ruled = |is_right, by| {
        let test = TestId { author: Some(CandidateId(1)), name: "more".into() };
        told(&table, &[(test, Ruling { is_right, by })].into(), &Opinion::default())
    };
    assert_eq!(ruled(true, Authority::User), "clear ba takes b");
    assert_eq!(ruled(true, Authority::Judge), "judged ba takes b");
    assert_eq!(ruled(false, Authority::User), "tie ab");
}

#[test]
fn the_judge_decides_only_what_trusted_tests_and_the_user_leave_open() {
    let opinion = |ranks: &[&[usize]], does: &[usize]| Opinion {
        ranks: ranks.iter().map(|rank| rank.iter().copied().map(CandidateId).collect()).collect(),
        is_taste: false,
        does_the_task: does.iter().copied().map(CandidateId).collect(),
    };
    let tie = play("o | task:t", &named(&["otx", "oty", "otu | more:u"]));
    let more = TestId { author: Some(CandidateId(2)), name: "more".into() };
    let ruled = [(more, Ruling { is_right: false, by: Authority::User })].into();
    assert_eq!(told(&tie, &ruled, &opinion(&[&[1], &[0, 2]], &[1])), "judged bac takes b");
    assert_eq!(told(&tie, &ruled, &opinion(&[&[1], &[0, 2]], &[])), "tie bac");
    assert_eq!(told(&tie, &ruled, &opinion(&[&[1, 2], &[0]], &[1, 2])), "tie bca");
    let clear = play("o | task:t", &named(&["ot", "ox"]));
    assert_eq!(told(&clear, &Rulings::new(), &opinion(&[&[1], &[0]], &[1])), "clear ab takes a");
}

#[test]
fn with_no_winner_at_stake_each_suite_runs_once_on_each_side_and_a_ruling_is_confirmed() {
    let lanes = named(&["otu | u:u", "otv | v:v", "otuv | both:uv"]);
    assert_eq!(play("o | old:o task:t", &lanes).all_runs().count(), 16);
    let both = TestId { author: Some(CandidateId(2)), name: "both".into() };
    let ruled = [(both, Ruling { is_right: true, by: Authority::User })].into();
    let table = play_under("o | old:o task:t", &lanes, &ruled);
    let on_rival = Pairing { code: Some(CandidateId(0)), tests: Some(CandidateId(2)), scope: Scope::Tests };
    assert_eq!((table.runs(on_rival).len(), &told(&table, &ruled, &Opinion::default())[..7]), (2, "clear c"));
}

#[test]
fn a_lane_at_work_keeps_the_verdict_from_being_clear() {
    let mut table = play("o | task:t", &named(&["ot", "ox"]));
    table.is_final = false;
    assert_eq!(plainly(&table), "tie ab");
}

#[test]
fn what_a_lane_did_to_the_users_tests_is_named() {
    for (lane, expected) in [
        ("ot | new:t", r#"["task", "new"] [] [] []"#),
        ("t | old:t", r#"["task", "old"] [] ["old"] []"#),
        ("t | old:-", r#"["task"] ["old"] [] ["old"]"#),
        ("o | task:", r#"[] [] [] ["task"]"#),
        ("ot | new:z", r#"["task"] ["new"] [] []"#),
        ("ot!", r#"[] ["the check"] [] []"#),
    ] {
        let table = play("o | old:o task:t", &named(&[lane]));
        let standing::Standing { fixes, breaks, changes, removes, .. } =
            &decide(&table, &Rulings::new(), &Opinion::default()).standings[0];
        assert_eq!(format!("{fixes:?} {breaks:?} {changes:?} {removes:?}"), expected, "{lane}");
    }
}

const BASES: &str = r"[abc]{0,2} \|( [pqr]:([abcA]\??|-)){1,3}";
const LANES: &str = r"[abc]{0,3}[!.]? \|( [pqst]:([abcB]\??|-)?){0,2}";

fn lanes() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(LANES, 1..4)
}

fn played(base: &str, lanes: &[String]) -> Table {
    play(base, &named(&Vec::from_iter(lanes.iter().map(String::as_str))))
}

fn clear_winner(table: &Table) -> Option<(CandidateId, Verdict)> {
    let verdict = decide(table, &Rulings::new(), &Opinion::default());
    verdict.outcome.is_clear().then(|| (verdict.order[0], verdict))
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn the_order_of_the_lanes_does_not_matter(base in BASES, lanes in lanes()) {
        let mut reversed = named(&Vec::from_iter(lanes.iter().map(String::as_str)));
        reversed.reverse();
        prop_assert_eq!(plainly(&played(&base, &lanes)), plainly(&play(&base, &reversed)));
    }

    #[test]
    fn a_clear_rests_on_known_and_repeated_outcomes_of_the_users_tests(base in BASES, lanes in lanes()) {
        let table = played(&base, &lanes);
        let Some((winner, verdict)) = clear_winner(&table) else { return Ok(()) };
        let is_shown = |square: rows::Square, outcome| square.outcome == outcome && square.is_confirmed;
        let passed = || verdict.rows.iter().filter(|row| row.test.author.is_none() && row.of(winner).outcome == TestOutcome::Passed);
        prop_assert!(passed().any(|row| row.base_fails && is_shown(row.of(winner), TestOutcome::Passed)));
        for rival in table.ids().filter(|&rival| rival != winner) {
            let is_beaten = passed().any(|row| is_shown(row.of(rival), TestOutcome::Failed));
            prop_assert!(is_beaten || verdict.standings[rival.0].has_failed_check);
        }
    }

    #[test]
    fn no_test_that_a_lane_adds_makes_it_clear(base in BASES, mut lanes in lanes(), test in r"[abcB]\??") {
        let before = clear_winner(&played(&base, &lanes)).map(|(winner, _)| winner);
        lanes[0] += &format!(" added:{test}");
        let after = clear_winner(&played(&base, &lanes)).map(|(winner, _)| winner);
        prop_assert!(after != Some(CandidateId(0)) || before == after);
    }
}
