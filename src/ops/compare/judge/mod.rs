//! A model's opinion on every different result. Whatever goes wrong with it is reported, not raised.

mod exhibit;
mod opinion;
mod question;

use std::collections::BTreeSet;

use self::exhibit::exhibit;
use self::opinion::Opinion;
use self::question::{Exhibit, Sitting};
use super::attempt::Attempts;
use super::cache::CacheEntry;
use super::request::CompareRequest;
use super::view::{Comparison, Judgement, Ruling};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::ScratchFolder;
use crate::names::{LaneName, ModelId};
use crate::opencode::{self, Question, Reply};
use crate::rank::{Confidence, Mark};
use crate::text::excerpt;

/// More than this are judged in heats, whose winners meet.
const LARGEST_HEAT: usize = 8;

struct Judge<'a> {
    cx: &'a Context,
    scratch: &'a ScratchFolder<'a>,
    attempts: &'a Attempts<'a>,
    model: &'a ModelId,
    rerun: bool,
    costs: Vec<Option<f64>>,
    /// The lanes of which it saw only a part.
    shortened: BTreeSet<LaneName>,
    /// What it said first, in each sitting.
    opinions: Vec<(Vec<LaneName>, Opinion)>,
}

pub(super) fn consult(
    cx: &Context,
    scratch: &ScratchFolder,
    attempts: &Attempts,
    request: &CompareRequest,
    comparison: &mut Comparison,
) -> Result<()> {
    let Some(model) = &request.judge else { return Ok(()) };
    let git = Git::of(cx, attempts.run)?;
    let exhibits = attempts.distinct.iter().map(|attempt| exhibit(&git, attempts, attempt, comparison));
    let exhibits: Vec<_> = exhibits.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let (costs, shortened, opinions) = Default::default();
    let mut judge = Judge { cx, scratch, attempts, model, rerun: request.rerun, costs, shortened, opinions };
    let rulings = judge.hold_heats(exhibits.iter().collect());
    cx.check_cancelled()?;

    for (lanes, opinion) in &judge.opinions {
        for lane in &mut comparison.lanes {
            let place = lanes.iter().position(|name| name == lane.same_as.as_ref().unwrap_or(&lane.name));
            lane.opinion = place.and_then(|place| opinion.on(place, lanes)).or(lane.opinion.take());
        }
    }
    let order = rulings.last().map(|ruling| ruling.order.clone()).unwrap_or_default();
    let last = judge.opinions.last().filter(|_| attempts.are_answers);
    let said = |part: fn(&Opinion) -> &Option<String>| {
        last.and_then(|(lanes, opinion)| opinion::named(part(opinion).as_deref(), lanes))
    };
    comparison.judge = Some(Judgement {
        model: model.clone(),
        cost: judge.costs.iter().copied().sum(),
        against: order.first().map(|first| against(comparison, first)).unwrap_or_default(),
        agree: said(|opinion| &opinion.agree),
        disagree: said(|opinion| &opinion.disagree),
        shortened: judge.shortened.into_iter().collect(),
        left_out: exhibits
            .iter()
            .flat_map(|exhibit| exhibit.left_out.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        rulings,
    });
    if let Some(first) = order.first() {
        comparison.lanes.sort_by_key(|lane| {
            order
                .iter()
                .position(|name| name == lane.same_as.as_ref().unwrap_or(&lane.name))
                .unwrap_or(order.len())
        });
        (comparison.recommended, comparison.confidence, comparison.guess) =
            (Some(first.clone()), Some(Confidence::Judged), None);
    }
    Ok(())
}

/// The tests that speak against a lane: those that it breaks or hides, and those that the tests' own leader passes.
fn against(comparison: &Comparison, lane: &LaneName) -> Vec<String> {
    let leader = comparison.leaders.first();
    let speaks = |row: &&super::view::TestRow| match row.lanes[lane] {
        Mark::Passed | Mark::Unknown => false,
        Mark::Failed | Mark::NotRun if row.base == Mark::Passed || row.author.as_ref() == Some(lane) => true,
        _ => row.counts && leader.is_some_and(|leader| row.lanes[leader] == Mark::Passed),
    };
    let mut tests: Vec<_> = comparison.tests.iter().filter(speaks).map(|row| row.name.clone()).collect();
    let fails_check = comparison.lanes.iter().any(|found| found.name == *lane && !found.is_sound);
    tests.extend((tests.is_empty() && fails_check).then(|| crate::rank::WHOLE_CHECK.to_owned()));
    tests
}

impl Judge<'_> {
    /// The last ruling is the final. From a heat, the first of each order goes on.
    fn hold_heats(&mut self, mut field: Vec<&Exhibit>) -> Vec<Ruling> {
        let mut rulings = Vec::new();
        while field.len() > 1 {
            let heats = field.len().div_ceil(LARGEST_HEAT);
            let mut winners = Vec::new();
            for heat in field.chunks(field.len().div_ceil(heats)) {
                let lanes: Vec<_> = heat.iter().map(|exhibit| exhibit.lane.clone()).collect();
                match self.sit(heat, &lanes) {
                    Ok(([forward, backward], reason)) => {
                        let firsts = BTreeSet::from([forward[0], backward[0]]);
                        winners.extend(firsts.into_iter().map(|place| heat[place]));
                        let agreed = forward
                            .into_iter()
                            .zip(backward)
                            .map_while(|(a, b)| (a == b).then(|| lanes[a].clone()));
                        rulings.push(Ruling { order: agreed.collect(), lanes, reason, error: None });
                    }
                    Err(error) => {
                        rulings.push(Ruling {
                            lanes,
                            order: Vec::new(),
                            reason: None,
                            error: Some(error.into()),
                        });
                        return rulings;
                    }
                }
            }
            field = if heats > 1 { winners } else { Vec::new() };
        }
        rulings
    }

    /// Its ranking in each of two opposite orders, as places in the heat, and its reason.
    fn sit(&mut self, heat: &[&Exhibit], lanes: &[LaneName]) -> Result<([Vec<usize>; 2], Option<String>)> {
        let sitting = Sitting::new(self.attempts.task.as_deref(), self.attempts.are_answers, heat);
        self.shortened.extend(sitting.shortened.iter().cloned());
        self.cx.progress("Asking the judge, 1 of 2");
        let first = self.ask(&sitting.question(false), heat.len())?;
        let (forward, reason) = (
            first.ranking.iter().map(|number| number - 1).collect(),
            opinion::named(first.reason.as_deref(), lanes),
        );
        self.opinions.push((lanes.to_vec(), first));
        self.cx.progress("Asking the judge, 2 of 2");
        let backward = self
            .ask(&sitting.question(true), heat.len())?
            .ranking
            .iter()
            .map(|number| heat.len() - number)
            .collect();
        Ok(([forward, backward], reason))
    }

    /// Only a reply that can be read is kept for the next time.
    fn ask(&mut self, text: &str, candidates: usize) -> Result<Opinion> {
        let entry = CacheEntry::of(self.attempts.run, (self.model, text));
        let reply = entry.read().filter(|_| !self.rerun).map_or_else(|| self.put(text), Ok)?;
        self.costs.push(reply.cost);
        let opinion = Opinion::parse(&reply.text, candidates);
        let opinion = opinion.ok_or_else(|| Error::NoRanking(excerpt(&reply.text, 120)))?;
        entry.write_log(text)?;
        entry.write(&reply).map(|()| opinion)
    }

    /// opencode runs in a worktree of the base: it needs the project's providers, and edits settings files.
    fn put(&mut self, text: &str) -> Result<Reply> {
        let cx = self.cx;
        let opencode = opencode::for_major(opencode::usable_version(cx, &cx.find("opencode")?)?.major)?;
        let place = self.scratch.workplace("judge");
        if !place.top.exists() {
            self.scratch.add(cx, "judge", self.attempts.start)?;
            place.furnish(cx, |_| Ok(()))?;
        }
        opencode.ask(
            cx,
            &Question { model: self.model, folder: &place.folder(self.attempts.run.start_folder()), text },
        )
    }
}
