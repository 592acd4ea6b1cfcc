//! A comparison as one page. It has no script and loads nothing, and its policy forbids both.

mod answers;
mod diffs;
mod matrix;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::compare::differences::{LEGEND, word};
use super::compare::{Compared, Comparison, HEADING};
use super::figures;
use crate::error::{At, Result};
use crate::ops::compare::{Page, Report};
use crate::text::printable;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// In characters. The rest of a task is folded, so that the changes stay near.
const TASK_SHOWN: usize = 600;

/// Writes the page, if the comparison was asked for one.
pub(super) fn write(comparison: &Comparison, report: &Report) -> Result<()> {
    let Some(details) = &report.page else { return Ok(()) };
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
                    h1 { (comparison.name) }
                    p.quiet {
                        "From " code { (comparison.base.short()) }
                        @if let Some(check) = &comparison.check { ", checked with " code { (check) } }
                    }
                    (verdict(comparison))
                    (table(comparison))
                    (differences(comparison))
                    (disputes(comparison))
                    (matrix::tests(comparison))
                    @if let Some(text) = &details.task { (task(text)) }
                    (diffs::section(comparison, &report.evidence.table, details))
                    (answers::section(comparison, details))
                    (bars(comparison))
                    (matrix::section(comparison, details))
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
            p.quiet { (LEGEND) }
        }
        @if let Some(probe) = &comparison.probe {
            details {
                summary { "The probe: " code { (probe.run) } }
                @for (name, text) in comparison.probes_files() { h3 { (name) } pre { (text) } }
            }
        }
    }
}

fn disputes(comparison: &Comparison) -> Markup {
    html! {
        @if !comparison.disputes.is_empty() { h2 { "Disputes" } }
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

fn task(text: &str) -> Markup {
    let cut = text.char_indices().nth(TASK_SHOWN).map(|(at, _)| at);
    html! {
        h2 { "Task" }
        pre.prose { (text[..cut.unwrap_or(text.len())]) @if cut.is_some() { "…" } }
        @if cut.is_some() { details { summary { "The whole task" } pre.prose { (text) } } }
    }
}

fn verdict(comparison: &Comparison) -> Markup {
    html! {
        section.verdict.recommends[comparison.outcome.winner().is_some()] {
            h2 { (comparison.headline) }
            @for sentence in comparison.guess.iter().cloned().chain(comparison.judges_sentences()) {
                p { (sentence) }
            }
            @for note in &comparison.notes { p.quiet { (note) } }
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
        h2 { "How the lanes differ" }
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

fn bars(comparison: &Comparison) -> Markup {
    let chart = |title: &str, value: fn(&Compared) -> Option<f64>, show: fn(Option<f64>) -> String| {
        let most = comparison.lanes.iter().filter_map(value).fold(f64::MIN_POSITIVE, f64::max);
        html! {
            @if comparison.lanes.iter().any(|lane| value(lane).is_some()) { section {
                h2 { (title) }
                dl.bars {
                    @for lane in &comparison.lanes {
                        dt { (lane.name) }
                        dd {
                            span.bar style=(format!("--share: {:.3}", value(lane).unwrap_or(0.0) / most)) {}
                            (show(value(lane)))
                        }
                    }
                }
            } }
        }
    };
    html! {
        div.charts {
            (chart("Cost", |lane| lane.cost, figures::cost))
            (chart("Time", |lane| lane.seconds, figures::time))
        }
    }
}

/// A box for what may be wider than the page, which the keyboard can reach in order to scroll it.
fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scrolling tabindex="0" role="group" aria-label=(label) { (content) } }
}
