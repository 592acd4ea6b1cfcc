//! What the judge is shown of a comparison, without what would give a result's author away.

use std::path::PathBuf;

use super::answers_of;
use super::base::Base;
use super::feedback::may_betray_hidden;
use crate::error::Result;
use crate::evidence::{Authority, Candidate, CandidateId, Evidence, Measure, Pairing, Picture, Role};
use crate::exec::Context;
use crate::git::{DiffLimits, Git, Patch};
use crate::judge::{self, Material, OpenDispute};
use crate::names::LaneName;
use crate::store::Run;
use crate::text::excerpt;
use crate::verdict::{self, Verdict};

/// In bytes, of one file's diff and of a result's. The question shortens them further.
const READ: DiffLimits = DiffLimits { each: 100_000, all: 2_000_000 };
/// In characters.
const LONGEST_ANSWER: usize = 1_500;
const LINES_OF_CONTEXT: u8 = 12;
const MOST_RESULTS: usize = 8;
const MOST_DISPUTES: usize = 20;
const MOST_MESSAGES: usize = 6;

/// Of the best results by the tests. `mask` hides the user's secrets.
pub(super) fn material(
    cx: &Context,
    base: &Base,
    evidence: &Evidence,
    mask: &dyn Fn(&str) -> String,
) -> Result<Material> {
    let git = Git::of(cx, &base.run)?;
    let table = &evidence.table;
    // Its own earlier rulings must not change what it is asked.
    let mut rulings = evidence.rulings();
    rulings.retain(|_, ruling| ruling.by == Authority::User);
    let verdict = verdict::decide(table, &rulings, &Default::default());
    let tells = tells(&base.run);
    let anonymous = |text: &str| tells.iter().fold(mask(text), |text, tell| text.replace(tell, "[hidden]"));

    let has_result =
        |id: &CandidateId| table[*id].has_changes || evidence.answers.contains_key(table.name(*id));
    let mut best: Vec<_> = verdict.order.iter().copied().filter(has_result).take(MOST_RESULTS).collect();
    best.sort();
    let answers = answers_of(base.run.each_lane());
    let mut candidates = Vec::new();
    for id in best {
        let lane = table.name(id).clone();
        let mut shown = judge::Candidate {
            id,
            pictures: pictures(&base.run, evidence, Some(&lane)),
            lane,
            facts: String::new(),
            parts: Vec::new(),
            left_out: Vec::new(),
            is_cut: false,
        };
        match answers.get(&shown.lane).filter(|_| evidence.are_answers()) {
            Some(answer) => shown.parts.push(answer.clone()),
            None => {
                shown.facts = anonymous(&facts(evidence, &verdict, id));
                let said = answers.get(&shown.lane).map(|answer| excerpt(answer, LONGEST_ANSWER));
                shown.facts.extend(said.map(|said| anonymous(&format!("\nIts author's last words: {said}"))));
                add_diffs(&git, &table[id], &mut shown)?;
            }
        }
        shown.parts = shown.parts.iter().map(|part| anonymous(part)).collect();
        candidates.push(shown);
    }

    let numbered = evidence.numbered.by_test(table);
    let mut disputes = Vec::new();
    for dispute in verdict.disputes.iter().filter(|dispute| dispute.ruling.is_none()).take(MOST_DISPUTES) {
        let Some((number, entry)) = numbered.get(&dispute.test) else { continue };
        let failure = |&id: &CandidateId| {
            (
                id,
                anonymous(
                    verdict.cases(dispute).find_map(|row| row.message(table, id)).unwrap_or("no message"),
                ),
            )
        };
        disputes.push(OpenDispute {
            number: *number,
            author: dispute.test.author,
            test: anonymous(&format!("{}\n{}", entry.test, entry.source.as_deref().unwrap_or(""))),
            passing: dispute.passing.clone(),
            failing: dispute.failing.iter().map(failure).collect(),
            objections: entry.objections.values().map(|objection| anonymous(objection)).collect(),
        });
    }
    Ok(Material {
        task: base.task.clone(),
        check: evidence.check.as_deref().map(mask),
        are_answers: evidence.are_answers(),
        candidates,
        disputes,
        pictures: pictures(&base.run, evidence, None),
    })
}

