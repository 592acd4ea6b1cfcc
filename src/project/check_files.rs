//! The files, and parts of files, that decide what a check runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{file_name, json, toml};

/// Test runners' settings, by the beginning of the file's name.
const SETTINGS: [&str; 19] = [
    "jest.config.",
    "jest.setup.",
    "vitest.setup.",
    "setupTests.",
    "test-setup.",
    "vitest.config.",
    "vitest.workspace.",
    "playwright.config.",
    "karma.conf.",
    "ava.config.",
    ".mocharc",
    ".npmrc",
    "bunfig.toml",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "tox.ini",
    "noxfile.py",
    "nextest.toml",
];
/// `shell` is make's variable.
const INTERPRETERS: [&str; 10] =
    ["sh", "bash", "shell", "node", "bun", "deno", "tsx", "python", "python3", "ruby"];

pub struct CheckFiles {
    check: String,
    /// The files that the check runs as programs, itself or through npm scripts.
    pub scripts: BTreeSet<PathBuf>,
}

/// Picks out of a file's text the part that bears on the check.
type Part = fn(&CheckFiles, &str) -> String;

impl CheckFiles {
    /// The check runs in `folder`. `read` gives the text of a file of the base.
    pub fn new(check: &str, folder: &Path, read: &dyn Fn(&Path) -> Option<String>) -> Self {
        let mut found = Self { check: check.to_owned(), scripts: BTreeSet::new() };
        found.follow(check, folder, read, (0, false));
        found
    }

    /// Notes the programs that these lines run, and those that npm scripts, make targets and shell scripts run for them.
    fn follow(
        &mut self,
        lines: &str,
        folder: &Path,
        read: &dyn Fn(&Path) -> Option<String>,
        (depth, is_in_script): (usize, bool),
    ) {
        const DEEPEST: usize = 3;
        let mut folder = folder.to_owned();
        for command in
            lines.split(['&', '|', ';', '\n']).map(|command| command.trim().trim_start_matches(['@', '(']))
        {
            let all = Vec::from_iter(words(command));
            let after = |flags: &[&str]| all.iter().skip_while(|word| !flags.contains(&word.as_str())).nth(1);
            if let Some(inside) = after(&["cd"]) {
                folder = joined(&folder, inside);
                continue;
            }
            let here =
                after(&["-C", "--prefix", "--dir"]).map_or(folder.clone(), |inside| joined(&folder, inside));
            let file = script(command).map(|file| joined(&folder, &file));
            let called = match all.iter().find(|word| !word.contains('=')).map(String::as_str) {
                Some("make") => ["Makefile", "makefile"]
                    .iter()
                    .find_map(|name| read(&here.join(name)))
                    .map(|text| recipes(command, &text)),
                Some("npm" | "pnpm" | "yarn" | "bun") => read(&here.join("package.json"))
                    .map(|text| Vec::from_iter(npm_scripts(command, &json(&text)).into_values()).join("\n")),
                _ => file
                    .as_deref()
                    .filter(|file| file.extension().is_some_and(|kind| kind == "sh"))
                    .and_then(read),
            };
            let is_script =
                file.as_ref().is_some_and(|file| file.extension().is_some_and(|kind| kind == "sh"));
            self.scripts.extend(file.filter(|file| !is_in_script || is_for_testing(file)));
            if let Some(called) = called.filter(|_| depth < DEEPEST) {
                self.follow(&called, &here, read, (depth + 1, is_in_script || is_script));
            }
        }
    }

    /// Whether an edit to `file` changes what the check runs. `texts` gives it before and after.
    pub fn is_changed_by<E>(
        &self,
        file: &Path,
        texts: impl FnOnce() -> Result<[String; 2], E>,
    ) -> Result<bool, E> {
        let name = file_name(file);
        let part: Part = match name {
            _ if self.scripts.contains(file) || SETTINGS.iter().any(|start| name.starts_with(start)) => {
                return Ok(true);
            }
            _ if name.starts_with("vite.config.") => |_, text| vitests_part(text),
            "package.json" => Self::of_package,
            "pyproject.toml" | "Cargo.toml" => |_, text| test_tables(text),
            "setup.cfg" => {
                |_, text| blocks(text, |line| line.starts_with('['), |line| line.starts_with("[tool:pytest"))
            }
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => {
                |own, text| recipes(&own.check, text)
            }
            "pom.xml" | "build.gradle" | "build.gradle.kts" => |_, text| exclusions(text),
            _ => return Ok(false),
        };
        texts().map(|[before, after]| part(self, &before) != part(self, &after))
    }

