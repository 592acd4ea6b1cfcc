//! The commands with which a project of each kind is usually set up and tested.

use super::python::python;
use super::{Usual, json};

/// `read` gives the text of a file in the project's folder. `is_above` says whether a file is there or in a
/// folder above, where a workspace keeps its lock file. Each kind of project that has tests there counts.
pub fn usual_commands(
    read: &dyn Fn(&str) -> Option<String>,
    is_above: &dyn Fn(&str) -> bool,
    is_installed: &dyn Fn(&str) -> bool,
    has_python_tests: &dyn Fn() -> bool,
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
    let kinds: Vec<_> = [
        javascript(read, is_above, is_installed),
        has("Cargo.toml").then(|| usual(Some("cargo fetch"), "cargo test --workspace --no-fail-fast".into())),
        // A Go project's flags and tags are in its Makefile, if it has one.
        has("go.mod").then(|| {
            usual(
                Some("go mod download"),
                if target == Some("test") { "make test" } else { "go test ./..." }.into(),
            )
        }),
        // pip can do the work of a tool that the project names and this user lacks.
        python(read, &|tool| is_above(&format!("{tool}.lock")) && is_installed(tool)),
        has("pom.xml").then(|| usual(None, wrapper("mvnw", "mvn") + " -B test --fail-at-end")),
        (has("build.gradle") || has("build.gradle.kts") || has("gradlew"))
            .then(|| usual(None, wrapper("gradlew", "gradle") + " test --continue")),
    ]
    .into_iter()
    .flatten()
    .collect();
    let (mut tested, untested): (Vec<_>, Vec<_>) = kinds.into_iter().partition(|kind| kind.check.is_some());
    // Many a project has a pyproject.toml only for a tool's settings.
    let is_doubtful = |kind: &Usual| {
        kind.check.as_ref().is_some_and(|check| check.contains("python")) && !has_python_tests()
    };
    if tested.len() > 1 {
        tested.retain(|kind| !is_doubtful(kind));
    }
    if tested.len() < 2 {
        let by_make = target.map(|target| usual(None, format!("make {target}")));
        return tested.into_iter().chain(by_make).chain(untested).next().unwrap_or_default();
    }
    // Every suite runs, and the check fails if any did.
    let suites = Vec::from_iter(
        tested.iter().flat_map(|kind| &kind.check).map(|check| format!("{check} || failed=1")),
    );
    let setups = Vec::from_iter(tested.iter().flat_map(|kind| kind.setup.as_deref()));
    Usual {
        setup: (!setups.is_empty()).then(|| setups.join(" && ")),
        check: Some(format!("failed=0; {}; exit $failed", suites.join("; "))),
    }
}

const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm", "pnpm-lock.yaml"),
    ("yarn", "yarn.lock"),
    ("bun", "bun.lock"),
    ("bun", "bun.lockb"),
    ("npm", "package-lock.json"),
    ("npm", "npm-shrinkwrap.json"),
];

