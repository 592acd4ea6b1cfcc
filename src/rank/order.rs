//! The order of the results, and how sure it is.

use std::collections::BTreeSet;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Tests show that it does something that the base does not, and no different result does as well.
    Clear,
    /// The judge put it first, in both orders.
    Judged,
    /// Tests show that several different results do as well; their order is a guess.
    Tie,
    /// It passes the check, but nothing shows that the task was done.
    Unproven,
}

/// What is known about one result.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Score {
    /// No two results have the same.
    pub name: String,
    pub has_changes: bool,
    /// It breaks nothing, and does not pass only by hiding a failure.
    pub is_sound: bool,
    pub passes_check: bool,
    /// Whether it passes a test that counts and that the base fails.
    pub is_proven: bool,
    pub changes_code: bool,
    /// The tests that count and that it satisfies, each as a number: the user's own that the base fails, and all.
    pub repairs: BTreeSet<usize>,
    pub passes: BTreeSet<usize>,
    /// The tests that it changes, removes or, weighing more, leaves failing, and its edits to how they are run.
    pub cautions: usize,
    /// The tests that it fixes, those that say nothing about its rivals too.
    pub fixes: usize,
    /// In thousandths: how often the user has picked its model, and how like the other results it is.
    pub record: u32,
    pub agreement: u32,
    /// Lines and then files, outside tests.
    pub size: (u64, usize),
}

/// The steps of the rule, weightiest first. Those after `Tests` are guesses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Tests,
    MoreTests,
    Cautions,
    OwnTests,
    Record,
    Agreement,
    Size,
    Name,
}

#[derive(Debug, Default, PartialEq)]
pub struct Ranking {
    /// Indexes into the scores, best first.
    pub order: Vec<usize>,
    /// For each in that order, the step that puts it ahead of the next.
    pub leads: Vec<Step>,
    /// Of the first. With none, no result is recommended.
    pub confidence: Option<Confidence>,
}

impl Score {
    pub fn is_candidate(&self) -> bool {
        self.has_changes && self.is_sound
    }

    /// The lower is the better. Doing nothing ranks below every honest try.
    fn class(&self) -> [bool; 4] {
        [!self.has_changes, !self.is_sound, !self.is_proven, !self.changes_code]
    }

    /// Two results that each pass a test which the other fails are left level, whatever the numbers: a lane
    /// must not win by writing more tests. The user's own failing tests are the task, and so come first.
    fn beats(&self, other: &Self) -> bool {
        let (own, others) = match self.repairs == other.repairs {
            true => (&self.passes, &other.passes),
            false => (&self.repairs, &other.repairs),
        };
        self.class() < other.class()
            || (self.class() == other.class() && own != others && own.is_superset(others))
    }

    fn guesses(&self) -> [(Step, i64); 7] {
        [
            (Step::MoreTests, -(self.passes.len() as i64)),
            (Step::Cautions, self.cautions as i64),
            (Step::OwnTests, (self.fixes == 0).into()),
            (Step::Record, -i64::from(self.record)),
            (Step::Agreement, -i64::from(self.agreement)),
            (Step::Size, self.size.0 as i64),
            (Step::Size, self.size.1 as i64),
        ]
    }
}

pub fn rank(scores: &[Score]) -> Ranking {
    let (mut left, mut ranking): (Vec<_>, _) = ((0..scores.len()).collect(), Ranking::default());
    while !left.is_empty() {
        let is_unbeaten = |&&index: &&usize| !left.iter().any(|&other| scores[other].beats(&scores[index]));
        let (mut level, rest): (Vec<usize>, _) = left.iter().partition(is_unbeaten);
        level.sort_by_key(|&index| (scores[index].guesses(), &scores[index].name));
        for pair in level.windows(2) {
            let mut guesses = scores[pair[0]].guesses().into_iter().zip(scores[pair[1]].guesses());
            ranking
                .leads
                .push(guesses.find(|(own, next)| own != next).map_or(Step::Name, |((step, _), _)| step));
        }
        ranking.leads.push(Step::Tests);
        ranking.order.extend(level);
        left = rest;
    }
    let best = ranking.order.first().map(|&index| &scores[index]).filter(|best| best.is_candidate());
    ranking.confidence = best.and_then(|best| match ranking.leaders() {
        _ if !best.is_proven => best.passes_check.then_some(Confidence::Unproven),
        [_] => Some(Confidence::Clear),
        _ => Some(Confidence::Tie),
    });
    ranking
}