fn pictures(run: &Run, evidence: &Evidence, lane: Option<&LaneName>) -> Vec<(String, PathBuf)> {
    let mut all = Vec::new();
    for look in evidence.looks.iter().filter(|look| look.lane.as_ref() == lane) {
        for Picture { width, is_dark, file } in &look.pictures {
            let what = format!("{}, {width} pixels wide{}", look.path, if *is_dark { ", dark" } else { "" });
            all.push((what, run.checks_folder().join(file)));
        }
    }
    all
}

fn tells(run: &Run) -> Vec<String> {
    let mut tells = Vec::new();
    for lane in run.each_lane() {
        tells.extend([lane.path().display().to_string(), lane.branch(), lane.model.to_string()]);
        // A name such as "mini" may be a word of the code, but one with a version in it is not.
        if lane.model.model().contains(|letter: char| letter.is_ascii_digit()) {
            tells.push(lane.model.model().to_owned());
        }
    }
    tells
}

fn add_diffs(git: &Git, candidate: &Candidate, shown: &mut judge::Candidate) -> Result<()> {
    let mut patches = git.patches(&candidate.from, &candidate.to, READ, Some(LINES_OF_CONTEXT))?;
    patches.sort_by_key(|patch| candidate.role_of(&patch.file.path));
    // Whatever its files are called, a result must not be judged unseen.
    let has_source = patches.iter().any(|patch| candidate.role_of(&patch.file.path) == Role::Source);
    for patch @ Patch { file, hunks, .. } in &patches {
        let is_left_out = candidate.role_of(&patch.file.path) == Role::Generated && has_source;
        let body = match file.lines {
            _ if is_left_out => "[generated, and left out]",
            None => "[binary]",
            Some(_) => hunks,
        };
        let was = file.old_path.as_ref().map(|old| format!(" (was {})", old.display())).unwrap_or_default();
        shown.parts.push(format!("File {}{was}\n{body}", file.path.display()));
        if is_left_out {
            shown.left_out.push(file.path.clone());
        } else {
            shown.is_cut |= patch.is_cut;
        }
    }
    Ok(())
}

fn facts(evidence: &Evidence, verdict: &Verdict, id: CandidateId) -> String {
    let table = &evidence.table;
    let standing = &verdict.standings[id.0];
    let mut lines = vec![match standing.ending.zip(table.run(Pairing::BASE)) {
        Some((ending, base)) => format!("The test command {ending}. Before any change, it {}.", base.ending),
        None => "No tests were run.".into(),
    }];
    lines.extend(verdict::facts(evidence, verdict, id).iter().map(|fact| format!("It {fact}.")));
    let failures = verdict
        .rows
        .iter()
        // What the judge knows can reach a lane through its probe.
        .filter(|row| row.dispute.is_none() && !may_betray_hidden(evidence, &row.test.name, id))
        .filter_map(|row| Some((row, row.message(table, id)?)));
    for (row, message) in failures.take(MOST_MESSAGES) {
        let whose = match row.test.author {
            None => "the project's",
            Some(author) if author == id => "its own",
            Some(_) => "another candidate's",
        };
        lines.push(format!("It fails {whose} test {}: {message}", row.test.name));
    }
    if let Some(measures) = &evidence.measures {
        let shown =
            |measure: Option<Measure>| measure.map_or("nothing".into(), |measure| measure.to_string());
        let own = measures.lanes.get(table.name(id)).copied().flatten();
        lines.push(format!(
            "The user's measure, `{}`, gives {}; before any change, {}.",
            measures.command,
            shown(own),
            shown(measures.base)
        ));
    }
    lines.join("\n")
}
