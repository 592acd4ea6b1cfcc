//! A commit's message, from the task and the lane's answer. No I/O.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_LINE: usize = 72;
/// In characters. A paragraph that would pass this is left out, unless it is the first.
const LONGEST_BODY: usize = 600;
const VERBS: &str = "add allow avoid build change convert correct create delete disable document drop enable export extract \
    fix give handle implement improve let make merge migrate move prevent refactor remove rename replace return rewrite show \
    simplify speed split stop support update upgrade use validate write";

static END_OF_SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[.!?]+(\s+|$)|\n").expect("the pattern is valid"));
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r",? (so that|so|like|such as|instead of|because|which|that|when|with|and) |[,:;] | \(")
        .expect("the pattern is valid")
});
static WISH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(I|we) (need|want|would like) (to )?").expect("the pattern is valid")
});

/// `None` where there is neither a task nor an answer.
pub(super) fn message(task: &str, answer: &str) -> Option<String> {
    let subject = subject(task).or_else(|| subject(answer))?;
    Some(format!("{subject}\n\n{}", body(answer)).trim_end().to_owned())
}

/// The first order that stands by itself, or else the first wish, or else the first sentence.
fn subject(text: &str) -> Option<String> {
    let is_courtesy =
        |word: &&str| matches!(&*word.to_lowercase(), "please" | "can" | "could" | "you" | "#" | "##" | "-");
    let words = |sentence| Vec::from_iter(str::split_whitespace(sentence).skip_while(is_courtesy));
    let sentences =
        Vec::from_iter(END_OF_SENTENCE.split(text).map(words).filter(|words| words.len() > 1).take(6));
    let is_verb = |word: &str| VERBS.split_whitespace().any(|verb| verb.eq_ignore_ascii_case(word));
    // "Fix it" says nothing without the sentence before.
    let refers_back =
        |words: &[&str]| matches!(words[1].trim_end_matches(','), "it" | "this" | "that" | "them");
    let order = sentences.iter().find(|words| is_verb(words[0]) && !refers_back(words));
    let first = sentences.first()?.join(" ");
    let whole = match (order, WISH.find(&first)) {
        (Some(order), _) => order.join(" "),
        (None, Some(wish)) if wish.as_str().ends_with(" to ") => first[wish.end()..].to_owned(),
        (None, Some(wish)) => format!("Add {}", &first[wish.end()..]),
        _ if sentences.iter().any(|words| words[0].eq_ignore_ascii_case("fix")) => format!("Fix: {first}"),
        _ => first,
    };
    let mut subject = shortened(whole.trim_end_matches(':'));
    if subject.split(' ').next().is_some_and(is_verb) {
        subject[..1].make_ascii_uppercase();
    }
    Some(subject)
}

/// At the end of a clause if it can be, and else of a word.
fn shortened(sentence: &str) -> String {
    let Some((limit, _)) = sentence.char_indices().nth(LONGEST_LINE) else { return sentence.into() };
    let clause =
        CLAUSE.find_iter(sentence).map(|found| found.start()).filter(|end| (20..=limit).contains(end)).last();
    sentence[..clause.or(sentence[..limit].rfind(' ')).unwrap_or(limit)].to_owned()
}

/// The answer's first paragraphs of prose and lists. Code, tables, headings and questions are for the chat.
fn body(answer: &str) -> String {
    let prose =
        String::from_iter(answer.split("```").step_by(2).map(|part| format!("{part}\n\n"))).replace("**", "");
    let is_for_readers =
        |text: &&str| !text.is_empty() && !text.starts_with(['#', '|']) && !text.ends_with('?');
    let mut paragraphs = Vec::new();
    let mut length = 0;
    for text in prose.split("\n\n").map(str::trim).filter(is_for_readers) {
        length += text.chars().count();
        if length > LONGEST_BODY && !paragraphs.is_empty() {
            break;
        }
        let text = text.strip_suffix(':').map_or(text.to_owned(), |text| format!("{text}."));
        let fill = |line: &str| {
            let options = textwrap::Options::new(LONGEST_LINE).break_words(false);
            let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
            let line = crate::text::excerpt(line, LONGEST_BODY);
            textwrap::fill(&line, options.subsequent_indent(if line.starts_with("- ") { "  " } else { "" }))
        };
        paragraphs.push(Vec::from_iter(text.lines().take(12).map(fill)).join("\n"));
    }
    paragraphs.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_says_what_the_task_asked_for() {
        for (task, expected) in [
            ("Hi! It crashes. Could you please fix the login timeout? ", "Fix the login timeout"),
            ("median() is wrong for [1, 2]. Fix it, with tests.", "Fix: median() is wrong for [1, 2]"),
            ("For the report we need totals by month. Add that.", "Add totals by month"),
            (
                "Let users export their notes as Markdown files, so that they can read them elsewhere",
                "Let users export their notes as Markdown files",
            ),
            ("Zeitzonen werden falsch angezeigt", "Zeitzonen werden falsch angezeigt"),
        ] {
            assert_eq!(subject(task).unwrap(), expected);
        }
    }

    #[test]
    fn a_body_has_the_prose_of_the_answer() {
        let answer = "## Done\n\nI added **slug**:\n\n```js\nslug()\n\nx\n```\n\n- It drops accents.\n\nShall I go on?";
        assert_eq!(
            message("Add a slug", answer).unwrap(),
            "Add a slug\n\nI added slug.\n\n- It drops accents."
        );
        assert_eq!(message("", ""), None);
    }
}
