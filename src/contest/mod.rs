//! A comparison from beginning to end. It owns the workers, and fills the table with what the verdict wants.

mod attempt;
mod blend;
mod disputes;
mod entrants;
mod exhibit;
mod feedback;
mod fill;
mod measure;
mod probe;
mod users_tests;

use std::collections::BTreeMap;

pub use attempt::{Attempt, Attempts, Role};
pub use entrants::record_of;
pub use feedback::{Feedback, tests_in_words};

use self::attempt::answers_of;
use crate::check::{CheckSpec, Checker};
use crate::digest;
use crate::error::Result;
use crate::exec::Context;
use crate::git::Git;
use crate::judge::Judge;
use crate::lane::{ScratchFolder, Work};
use crate::names::{LaneName, ModelId};
use crate::runners::Ending;
use crate::store::{Contested, Run, Summary};
use crate::verdict::{Pairing, Table};

pub struct Contest {
    checker: Checker,
    /// What it has learnt of how this project must be checked, for the user.
    notes: Vec<String>,
    /// Whether the base has been tried with the checkout's ignored files.
    has_tried_left_behind: bool,
}

/// A comparison, with the results that it was made from.
pub struct Held {
    pub attempts: Attempts,
    pub contested: Contested,
}

impl Contest {
    pub fn open(cx: &Context, scratch: ScratchFolder, spec: CheckSpec) -> Result<Self> {
        Ok(Self {
            checker: Checker::new(cx, scratch, spec)?,
            notes: Vec::new(),
            has_tried_left_behind: false,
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
        let mut attempts = Attempts::gather(cx, run, self.checker.spec(), lanes)?;
        if !attempts.answers.is_empty() {
            attempts.distinct.clear();
        }
        let table = self.fill(cx, &attempts, Table::new(entrants::entrants(&attempts), false))?;
        Ok(table.run(Pairing::BASE).is_some_and(|base| base.ending != Ending::Passed))
    }

    /// Compares every lane. `history` is of the user's other runs, and `earlier` is this run's last comparison,
    /// whose rulings stand, as does its judgement if no lane has changed.
    pub fn hold(
        &mut self,
        cx: &Context,
        run: &Run,
        is_final: bool,
        history: &[Summary],
        earlier: Contested,
    ) -> Result<Held> {
        let lanes: Vec<_> = run.lanes.iter().map(|lane| lane.name.clone()).collect();
        let attempts = Attempts::gather(cx, run, self.checker.spec(), &lanes)?;
        let git = Git::of(cx, run)?;
        let mut table = Table::new(entrants::entrants(&attempts), is_final);
        entrants::add_guesses(&git, &attempts, history, &mut table)?;

        let has_code = !attempts.distinct.is_empty() && attempts.answers.is_empty();
        let check = if has_code { self.checker.spec().check.clone() } else { None };
        if check.is_some() {
            table = self.fill(cx, &attempts, table)?;
        }
        let mut contested = Contested {
            version: Contested::VERSION,
            check: check.map(|check| check.line),
            facts: attempts.distinct.iter().map(entrants::facts).collect(),
            answers: digests(&attempts.answers),
            absent: attempts.absent.clone(),
            measures: if has_code { measure::measure(cx, &self.checker, &attempts)? } else { None },
            notes: [&*self.notes, &attempts.notes].concat(),
            table,
            ..Contested::default()
        };
        if contested.results() == earlier.results() {
            contested.opinion = earlier.opinion;
            contested.judgement = earlier.judgement;
        }
        contested.docket = earlier.docket;
        disputes::update(&git, &attempts, self.checker.spec(), &mut contested)?;
        contested.unread = probe::unread(cx, &self.checker, &attempts, &contested)?;
        Ok(Held { attempts, contested })
    }

    /// Has the judge read the project, so that its checklist is there when the lanes have finished.
    /// A failure is met again, and reported, when it is consulted.
    pub fn brief_judge(&self, cx: &Context, model: &ModelId) -> Result<()> {
        let task = crate::files::read(&self.checker.scratch().run.prompt_file())?;
        let _ = self.judge(cx, model).checklist(task.as_deref());
        cx.check_cancelled()
    }

    /// Whatever goes wrong with the judge is reported in the comparison, not raised.
    pub fn consult(
        &self,
        cx: &Context,
        model: &ModelId,
        Held { attempts, contested }: &mut Held,
    ) -> Result<()> {
        contested.dismiss_judge();
        let case = exhibit::case(cx, attempts, contested, &|text| self.checker.mask(text))?;
        let finding = self.judge(cx, model).hear(&case);
        cx.check_cancelled()?;
        for (number, (ruling, reason)) in finding.rulings {
            if let Some(entry) = contested.docket.entry_mut(number) {
                entry.rule(ruling, reason);
            }
        }
        contested.opinion = finding.opinion;
        contested.judgement = Some(finding.judgement);
        let chosen = match contested.opinion.ranks.first().map(Vec::as_slice) {
            Some([first]) => &*contested.table[*first].lanes,
            _ => &[],
        };
        attempts.run.write_judges_choice(chosen)
    }

    fn judge<'a>(&'a self, cx: &'a Context, model: &'a ModelId) -> Judge<'a> {
        Judge::new(cx, self.checker.scratch(), model, self.checker.spec().rerun)
    }
}

/// What [`Contested::results`] would be, were the lanes compared now.
pub fn present_results(cx: &Context, run: &Run) -> Result<String> {
    let git = Git::unstored(cx, run)?;
    let base = git.tree_of(&run.basis()?.base)?;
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

fn digests(answers: &BTreeMap<LaneName, String>) -> BTreeMap<LaneName, String> {
    answers.iter().map(|(lane, answer)| (lane.clone(), digest::of(answer))).collect()
}
