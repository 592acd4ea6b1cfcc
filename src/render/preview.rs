//! The result of `preview`: the addresses, and a page that has the servers side by side.

use maud::{DOCTYPE, PreEscaped, html};

use super::compare::side;
use super::table::table;
use super::{Render, indent, page, paragraph, problem};
use crate::browser;
use crate::error::Result;
use crate::exec::Context;
use crate::files;
use crate::ops::preview::Previewed;
use crate::ops::view::PreviewView;

const STYLE: &str = "\
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { display: flex; flex-direction: column; height: 100vh; margin: 0 }
form, h2 { margin: 0; padding: 0.4rem 0.6rem; font-size: inherit }
main { display: grid; flex: 1; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 4px }
section { display: flex; flex-direction: column; min-height: 24rem }
iframe { flex: 1; width: 100%; border: 1px solid gray; box-sizing: border-box; background: white }";
const SCRIPT: &str = r#"
document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  const path = event.target.path.value.replace(/^\/*/, "/");
  for (const { dataset, children } of document.querySelectorAll("section"))
    children[0].firstChild.href = children[1].src = dataset.url + path;
};"#;

/// Writes the page, and opens it if servers were started.
pub fn previewed(cx: &Context, previewed: Previewed, is_to_be_opened: bool) -> Result<Previewed> {
    let Some(file) = &previewed.page else { return Ok(previewed) };
    let frames = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { (previewed.name) " · previews" } style { (PreEscaped(STYLE)) } }
            body {
                form { label { "Path " input name="path" value="/"; } " " button { "Show in all" } }
                main { @for PreviewView { lane, url } in &previewed.previews { section data-url=(url) {
                    h2 { a href=(url) target="_blank" { (side(lane.as_ref())) } }
                    iframe src=(url) title=(side(lane.as_ref())) {}
                } } }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    files::write(file, frames.into_string())?;
    if is_to_be_opened {
        browser::show(cx, file);
    }
    Ok(previewed)
}

pub(super) fn addresses(previews: &[PreviewView]) -> String {
    let row = |PreviewView { lane, url }: &PreviewView| [side(lane.as_ref()).to_owned(), url.clone()];
    table(["PREVIEW", "ADDRESS"], previews.iter().map(row), 0, usize::MAX)
}

impl Render for Previewed {
    fn text(&self, _: usize) -> String {
        let failures = self
            .failures
            .iter()
            .map(|one| format!("{}:\n{}", side(one.lane.as_ref()), indent(&problem(&one.error))));
        let closing = self.page.as_ref().map_or("No preview is running now.".into(), |file| {
            format!(
                "Side by side: file://{}\nEnd them: multi-model preview {} --stop",
                file.display(),
                self.name
            )
        });
        page([addresses(&self.previews), paragraph(failures), closing])
    }
}
