//! The tests that a rival fails only because it has other names, where the runner's message does not show that.
//! JavaScript passes over an option that it does not know, so such a test fails as a wrong result would.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::base::Base;
use super::candidates::is_code;
use crate::error::Result;
use crate::evidence::{Candidate, CandidateId, ChangedFile, Pairing, Table};
use crate::git::Git;
use crate::project::source_of;
use crate::text::identifiers;

/// Of one suite's failures on one rival.
const MOST_TESTS: usize = 200;

/// A key, a keyword argument, a subscript or a flag; and then an attribute.
static ASKED_FOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[{,(]\s*(\w+)\s*(?::|=[^=>])|(?:\w\[|[\])]\[|hasattr\(\w+, )['"](\w+)['"]|['"]--([\w-]+)|\.(?<attribute>\w+)"#)
        .expect("the pattern is valid")
});

pub(super) fn record(git: &Git, base: &Base, table: &mut Table) -> Result<()> {
    for author in table.ids() {
        let failures = failures(table, author);
        if failures.is_empty() {
            continue;
        }
        let text_of = |id: CandidateId, is_wanted: fn(&ChangedFile) -> bool| {
            let texts = table[id].paths(is_wanted).map(|file| git.file_at(&table[id].tree, file));
            texts.map(|text| Ok(text?.unwrap_or_default() + "\n")).collect::<Result<String>>()
        };
        let (tests, code) = (text_of(author, ChangedFile::holds_tests)?, text_of(author, is_code)?);
        let own = &table[author];
        let old = git.found_in(&base.run.repo()?.base, &Vec::from_iter(own.own_names.iter().cloned()))?;
        let mut ties = BTreeMap::new();
        for (rival, failed) in failures {
            let rivals = text_of(rival, is_code)?;
            let known = BTreeSet::from_iter(
                identifiers(&rivals).chain(identifiers(base.task.as_deref().unwrap_or(""))),
            );
            let lacks = |name: &String| !known.contains(&**name) && !old.contains(name);
            let tie = |test: String| {
                let name = chosen_names(&source_of(&test, &tests)?, own, &code).into_iter().find(lacks)?;
                Some((test, name))
            };
            ties.insert(table.name(rival).clone(), failed.into_iter().filter_map(tie).collect());
        }
        table[author].ties = ties;
    }
    Ok(())
}

/// The author's tests that each rival fails.
fn failures(table: &Table, author: CandidateId) -> Vec<(CandidateId, Vec<String>)> {
    let of_rival = |rival| {
        let run = table.run(Pairing {
            code: Some(rival),
            tests: Some(author),
            scope: table.suite_scope(author)?,
        })?;
        let failed = run.results.tests.failures().take(MOST_TESTS).map(|(test, _)| test.to_owned());
        Some((rival, Vec::from_iter(failed))).filter(|(_, failed)| !failed.is_empty())
    };
    table.ids().filter(|&rival| rival != author).filter_map(of_rival).collect()
}

/// The names that a test asks for, and that its author's `code` brings in.
fn chosen_names(test: &str, author: &Candidate, code: &str) -> Vec<String> {
    // An attribute that the code only ever reads is the language's, as `map` is.
    let is_declared = |name: &str| {
        code.match_indices(name)
            .any(|(start, _)| !code[..start].ends_with('.') || code[start + name.len()..].starts_with(" = "))
    };
    let mut names = Vec::new();
    for found in ASKED_FOR.captures_iter(test) {
        let words = found.iter().skip(1).flatten().flat_map(|part| identifiers(part.as_str()));
        let is_chosen = |name: &&str| {
            author.own_names.contains(*name) && (found.name("attribute").is_none() || is_declared(name))
        };
        names.extend(words.filter(is_chosen).map(String::from));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_where_a_test_asks_for_it_and_the_code_declares_it() {
        let code =
            "exports.LIMIT = 5; exports.cut = (all, options) => all.map(options.maxUnits) // hits units";
        let author =
            Candidate { own_names: identifiers(code).map(String::from).collect(), ..Candidate::default() };
        for (test, expected) in [
            ("f('abc', { maxUnits: 1 })", "maxUnits"),
            ("f(x, maxUnits=1)", "maxUnits"),
            ("assert stats()['hits'] == 1", "hits"),
            ("main(['--max-units'])", "units"),
            ("equal(app.LIMIT, 5)", "LIMIT"),
            ("it('counts hits', () => f([1].map(Number), ['hits']))", ""),
        ] {
            assert_eq!(chosen_names(test, &author, code).join(" "), expected, "{test}");
        }
    }
}
