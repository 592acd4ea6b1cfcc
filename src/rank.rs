//! The rule that orders a run's results. `docs/compare.md` explains it to users.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

/// How one run of the check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    TimedOut,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// What is known about one result. `None` is evidence that was not gathered.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Score {
    /// No two results have the same.
    pub name: String,
    pub has_changes: bool,
    pub check: Option<Verdict>,
    pub base_tests: Option<Verdict>,
    /// How many it passes of the suites that fail on the base.
    pub suites: Option<usize>,
    /// How many of the results that it is tied with the judge put above it.
    pub judged: Option<usize>,
    /// Lines and then files, outside tests.
    pub size: (u64, usize),
}

/// The steps of the rule, weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Candidacy,
    BaseTests,
    Suites,
    Judge,
    /// Or a result that only adds a passing test would win every tie as the smallest.
    ChangesCode,
    Size,
    Name,
}

#[derive(Debug, PartialEq)]
pub struct Ranking {
    /// Indexes into the scores, best first.
    pub order: Vec<usize>,
    pub recommended: Option<usize>,
}

impl Score {
    pub fn is_candidate(&self) -> bool {
        self.has_changes && matches!(self.check, None | Some(Verdict::Passed))
    }

    /// Each step's mark; the lower is the better.
    fn marks(&self) -> [(Step, Mark<'_>); 7] {
        let fails_base_tests = self.base_tests.is_some_and(|verdict| verdict != Verdict::Passed);
        [
            (
                Step::Candidacy,
                Mark::Faults(usize::from(!self.is_candidate()) + usize::from(!self.has_changes)),
            ),
            (Step::BaseTests, Mark::Faults(fails_base_tests.into())),
            (Step::Suites, Mark::Merits(Reverse(self.suites))),
            (Step::Judge, Mark::Faults(self.judged.unwrap_or(0))),
            (Step::ChangesCode, Mark::Faults((self.size.1 == 0).into())),
            (Step::Size, Mark::Size(self.size)),
            (Step::Name, Mark::Name(&self.name)),
        ]
    }

    /// The first step that tells the two apart.
    pub fn parts_from(&self, other: &Self) -> Step {
        let mut pairs = self.marks().into_iter().zip(other.marks());
        pairs.find(|(own, others)| own != others).map_or(Step::Name, |((step, _), _)| step)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Mark<'a> {
    Faults(usize),
    Merits(Reverse<Option<usize>>),
    Size((u64, usize)),
    Name(&'a str),
}

/// The best candidate is recommended if a check has passed it, or the judge has put it alone on top.
pub fn rank(scores: &[Score]) -> Ranking {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by_key(|&index| scores[index].marks());
    let is_backed = |best: &Score| {
        let is_judged_best = |&next: &usize| best.parts_from(&scores[next]) == Step::Judge;
        best.is_candidate() && (best.check.is_some() || order.get(1).is_some_and(is_judged_best))
    };
    Ranking { recommended: order.first().copied().filter(|&best| is_backed(&scores[best])), order }
}

/// The groups of candidates that the checks cannot tell apart, best first.
pub fn ties(scores: &[Score]) -> Vec<Vec<usize>> {
    let mut order = rank(scores).order;
    order.retain(|&index| scores[index].is_candidate());
    let groups = order.chunk_by(|&a, &b| scores[a].parts_from(&scores[b]) >= Step::Judge);
    groups.filter(|group| group.len() > 1).map(<[_]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::{collection, option};

    use super::Verdict::*;
    use super::*;

    fn passing(name: &str) -> Score {
        Score {
            name: name.into(),
            has_changes: true,
            check: Some(Passed),
            base_tests: Some(Passed),
            suites: Some(1),
            judged: Some(1),
            size: (10, 1),
        }
    }

    fn outcome(scores: &[Score]) -> (Vec<&str>, Option<&str>) {
        let (Ranking { order, recommended }, name) = (rank(scores), |index: usize| &*scores[index].name);
        (order.into_iter().map(name).collect(), recommended.map(name))
    }

    #[test]
    fn each_step_outweighs_all_that_follow() {
        let best_at_the_rest = Score { suites: Some(9), judged: Some(0), size: (1, 1), ..passing("a") };
        for (loser, step) in [
            (Score { has_changes: false, ..best_at_the_rest.clone() }, Step::Candidacy),
            (Score { check: Some(TimedOut), ..best_at_the_rest.clone() }, Step::Candidacy),
            (Score { base_tests: Some(Failed), ..best_at_the_rest.clone() }, Step::BaseTests),
            (Score { suites: Some(0), ..best_at_the_rest.clone() }, Step::Suites),
            (Score { judged: Some(2), size: (1, 1), ..passing("a") }, Step::Judge),
            (Score { size: (0, 0), ..passing("a") }, Step::ChangesCode),
            (Score { size: (11, 1), ..passing("a") }, Step::Size),
            (passing("z"), Step::Name),
        ] {
            assert_eq!(passing("m").parts_from(&loser), step);
            assert_eq!(outcome(&[loser, passing("m")]).1, Some("m"), "{step:?}");
        }
    }

    #[test]
    fn without_a_check_only_a_clear_verdict_of_the_judge_recommends() {
        let unchecked =
            |name: &str, judged| Score { name: name.into(), has_changes: true, judged, ..Score::default() };
        assert_eq!(outcome(&[unchecked("a", None)]).1, None);
        assert_eq!(outcome(&[unchecked("a", None), unchecked("b", None)]).1, None);
        assert_eq!(outcome(&[unchecked("a", Some(1)), unchecked("b", Some(0))]).1, Some("b"));
    }

    fn scores() -> impl Strategy<Value = Vec<Score>> {
        let verdict = || option::of(prop_oneof![3 => Just(Passed), 1 => Just(Failed), 1 => Just(TimedOut)]);
        let few = || option::of(0..2_usize);
        let one = (any::<bool>(), verdict(), verdict(), few(), few(), (0..2_u64, 0..2_usize));
        collection::vec(one, 0..9).prop_map(|all| {
            let score = |(name, (has_changes, check, base_tests, suites, judged, size))| Score {
                name: format!("{name}"),
                has_changes,
                check,
                base_tests,
                suites,
                judged,
                size,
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
        fn only_the_first_is_recommended_and_only_if_it_is_a_candidate(scores in scores()) {
            let Ranking { order, recommended } = rank(&scores);
            let passes = |index: usize| {
                scores[index].has_changes && !matches!(scores[index].check, Some(Failed | TimedOut))
            };
            prop_assert!(order.is_sorted_by_key(|&index| !passes(index)));
            prop_assert!(recommended.is_none_or(|best| best == order[0] && passes(best)));
        }
    }
}