    fn of_package(&self, text: &str) -> String {
        let package = json(text);
        let runners = ["jest", "mocha", "ava", "vitest"].map(|key| &package[key]);
        format!("{:?} {runners:?}", npm_scripts(&self.check, &package))
    }
}

/// The targets that the command names, and those of their prerequisites that run tests, with their recipes.
fn recipes(command: &str, makefile: &str) -> String {
    let is_named = |line: &str, by: &str| {
        line.split_once(':').is_some_and(|(targets, _)| words(targets).any(|target| names(by, &target)))
    };
    let needed =
        makefile.lines().filter(|line| is_named(line, command)).filter_map(|line| line.split_once(':'));
    let needed = needed.flat_map(|(_, prerequisites)| words(prerequisites));
    let needed =
        Vec::from_iter(needed.filter(|name| is_for_testing(name.as_ref()) && !name.contains('.'))).join(" ");
    blocks(
        makefile,
        |line| !line.starts_with(['\t', ' ']),
        |line| is_named(line, command) || is_named(line, &needed),
    )
}

/// From `test:` to the brace that closes it.
fn vitests_part(settings: &str) -> String {
    let mut depth = 0;
    let is_inside = |letter: &char| {
        depth += i32::from(*letter == '{') - i32::from(*letter == '}');
        depth > 0 || *letter != '}'
    };
    let rest = settings.split_once("test:").map_or("", |(_, rest)| rest);
    super::unformatted(&String::from_iter(rest.chars().take_while(is_inside)))
}

/// A script of tests may well run the program that it tests.
fn is_for_testing(file: &Path) -> bool {
    ["test", "check", "spec", "unit", "e2e", "integration"].iter().any(|word| file_name(file).contains(word))
}

fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut whole = folder.to_owned();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        whole = if part == ".." { whole.parent().unwrap_or(&whole).to_owned() } else { whole.join(part) };
    }
    whole
}

/// The scripts that `check` names, those that they name, and the hooks around each.
fn npm_scripts<'a>(check: &str, package: &'a Value) -> BTreeMap<&'a str, &'a str> {
    let all = package["scripts"].as_object().into_iter().flatten();
    let all: Vec<_> = all.filter_map(|(name, line)| Some((name.as_str(), line.as_str()?))).collect();
    let mut reached = BTreeMap::new();
    let mut unread = vec![check];
    while let Some(caller) = unread.pop() {
        for &(name, line) in &all {
            let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
            let is_called = names(caller, name) || hooked.is_some_and(|name| names(caller, name));
            if is_called && reached.insert(name, line).is_none() {
                unread.push(line);
            }
        }
    }
    reached
}

/// The file that one command runs, where it names one.
fn script(command: &str) -> Option<String> {
    // `node --check app.js` only parses the file.
    if names(command, "--check") {
        return None;
    }
    let words = Vec::from_iter(words(command).filter(|word| !word.contains('=') && !word.starts_with('-')));
    // It may follow a program that only starts it, such as `timeout` or `uv run`.
    match words.iter().position(|word| INTERPRETERS.contains(&&*word.to_lowercase())) {
        Some(place) if names(command, "-m") => {
            Some(format!("{}.py", words.get(place + 1)?.replace('.', "/")))
        }
        Some(place) => words.get(place + 1).cloned(),
        None => words.into_iter().next(),
    }
}

/// Those inside a quoted command too.
fn words(line: &str) -> impl Iterator<Item = String> + use<> {
    let words = Vec::from_iter(shlex::Shlex::new(&line.replace(['&', '|', ';', '(', ')'], " ")));
    words.into_iter().flat_map(|word| Vec::from_iter(word.split_whitespace().map(String::from)))
}

fn names(line: &str, name: &str) -> bool {
    words(line).any(|word| word == name)
}

