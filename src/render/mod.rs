//! Results as text.

mod actions;
pub mod compare;
mod doctor;
pub mod figures;
mod html;
mod launch;
mod pick;
pub mod preview;
mod screen;
mod stats;
mod status;
mod table;

use crate::error::Problem;

pub trait Render {
    /// Laid out for a screen `width` columns wide.
    fn text(&self, width: usize) -> String;
}

pub fn problem(problem: &Problem) -> String {
    paragraph([Some(&problem.message), problem.hint.as_ref()].into_iter().flatten())
}

/// The lines that are not empty, one under another.
fn paragraph(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    join(lines, "\n")
}

/// The paragraphs that are not empty, with a blank line between them.
fn page(paragraphs: impl IntoIterator<Item = String>) -> String {
    join(paragraphs, "\n\n")
}

fn join(parts: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let parts: Vec<_> =
        parts.into_iter().map(|part| part.as_ref().to_owned()).filter(|part| !part.is_empty()).collect();
    parts.join(separator)
}

fn indent(text: &str) -> String {
    paragraph(text.lines().map(|line| format!("  {line}")))
}
