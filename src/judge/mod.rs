//! A model that reads the project, writes a probe, and then weighs the results and the disputes, in two opposite orders.

mod agreement;
mod asking;
mod probing;
mod question;
mod reply;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use question::{Candidate, Material, OpenDispute};

use self::question::{first_question, second_question};
use self::reply::{Assessment, Checklist};
use crate::error::{Problem, Result};
use crate::evidence::{Authority, CandidateId, Opinion, Ruling};
use crate::evidence::{Borrowing, JudgeRound, Judgement, Probe};
use crate::exec::Context;
use crate::lane::ScratchFolder;
use crate::names::{LaneName, ModelId};

pub struct Judge<'a> {
    cx: &'a Context,
    scratch: &'a ScratchFolder,
    model: &'a ModelId,
    rerun: bool,
    /// Its copy of the base, once that is made.
    folder: Option<PathBuf>,
    /// Of the answers so far, where their cost is known.
    cost: Option<f64>,
}

/// What came of asking the judge.
pub struct JudgeFinding {
    pub opinion: Opinion,
    /// By the dispute's number, each with its reason.
    pub rulings: BTreeMap<usize, (Ruling, Option<String>)>,
    pub judgement: Judgement,
}

/// One order's answer, with the candidates as that order showed them.
struct Pass<'e> {
    candidates: Vec<&'e Candidate>,
    assessment: Assessment,
}

impl Pass<'_> {
    fn ranking(&self) -> Vec<CandidateId> {
        self.assessment.ranking.iter().map(|&place| self.candidates[place].id).collect()
    }

    fn place_of(&self, candidate: &Candidate) -> usize {
        self.candidates.iter().position(|shown| shown.id == candidate.id).unwrap_or(0)
    }

    /// With each lane's name in place of its number.
    fn named(&self, text: Option<String>) -> Option<String> {
        let mut text = text?;
        for (candidate, number) in self.candidates.iter().zip(1..) {
            for word in ["candidate", "Candidate"] {
                text = text.replace(&format!("{word} {number}"), &candidate.lane);
            }
        }
        Some(text)
    }
}

impl<'a> Judge<'a> {
    pub fn new(cx: &'a Context, scratch: &'a ScratchFolder, model: &'a ModelId, rerun: bool) -> Self {
        Self { cx, scratch, model, rerun, folder: None, cost: None }
    }

    /// What it makes of the task and the base, having seen no result.
    pub fn checklist(&mut self, task: Option<&str>) -> Result<Checklist, Problem> {
        let Some(task) = task else { return Ok(Checklist::default()) };
        self.cx.progress("The judge is reading the project");
        self.ask(&first_question(task), &[], Checklist::parse)
    }

    /// Where there is no `probe` yet, `obtain` has one written and run. A failure ends the judging, and is in the
    /// judgement's last round.
    pub fn hear(
        mut self,
        material: &Material,
        probe: &mut Option<Probe>,
        obtain: impl FnOnce(&mut Self, &Checklist) -> Result<Option<Probe>, Problem>,
    ) -> JudgeFinding {
        let mut finding = JudgeFinding {
            opinion: Opinion::default(),
            rulings: BTreeMap::new(),
            judgement: Judgement::new(self.model.clone()),
        };
        if !material.candidates.is_empty()
            && let Err(error) = self.weigh(material, probe, obtain, &mut finding)
        {
            let lanes = material.candidates.iter().map(|candidate| candidate.lane.clone()).collect();
            finding.judgement.rulings.push(JudgeRound {
                lanes,
                order: Vec::new(),
                reason: None,
                error: Some(error),
            });
        }
        let judgement = &mut finding.judgement;
        judgement.cost = self.cost;
        judgement.left_out =
            material.candidates.iter().flat_map(|candidate| candidate.left_out.clone()).collect();
        judgement.left_out.sort();
        judgement.left_out.dedup();
        finding
    }

    fn weigh(
        &mut self,
        material: &Material,
        probe: &mut Option<Probe>,
        obtain: impl FnOnce(&mut Self, &Checklist) -> Result<Option<Probe>, Problem>,
        finding: &mut JudgeFinding,
    ) -> Result<(), Problem> {
        // A checklist helps, and is no reason to give up: results can be ranked without one.
        let checklist = match self.checklist(material.task.as_deref().filter(|_| !material.are_answers)) {
            Err(unread) if unread.code == "no-ranking" => Checklist::default(),
            checklist => checklist?,
        };
        finding.judgement.cause = checklist.cause.clone();
        finding.judgement.checklist = checklist.points.clone();

        if probe.is_none() && !material.are_answers {
            *probe = obtain(self, &checklist)?;
        }
        let written = probe.clone();
        let known = (&checklist, written.as_ref());

        let all = Vec::from_iter(&material.candidates);
        let passes =
            self.in_both_orders(material, known, &all, &material.disputes, &mut finding.judgement)?;
        finding.take_in(material, &passes);
        for case in probe.iter_mut().flat_map(|probe| &mut probe.cases) {
            case.expected.take_if(|_| passes.iter().all(|pass| pass.assessment.retracts(&case.label)));
        }

        let leaders = passes.each_ref().map(|pass| pass.ranking()[0]);
        if leaders[0] != leaders[1] && !finding.judgement.none_does && !finding.opinion.is_taste {
            let pair: Vec<_> =
                all.iter().copied().filter(|candidate| leaders.contains(&candidate.id)).collect();
            // With only two, that would be the same question again.
            if pair.len() < all.len() {
                let [forward, backward] =
                    self.in_both_orders(material, known, &pair, &[], &mut finding.judgement)?;
                if forward.ranking() == backward.ranking() {
                    agreement::promote(&mut finding.opinion.ranks, forward.ranking()[0]);
                }
            }
        }
        Ok(())
    }

