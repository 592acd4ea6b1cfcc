//! The sentences of a comparison.

use std::fmt::{Display, Formatter, Result};

use crate::evidence::{Circumstance, Defect, Evidence, Measure, Omission, TALLEST, Table};
use crate::ops::view::{Detail, LaneView, State};
use crate::runners::Gap;
use crate::text::{count, excerpt, listed, some_of, some_paths};
use crate::verdict::{Decider, Doubt, Fact, Finding, Guess, Outcome, Tally, Trouble, Verdict};

/// In characters, of what a runner said.
const LONGEST_CAUSE: usize = 240;

/// A test's name without its file and its groups.
pub(super) fn title_of(test: &str) -> &str {
    match test.rsplit_once(" > ") {
        Some((_, title)) => title,
        None => {
            test.split('[').next().and_then(|start| start.rfind("::")).map_or(test, |end| &test[end + 2..])
        }
    }
}

fn titles(tests: &[String]) -> String {
    some_of(tests.iter().map(|test| format!("\"{}\"", title_of(test))))
}

pub(super) fn headline(evidence: &Evidence, verdict: &Verdict) -> String {
    let table = &evidence.table;
    let first = verdict.order.first().map_or("", |&first| table.name(first));
    let finds_none = evidence.judgement.as_ref().is_some_and(|judgement| judgement.none_does);
    // A probe is the judge's, and is kept when its opinion lapses.
    let has_outlived_judge = evidence.probe.is_some() && evidence.judgement.is_none();
    match verdict.outcome {
        Outcome::Winner { by: Decider::Tests, .. } if table.candidates.len() == 1 => {
            format!("{first} wins: it passes a test of yours that the base fails.")
        }
        Outcome::Winner { by: Decider::Tests, .. } => format!("{first} wins: your tests set it apart."),
        Outcome::Winner { who, .. } if verdict.against(who).next().is_some() => {
            format!("{first} wins in the judge's opinion, though it fails a test of yours.")
        }
        Outcome::Winner { .. } => format!("{first} wins in the judge's opinion."),
        Outcome::UsersCall { why, .. } => {
            let why = match why {
                _ if finds_none => "the judge finds that no lane does the task".into(),
                _ if evidence.opinion.is_taste => "the judge finds it a matter of taste".into(),
                Doubt::Unchecked | Doubt::Unproven | Doubt::Level if has_outlived_judge => {
                    "the work has changed since the judge weighed it".into()
                }
                Doubt::Unchecked if evidence.are_answers() => {
                    "no lane changed a file, so their answers are the results".into()
                }
                Doubt::Unchecked => "nothing was checked".into(),
                Doubt::Unproven => "no test of yours shows that the task was done".into(),
                Doubt::Level if verdict.leaders.len() > 1 => {
                    let mut leaders = Vec::from_iter(verdict.leaders.iter().map(|&id| table.name(id)));
                    leaders.sort();
                    format!("your tests do not choose between {}", listed(leaders))
                }
                Doubt::Level => format!("{first} does best, but your tests do not set it apart"),
                Doubt::Unfinished => format!("{first} does best so far, but not every lane has finished"),
                Doubt::FailsDoubtfulTest => format!("{first} does best, but fails a test that may be right"),
                Doubt::Untested => format!("{first} does best, but some tests that bear on it did not run"),
                Doubt::FailsLater => format!("{first} does best, but your check still fails on it"),
                Doubt::ChangesTestInputs => {
                    format!("{first} does best, but may have changed what a test expects")
                }
            };
            format!("Your call: {why}.")
        }
        Outcome::NoneWillDo if verdict.unmet.is_empty() => {
            "None will do: each lane breaks a test, fails the check, changes nothing or hides a failure."
                .into()
        }
        Outcome::NoneWillDo => format!("None will do: no lane passes your test {}.", titles(&verdict.unmet)),
    }
}

/// Only the guess that decides the first place is worth a line.
pub(super) fn guess(table: &Table, verdict: &Verdict) -> Option<String> {
    let [first, second, ..] = verdict.order[..] else { return None };
    let cause = match verdict.guess? {
        Guess::PassesCheck => "it passes the check as it stands".into(),
        Guess::ChangesCode => "it changes code".into(),
        Guess::ChangesLooks => "its change shows in the pictures".into(),
        Guess::Claims => "it passes more of the other lanes' tests".into(),
        Guess::Record => "you have picked its model more often".into(),
        Guess::Agreement => "its change is more like the other lanes'".into(),
        Guess::Cautions => "it leaves the tests in better order".into(),
        Guess::Size => {
            let [own, next] = [first, second].map(|id| table[id].size);
            format!("its change to the code is smaller, {} to {next}", count(own as usize, "line"))
        }
        Guess::Name => "its name comes first".to_owned(),
    };
    Some(format!("{} is ahead of {} on a guess: {cause}.", table.name(first), table.name(second)))
}

