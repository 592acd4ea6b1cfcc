//! Runs the judge's probe on the base and on each result, as a check would be run.

use std::path::{Path, PathBuf};

use super::base::Base;
use super::combine::Combiner;
use crate::check::{Checker, Job, Printed};
use crate::config::ShellLine;
use crate::error::Result;
use crate::evidence::{Defect, Pairing, Probe, Side, Table, Values};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::runners::Ending;
use crate::verdict::Want;

const MARKER: &str = "PROBE ";
/// In bytes.
const LONGEST_VALUE: usize = 300;

/// Replaces the probe's values and its defect. Returns the end of its output on each side, for a repair.
pub(super) fn run(
    cx: &Context,
    checker: &Checker,
    base: &Base,
    table: &Table,
    probe: &mut Probe,
) -> Result<Vec<(Side, String)>> {
    let latecomers = Vec::from_iter(probe.latecomers(table));
    probe.on_base.clear();
    probe.on_lanes.clear();
    let mut paths = probe.adapters.values().chain([&probe.files]).flat_map(|files| files.keys());
    probe.defect = paths.find(|path| !is_free(base, table, path)).cloned().map(Defect::BadPath);
    if probe.defect.is_some() {
        return Ok(Vec::new());
    }

    let sides: Vec<_> = table
        .sides()
        .filter(|side| side.is_none_or(|id| table[id].has_changes && !latecomers.contains(&id)))
        .collect();
    let combiner = Combiner { git: Git::of(cx, &base.run)?, base, table, spec: checker.spec() };
    let mut jobs = Vec::new();
    for &side in &sides {
        let job = combiner.job(&Want { pairing: Pairing::trusted(side), repeat: None }, false)?;
        let own = side.and_then(|id| table[id].lanes.iter().find_map(|lane| probe.adapters.get(lane)));
        let files = probe.files.iter().chain(own.into_iter().flatten());
        let tree =
            combiner.git.rewritten(&job.tree, files.map(|(file, text)| (&**file, Some(text.clone()))))?;
        jobs.push(Job { tree, ..job });
    }
    let command = ShellLine { line: probe.run.clone(), folder: PathBuf::new() };
    let first = checker.run_command(cx, &jobs, &command, Some(MARKER), "Running the judge's probe")?;
    let mut values: Vec<_> = first.iter().map(|printed| values_in(probe, printed.as_ref())).collect();

    let is_silent = |(side, values): (&Side, &Values)| side.filter(|_| values.is_empty());
    let silent: Vec<_> =
        sides.iter().zip(&values).filter_map(is_silent).map(|id| table.name(id).clone()).collect();
    let one_error = one_error(probe, &values);
    for own in &mut values {
        own.retain(|_, value| Some(&*value) != one_error.as_ref());
    }
    probe.defect = one_error.map(Defect::OneError).or((!silent.is_empty()).then_some(Defect::Silent(silent)));

    let shown: Vec<_> = values[1..].iter().filter(|own| !own.is_empty()).collect();
    if shown.iter().any(|own| *own != shown[0]) {
        // Waiting out the time limit again would cost too much.
        let is_worth_it = |place: &usize| {
            !values[*place].is_empty()
                && first[*place].as_ref().is_some_and(|ran| ran.ending != Ending::TimedOut)
        };
        let places: Vec<_> = (0..jobs.len()).filter(is_worth_it).collect();
        let again: Vec<_> = places.iter().map(|&place| Job { repeat: 1, ..jobs[place].clone() }).collect();
        let again = checker.run_command(cx, &again, &command, Some(MARKER), "Running the probe once more")?;
        let again = places.into_iter().zip(again.iter().map(|printed| values_in(probe, printed.as_ref())));
        forget_unsteady(&mut values, again.collect());
    }

    for case in &mut probe.cases {
        let seen = Vec::from_iter(values.iter().filter_map(|own| own.get(&case.label)));
        case.expected = case.expected.take().map(|expected| as_printed(expected, &seen));
    }

    let mut values = values.into_iter();
    probe.on_base = values.next().unwrap_or_default();
    probe.on_lanes = sides.iter().flatten().map(|&id| table.name(id).clone()).zip(values).collect();
    Ok(sides.into_iter().zip(first).filter_map(|(side, printed)| Some((side, printed?.end))).collect())
}