    /// Adds a round to the judgement.
    fn in_both_orders<'e>(
        &mut self,
        material: &Material,
        (checklist, probe): (&Checklist, Option<&Probe>),
        candidates: &[&'e Candidate],
        disputes: &[OpenDispute],
        judgement: &mut Judgement,
    ) -> Result<[Pass<'e>; 2], Problem> {
        let mut pass = |candidates: Vec<&'e Candidate>, number: u8| {
            self.cx.progress(format!("Asking the judge, {number} of 2"));
            let (question, shortened) = second_question(material, checklist, &candidates, disputes, probe);
            judgement.shortened.extend(shortened);
            let (pictures, of_pictures) = Some(question::pictures(material, &candidates))
                .filter(|(pictures, _)| !pictures.is_empty() && self.takes_images())
                .unwrap_or_default();
            let assessment = self.ask(&(question + &of_pictures), &pictures, |reply| {
                Assessment::parse(reply, candidates.len())
            })?;
            Ok::<_, Problem>(Pass { candidates, assessment })
        };
        let forward = pass(candidates.to_vec(), 1)?;
        let backward = pass(candidates.iter().copied().rev().collect(), 2)?;
        judgement.shortened.sort();
        judgement.shortened.dedup();

        let lane_of = |id: CandidateId| -> Option<LaneName> {
            candidates.iter().find(|candidate| candidate.id == id).map(|candidate| candidate.lane.clone())
        };
        let agreed =
            forward.ranking().into_iter().zip(backward.ranking()).take_while(|(one, other)| one == other);
        judgement.rulings.push(JudgeRound {
            lanes: candidates.iter().map(|candidate| candidate.lane.clone()).collect(),
            order: agreed.filter_map(|(id, _)| lane_of(id)).collect(),
            reason: forward.named(forward.assessment.said("reason")),
            error: None,
        });
        Ok([forward, backward])
    }
}

impl JudgeFinding {
    /// What both orders agree on stands. The sentences are the first's.
    fn take_in(&mut self, material: &Material, passes @ [forward, backward]: &[Pass; 2]) {
        let judgement = &mut self.judgement;
        self.opinion.ranks = agreement::ranks(&forward.ranking(), &backward.ranking());
        self.opinion.is_taste = passes.iter().all(|pass| pass.assessment.is_taste());
        if forward.ranking()[0] == backward.ranking()[0] {
            let borrowing = |(place, what): (usize, String)| {
                Some(Borrowing {
                    from: forward.candidates.get(place)?.lane.clone(),
                    what: forward.named(Some(what))?,
                })
            };
            judgement.bring_over =
                forward.assessment.to_bring_over().into_iter().filter_map(borrowing).collect();
        }
        judgement.none_does = true;
        for candidate in &material.candidates {
            let does = passes.each_ref().map(|pass| pass.assessment.does_the_task(pass.place_of(candidate)));
            if does == [Some(true); 2] {
                self.opinion.does_the_task.insert(candidate.id);
            }
            judgement.none_does &= does == [Some(false); 2];
            let [mut met, also_met] =
                passes.each_ref().map(|pass| pass.assessment.points_met(pass.place_of(candidate)));
            met.retain(|point| also_met.contains(point) && (1..=judgement.checklist.len()).contains(point));
            judgement.meets.insert(candidate.lane.clone(), met);
            let remark = forward.named(forward.assessment.note_on(forward.place_of(candidate)));
            judgement.remarks.extend(remark.map(|remark| (candidate.lane.clone(), remark)));
        }
        for dispute in &material.disputes {
            if let [Some((is_right, reason)), Some((again, _))] =
                passes.each_ref().map(|pass| pass.assessment.ruling_on(dispute.number))
                && is_right == again
            {
                self.rulings.insert(
                    dispute.number,
                    (Ruling { is_right, by: Authority::Judge }, forward.named(reason)),
                );
            }
        }
        if material.are_answers {
            judgement.agree = forward.named(forward.assessment.said("agree"));
            judgement.disagree = forward.named(forward.assessment.said("disagree"));
        }
    }
}
