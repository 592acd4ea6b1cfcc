//! The lanes' last answers, side by side.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::scrolling;
use crate::ops::compare::Page;
use crate::render::compare::Comparison;

/// In bytes, for one answer.
const LONGEST: usize = 200_000;

pub(super) fn section(comparison: &Comparison, details: &Page) -> Markup {
    let answers: Vec<_> = comparison
        .lanes
        .iter()
        .filter_map(|lane| Some((&lane.name, details.answers.get(&lane.name)?)))
        .collect();
    html! {
        @if !answers.is_empty() {
            div.file.answers { (scrolling("Answers", html! {
                @for (lane, answer) in answers { section {
                    h3 { (lane) }
                    article { (from_markdown(&answer[..answer.floor_char_boundary(LONGEST)])) }
                    @if answer.len() > LONGEST {
                        p.quiet { "The rest is too long for this page: " code { "multi-model read " (comparison.name) " " (lane) } }
                    }
                } }
            })) }
        }
    }
}

/// Raw HTML and images stay text, a link leads only to the web, and headings rank below the page's own.
fn from_markdown(text: &str) -> Markup {
    let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    // What each open link or image ends with.
    let mut endings = Vec::new();
    let tame = |event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        Event::Start(Tag::Image { dest_url, .. }) => {
            endings.push(Event::Text(format!("]({dest_url})").into()));
            Event::Text("![".into())
        }
        Event::Start(Tag::Link { dest_url, .. }) if !is_web(&dest_url) => {
            endings.push(Event::Text(format!("]({dest_url})").into()));
            Event::Text("[".into())
        }
        Event::Start(Tag::Link { .. }) => {
            endings.push(Event::End(TagEnd::Link));
            event
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop().unwrap_or(event),
        Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
            Event::Start(Tag::Heading { level: HeadingLevel::H4, id, classes, attrs })
        }
        Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
        other => other,
    };
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(
        &mut rendered,
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(tame),
    );
    PreEscaped(rendered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_is_rendered_and_nothing_in_it_can_load_or_run() {
        let text = "# A\n**b** <img src=x> ![c](https://d/e.png) [f](javascript:g) [h](https://i)";
        assert_eq!(
            from_markdown(text).0,
            "<h4>A</h4>\n<p><strong>b</strong> &lt;img src=x&gt; ![c](https://d/e.png) [f](javascript:g) <a href=\"https://i\">h</a></p>\n"
        );
    }
}
