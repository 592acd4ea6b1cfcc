//! The commands with which a project of each kind is usually set up and tested.

use super::json;

#[derive(Debug, Default, PartialEq)]
pub struct Usual {
    pub setup: Option<String>,
    pub check: Option<String>,
}

/// `read` gives the text of a file in the project's folder. `is_above` says whether a file is there or in a
/// folder above, where a workspace keeps its lock file. The first kind of project that has tests decides.
pub fn usual_commands(
    read: &dyn Fn(&str) -> Option<String>,
    is_above: &dyn Fn(&str) -> bool,
    is_installed: &dyn Fn(&str) -> bool,
) -> Usual {
    let has = |name: &str| read(name).is_some();
    let wrapper =
        |own: &str, installed: &str| if has(own) { format!("./{own}") } else { installed.to_owned() };
    let makefile = ["GNUmakefile", "Makefile", "makefile"].into_iter().find_map(read).unwrap_or_default();
    let target = ["test", "check"]
        .into_iter()
        .find(|name| makefile.lines().any(|line| line.starts_with(&format!("{name}:"))));
    let usual =
        |setup: Option<&str>, check: String| Usual { setup: setup.map(String::from), check: Some(check) };
    let mut kinds: Vec<_> = [
        javascript(read, is_above),
        has("Cargo.toml").then(|| usual(Some("cargo fetch"), "cargo test --workspace --no-fail-fast".into())),
        has("go.mod").then(|| usual(Some("go mod download"), "go test ./...".into())),
        // pip can do the work of a tool that the project names and this user lacks.
        python(read, &|tool| is_above(&format!("{tool}.lock")) && is_installed(tool)),
        has("pom.xml").then(|| usual(None, wrapper("mvnw", "mvn") + " -B test")),
        (has("build.gradle") || has("build.gradle.kts") || has("gradlew"))
            .then(|| usual(None, wrapper("gradlew", "gradle") + " test --continue")),
        target.map(|target| usual(None, format!("make {target}"))),
    ]
    .into_iter()
    .flatten()
    .collect();
    kinds.sort_by_key(|kind| kind.check.is_none());
    kinds.into_iter().next().unwrap_or_default()
}

fn javascript(read: &dyn Fn(&str) -> Option<String>, is_above: &dyn Fn(&str) -> bool) -> Option<Usual> {
    let package = json(&read("package.json")?);
    let locks = [
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
        ("bun", "bun.lock"),
        ("bun", "bun.lockb"),
        ("npm", "package-lock.json"),
        ("npm", "npm-shrinkwrap.json"),
    ];
    let named = package["packageManager"].as_str().and_then(|name| name.split('@').next());
    let mut possible = locks.iter().filter(|(tool, _)| named.is_none_or(|named| named == *tool));
    let (tool, setup) = match (
        possible.clone().find(|(_, lock)| is_above(lock)),
        possible.next().filter(|_| named.is_some()),
    ) {
        (Some(("npm", _)), _) => ("npm", "npm ci".into()),
        (Some((tool, _)), _) => (*tool, format!("{tool} install --frozen-lockfile")),
        (None, None | Some(("npm", _))) => ("npm", "npm install --no-package-lock".into()),
        (None, Some((tool, _))) => (*tool, format!("{tool} install")),
    };
    let has_script =
        package["scripts"]["test"].as_str().is_some_and(|line| !line.contains("no test specified"));
    let check = match tool {
        "bun" => Some(if has_script { "bun run test" } else { "bun test" }.into()),
        _ => has_script.then(|| format!("{tool} test")),
    };
    Some(Usual { setup: Some(setup), check })
}

fn python(read: &dyn Fn(&str) -> Option<String>, uses: &dyn Fn(&str) -> bool) -> Option<Usual> {
    let lists =
        ["requirements.txt", "requirements-dev.txt", "requirements-test.txt", "test-requirements.txt"];
    let is_package = read("setup.py").is_some()
        || read("pyproject.toml")
            .is_some_and(|text| text.contains("[project]") || text.contains("[build-system]"));
    let mut wanted: Vec<_> =
        lists.iter().filter(|list| read(list).is_some()).map(|list| format!("-r {list}")).collect();
    wanted.extend(is_package.then(|| "-e .".into()));
    let settings = ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"];
    if wanted.is_empty() && !settings.iter().any(|name| read(name).is_some()) {
        return None;
    }
    let uses_pytest =
        ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| read(name).is_some())
            || settings
                .iter()
                .chain(&lists)
                .chain(&["setup.py"])
                .any(|name| read(name).is_some_and(|text| text.contains("pytest")));
    let runner = if uses_pytest { "pytest" } else { "unittest" };
    wanted.extend(uses_pytest.then(|| "pytest".into()));
    let (setup, python) = if uses("uv") {
        (Some("uv sync".into()), "uv run python")
    } else if uses("poetry") {
        (Some("poetry install".into()), "poetry run python")
    } else {
        let install =
            format!("python3 -m venv .venv && .venv/bin/python -m pip install {}", wanted.join(" "));
        ((!wanted.is_empty()).then_some(install), r#"PATH="$PWD/.venv/bin:$PATH" python3"#)
    };
    Some(Usual { setup, check: Some(format!("{python} -m {runner}")) })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TESTED: &str = r#"package.json={"scripts":{"test":"x"}}"#;

    #[test]
    fn each_kind_of_project_has_its_commands() {
        for (files, setup, check) in [
            (&[TESTED][..], "npm install --no-package-lock", "npm test"),
            (&[TESTED, "package-lock.json="], "npm ci", "npm test"),
            (&[TESTED, "pnpm-lock.yaml="], "pnpm install --frozen-lockfile", "pnpm test"),
            (&[TESTED, "yarn.lock="], "yarn install --frozen-lockfile", "yarn test"),
            (&["package.json={}", "bun.lock="], "bun install --frozen-lockfile", "bun test"),
            (&[r#"package.json={"packageManager":"pnpm@9"}"#, "yarn.lock="], "pnpm install", ""),
            (&["package.json={}", "Cargo.toml="], "cargo fetch", "cargo test --workspace --no-fail-fast"),
            (&["go.mod="], "go mod download", "go test ./..."),
            (&["pyproject.toml=pytest", "uv.lock="], "uv sync", "uv run python -m pytest"),
            (&["pyproject.toml=", "poetry.lock="], "poetry install", "poetry run python -m unittest"),
            (
                &["setup.py=", "requirements.txt=", "pytest.ini="],
                "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt -e . pytest",
                r#"PATH="$PWD/.venv/bin:$PATH" python3 -m pytest"#,
            ),
            (
                &["pyproject.toml=[project]", "uv.lock=", "no uv"],
                "python3 -m venv .venv && .venv/bin/python -m pip install -e .",
                r#"PATH="$PWD/.venv/bin:$PATH" python3 -m unittest"#,
            ),
            (&["pom.xml=", "mvnw="], "", "./mvnw -B test"),
            (&["build.gradle.kts="], "", "gradle test --continue"),
            (&["Makefile=all:\r\ncheck: all\r\n"], "", "make check"),
            (&["Makefile=all:"], "", ""),
        ] {
            let read = |name: &str| {
                files.iter().find_map(|file| file.strip_prefix(&format!("{name}=")).map(String::from))
            };
            let found = usual_commands(&read, &|name| read(name).is_some(), &|tool| {
                !files.contains(&&*format!("no {tool}"))
            });
            assert_eq!(
                [found.setup, found.check].map(Option::unwrap_or_default),
                [setup, check],
                "{files:?}"
            );
        }
    }
}
