//! What a race does next. No I/O.

use crate::names::LaneName;
use crate::store::{Race, Unsent};

/// What the driver sees, and remembers of its own steps.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub lanes: Vec<SeenLane>,
    /// Whether lanes that a kill or a reboot ended are to be started again.
    pub may_reopen: bool,
    /// Whether no new round is to begin, whatever the race allows.
    pub is_frugal: bool,
    /// The finished lanes when they were last checked ahead.
    pub checked_ahead: Option<Vec<LaneName>>,
    /// Of the comparison since the lanes last worked.
    pub verdict: Option<SeenVerdict>,
}

#[derive(Debug)]
pub(super) struct SeenLane {
    pub name: LaneName,
    pub course: Course,
    pub tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Course {
    /// It has no agent, and nobody asked for that.
    Lost,
    /// At work, or waiting for the user.
    Busy,
    Idle,
    /// Finished, with no agent to send anything to.
    Given,
    /// Failed, or stopped by the user.
    Over,
}

#[derive(Debug, Clone, Default)]
pub(super) struct SeenVerdict {
    /// The lanes that have something to be told.
    pub falling_short: Vec<LaneName>,
    /// Whether the recommended lane has nothing to be told.
    pub is_good_enough: bool,
    pub awaits_judge: bool,
    /// The lanes that have the first result, if the probe shows a fault in it.
    pub faulty_best: Vec<LaneName>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Reopen(Vec<LaneName>),
    CheckAhead(Vec<LaneName>),
    Rest,
    Compare,
    BeginRound(Vec<Unsent>),
    Improve(Unsent),
    Send(LaneName),
    /// The lane has had the round's message, or can no longer take it.
    CrossOff(LaneName),
    Judge,
    End,
}

pub(super) fn next(race: &Race, seen: &Seen) -> Step {
    let those = |course| seen.lanes.iter().filter(move |lane| lane.course == course);
    let names = |course| Vec::from_iter(those(course).map(|lane| lane.name.clone()));

    if seen.may_reopen && those(Course::Lost).next().is_some() {
        return Step::Reopen(names(Course::Lost));
    }
    let is_busy = those(Course::Busy).next().is_some();
    if let Some(Unsent { lane: name, tokens }) = race.unsent.first() {
        // A driver may have been killed between sending and writing that down.
        return match seen.lanes.iter().find(|lane| lane.name == *name) {
            Some(lane) if lane.tokens == *tokens && lane.course == Course::Idle => Step::Send(name.clone()),
            // It is on that message, or it has just been reopened: its tokens will tell.
            Some(lane) if lane.tokens == *tokens && lane.course == Course::Busy => Step::Rest,
            _ => Step::CrossOff(name.clone()),
        };
    }
    if is_busy {
        let finished = [names(Course::Idle), names(Course::Given)].concat();
        return if seen.checked_ahead.as_ref() == Some(&finished) {
            Step::Rest
        } else {
            Step::CheckAhead(finished)
        };
    }
    let Some(verdict) = &seen.verdict else { return Step::Compare };
    let has_rounds = race.rounds_begun < race.rounds && !seen.is_frugal;
    let able = |names: &[LaneName]| {
        let lanes = those(Course::Idle).filter(|lane| has_rounds && names.contains(&lane.name));
        Vec::from_iter(lanes.map(|lane| Unsent { lane: lane.name.clone(), tokens: lane.tokens }))
    };
    let short = able(&verdict.falling_short);
    if !verdict.is_good_enough && !short.is_empty() {
        Step::BeginRound(short)
    } else if verdict.awaits_judge {
        Step::Judge
    } else {
        able(&verdict.faulty_best).into_iter().next().map_or(Step::End, Step::Improve)
    }
}

#[cfg(test)]
mod tests {
    use super::Course::*;
    use super::*;

    fn name(letter: &str) -> LaneName {
        letter.to_owned().try_into().unwrap()
    }

    fn seen(courses: [Course; 2]) -> Seen {
        let lanes = ["a", "b"].iter().zip(courses).map(|(letter, course)| SeenLane {
            name: name(letter),
            course,
            tokens: Some(5),
        });
        Seen { lanes: lanes.collect(), ..Seen::default() }
    }

    #[test]
    #[rustfmt::skip]
    fn each_situation_has_its_step() {
        let unsent = |tokens| vec![Unsent { lane: name("a"), tokens: Some(tokens) }];
        let race = |rounds_begun, unsent| Race { rounds: 1, rounds_begun, unsent, ..Race::default() };
        let short = SeenVerdict { falling_short: vec![name("a"), name("b")], is_good_enough: false, awaits_judge: true, faulty_best: vec![] };
        let faulty = SeenVerdict { is_good_enough: true, faulty_best: vec![name("a")], ..SeenVerdict::default() };
        let compared = |verdict: &SeenVerdict| Seen { verdict: Some(verdict.clone()), ..seen([Idle, Over]) };
        for (situation, race, seen, expected) in [
            ("taken up after a reboot", race(0, vec![]), Seen { may_reopen: true, ..seen([Lost, Over]) }, Step::Reopen(vec![name("a")])),
            ("a window closed during the race", race(0, vec![]), seen([Lost, Idle]), Step::Compare),
            ("all at work", race(0, vec![]), seen([Busy, Busy]), Step::CheckAhead(vec![])),
            ("one has finished", race(0, vec![]), Seen { checked_ahead: Some(vec![]), ..seen([Idle, Busy]) }, Step::CheckAhead(vec![name("a")])),
            ("and has been checked", race(0, vec![]), Seen { checked_ahead: Some(vec![name("a")]), ..seen([Idle, Busy]) }, Step::Rest),
            ("all fall short", race(0, vec![]), compared(&short), Step::BeginRound(unsent(5))),
            ("the best does not", race(0, vec![]), compared(&SeenVerdict { is_good_enough: true, ..short.clone() }), Step::Judge),
            ("a round has begun", race(1, unsent(5)), seen([Idle, Idle]), Step::Send(name("a"))),
            ("killed as it sent", race(1, unsent(5)), seen([Busy, Idle]), Step::Rest),
            ("and the lane has answered", race(1, unsent(3)), seen([Idle, Idle]), Step::CrossOff(name("a"))),
            ("no rounds are left", race(1, vec![]), compared(&short), Step::Judge),
            ("the winner has a fault", race(0, vec![]), compared(&faulty), Step::Improve(unsent(5).remove(0))),
            ("and has had its round", race(1, vec![]), compared(&faulty), Step::End),
            ("the judge has spoken", race(1, vec![]), compared(&SeenVerdict { awaits_judge: false, ..short.clone() }), Step::End),
        ] {
            assert_eq!(next(&race, &seen), expected, "{situation}");
        }
    }
}
