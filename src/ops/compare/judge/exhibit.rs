//! What the judge is shown of one result, without what would give its author away.

use super::question::Exhibit;
use crate::error::Result;
use crate::git::{Git, Patch};
use crate::opencode::AgentReport;
use crate::ops::compare::attempt::{Attempt, Attempts, Role};
use crate::ops::compare::reasons::tests_in_words;
use crate::ops::compare::view::Comparison;

/// In bytes, of one file's diff and of a result's. The question shortens them further.
const READ: [usize; 2] = [100_000, 2_000_000];
const LINES_OF_CONTEXT: u8 = 12;
const MOST_MESSAGES: usize = 6;

/// `None` for a lane that has nothing to show.
pub(super) fn exhibit(
    git: &Git,
    attempts: &Attempts,
    attempt: &Attempt,
    comparison: &Comparison,
) -> Result<Option<Exhibit>> {
    let mut exhibit = Exhibit {
        lane: attempt.name().clone(),
        facts: String::new(),
        parts: Vec::new(),
        left_out: Vec::new(),
        is_cut: false,
    };
    if attempts.are_answers {
        exhibit.parts.extend(AgentReport::whole_answer(attempt.lanes[0]));
    } else if attempt.has_changes {
        exhibit.facts = facts(comparison, attempt);
        let mut patches = git.patches(&attempt.diff[0], &attempt.diff[1], READ, Some(LINES_OF_CONTEXT))?;
        patches.sort_by_key(|patch| attempt.role_of(patch));
        for patch in &patches {
            let is_generated = attempt.role_of(patch) == Role::Generated;
            exhibit.left_out.extend(is_generated.then(|| patch.file.path.clone()));
            exhibit.is_cut |= patch.is_cut && !is_generated;
            exhibit.parts.push(part(patch, is_generated));
        }
    }
    let tells = attempts.run.each_lane().flat_map(|lane| {
        // A name such as "mini" may be a word of the code, but one with a version in it is not.
        let short = Some(lane.model.model().to_owned())
            .filter(|name| name.contains(|letter: char| letter.is_ascii_digit()));
        [lane.path().display().to_string(), lane.branch(), lane.model.to_string()].into_iter().chain(short)
    });
    for tell in tells {
        exhibit
            .parts
            .iter_mut()
            .chain([&mut exhibit.facts])
            .for_each(|text| *text = text.replace(&tell, "[hidden]"));
    }
    Ok(Some(exhibit).filter(|exhibit| !exhibit.parts.is_empty()))
}

fn part(Patch { file, hunks, .. }: &Patch, is_generated: bool) -> String {
    let was = file.old_path.as_ref().map(|old| format!(" (was {})", old.display())).unwrap_or_default();
    let body = match file.lines {
        _ if is_generated => "[generated, and left out]",
        None => "[binary]",
        Some(_) => hunks,
    };
    format!("File {}{was}\n{body}", file.path.display())
}

fn facts(comparison: &Comparison, attempt: &Attempt) -> String {
    let name = attempt.name();
    let Some((lane, check)) =
        comparison.lanes.iter().find(|lane| lane.name == *name).and_then(|lane| Some((lane, lane.check?)))
    else {
        return "No tests were run.".into();
    };
    let base = comparison
        .baseline
        .as_ref()
        .map(|base| format!(" Before any change, it {}.", base.check))
        .unwrap_or_default();
    let failures =
        comparison.tests.iter().filter(|row| row.lanes[name].is_failure()).take(MOST_MESSAGES).map(|row| {
            let whose = match &row.author {
                None => "the project's",
                Some(author) if author == name => "its own",
                Some(_) => "another candidate's",
            };
            format!(
                "It fails {whose} test {}: {}",
                row.name,
                row.messages.get(name).map_or("no message", String::as_str)
            )
        });
    let runner = (!attempt.runner_edits.is_empty()).then(|| "It edits how the tests are run.".to_owned());
    let lines = [format!("The test command {check}.{base}")]
        .into_iter()
        .chain(tests_in_words(lane))
        .chain(failures)
        .chain(runner);
    Vec::from_iter(lines).join("\n")
}
