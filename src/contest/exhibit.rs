//! What the judge is shown of a comparison, without what would give a result's author away.

use super::attempt::{Attempt, Attempts, Role};
use super::feedback::tests_in_words;
use crate::error::Result;
use crate::exec::Context;
use crate::git::{DiffLimits, Git, Patch};
use crate::judge::{Exhibit, Hearing, OpenDispute};
use crate::store::{Contested, Run};
use crate::verdict::{AttemptId, Authority, Pairing, Verdict};

/// In bytes, of one file's diff and of a result's. The question shortens them further.
const READ: DiffLimits = DiffLimits { each: 100_000, all: 2_000_000 };
const LINES_OF_CONTEXT: u8 = 12;
const MOST_RESULTS: usize = 8;
const MOST_DISPUTES: usize = 20;
const MOST_MESSAGES: usize = 6;

/// Of the best results by the tests. `mask` hides the user's secrets.
pub(super) fn case(
    cx: &Context,
    attempts: &Attempts,
    contested: &Contested,
    mask: &dyn Fn(&str) -> String,
) -> Result<Hearing> {
    let git = Git::of(cx, &attempts.run)?;
    let table = &contested.table;
    // Its own earlier rulings must not change what it is asked.
    let mut rulings = contested.docket.rulings(table);
    rulings.retain(|_, ruling| ruling.by == Authority::User);
    let verdict = crate::verdict::decide(table, &rulings, &Default::default());
    let tells = tells(&attempts.run);
    let anonymous = |text: &str| tells.iter().fold(mask(text), |text, tell| text.replace(tell, "[hidden]"));

    let has_result = |attempt: &AttemptId| {
        table[*attempt].has_changes || attempts.answers.contains_key(table.name(*attempt))
    };
    let mut best: Vec<_> = verdict.order.iter().copied().filter(has_result).take(MOST_RESULTS).collect();
    best.sort();
    let mut exhibits = Vec::new();
    for attempt in best {
        let lane = table.name(attempt).clone();
        let mut exhibit = Exhibit {
            attempt,
            lane,
            facts: String::new(),
            parts: Vec::new(),
            left_out: Vec::new(),
            is_cut: false,
        };
        match attempts.answers.get(&exhibit.lane) {
            Some(answer) => exhibit.parts.push(answer.clone()),
            None => {
                exhibit.facts = anonymous(&facts(contested, &verdict, attempt));
                add_diffs(&git, &attempts[attempt], &mut exhibit)?;
            }
        }
        exhibit.parts = exhibit.parts.iter().map(|part| anonymous(part)).collect();
        exhibits.push(exhibit);
    }

    let docket = contested.docket.by_test(table);
    let mut disputes = Vec::new();
    for row in verdict.disputes.iter().filter(|dispute| dispute.ruling.is_none()).take(MOST_DISPUTES) {
        let (Some((number, entry)), Some(found)) = (docket.get(&row.test), verdict.row(&row.test)) else {
            continue;
        };
        let failure = |&attempt: &AttemptId| {
            (attempt, anonymous(found.message(table, attempt).unwrap_or("no message")))
        };
        disputes.push(OpenDispute {
            number: *number,
            author: row.test.author,
            test: anonymous(&format!("{}\n{}", entry.test, entry.source.as_deref().unwrap_or(""))),
            passing: row.passing.clone(),
            failing: row.failing.iter().map(failure).collect(),
            objections: entry.objections.values().map(|objection| anonymous(objection)).collect(),
        });
    }
    Ok(Hearing { task: attempts.task.clone(), are_answers: contested.are_answers(), exhibits, disputes })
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

fn add_diffs(git: &Git, attempt: &Attempt, exhibit: &mut Exhibit) -> Result<()> {
    let mut patches = git.patches(&attempt.from, &attempt.to, READ, Some(LINES_OF_CONTEXT))?;
    patches.sort_by_key(|patch| attempt.role_of(patch));
    // Whatever its files are called, a result must not be judged unseen.
    let has_source = patches.iter().any(|patch| attempt.role_of(patch) == Role::Source);
    for patch @ Patch { file, hunks, .. } in &patches {
        let is_left_out = attempt.role_of(patch) == Role::Generated && has_source;
        let body = match file.lines {
            _ if is_left_out => "[generated, and left out]",
            None => "[binary]",
            Some(_) => hunks,
        };
        let was = file.old_path.as_ref().map(|old| format!(" (was {})", old.display())).unwrap_or_default();
        exhibit.parts.push(format!("File {}{was}\n{body}", file.path.display()));
        if is_left_out {
            exhibit.left_out.push(file.path.clone());
        } else {
            exhibit.is_cut |= patch.is_cut;
        }
    }
    Ok(())
}

fn facts(contested: &Contested, verdict: &Verdict, attempt: AttemptId) -> String {
    let table = &contested.table;
    let standing = &verdict.standings[attempt.0];
    let mut lines = vec![match standing.ending.zip(table.run(Pairing::BASE)) {
        Some((ending, base)) => format!("The test command {ending}. Before any change, it {}.", base.ending),
        None => "No tests were run.".into(),
    }];
    lines.extend(tests_in_words(standing));
    let failures = verdict
        .rows
        .iter()
        .filter(|row| !row.is_dispute)
        .filter_map(|row| Some((row, row.message(table, attempt)?)));
    for (row, message) in failures.take(MOST_MESSAGES) {
        let whose = match row.test.author {
            None => "the project's",
            Some(author) if author == attempt => "its own",
            Some(_) => "another candidate's",
        };
        lines.push(format!("It fails {whose} test {}: {message}", row.test.name));
    }
    lines.extend(contested.facts[attempt.0].cautions.iter().cloned());
    if let Some(measures) = &contested.measures {
        let shown = |measure: Option<crate::store::Measure>| {
            measure.map_or("nothing".into(), |measure| measure.to_string())
        };
        let own = measures.lanes.get(table.name(attempt)).copied().flatten();
        lines.push(format!(
            "The user's measure, `{}`, gives {}; before any change, {}.",
            measures.command,
            shown(own),
            shown(measures.base)
        ));
    }
    lines.join("\n")
}