fn test_tables(text: &str) -> String {
    let settings = toml(text);
    format!("{} {} {}", settings["tool"]["pytest"], settings["tool"]["tox"], settings["test"])
}

fn exclusions(text: &str) -> String {
    let text = text.to_lowercase();
    let is_one = |line: &&str| ["skip", "exclude", "ignore"].iter().any(|word| line.contains(word));
    text.lines().filter(is_one).map(str::trim).collect()
}

/// The lines of the blocks whose heading is wanted, whatever their spacing and comments.
fn blocks(text: &str, is_heading: impl Fn(&str) -> bool, is_wanted: impl Fn(&str) -> bool) -> String {
    let mut is_inside = false;
    let mut kept = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if is_heading(line) {
            is_inside = is_wanted(line);
        }
        if is_inside {
            kept.push(line.trim());
        }
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGE: &str = r#"{"scripts":{"test":"npm run unit","unit":"CI=1 node ./run.js a.js","dev":"x"}}"#;

    #[test]
    fn only_edits_that_bear_on_the_check_count() {
        let pyproject = "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        let makefile = "build:\n\tcc a.c\ntest: build\n\t./a.out\n";
        let read = |file: &Path| match file.to_str()? {
            "package.json" | "web/package.json" => Some(PACKAGE.to_owned()),
            "Makefile" => Some("test:\n\t@sh ci/all.sh\n".into()),
            "ci/all.sh" => Some("python3 app.py >out\nsh ci/check.sh".into()),
            _ => None,
        };
        for (check, file, before, (from, to), counts) in [
            ("npm test", "package.json", PACKAGE, ("npm run unit", "true"), true),
            ("npm test", "package.json", PACKAGE, ("a.js", "b.js"), true),
            ("npm test", "package.json", PACKAGE, ("\"dev\"", "\"pretest\""), true),
            ("npm test", "package.json", PACKAGE, ("\"x\"", "\"y\""), false),
            ("npm test", "package.json", PACKAGE, (",", " ,\r\n"), false),
            ("npm test", "run.js", "a", ("a", "b"), true),
            ("cd web && npm test", "web/run.js", "a", ("a", "b"), true),
            ("make test", "ci/all.sh", "a", ("a", "b"), true),
            ("make test", "ci/check.sh", "a", ("a", "b"), true),
            ("make test", "app.py", "a", ("a", "b"), false),
            ("npm test", "a.js", "a", ("a", "b"), false),
            ("npm test", "web/jest.config.js", "a", ("a", "b"), true),
            ("make && ./check.sh", "check.sh", "a", ("a", "b"), true),
            ("node --check app.js && npm test", "app.js", "a", ("a", "b"), false),
            ("grep -q fixed app.txt", "app.txt", "a", ("a", "b"), false),
            ("pytest", "pyproject.toml", pyproject, ("-q", "-k nothing"), true),
            ("pytest", "pyproject.toml", pyproject, ("'a'\n", "'b'\r\n\r\n# why\r\n"), false),
            ("make test", "Makefile", makefile, ("./a.out", "true"), true),
            ("make test", "Makefile", makefile, ("a.c", "a.c b.c"), false),
            ("make test", "Makefile", "test: unit\nunit:\n\t./a.out\n", ("./a.out", "true"), true),
            ("timeout 60 uv run python verify.py", "verify.py", "a", ("a", "b"), true),
            ("$(SHELL) ci/all.sh", "ci/check.sh", "a", ("a", "b"), true),
            ("python3 -m self.check", "self/check.py", "a", ("a", "b"), true),
            ("vitest", "vite.config.js", "{ test: { env: { A: 1 }, b: 2 }, c: 3 }", ("2", "4"), true),
            ("vitest", "vite.config.js", "{ test: { env: { A: 1 }, b: 2 }, c: 3 }", ("3", "4"), false),
            ("mvn test", "pom.xml", "<a/>", ("<a/>", "<skipTests>true</skipTests>"), true),
        ] {
            let texts = || Ok::<_, ()>([before.to_owned(), before.replace(from, to)]);
            assert_eq!(
                CheckFiles::new(check, "".as_ref(), &read).is_changed_by(file.as_ref(), texts),
                Ok(counts),
                "{file} {to}"
            );
        }
    }
}