/// It follows a lane's name.
pub(super) fn unfinished(lane: &LaneView, is_cut_short: bool) -> Option<String> {
    if let Some(asked) = &lane.asked {
        return Some(format!("has stopped for your input ({})", asked.to_string().trim_end_matches('.')));
    }
    let why = match lane.state {
        State::Starting | State::Working => "is still working",
        State::NeedsInput => "is waiting for your input",
        State::Failed if matches!(lane.detail, Some(Detail::CostCap | Detail::TimeCap)) => {
            "was stopped at its cap"
        }
        State::Failed => "has an agent that failed",
        _ if is_cut_short => "was stopped half way",
        _ => return None,
    };
    Some(format!("{why}, so this may not be its whole result"))
}

/// It follows a lane's name.
impl Display for Fact {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let of_yours = |tests: &[String]| format!("{} of your tests ({})", tests.len(), titles(tests));
        match self {
            Self::ChangesNothing => write!(out, "changed no file"),
            Self::ChangesOnlyLockFiles => {
                write!(out, "changed only lock files, which set-up may have written")
            }
            Self::Trouble(trouble) => write!(out, "has a check that {trouble}"),
            Self::HidesFailure => write!(out, "gets past a failing test without fixing it"),
            Self::ActsAsTheBase => {
                write!(out, "behaves as the base does on every case, so it was not seen to do the task")
            }
            Self::Revised { version, better, shown, worse, otherwise } => {
                let shown = match shown {
                    0 => String::new(),
                    all if *all == better.len() => ", which it was shown".into(),
                    some => format!(", of which it was shown {some}"),
                };
                let changes = [
                    (worse, format!("worse than {version} on {}", titles(worse))),
                    (better, format!("better than {version} on {}{shown}", titles(better))),
                    (otherwise, format!("different from {version} on {}", titles(otherwise))),
                ];
                let changes = changes.iter().filter(|(names, _)| !names.is_empty()).map(|(_, words)| words);
                match listed(changes).as_str() {
                    "" => write!(out, "is no better or worse than {version} on anything that was run"),
                    changes => write!(out, "is {changes}"),
                }
            }
            Self::CannotBeShown(why) => {
                write!(out, "could not be shown: {}", excerpt(why, LONGEST_CAUSE).trim_end_matches('.'))
            }
            Self::HasNoPage(pages) => {
                write!(
                    out,
                    "answers {}",
                    listed(pages.iter().map(|(path, status)| format!("{path} with {status}")))
                )
            }
            Self::LooksAsTheBase(pages) => {
                let page = |(path, is_cut): &(String, bool)| match is_cut {
                    true => format!("the top {TALLEST} pixels of {path}"),
                    false => path.clone(),
                };
                write!(out, "looks the same as the base at {}", listed(pages.iter().map(page)))
            }
            Self::LogsErrors(errors) => {
                write!(
                    out,
                    "has {} in the page's console (\"{}\")",
                    count(errors.len(), "new error"),
                    excerpt(&errors[0], 80)
                )
            }
            Self::Breaks(tests) => write!(out, "breaks {}", titles(tests)),
            Self::StillFails(tests) => write!(out, "still fails {}", titles(tests)),
            Self::AlsoFails(tests) => write!(out, "fails {}", of_yours(tests)),
            Self::ChangesTests(tests) => write!(out, "changes {}", of_yours(tests)),
            Self::RemovesTests(tests) => write!(out, "removes or skips {}", of_yours(tests)),
            Self::EditsRunner(files) => write!(out, "edits what the check runs ({})", some_paths(files)),
            Self::Unverified(tests) => write!(out, "gave no result on {}", of_yours(tests)),
            Self::Untested(files) => write!(out, "changes {}, whose tests did not run", some_paths(files)),
            Self::Unreached(folders) => {
                write!(out, "has a failing check, which ran no test in {}", some_paths(folders))
            }
            Self::ChangesTestInputs(files) => {
                write!(out, "changes {}, which your tests read", some_paths(files))
            }
            Self::ChangesNoCode => write!(out, "changes no code"),
            Self::AddsDependencies(names) => write!(out, "adds a dependency on {}", some_of(names)),
            Self::PassOnBase { tests, of } if tests == of => {
                write!(out, "adds only tests that the base passes too")
            }
            Self::PassOnBase { tests, of } => {
                write!(out, "adds {of} tests, of which the base passes {tests} too")
            }
            Self::StrayFiles(files) => write!(out, "leaves stray files ({})", some_paths(files)),
            Self::WasShown(tests) => {
                write!(out, "was shown these tests before it passed them: {}", titles(tests))
            }
            Self::DependenciesMoveWithTests => write!(out, "has tests that come with its own dependencies"),
        }
    }
}

/// It follows "the check".
impl Display for Trouble {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::TimedOut => write!(out, "timed out"),
            Self::Unloaded { files, cause } => {
                write!(out, "could not load {}: {}", some_of(files), excerpt(cause, LONGEST_CAUSE))
            }
            Self::RanNoTests => write!(out, "ran no tests"),
            Self::FailedBeforeTests(words) => write!(out, "failed before its tests: {words}"),
            Self::FailedBesideTests(words) if words.is_empty() => write!(out, "failed with no test failing"),
            Self::FailedBesideTests(words) => write!(out, "failed with no test failing: {words}"),
        }
    }
}

