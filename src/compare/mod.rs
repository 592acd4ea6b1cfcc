//! A comparison from beginning to end. It owns the workers, and fills the table with what the verdict wants.

mod base;
mod candidates;
mod combine;
mod disputes;
mod feedback;
mod fill;
mod guesses;
mod improvement;
mod looks;
mod material;
mod measure;
mod merged;
mod probe;
mod sources;
mod ties;
mod unread;
mod users_tests;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use feedback::Feedback;
pub use guesses::record_of;
pub use improvement::{judges_findings, rivals};
pub use merged::MergedCheck;

use self::base::Base;
use crate::agent::AgentReport;
use crate::check::{CheckSpec, Checker};
use crate::digest;
use crate::error::Result;
use crate::evidence::{Circumstance, Defect, Evidence, Look, NumberedDisputes, Pairing};
use crate::exec::Context;
use crate::git::Git;
use crate::judge::Judge;
use crate::lane::{ScratchFolder, Work};
use crate::names::{LaneName, ModelId};
use crate::runners::Ending;
use crate::store::{Lane, Pick, Run, Summary};
use crate::verdict::Verdict;

pub struct Comparer {
    checker: Checker,
    /// Every run's, into this checkout.
    picks: Vec<Pick>,
    /// What it has learnt of how this project must be checked.
    circumstances: Vec<Circumstance>,
    /// Whether the base has been tried with the checkout's ignored files.
    has_tried_left_behind: bool,
    /// The user's test files that are passed over, since they load nowhere.
    gave_way: Vec<PathBuf>,
    /// That of the last comparison.
    base: Option<Base>,
}

impl Comparer {
    pub fn open(cx: &Context, scratch: ScratchFolder, spec: CheckSpec, picks: Vec<Pick>) -> Result<Self> {
        Ok(Self {
            checker: Checker::new(cx, scratch, spec)?,
            picks,
            circumstances: Vec::new(),
            has_tried_left_behind: false,
            gave_way: Vec::new(),
            base: None,
        })
    }

    /// Whether another command is waiting for the workers.
    pub fn is_wanted(&self) -> bool {
        self.checker.scratch().is_wanted()
    }

    pub fn checks_run(&self) -> usize {
        self.checker.ran()
    }

    /// Checks the base and these lanes while others still work, so that the comparison finds that done.
    /// Says whether the base fails any test.
    pub fn check_ahead(&mut self, cx: &Context, run: &Run, lanes: &[LaneName]) -> Result<bool> {
        if self.checker.spec().check.is_none() {
            return Ok(false);
        }
        let (_, evidence) = self.gather_and_fill(cx, run, lanes, false, &NumberedDisputes::default())?;
        Ok(evidence.table.run(Pairing::BASE).is_some_and(|base| base.ending != Ending::Passed))
    }

    /// Compares every lane. `history` is of the user's other runs, and `earlier` is this run's last comparison,
    /// whose rulings stand, as does its judgement if there is nothing new to see.
    pub fn compare(
        &mut self,
        cx: &Context,
        run: &Run,
        is_final: bool,
        history: &[Summary],
        mut earlier: Evidence,
    ) -> Result<Evidence> {
        let lanes: Vec<_> = run.lanes.iter().map(|lane| lane.name.clone()).collect();
        let earlier_results = earlier.results();
        // Its runs may be large.
        earlier.table = Default::default();
        let (base, mut evidence) = self.gather_and_fill(cx, run, &lanes, is_final, &earlier.numbered)?;
        guesses::add_records(run, history, &mut evidence.table);
        if !evidence.table.candidates.is_empty() && !evidence.are_answers() {
            evidence.measures = measure::measure(cx, &self.checker, &base, &evidence.table)?;
            evidence.looks = self.look(cx, &base, &evidence.table)?;
            for id in evidence.table.ids().filter(|_| !evidence.looks.is_empty()) {
                let is_new =
                    |look: &Look| look.failure.is_none() && (look.is_cut || !evidence.is_as_the_base(look));
                let has_new = evidence.looks_of(id).any(is_new);
                evidence.table.candidates[id.0].shows_nothing_new = !has_new;
            }
            evidence.is_visual = self.is_worth_a_look(&base, &evidence.table);
        }
        // A judge that saw other pages, or none, might now say otherwise.
        let paths = |looks: &[Look]| BTreeSet::from_iter(looks.iter().map(|look| look.path.clone()));
        if evidence.results() == earlier_results && paths(&evidence.looks).is_subset(&paths(&earlier.looks)) {
            evidence.opinion = earlier.opinion;
            evidence.judgement = earlier.judgement;
        }
        disputes::add_disputes(&Git::of(cx, run)?, &base, &mut evidence)?;
        evidence.unread = unread::unread(cx, &self.checker, &base, &evidence)?;
        if let Some(mut probe) = earlier.probe.filter(|_| is_worth_probing(&evidence)) {
            // One that could not be run would be no better on other work.
            if !matches!(probe.defect, Some(Defect::BadPath(_))) {
                probe::run(cx, &self.checker, &base, &evidence.table, &mut probe)?;
            }
            evidence.probe = Some(probe);
        }
        self.base = Some(base);
        Ok(evidence)
    }

