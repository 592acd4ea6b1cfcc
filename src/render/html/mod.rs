//! A comparison as one page. It has no script and loads nothing, and its policy forbids both.

mod diffs;
mod matrix;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::compare::HEADING;
use super::figures;
use crate::error::{At, Result};
use crate::ops::compare::{Compared, Comparison, Details};
use crate::rank::Confidence;
use crate::text::printable;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// In characters. The rest of a task is folded, so that the recommendation stays on the first screen.
const TASK_SHOWN: usize = 600;

/// Writes the page, if the comparison was asked for one.
pub fn write(comparison: Comparison) -> Result<Comparison> {
    if let (Some(file), Some(details)) = (&comparison.html, &comparison.details) {
        std::fs::write(file, page(&comparison, details)).at("write", file)?;
    }
    Ok(comparison)
}

fn page(comparison: &Comparison, details: &Details) -> String {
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
                    @if let Some(text) = &details.task { (task(text)) }
                    (verdict(comparison))
                    (table(comparison))
                    (matrix::tests(comparison))
                    (bars(comparison))
                    (matrix::section(comparison, details))
                    (diffs::section(comparison, details))
                }
            }
        }
    };
    printable(&page.into_string())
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
        section.verdict.recommends[matches!(comparison.confidence, Some(Confidence::Clear | Confidence::Judged))] {
            h2 { (comparison.headline()) }
            @if comparison.recommended.is_some() {
                ul { @for reason in &comparison.lanes[0].reasons { li { (reason) } } }
            }
            @for (what, command) in comparison.next_steps() { p { (what) ": " code { (command) } } }
            @if let Some(judge) = &comparison.judge { p { (judge.sentences().join(" ")) } }
            @for note in &comparison.notes { p { (note) } }
        }
    }
}

fn table(comparison: &Comparison) -> Markup {
    html! {
        h2 { "Lanes, best first" }
        (scrolling("Lanes", html! {
            table.lanes {
                thead { tr { @for name in HEADING { th scope="col" { (name.to_lowercase()) } } } }
                @for lane in &comparison.lanes {
                    @let [name, cells @ ..] = comparison.row(lane);
                    tbody {
                        tr {
                            th scope="rowgroup" rowspan="2" { (name) small.quiet { (lane.model) } }
                            @for cell in cells { td data-value=(cell) { (cell) } }
                        }
                        tr { td.quiet.reasons colspan=(HEADING.len() - 1) { (lane.remarks.join(" ")) } }
                    }
                }
            }
        }))
    }
}

fn bars(comparison: &Comparison) -> Markup {
    let chart = |title: &str, value: fn(&Compared) -> Option<f64>, show: fn(Option<f64>) -> String| {
        let most = comparison.lanes.iter().filter_map(value).fold(f64::MIN_POSITIVE, f64::max);
        html! {
            section {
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
            }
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
