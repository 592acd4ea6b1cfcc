//! The one loop that takes a race's steps, whether it was begun here, in a shell or in opencode.

use std::time::Duration;

use parking_lot::Mutex;

use super::news::News;
use super::step::{Course, Seen, SeenLane, SeenVerdict, Step, next};
use crate::agent::AgentReport;
use crate::compare::{Comparer, Feedback};
use crate::error::{Error, Problem, Result};
use crate::evidence::Evidence;
use crate::exec::{Cancel, Context, Progress};
use crate::lane::{Windows, until_halted};
use crate::names::LaneName;
use crate::ops::compare::{self, CompareArgs, CompareOptions, CompareRequest, JudgeChoice, Report};
use crate::ops::resume;
use crate::ops::revise::{Revision, send_back};
use crate::ops::runs::Runs;
use crate::ops::view::{LaneView, RunView, State};
use crate::ops::wait::Patience;
use crate::store::{Lane, Race, Run, RunLock, Unsent};
use crate::text::listed;
use crate::verdict::{Verdict, faults};

const REST: Duration = Duration::from_millis(300);

struct Driver<'a> {
    cx: &'a Context,
    runs: Runs<'a>,
    run: Run,
    request: CompareRequest,
    /// The workers stay set up between steps, unless another command wants them.
    comparer: Option<Comparer>,
    /// By comparers that have been closed.
    checks_run: usize,
    evidence: Option<Evidence>,
    seen: Seen,
    news: News,
    patience: Patience,
}

/// Takes the run's race from wherever it stands to its verdict. A run that has none is waited for and compared.
/// Unless it `may_spend`, it asks no judge and begins no round.
pub(super) fn drive(cx: &Context, run: &Run, may_reopen: bool, may_spend: bool) -> Result<Report> {
    let runs = Runs::of(cx)?;
    let race = run.race.clone().unwrap_or_default();
    let args = CompareArgs {
        options: CompareOptions { judge: race.judge, html: race.html, ..Default::default() },
        ..Default::default()
    };
    let mut request = CompareRequest::new(cx, args, run, run.comparison()?)?;
    request.wants_pictures = run.origin.is_none() && !request.spec.screenshots.is_empty();
    request.judge = if may_spend { request.judge.standing() } else { JudgeChoice::Nobody };

    let _sole_driver = runs.store.hold(cx, &run.name, RunLock::Driver)?;
    until_halted(&publishing_progress(cx, run), run, |cx| {
        let driver = Driver {
            cx,
            runs: Runs::of(cx)?,
            run: run.clone(),
            request,
            comparer: None,
            checks_run: 0,
            evidence: None,
            seen: Seen { may_reopen, is_frugal: !may_spend, ..Seen::default() },
            news: News::default(),
            patience: Patience::new(),
        };
        driver.run_to_the_end()
    })
}

/// So that the dashboard and opencode can show it too.
fn publishing_progress(cx: &Context, run: &Run) -> Context {
    let caller = cx.clone();
    let run = run.clone();
    let last = Mutex::new(String::new());
    cx.reporting_to(move |progress: Progress| {
        if !progress.lasting && *last.lock() != progress.message {
            run.write_race_progress(&progress.message);
            last.lock().clone_from(&progress.message);
        }
        caller.report(progress);
    })
}