impl Ranking {
    /// The results that the tests put first, together.
    pub fn leaders(&self) -> &[usize] {
        &self.order[..self.leads.iter().position(|step| *step == Step::Tests).map_or(0, |last| last + 1)]
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::Confidence::*;
    use super::*;

    fn good(name: &str) -> Score {
        Score {
            name: name.into(),
            has_changes: true,
            is_sound: true,
            passes_check: true,
            is_proven: true,
            changes_code: true,
            repairs: [1].into(),
            passes: [1, 2, 3].into(),
            cautions: 1,
            fixes: 1,
            record: 5,
            agreement: 5,
            size: (10, 1),
        }
    }

    fn outcome(scores: &[Score]) -> (Vec<&str>, Option<Confidence>) {
        let Ranking { order, confidence, .. } = rank(scores);
        (order.into_iter().map(|index| &*scores[index].name).collect(), confidence)
    }

    #[test]
    fn each_step_outweighs_all_that_follow_and_no_guess_makes_it_clear() {
        let rival = || Score { cautions: 0, record: 9, agreement: 9, size: (1, 1), ..good("a") };
        for (loser, step) in [
            (Score { has_changes: false, ..rival() }, Step::Tests),
            (Score { is_sound: false, ..rival() }, Step::Tests),
            (Score { is_proven: false, ..rival() }, Step::Tests),
            (Score { changes_code: false, ..rival() }, Step::Tests),
            (Score { repairs: [].into(), passes: (2..9).collect(), ..rival() }, Step::Tests),
            (Score { passes: [1, 2].into(), ..rival() }, Step::Tests),
            (Score { passes: [1, 4].into(), ..rival() }, Step::MoreTests),
            (Score { cautions: 2, ..rival() }, Step::Cautions),
            (Score { cautions: 1, fixes: 0, ..rival() }, Step::OwnTests),
            (Score { cautions: 1, record: 4, ..rival() }, Step::Record),
            (Score { agreement: 4, size: (1, 1), ..good("a") }, Step::Agreement),
            (Score { size: (11, 1), ..good("a") }, Step::Size),
            (good("z"), Step::Name),
        ] {
            let confidence = Some(if step == Step::Tests { Clear } else { Tie });
            let expected = Ranking { order: vec![1, 0], leads: vec![step, Step::Tests], confidence };
            assert_eq!(rank(&[loser, good("m")]), expected);
        }
    }

    #[test]
    fn without_proof_only_a_passing_check_recommends() {
        let unproven = Score { is_proven: false, ..good("a") };
        assert_eq!(outcome(std::slice::from_ref(&unproven)).1, Some(Unproven));
        assert_eq!(outcome(&[Score { passes_check: false, ..unproven }]).1, None);
        assert_eq!(outcome(&[Score { passes_check: false, ..good("a") }]).1, Some(Clear));
        assert_eq!(outcome(&[Score { is_sound: false, ..good("a") }]).1, None);
    }

    fn scores() -> impl Strategy<Value = Vec<Score>> {
        let one = (any::<[bool; 2]>(), btree_set(0..4_usize, 0..4), 0..2_u64);
        vec(one, 0..9).prop_map(|all| {
            let score = |(name, ([is_sound, is_proven], passes, size)): (
                usize,
                ([bool; 2], BTreeSet<usize>, u64),
            )| {
                let repairs = passes.range(..2).copied().collect();
                Score { is_sound, is_proven, repairs, passes, size: (size, 1), ..good(&name.to_string()) }
            };
            all.into_iter().enumerate().map(score).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn the_order_of_the_lanes_never_changes_the_outcome(
            (given, shuffled) in scores().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle()))
        ) {
            prop_assert_eq!(outcome(&given), outcome(&shuffled));
        }

        #[test]
        fn a_second_result_that_does_as_well_is_never_clear(mut scores in scores()) {
            if let Some(&best) = rank(&scores).order.first() {
                scores.push(Score { name: "twin".into(), size: (99, 9), ..scores[best].clone() });
                prop_assert_ne!(rank(&scores).confidence, Some(Clear));
            }
        }
    }
}