/// A probe only adds files, so that what it calls is the result as it is.
fn is_free(base: &Base, table: &Table, path: &Path) -> bool {
    let of_lanes = table.candidates.iter().flat_map(|candidate| candidate.paths(|_| true));
    let mut taken = base.files.iter().chain(&base.overlaid).chain(of_lanes);
    files::stays_inside(path)
        && !path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
        && !path.to_string_lossy().contains(char::is_control)
        && !taken.any(|file| file.starts_with(path) || path.starts_with(file))
}

fn values_in(probe: &Probe, printed: Option<&Printed>) -> Values {
    let sources = probe.adapters.values().chain([&probe.files]).flat_map(|files| files.values());
    let source: Vec<_> = sources
        .flat_map(|text| text.lines())
        .map(str::trim_end)
        .filter(|line| line.contains(MARKER))
        .collect();
    let mut values = Values::new();
    for line in printed.iter().flat_map(|printed| &printed.marked) {
        // A stack trace quotes the line that would have printed.
        let is_quoted = printed.is_some_and(|ran| ran.ending != Ending::Passed)
            && line.ends_with([')', ';'])
            && source.iter().any(|own| own.ends_with(line.as_str()));
        for case in probe.cases.iter().filter(|_| !is_quoted) {
            if let Some(value) =
                line.strip_prefix(&case.label).and_then(|rest| rest.trim_start().strip_prefix("=>"))
            {
                let value = value.trim();
                values
                    .entry(case.label.clone())
                    .or_insert(value[..value.floor_char_boundary(LONGEST_VALUE)].into());
            }
        }
    }
    values
}

/// The judge writes what it expects in JSON, and its probe prints in its own language, on one line and cut short.
fn as_printed(expected: String, seen: &[&String]) -> String {
    let line = expected.lines().next().unwrap_or("");
    let is_it = |value: &&&String| {
        let is_truth = matches!(line, "true" | "false") && value.eq_ignore_ascii_case(line);
        let is_quoted = ['"', '\''].iter().any(|quote| ***value == format!("{quote}{line}{quote}"));
        is_truth || is_quoted || ***value == line[..line.floor_char_boundary(LONGEST_VALUE)]
    };
    match seen.iter().find(is_it).filter(|_| !seen.contains(&&expected)) {
        Some(value) => value.to_string(),
        None => expected,
    }
}

/// A mistake in a probe's own set-up gives the same plausible error for most cases, on every tree.
fn one_error(probe: &Probe, values: &[Values]) -> Option<String> {
    let printed: Vec<_> = values.iter().filter(|own| !own.is_empty()).collect();
    let is_expected = |value: &String| probe.cases.iter().any(|case| case.expected.as_ref() == Some(value));
    let everywhere = |value: &String| {
        probe
            .cases
            .iter()
            .filter(|case| printed.iter().all(|own| own.get(&case.label) == Some(value)))
            .count()
    };
    let is_most = |value: &&String| everywhere(value) >= 2 && everywhere(value) * 2 > probe.cases.len();
    printed
        .first()
        .filter(|_| printed.len() > 1)?
        .values()
        .filter(|value| !is_expected(value))
        .find(is_most)
        .cloned()
}

/// A value that changes from run to run is unknown. Where it does so on two trees, it may agree by luck on a third.
fn forget_unsteady(values: &mut [Values], again: Vec<(usize, Values)>) {
    let mut unsteady = Vec::new();
    for (place, second) in again {
        let changed = values[place].extract_if(.., |label, value| second.get(label) != Some(value));
        unsteady.extend(changed.map(|(label, _)| label));
    }
    for own in values {
        own.retain(|label, _| unsteady.iter().filter(|other| *other == label).count() < 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expected_value_takes_the_form_in_which_it_was_printed() {
        for (expected, seen, wanted) in [
            ("true", ["False", "True"], "True"),
            ("a-b", ["'a-b'", "'a_b'"], "'a-b'"),
            ("5", ["'5'", "5"], "5"),
            ("one\ntwo", ["one", "x"], "one"),
            ("Ab", ["ab", "x"], "Ab"),
        ] {
            assert_eq!(as_printed(expected.into(), &seen.map(String::from).each_ref()), wanted);
        }
    }
}
