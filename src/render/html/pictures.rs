//! The screenshots: a row for each page, screen and scheme, with the results side by side.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use super::scrolling;
use crate::evidence::{Look, SCREENS};
use crate::ops::compare::Report;
use crate::render::compare::{Comparison, side};

pub(super) fn section(comparison: &Comparison, report: &Report) -> Markup {
    let of = |path: &str| {
        let sides = comparison.results().map(|lane| Some(&lane.name)).chain([None]);
        Vec::from_iter(sides.filter_map(|lane| report.evidence.look(lane, path)))
    };
    html! {
        @for path in report.evidence.given.screenshots.iter().flatten() {
            @let looks = of(path);
            @let dark = BTreeSet::from_iter(looks.iter().flat_map(|look| &look.pictures).filter(|one| one.is_dark).map(|one| one.width));
            h2 { "How " code { (path) } " looks" }
            @for [width, _] in SCREENS { div.screens.phone[width < SCREENS[0][0]] {
                (row(report, &looks, width, false))
                @if dark.contains(&width) { (row(report, &looks, width, true)) }
            } }
            @for look in &looks {
                @if !look.errors.is_empty() { details {
                    summary { "Errors in the console of " (side(look.lane.as_ref())) }
                    pre { (look.errors.join("\n")) }
                } }
            }
        }
    }
}

fn row(report: &Report, looks: &[&Look], width: u64, is_dark: bool) -> Markup {
    let title = format!("{width} pixels wide{}", if is_dark { ", dark scheme" } else { "" });
    let figure = |look: &Look| {
        let name = side(look.lane.as_ref());
        // With no dark picture of its own, it looks as it does in the light.
        let picture = look.pictures.iter().rfind(|one| one.width == width && one.is_dark <= is_dark);
        let png = picture.and_then(|picture| std::fs::read(report.logs.join(&picture.file)).ok());
        html! { figure {
            figcaption { (name) }
            (scrolling(name, html! { @match png {
                Some(png) => img alt={ (name) ", " (title) } src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) };,
                None => pre { (look.failure.as_deref().unwrap_or("")) },
            } }))
        } }
    };
    html! { section { p.quiet { (title) } div.pictures { @for look in looks { (figure(look)) } } } }
}