impl Driver<'_> {
    fn run_to_the_end(mut self) -> Result<Report> {
        loop {
            self.look()?;
            match next(&self.run.race.clone().unwrap_or_default(), &self.seen) {
                Step::Reopen(lanes) => self.reopen(&lanes)?,
                Step::CheckAhead(lanes) => self.check_ahead(lanes)?,
                Step::Rest => self.rest()?,
                Step::Compare => self.compare()?,
                Step::BeginRound(unsent) => self.begin_round(unsent, false)?,
                Step::Improve(unsent) => self.begin_round(vec![unsent], true)?,
                Step::Send(lane) => self.send(&lane)?,
                Step::CrossOff(lane) => self.cross_off(&lane)?,
                Step::Judge => self.judge()?,
                Step::End => return self.report(),
            }
        }
    }

    fn look(&mut self) -> Result<()> {
        self.run = self.runs.reload_live(&self.run)?;
        let view = RunView::observed(self.cx, &self.run, &Windows::of(self.cx, &self.run)?)?;
        let is_awaited = self.patience.is_busy(&view);
        let lane = |(lane, seen): (Lane, &LaneView)| SeenLane {
            name: lane.name.clone(),
            course: course(lane, seen, is_awaited),
            tokens: seen.tokens,
        };
        self.seen.lanes = self.run.each_lane().zip(&view.lanes).map(lane).collect();
        if self.seen.lanes.iter().any(|lane| lane.course == Course::Busy) {
            self.seen.verdict = None;
        }
        self.news.tell(self.cx, &view, "");
        Ok(())
    }

    fn reopen(&mut self, lanes: &[LaneName]) -> Result<()> {
        self.seen.may_reopen = false;
        self.cx.announce(format!("Starting {} again.", listed(lanes)));
        resume::continue_turns(self.cx, &self.run, lanes).map(drop)
    }

    fn rest(&mut self) -> Result<()> {
        self.seen.may_reopen = false;
        if let Some(comparer) = self.comparer.take_if(|comparer| comparer.is_wanted()) {
            self.checks_run += comparer.checks_run();
        }
        self.cx.sleep(REST)
    }

    fn take_comparer(&mut self) -> Result<Comparer> {
        self.comparer.take().map_or_else(|| compare::open(self.cx, &self.run, &self.request), Ok)
    }

    /// The lanes' news goes on meanwhile.
    fn check_ahead(&mut self, lanes: Vec<LaneName>) -> Result<()> {
        let is_first = self.seen.checked_ahead.replace(lanes.clone()).is_none();
        if self.run.repo.is_none() {
            return Ok(());
        }
        let mut comparer = self.take_comparer()?;
        let Self { cx, run, news, request, runs, .. } = self;
        let done = Cancel::default();
        let checked = std::thread::scope(|scope| {
            let _end_of_news = done.on_drop();
            let looking = cx.also_cancelled_by(done.clone());
            let news = &mut *news;
            let run = &*run;
            scope.spawn(move || {
                while let Ok(view) =
                    Windows::of(&looking, run).and_then(|windows| RunView::observed(&looking, run, &windows))
                {
                    news.tell(&looking, &view, "; checking");
                    let _ = looking.sleep(REST * 2);
                }
            });
            let quiet = cx.reporting_to(|_| ());
            let base_fails = comparer.check_ahead(&quiet, run, &lanes)?;
            // With no failing test of the user's, tests will hardly decide, so the judge is sure to be needed.
            if is_first
                && !base_fails
                && let Some(judge) = request.judge.model(&quiet, run, &runs.history()?)?
            {
                comparer.brief_judge(&quiet, &judge)?;
            }
            Ok(())
        });
        self.comparer = Some(comparer);
        // The user may mend it while the lanes work, and if not, the comparison fails with it.
        if let Err(error @ (Error::CheckCannotRun { .. } | Error::CheckSetupFailed(_))) = checked {
            let Problem { code, message, hint } = error.into();
            self.news.once(self.cx, &code, format!("{message}\n{}", hint.unwrap_or_default()));
        }
        self.cx.check_cancelled()
    }

    fn compare(&mut self) -> Result<()> {
        let mut comparer = self.take_comparer()?;
        let evidence = compare::check(self.cx, &mut comparer, &self.run, &self.request)?;
        self.comparer = Some(comparer);
        self.take_in(evidence);
        Ok(())
    }

    fn take_in(&mut self, evidence: Evidence) {
        let verdict = Verdict::of(&evidence);
        let falls_short = |id: &_| !Feedback::of(&self.run, &evidence, &verdict, *id).is_empty();
        let short: Vec<_> = evidence.table.ids().filter(falls_short).collect();
        self.seen.verdict = Some(SeenVerdict {
            falling_short: short.iter().flat_map(|&id| evidence.table[id].lanes.clone()).collect(),
            is_good_enough: verdict.recommended().is_some_and(|best| !short.contains(&best)),
            awaits_judge: compare::awaits_judge(&self.request, &evidence),
            faulty_best: (verdict.order.first().filter(|&&best| !faults(&evidence, best).is_empty()))
                .map_or(Vec::new(), |&best| evidence.table[best].lanes.clone()),
        });
        self.evidence = Some(evidence);
    }

    fn begin_round(&mut self, unsent: Vec<Unsent>, is_improving: bool) -> Result<()> {
        let lanes = listed(unsent.iter().map(|unsent| &unsent.lane));
        let Race { rounds, rounds_begun, .. } = self.record(|race| {
            race.rounds_begun += 1;
            race.unsent = unsent;
            race.is_improving = is_improving;
        })?;
        let why = match is_improving {
            true => format!("{lanes} is the best, and has faults. Sending it those and its rivals' work"),
            false => format!("No lane passes every test. Sending {lanes} their failures"),
        };
        self.cx.announce(format!("{why}, round {rounds_begun} of {rounds}."));
        Ok(())
    }

    fn send(&mut self, lane: &LaneName) -> Result<()> {
        let evidence = self.run.comparison()?.unwrap_or_default();
        let is_improving = self.run.race.as_ref().is_some_and(|race| race.is_improving);
        let revision = if is_improving { Revision::All { wish: None } } else { Revision::FailingTests };
        if let Some(error) = send_back(self.cx, &evidence, self.run.find_lane(lane)?, revision)?.error {
            self.cx.announce(format!("{lane}: {}", error.message));
        }
        self.seen.verdict = None;
        self.seen.checked_ahead = Some(Vec::new());
        self.cross_off(lane)
    }

    fn cross_off(&mut self, lane: &LaneName) -> Result<()> {
        self.record(|race| race.unsent.retain(|unsent| unsent.lane != *lane)).map(drop)
    }

    fn record(&self, change: impl FnOnce(&mut Race)) -> Result<Race> {
        let locked = self.runs.lock_live(&self.run)?;
        locked.update(|record| change(record.race.get_or_insert_default()))?;
        Ok(locked.get().race.clone().unwrap_or_default())
    }

    fn judge(&mut self) -> Result<()> {
        if let (Some(comparer), Some(mut evidence)) = (&mut self.comparer, self.evidence.take()) {
            compare::consult(self.cx, comparer, &self.run, &self.request, &mut evidence)?;
            self.take_in(evidence);
        }
        self.seen.verdict.get_or_insert_default().awaits_judge = false;
        Ok(())
    }

    fn report(self) -> Result<Report> {
        let evidence =
            self.evidence.ok_or_else(|| Error::Internal("a race ended with no comparison".into()))?;
        let checks_run = self.checks_run + self.comparer.as_ref().map_or(0, Comparer::checks_run);
        compare::report(self.cx, &self.run, evidence, &self.request, checks_run)
    }
}

/// `is_awaited` says whether a lane of unknown state is still worth waiting for.
fn course(lane: Lane, seen: &LaneView, is_awaited: bool) -> Course {
    let race_has_rounds =
        lane.run.race.as_ref().is_some_and(|race| race.rounds_begun < race.rounds || !race.unsent.is_empty());
    let had_finished =
        AgentReport::last(lane).state == Some(State::Idle) && !seen.pending && seen.tokens.is_some();
    match seen.state {
        State::Starting | State::Working | State::NeedsInput => Course::Busy,
        State::Unknown if is_awaited => Course::Busy,
        State::Idle if !lane.model.has_agent() => Course::Given,
        State::Idle => Course::Idle,
        // One that had finished needs no agent, unless it may be sent more.
        State::Stopped
            if !lane.files().stopped().exists()
                && !lane.stage.is_put_away()
                && (race_has_rounds || !had_finished) =>
        {
            Course::Lost
        }
        _ => Course::Over,
    }
}