fn javascript(
    read: &dyn Fn(&str) -> Option<String>,
    is_above: &dyn Fn(&str) -> bool,
    is_installed: &dyn Fn(&str) -> bool,
) -> Option<Usual> {
    let package = json(&read("package.json")?);
    let named = package["packageManager"].as_str().and_then(|name| name.split('+').next()?.split_once('@'));
    let named = named.filter(|(name, version)| {
        LOCK_FILES.iter().any(|(tool, _)| tool == name)
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    });
    let locked =
        LOCK_FILES.iter().find(|(tool, lock)| named.is_none_or(|(name, _)| name == *tool) && is_above(lock));
    let tool = named.map(|(name, _)| name).or(locked.map(|(tool, _)| *tool)).unwrap_or("npm");

    // The `yarn` on a PATH is most often the first version, which refuses a project that names a later one.
    let is_new_yarn = named.is_some_and(|(name, version)| name == "yarn" && !version.starts_with("1."));
    let program = match named {
        Some((_, version)) if is_new_yarn => format!("npx --yes -p @yarnpkg/cli-dist@{version} yarn"),
        Some((name, version)) if !is_installed(name) => format!("npx --yes -p {name}@{version} {name}"),
        _ => tool.to_owned(),
    };
    let setup = match locked {
        // A member of a workspace is installed from the top.
        Some((_, lock)) if read(lock).is_none() => None,
        Some(("npm", _)) => Some("npm ci".into()),
        Some(_) => Some(format!(
            "{program} install {}",
            if is_new_yarn { "--immutable" } else { "--frozen-lockfile" }
        )),
        None if tool == "npm" => Some("npm install --no-package-lock".into()),
        None => Some(format!("{program} install")),
    };

    let script =
        |name: &str| package["scripts"][name].as_str().filter(|line| !line.contains("no test specified"));
    // To jest, `-w` is the number of workers.
    let is_watching = |line: &str, word: &str| match word.trim_end_matches("=true") {
        "-w" => line.contains("mocha") || line.contains("vitest"),
        word => matches!(word, "--watch" | "--watchAll" | "watch"),
    };
    let ends =
        |name: &&str| script(name).is_some_and(|line| !line.split(' ').any(|word| is_watching(line, word)));
    let check = match (["test", "test:ci", "test:run", "test:unit"].into_iter().find(ends), script("test")) {
        (Some("test"), _) if tool != "bun" => Some(format!("{program} test")),
        (Some(script), _) => Some(format!("{program} run {script}")),
        (None, Some(line)) => {
            let once = Vec::from_iter(line.split(' ').filter(|word| !is_watching(line, word))).join(" ");
            Some(format!("npx -c {}", crate::text::shell_quote(&once)))
        }
        (None, None) => (tool == "bun").then(|| format!("{program} test")),
    };
    Some(Usual { setup, check })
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
            (&["go.mod=", "Makefile=test:"], "go mod download", "make test"),
            (
                &[r#"package.json={"scripts":{"test":"jest --watch","test:ci":"jest"}}"#, "yarn.lock="],
                "yarn install --frozen-lockfile",
                "yarn run test:ci",
            ),
            (
                &[r#"package.json={"packageManager":"yarn@4.1.0+sha"}"#, "yarn.lock="],
                "npx --yes -p @yarnpkg/cli-dist@4.1.0 yarn install --immutable",
                "",
            ),
            (
                &["pyproject.toml=[project.optional-dependencies]\ntest = ['pytest>=8']", "uv.lock="],
                "uv sync --extra test",
                "uv run python -m pytest",
            ),
            (
                &["pyproject.toml=[dependency-groups]\ntests = ['pytest']", "uv.lock="],
                "uv sync --group tests",
                "uv run python -m pytest",
            ),
            (
                &["manage.py=", "requirements.txt="],
                "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt",
                r#"PATH="$PWD/.venv/bin:$PATH" python3 manage.py test"#,
            ),
            (&["pyproject.toml=pytest", "uv.lock="], "uv sync", "uv run python -m pytest"),
            (
                &["pyproject.toml=pytest", "uv.lock=", "Makefile=uv sync --all-extras"],
                "uv sync --all-extras",
                "uv run python -m pytest",
            ),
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
            (
                &[r#"package.json={"scripts":{"test":"jest --watch -i"}}"#, "package-lock.json="],
                "npm ci",
                "npx -c 'jest -i'",
            ),
            (
                &[TESTED, "package-lock.json=", "pyproject.toml=pytest", "uv.lock=", "test_a.py="],
                "npm ci && uv sync",
                "failed=0; npm test || failed=1; uv run python -m pytest || failed=1; exit $failed",
            ),
            (&[TESTED, "package-lock.json=", "pyproject.toml=", "uv.lock="], "npm ci", "npm test"),
            (&["pom.xml=", "mvnw="], "", "./mvnw -B test --fail-at-end"),
            (&["build.gradle.kts="], "", "gradle test --continue"),
            (&["Makefile=all:\r\ncheck: all\r\n"], "", "make check"),
            (&["Makefile=all:"], "", ""),
        ] {
            let read = |name: &str| {
                files.iter().find_map(|file| file.strip_prefix(&format!("{name}=")).map(String::from))
            };
            let found = usual_commands(
                &read,
                &|name| read(name).is_some(),
                &|tool| !files.contains(&&*format!("no {tool}")),
                &|| read("test_a.py").is_some(),
            );
            assert_eq!(
                [found.setup, found.check].map(Option::unwrap_or_default),
                [setup, check],
                "{files:?}"
            );
        }
    }
}
