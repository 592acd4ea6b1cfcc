//! Whose code passes whose tests, each cell a link to its log.

use std::collections::BTreeSet;
use std::path::Path;

use maud::{Markup, html};

use super::scrolling;
use crate::names::LaneName;
use crate::ops::compare::Page;
use crate::render::compare::{Cell, Comparison, side, title, whose_tests, word};
use crate::text::listed;

/// Each failure unfolds to its message.
pub(super) fn tests(comparison: &Comparison) -> Markup {
    html! {
        @if !comparison.tests.is_empty() {
            (scrolling("Tests by lanes", html! {
                table.tests {
                    thead { tr {
                        th scope="col" { "test" }
                        th scope="col" { "base" }
                        @for lane in comparison.results() { th scope="col" { (lane.name) } }
                    } }
                    tbody { @for row in &comparison.tests { tr {
                        th scope="row" { (title(row)) }
                        td data-value=(word(row.base)) { (word(row.base)) }
                        @for lane in comparison.results() {
                            @let mark = word(row.lanes[&lane.name]);
                            td data-value=(mark) {
                                @match row.messages.get(&lane.name) {
                                    Some(message) => details { summary { (mark) } small { (message) } },
                                    None => (mark),
                                }
                            }
                        }
                    } } }
                }
            }))
        }
    }
}

pub(super) fn section(comparison: &Comparison, details: &Page) -> Markup {
    let cells = &comparison.cells;
    let results = comparison.lanes.iter().filter(|lane| details.patches.contains_key(&lane.name));
    let codes = results.map(|lane| Some(&lane.name)).chain([None]);
    let files = BTreeSet::from_iter(cells.iter().map(|cell| &cell.log));
    let number = |log| files.iter().position(|known| *known == log).unwrap_or(0);
    let cell = |code: Option<&LaneName>, tests| match Cell::find(cells, code, tests) {
        Some(cell) => {
            html! { td data-value=(cell.verdict) { a href={ "#log-" (number(&cell.log)) } { (cell.verdict) } } }
        }
        None => html! { td.quiet { "not run" } },
    };
    let logs = files.iter().map(|&file| {
        let named = |cell: &Cell| format!("{} with {}", side(cell.code.as_ref()), whose_tests(cell));
        (listed(cells.iter().filter(|cell| cell.log == *file).map(named)), end_of(file))
    });
    html! {
        @if !cells.is_empty() {
            (scrolling("Whose code passes whose tests", html! {
                table.matrix {
                    thead { tr {
                        th scope="col" { "code" }
                        th scope="col" { "its own tests" }
                        th scope="col" { "the base's tests" }
                        @for suite in &comparison.suites {
                            th scope="col" {
                                (suite.author) "'s tests"
                                @if !suite.counts { small.quiet { "the base passes them" } }
                            }
                        }
                    } }
                    tbody { @for code in codes { tr {
                        th scope="row" { (side(code)) }
                        (cell(code, code))
                        (cell(code, None))
                        @for suite in &comparison.suites { (cell(code, Some(&suite.author))) }
                    } } }
                }
            }))
            details.logs {
                summary { "Logs" }
                @for (number, (title, log)) in logs.enumerate() {
                    h3 id={ "log-" (number) } tabindex="-1" { (title) }
                    pre { (log) }
                }
            }
        }
    }
}

fn end_of(file: &Path) -> String {
    /// In bytes.
    const SHOWN: usize = 16 << 10;
    let log = crate::files::read(file).ok().flatten().unwrap_or_default();
    match log.len().saturating_sub(SHOWN) {
        0 => log,
        start => format!("[{start} bytes left out]\n{}", String::from_utf8_lossy(&log.as_bytes()[start..])),
    }
}
