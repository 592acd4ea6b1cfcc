//! A comparison as one page. It has no script and loads nothing, and its policy forbids both.

mod answers;
mod diffs;
mod matrix;
mod pictures;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::compare::differences::word;
use super::compare::{Comparison, HEADING};
use crate::error::{At, Result};
use crate::ops::compare::{Page, Report};
use crate::text::printable;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

pub(super) fn write(comparison: &Comparison, report: &Report, details: &Page) -> Result<()> {
    std::fs::write(&details.file, page(comparison, report, details)).at("write", &details.file)
}

fn page(comparison: &Comparison, report: &Report, details: &Page) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (comparison.name) " · multi-model" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    p.quiet {
                        (comparison.name) ", from " code { (comparison.base.short()) }
                        @if let Some(check) = &comparison.check { ", checked with " code { (check) } }
                    }
                    (verdict(comparison))
                    (table(comparison))
                    (pictures::section(comparison, report))
                    (differences(comparison))
                    (diffs::section(comparison, &report.evidence.table, details))
                    @if comparison.answers { h2 { "Answers" } (answers::section(comparison, details)) }
                    h2 { "More" }
                    (folded("The task", html! { @if let Some(text) = &details.task { pre.prose { (text) } } }))
                    (folded("Notes", html! { @for note in &comparison.notes { p { (note) } } }))
                    (folded("What the judge said", html! { @for said in comparison.judges_sentences() { p { (said) } } }))
                    (folded("The probe", probe(comparison)))
                    @if !comparison.answers { (folded("What the lanes said", answers::section(comparison, details))) }
                    (folded("Disputes", disputes(comparison)))
                    (folded("The tests that tell them apart", matrix::tests(comparison)))
                    (folded("Whose code passes whose tests", matrix::section(comparison, details)))
                }
            }
        }
    };
    printable(&page.into_string())
}

fn differences(comparison: &Comparison) -> Markup {
    html! {
        @if !comparison.differences.is_empty() {
            h2 { "Where they behave differently" }
            (scrolling("Values by lanes", html! {
                table.values {
                    thead { tr {
                        th scope="col" { "case" }
                        @for lane in comparison.probed() { th scope="col" { (lane) } }
                        th scope="col" { "the base" }
                        th scope="col" { "the judge expects" }
                    } }
                    tbody { @for difference in &comparison.differences { tr {
                        th scope="row" { (difference.label) }
                        @for lane in comparison.probed() {
                            td.wrong[difference.wrong.contains(lane)] { code { (difference.shown(lane)) } }
                        }
                        td.quiet { code { (difference.base.as_deref().unwrap_or("?")) } }
                        td {
                            @if let Some(expected) = &difference.expected { code { (expected) } }
                            small.quiet {
                                (word(difference.kind))
                                @if let Some(why) = &difference.why { ": " (why) }
                            }
                        }
                    } } }
                }
            }))
            p.quiet { (comparison.legend()) }
        }
    }
}

fn probe(comparison: &Comparison) -> Markup {
    html! {
        @if let Some(probe) = &comparison.probe { p { "It ran as " code { (probe.run) } } }
        @for (name, text) in comparison.probes_files() { h3 { (name) } pre { (text) } }
    }
}

fn folded(title: &str, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { details.more { summary { (title) } (content) } } }
}

fn disputes(comparison: &Comparison) -> Markup {
    html! {
        @for dispute in &comparison.disputes {
            section.dispute {
                h3 { (dispute.number) ". " (dispute.test) " " span.quiet { (dispute.whose()) } }
                @if let Some(source) = &dispute.source { pre { (source) } }
                @for finding in dispute.findings() { p { (finding) } }
                p.quiet {
                    "Does the task ask for this? "
                    code { "multi-model rule " (comparison.name) " " (dispute.number) " --right" } " or " code { "--wrong" }
                }
            }
        }
    }
}

fn verdict(comparison: &Comparison) -> Markup {
    html! {
        section.verdict.recommends[comparison.outcome.winner().is_some()] {
            h1 { (comparison.headline) }
            @for sentence in comparison.guess.iter().cloned().chain(comparison.judges_lines()) {
                p { (sentence) }
            }
            @if let Some((what, command)) = comparison.next_step() { p { (what) ": " code { (command) } } }
        }
    }
}

/// Columns in which nothing is known are left out.
fn table(comparison: &Comparison) -> Markup {
    let rows = comparison.rows();
    let used: Vec<_> = (1..HEADING.len())
        .filter(|&column| rows.iter().any(|row| !matches!(&*row[column], "" | "-")))
        .collect();
    let lanes = comparison.lanes.iter().map(Some).chain([None]);
    html! {
        (scrolling("Lanes", html! {
            table.lanes {
                thead { tr {
                    th scope="col" { "lane" }
                    @for &column in &used { th scope="col" { (HEADING[column].to_lowercase()) } }
                    td {}
                } }
                tbody { @for (row, lane) in rows.iter().zip(lanes) { tr {
                    th scope="row" { (row[0]) @if let Some(lane) = lane { small.quiet { (lane.model) } } }
                    @for &column in &used { td data-value=(row[column]) { (row[column]) } }
                    td.reasons { @if let Some(lane) = lane {
                        @if let Some(opinion) = &lane.opinion { (opinion) " " }
                        span.quiet { (lane.remarks.join(" ")) }
                    } }
                } } }
            }
        }))
    }
}

/// A box for what may be wider than the page, which the keyboard can reach in order to scroll it.
fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scrolling tabindex="0" role="group" aria-label=(label) { (content) } }
}
