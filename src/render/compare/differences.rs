//! The table of what each result did on the probe's cases.

use unicode_width::UnicodeWidthStr;

use super::{Comparison, Difference};
use crate::render::paragraph;
use crate::render::table::table;
use crate::text::{count, excerpt, fair_share};
use crate::verdict::Weight;

const WRONG: &str = "✗";
const UNKNOWN: &str = "?";

impl Comparison {
    pub(in crate::render) fn legend(&self) -> String {
        let is_any_shown = self.differences.iter().any(|difference| !difference.shown.is_empty());
        let shown = if is_any_shown { " * It was shown this case." } else { "" };
        format!("The values were seen. {WRONG} and the last column are the judge's opinion.{shown}")
    }

    /// With the cases of one cause in one row, in at most `room` lines.
    pub(super) fn differences_in_brief(&self, width: usize, room: usize) -> String {
        let is_alike = |one: &Difference, other: &Difference| {
            let fail_alike =
                !one.wrong.is_empty() && one.wrong.iter().all(|lane| one.values[lane] == other.values[lane]);
            one.kind == other.kind
                && one.wrong == other.wrong
                && (fail_alike
                    || one.values == other.values
                    || (one.group.is_some() && one.group == other.group))
        };
        let mut causes: Vec<Vec<&Difference>> = Vec::new();
        for difference in &self.differences {
            match causes.iter_mut().find(|cause| is_alike(cause[0], difference)) {
                Some(cause) => cause.push(difference),
                None => causes.push(vec![difference]),
            }
        }
        let first = |shown: usize| {
            let rows = causes[..shown].iter().map(|cause| (cause[0], cause.len() - 1));
            let more = causes[shown..].iter().map(Vec::len).sum();
            let more = if more > 0 { format!(" {} not shown.", count(more, "case")) } else { String::new() };
            paragraph([
                self.table_of_values(rows, width),
                super::brief::wrapped(&format!("{}{more}", self.legend()), width, 2),
            ])
        };
        let tables = (1..=causes.len().min(room)).rev().map(first);
        tables.into_iter().find(|text| text.lines().count() <= room).unwrap_or_default()
    }

    /// Each case whole, and the program that printed it.
    pub(super) fn differences_in_detail(&self) -> String {
        let case = |difference: &Difference| {
            let why = difference.why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
            let expected = difference.expected.as_ref().map(|value| format!("  expected: {value}{why}"));
            let lanes = self.probed().map(|lane| format!("  {lane}: {}", difference.shown(lane)));
            let base = format!("  the base: {}", difference.base.as_deref().unwrap_or(UNKNOWN));
            let heading = format!("{}: {}", word(difference.kind), difference.label);
            paragraph([heading].into_iter().chain(lanes).chain([base]).chain(expected))
        };
        let cases =
            self.differences.iter().map(case).chain((!self.differences.is_empty()).then(|| self.legend()));
        let files = self.probes_files().map(|(name, text)| {
            paragraph([format!("{name}:")].into_iter().chain(text.lines().map(|line| format!("  | {line}"))))
        });
        paragraph(
            cases
                .chain(self.probe.iter().map(|probe| format!("The probe ran as `{}`.", probe.run)))
                .chain(files),
        )
    }

    /// Each with a name that says whose tree it was laid over.
    pub(in crate::render) fn probes_files(&self) -> impl Iterator<Item = (String, &String)> {
        self.probe.iter().flat_map(|probe| {
            let own = probe.adapters.iter().flat_map(|(lane, files)| {
                files.iter().map(move |(file, text)| (format!("{}, for {lane}", file.display()), text))
            });
            probe.files.iter().map(|(file, text)| (file.display().to_string(), text)).chain(own)
        })
    }

    pub(in crate::render) fn probed(&self) -> impl Iterator<Item = &crate::names::LaneName> {
        self.results().filter(|lane| lane.files > Some(0)).map(|lane| &lane.name)
    }