    /// Has the judge read the project, so that its checklist is there when the lanes have finished.
    /// A failure is met again, and reported, when it is consulted.
    pub fn brief_judge(&self, cx: &Context, model: &ModelId) -> Result<()> {
        let task = crate::files::read(&self.checker.scratch().run.prompt_file())?;
        let _ = self.judge(cx, model).checklist(task.as_deref());
        cx.check_cancelled()
    }

    /// On what [`Comparer::compare`] returned. Whatever goes wrong with the judge is reported there, not raised.
    pub fn consult(&mut self, cx: &Context, model: &ModelId, evidence: &mut Evidence) -> Result<()> {
        let Some(base) = &self.base else { return Ok(()) };
        let is_asked_anew =
            self.checker.spec().rerun || evidence.judgement.as_ref().is_some_and(|last| last.model != *model);
        evidence.dismiss_judge();
        let mut stored = evidence
            .probe
            .take()
            .filter(|probe| !is_asked_anew && probe.latecomers(&evidence.table).next().is_none());
        let mask = |text: &str| self.checker.mask(text);
        let material = material::material(cx, base, evidence, &mask)?;
        let finding = self.judge(cx, model).hear(&material, &mut stored, |judge, checklist| {
            let probes = self.checker.spec().probes;
            let mut probe = if probes { judge.write_probe(&material, checklist, None)? } else { None };
            if let Some(first) = &mut probe {
                let outputs = probe::run(cx, &self.checker, base, &evidence.table, first)?;
                if first.defect.is_some()
                    && let Some(repaired) =
                        judge.write_probe(&material, checklist, Some((first, &outputs)))?
                {
                    *first = repaired;
                    probe::run(cx, &self.checker, base, &evidence.table, first)?;
                }
            }
            Ok(probe)
        });
        evidence.probe = stored;
        cx.check_cancelled()?;
        for (number, (ruling, reason)) in finding.rulings {
            if let Some(entry) = evidence.numbered.entry_mut(number) {
                entry.rule(ruling, reason);
            }
        }
        evidence.opinion = finding.opinion;
        evidence.judgement = Some(finding.judgement);
        // A test that it has ruled right is confirmed, as the user's would be.
        if evidence.table.is_checked() {
            self.run_wanted(cx, base, evidence, |_| true)?;
        }
        Ok(())
    }

    fn judge<'a>(&'a self, cx: &'a Context, model: &'a ModelId) -> Judge<'a> {
        Judge::new(cx, self.checker.scratch(), model, self.checker.spec().rerun)
    }
}

fn is_worth_probing(evidence: &Evidence) -> bool {
    !evidence.are_answers() && !Verdict::of(evidence).outcome.is_clear()
}

/// What [`Evidence::results`] would be, were the lanes compared now.
pub fn present_results(cx: &Context, run: &Run) -> Result<String> {
    let git = Git::unstored(cx, run)?;
    let base = git.tree_of(&run.repo()?.base)?;
    let trees: BTreeMap<_, _> = run
        .each_lane()
        .filter_map(|lane| Some((lane.name.clone(), Work::of(&git, lane).ok()?.on_base)))
        .collect();
    cx.check_cancelled()?;
    let mut answers = BTreeMap::new();
    if trees.values().all(|tree| *tree == base) {
        answers = answers_of(run.each_lane().filter(|lane| trees.contains_key(&lane.name)));
    }
    Ok(digest::of(&(trees, digests(&answers))))
}

pub fn answers_of<'a>(lanes: impl Iterator<Item = Lane<'a>>) -> BTreeMap<LaneName, String> {
    lanes.filter_map(|lane| Some((lane.name.clone(), AgentReport::whole_answer(lane)?))).collect()
}

fn digests(answers: &BTreeMap<LaneName, String>) -> BTreeMap<LaneName, String> {
    answers.iter().map(|(lane, answer)| (lane.clone(), digest::of(answer))).collect()
}