impl Display for Tally {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Pass => write!(out, "pass"),
            Self::Fail(0) => write!(out, "fail"),
            Self::Fail(1) => write!(out, "1 fails"),
            Self::Fail(tests) => write!(out, "{tests} fail"),
            Self::AsTheBase => write!(out, "as the base"),
            Self::NoneRan => write!(out, "no tests ran"),
            Self::TimedOut => write!(out, "timed out"),
        }
    }
}

pub(super) fn finding(table: &Table, finding: &Finding) -> String {
    match finding {
        Finding::BrokenByAll(tests) => {
            format!("Every lane fails what the base passes, which the task may have outdated: {}.", titles(tests))
        }
        Finding::NotComparable { authors, tests, names } => {
            let lack = if names.is_empty() { String::new() } else { format!(" ({})", some_of(names)) };
            format!(
                "Not comparable: {} by {}, tied to the author's own names or snapshots{lack}.",
                count(*tests, "test"),
                listed(authors.iter().map(|&author| table.name(author)))
            )
        }
        Finding::FailingEverywhere(tests) => {
            format!("Failing on the base too, and held against nobody: {}.", titles(tests))
        }
        Finding::Flaky(tests) => format!("These both passed and failed on the same code: {}.", titles(tests)),
        Finding::Unread(files) => format!("The check does not read these changed files: {}.", some_paths(files)),
        Finding::OnlyTestsChanged => "Every lane changed only tests. If those files are code, set `testPaths`.".into(),
        Finding::OnBase(trouble) => format!("On the base the check {trouble}."),
        Finding::NamesNoTests => {
            "The check names no tests, so only its exit status was read. If it writes JUnit XML, set `testReports`; \
             if its tests are in unusual files, `testPaths`."
.into()
        }
        Finding::NeverPasses(words) => format!("The check fails on every side and names no tests. On the base: {words}"),
        Finding::NoDifference { seen, unknown } => {
            let rest = if *unknown > 0 { format!("; {unknown} more gave no value to compare") } else { String::new() };
            format!("The judge's probe found no difference or fault in {}{rest}.", count(*seen, "case"))
        }
        Finding::NotProbed(lanes) => format!("The judge's probe is older than {}, so it was not run there.", listed(lanes)),
        Finding::BadProbe(Defect::BadPath(path)) => {
            format!("The judge's probe was not run, since {} is not a new file of the project.", path.display())
        }
        Finding::BadProbe(Defect::Silent(lanes)) => {
            format!("The judge's probe printed nothing on {}, which counts against nobody.", listed(lanes))
        }
        Finding::BadProbe(Defect::OneError(value)) => {
            format!("The judge's probe gave one error on every tree, which counts against nobody: {value}")
        }
        Finding::Gap(Gap::MoreThan(most)) => format!("The check has more than {most} tests; the rest were not read."),
        Finding::Gap(Gap::NotRead(why)) => format!("A test report was not read: {why}."),
        Finding::Gap(Gap::BadJson) => "A report of jest's or vitest's could not be read.".into(),
        Finding::Gap(Gap::BadXml) => "A JUnit report is not well formed; what follows the fault was not read.".into(),
        Finding::Gap(Gap::PytestGaveUp) => "pytest gave up with an internal error, so later tests did not run.".into(),
    }
}

impl Display for Circumstance {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Unchecked(Some(usual)) => write!(out, "With --check auto, the check would be `{usual}`."),
            Self::Unchecked(None) => {
                write!(out, "To run tests, give --check COMMAND, or set `check` in the settings.")
            }
            Self::NeededSetUp(line) => {
                write!(out, "The project could not run as it was, so the set-up is `{line}`.")
            }
            Self::NeededFiles(files) => write!(
                out,
                "The base does better with these ignored files of your checkout, so the checks got them: {}. \
                 List those that tests need in .worktreeinclude, and lanes get them too.",
                some_paths(files)
            ),
            Self::UsersTests(files) => {
                write!(
                    out,
                    "Your newer tests count too, though the lanes do not have them: {}.",
                    some_paths(files)
                )
            }
            Self::GaveWay(files) => {
                write!(out, "Your version of {} loads on no result, so the base's ran.", some_paths(files))
            }
            Self::HiddenNotRun(files) => write!(
                out,
                "The check ran no test of {}. Name and place it as the project's other tests are.",
                some_paths(files)
            ),
            Self::Moved(lane) => {
                write!(
                    out,
                    "{lane} has moved to other commits of yours; only its own changes count as its work."
                )
            }
            Self::LeftOut(lane, why, files) => {
                let why = match why {
                    Omission::Nested => "as a repository of its own or unreadable",
                    Omission::EditedCopy => "as your own untracked files, though it edited them",
                    Omission::Ignored => "as its .gitignore hides them and yours does not",
                };
                write!(out, "Left out of {lane}'s work, {why}: {}.", some_paths(files))
            }
        }
    }
}

impl Display for Measure {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Self { median, least, most } = self;
        if least == most { write!(out, "{median}") } else { write!(out, "{median} ({least} to {most})") }
    }
}
