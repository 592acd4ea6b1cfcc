//! The commands with which a Python project is usually set up and tested.

use serde_json::Value;

use super::Usual;
use super::toml;

const REQUIREMENTS: [&str; 6] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
];
/// Where a project says how its own developers install it.
const RECIPES: [&str; 6] = [
    "Makefile",
    "justfile",
    "CONTRIBUTING.md",
    ".github/workflows/ci.yml",
    ".github/workflows/test.yml",
    ".github/workflows/tests.yml",
];
const SETTINGS: [&str; 5] = ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"];

/// `uses` says whether the project names a tool, and the user has it.
pub(super) fn python(read: &dyn Fn(&str) -> Option<String>, uses: &dyn Fn(&str) -> bool) -> Option<Usual> {
    let has = |name: &str| read(name).is_some();
    let project = toml(&read("pyproject.toml").unwrap_or_default());
    let is_package = has("setup.py") || project.get("project").or(project.get("build-system")).is_some();
    let lists: Vec<_> = REQUIREMENTS.into_iter().filter(|list| has(list)).collect();
    if !is_package && lists.is_empty() && !SETTINGS.iter().any(|name| has(name)) {
        return None;
    }

    let mentions_pytest = |name: &&str| read(name).is_some_and(|text| text.contains("pytest"));
    let uses_pytest = ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| has(name))
        || SETTINGS.iter().chain(&lists).chain(&["setup.py"]).any(mentions_pytest);
    let runner = if uses_pytest {
        "-m pytest"
    } else if has("manage.py") {
        "manage.py test"
    } else {
        "-m unittest"
    };
    let extra = for_tests(&project["project"]["optional-dependencies"]);
    let group = for_tests(&project["dependency-groups"]);
    let flag =
        |flag: &str, name: Option<&str>| name.map(|name| format!(" {flag} {name}")).unwrap_or_default();

    // All extras can be gigabytes, so they are taken only where the project's own recipe takes them.
    let takes_all = RECIPES.into_iter().filter_map(read).any(|text| text.contains("--all-extras"));
    let extras = |name: &str| if takes_all { " --all-extras".into() } else { flag(name, extra) };

    let (setup, python) = if uses("uv") {
        let group = group.filter(|name| *name != "dev");
        (Some(format!("uv sync{}{}", extras("--extra"), flag("--group", group))), "uv run python")
    } else if uses("poetry") {
        let group = for_tests(&project["tool"]["poetry"]["group"]).or(group);
        (Some(format!("poetry install{}{}", extras("--extras"), flag("--with", group))), "poetry run python")
    } else {
        let mut wanted: Vec<_> = lists.iter().map(|list| format!("-r {list}")).collect();
        if is_package {
            wanted.push(extra.map_or("-e .".into(), |extra| format!("-e '.[{extra}]'")));
        }
        // Only the newest pip knows groups.
        let members =
            group.and_then(|name| project["dependency-groups"][name].as_array()).into_iter().flatten();
        wanted.extend(members.filter_map(Value::as_str).map(crate::text::shell_quote));
        if uses_pytest {
            wanted.push("pytest".into());
        }
        let install =
            format!("python3 -m venv .venv && .venv/bin/python -m pip install {}", wanted.join(" "));
        ((!wanted.is_empty()).then_some(install), r#"PATH="$PWD/.venv/bin:$PATH" python3"#)
    };
    Some(Usual { setup, check: Some(format!("{python} {runner}")) })
}

/// Of a table of extras or groups, the one that is named for tests, or else one that has pytest.
fn for_tests(table: &Value) -> Option<&str> {
    let is_plain =
        |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    let all = || table.as_object().into_iter().flatten().filter(|(name, _)| is_plain(name));
    let named = all().find(|(name, _)| matches!(name.as_str(), "test" | "tests" | "testing"));
    named
        .or_else(|| all().find(|(_, list)| list.to_string().contains("pytest")))
        .map(|(name, _)| name.as_str())
}