    /// Each row comes with how many more are like it.
    fn table_of_values<'d>(
        &self,
        rows: impl Iterator<Item = (&'d Difference, usize)>,
        width: usize,
    ) -> String {
        let heading: Vec<_> =
            ["WHERE THEY DIFFER"].into_iter().chain(self.probed().map(|lane| &**lane)).chain([""]).collect();
        let rows: Vec<_> = rows.collect();
        let cells = |(difference, _): &(&Difference, usize)| {
            let nobody_has_it = difference.values.values().all(|value| *value != difference.expected);
            let expected = difference
                .expected
                .as_ref()
                .filter(|_| nobody_has_it)
                .map(|value| format!(", not {}", if value.is_empty() { "(empty)" } else { value }));
            let values = self.probed().map(|lane| difference.shown(lane));
            let kind = format!("{}{}", word(difference.kind), expected.unwrap_or_default());
            Vec::from_iter([difference.label.clone()].into_iter().chain(values).chain([kind]))
        };
        let whole: Vec<_> = rows.iter().map(cells).collect();
        // A label says most, so it counts as two columns.
        let widest = |column: usize| whole.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let label = (widest(0) + 5).max(heading[0].len());
        let needs = (1..heading.len())
            .map(|column| widest(column).max(heading[column].width()))
            .chain([label / 2, label - label / 2]);
        let share = fair_share(needs, width.saturating_sub(2 * heading.len())).clamp(8, width);
        let cut = |(row, (difference, more)): (&Vec<String>, &(&Difference, usize))| {
            let more = if *more > 0 { format!(" (+{more})") } else { String::new() };
            let [label, values @ .., kind] = &row[..] else { return Vec::new() };
            let label = fitted(label, 2 * share - more.len()) + &more;
            // Half of an expected value would mislead.
            let kind = if kind.width() > share.max(11) { word(difference.kind).into() } else { kind.clone() };
            [vec![label], from_where_they_part(values, share), vec![kind]].concat()
        };
        let heading = Vec::from_iter(
            heading
                .iter()
                .enumerate()
                .map(|(column, name)| fitted(name, share * if column == 0 { 2 } else { 1 })),
        );
        table(Vec::from_iter(heading.iter().map(String::as_str)), whole.iter().zip(&rows).map(cut), 1, width)
    }
}

impl Difference {
    pub(in crate::render) fn shown(&self, lane: &crate::names::LaneName) -> String {
        let value = match self.values.get(lane).and_then(Option::as_deref) {
            Some("") => "(empty)",
            value => value.unwrap_or(UNKNOWN),
        };
        let value = format!("{value}{}", if self.shown.contains(lane) { " *" } else { "" });
        if self.wrong.contains(lane) { format!("{WRONG} {value}") } else { value }
    }
}

pub(in crate::render) fn word(weight: Weight) -> &'static str {
    match weight {
        Weight::Fault => "fault",
        Weight::Remark => "remark",
        Weight::Choice => "free choice",
    }
}

fn fitted(text: &str, width: usize) -> String {
    console::truncate_str(&excerpt(text, 4 * width), width, "…").into_owned()
}

/// Values that would look the same once they are cut lose the beginning that they share.
fn from_where_they_part(values: &[String], width: usize) -> Vec<String> {
    let parts: Vec<_> = values
        .iter()
        .map(|value| value.strip_prefix("✗ ").map_or(("", &**value), |rest| ("✗ ", rest)))
        .collect();
    let mut shared = 0;
    for (place, (_, one)) in parts.iter().enumerate() {
        for (_, other) in parts[..place].iter().filter(|(_, other)| other != one) {
            let same = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
            shared = shared.max(if same + 4 > width { same.saturating_sub(width / 3) } else { 0 });
        }
    }
    let cut = |(mark, value): &(&str, &str)| match value.chars().count() > shared
        && shared > 0
        && values.iter().any(|value| value.width() > width)
    {
        true => fitted(&format!("{mark}…{}", String::from_iter(value.chars().skip(shared))), width),
        false => fitted(&format!("{mark}{value}"), width),
    };
    parts.iter().map(cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_cut_so_that_their_difference_shows() {
        let values =
            ["the same beginning, then one", "✗ the same beginning, then two", "short"].map(String::from);
        assert_eq!(from_where_they_part(&values, 12), ["…hen one", "✗ …hen two", "short"]);
    }
}
