//! `--measure`: the last number that a command prints, on the base and on each result.

use std::sync::LazyLock;

use regex::Regex;

use super::base::Base;
use super::combine::Combiner;
use crate::check::{Checker, Job};
use crate::error::Result;
use crate::evidence::{Measure, Measures, Pairing, Side, Table};
use crate::exec::Context;
use crate::git::Git;
use crate::runners::Ending;
use crate::verdict::Want;

const RUNS: usize = 3;
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^\w.-])(-?(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?)")
        .expect("the pattern is valid")
});

/// Under the user's tests, so that a benchmark among them is the same for all.
pub(super) fn measure(
    cx: &Context,
    checker: &Checker,
    base: &Base,
    table: &Table,
) -> Result<Option<Measures>> {
    let Some(command) = &checker.spec().measure else { return Ok(None) };
    let combiner = Combiner { git: Git::of(cx, &base.run)?, base, table, spec: checker.spec() };
    let of = |side: Side, name: &str| -> Result<Option<Measure>> {
        let job = combiner.job(&Want { pairing: Pairing::trusted(side), repeat: None }, false)?;
        let jobs: Vec<_> = (1..=RUNS).map(|repeat| Job { repeat, ..job.clone() }).collect();
        let runs = checker.run_command(cx, &jobs, command, None, &format!("Measuring {name}"))?;
        let ends =
            runs.into_iter().map(|run| run.filter(|run| run.ending == Ending::Passed).map(|run| run.end));
        Ok(ends.collect::<Option<Vec<_>>>().and_then(|printed| summarise(&printed)))
    };
    let mut measures =
        Measures { command: command.line.clone(), base: of(None, "the base")?, lanes: Default::default() };
    for id in table.ids() {
        measures.lanes.insert(table.name(id).clone(), of(Some(id), table.name(id))?);
    }
    Ok(Some(measures))
}

fn summarise(printed: &[String]) -> Option<Measure> {
    let last_number = |text: &String| {
        let number: f64 = NUMBER.captures_iter(text).last()?[1].replace(',', "").parse().ok()?;
        number.is_finite().then_some(number)
    };
    let mut numbers = printed.iter().map(last_number).collect::<Option<Vec<_>>>()?;
    numbers.sort_by(f64::total_cmp);
    Some(Measure {
        median: *numbers.get(numbers.len() / 2)?,
        least: numbers[0],
        most: numbers[numbers.len() - 1],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_counts_however_it_is_printed() {
        let of = |printed: &[&str]| {
            summarise(&Vec::from_iter(printed.iter().map(|text| text.to_string())))
                .map(|found| found.to_string())
        };
        assert_eq!(
            of(&["run 1: 12.5ms", "1,234 bytes in main2.js", "-3e2\n"]).as_deref(),
            Some("12.5 (-300 to 1234)")
        );
        assert_eq!(of(&["7", "7"]).as_deref(), Some("7"));
        assert_eq!(of(&["7", "fast"]), None);
    }
}
