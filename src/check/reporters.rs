//! Gets test runners to run and report each test, through variables alone, and reads what they write.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use serde_json::json;

use crate::config::ShellLine;
use crate::error::Result;
use crate::files;
use crate::host::Env;
use crate::lane::Worktree;
use crate::project::TestFiles;
use crate::runners::{Gap, Results, read_jest, read_json_lines, read_junit};
use crate::text::shell_quote;

/// In bytes. One piece of a report's text is in memory whole, so this bounds that too.
const LARGEST_REPORT: u64 = 80 << 20;
/// bun reads this from the folder that it runs in, so that each package of a workspace has its own.
const BUN_REPORT: &str = ".multi-model-bun.xml";
/// Stands in front of `go`. `GOFLAGS` would replace the user's own, or be replaced by a Makefile's.
/// A cached result is no repeat, hence the count.
const GO: &str = r#"go=$(PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | tr '\n' :); command -v go)
[ "$1" = test ] && shift && set -- test -v -count=1 "$@"
exec "$go" "$@"
"#;

/// Stands in front of Python, for a script or a Makefile that sets `PYTHONPATH` and so would drop our hook.
const PYTHON: &str = r#"python=$(PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | tr '\n' :); command -v "${0##*/}")
case :$PYTHONPATH: in *:"${0%/*/*}":*) ;; *) export PYTHONPATH="${0%/*/*}${PYTHONPATH:+:$PYTHONPATH}" ;; esac
exec "$python" "$@"
"#;

/// A worker's folder for our reporters and their reports, outside its worktree.
pub(super) struct Reporters {
    folder: PathBuf,
    /// Where the check runs.
    cwd: PathBuf,
    moved: usize,
}

impl Reporters {
    pub fn install(folder: PathBuf, cwd: PathBuf, env: &Env) -> Result<Self> {
        files::remove(&folder)?;
        files::create_folder(&folder.join("reports"))?;
        files::create_folder(&folder.join("bin"))?;
        files::write(&folder.join("preload.cjs"), include_str!("preload.cjs"))?;
        files::write(&folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        for (program, script) in [("go", GO), ("python", PYTHON), ("python3", PYTHON)] {
            if which::which_in(program, env.get("PATH"), &cwd).is_ok() {
                files::write_script(&folder.join("bin").join(program), script)?;
            }
        }
        Ok(Self { folder, cwd, moved: 0 })
    }

    /// Each keeps the value that it has in `env`.
    pub fn variables(&self, env: &Env, place: &Worktree) -> Env {
        let junit = shell_quote(&format!("--junitxml={}", self.junit().display()));
        let added = [
            (
                "PYTEST_ADDOPTS",
                format!("{junit} -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"),
                " ",
            ),
            ("PYTHONPATH", self.folder.display().to_string(), ":"),
            ("NODE_OPTIONS", format!("--require {}", json!(self.folder.join("preload.cjs"))), " "),
            ("BUN_OPTIONS", format!("--reporter=junit --reporter-outfile={BUN_REPORT}"), " "),
            ("PATH", self.folder.join("bin").display().to_string(), ":"),
        ];
        let mut variables = Env::new();
        for (name, ours, gap) in added {
            let users = env.get(name).filter(|users| !users.is_empty()).map(|users| format!("{gap}{users}"));
            variables.insert(name.to_owned(), ours + &users.unwrap_or_default());
        }
        // Runners watch for changes unless they are in CI.
        variables.insert("CI".into(), env.get("CI").cloned().unwrap_or("true".into()));
        // A build tool that answers from its cache runs no test, and shares that cache with the checkout.
        for name in ["TURBO_FORCE", "NX_SKIP_NX_CACHE"] {
            variables.insert(name.into(), "true".into());
        }
        // A workspace goes on past a package that fails.
        for name in ["NX_DAEMON", "npm_config_bail", "pnpm_config_bail"] {
            variables.insert(name.into(), "false".into());
        }
        variables.insert(
            "MULTI_MODEL_PYTEST_ADDOPTS".into(),
            env.get("PYTEST_ADDOPTS").cloned().unwrap_or_default(),
        );
        for (name, value) in [
            ("TURBO_CACHE_DIR", place.built.join("turbo")),
            ("NX_CACHE_DIRECTORY", place.built.join("nx")),
            ("MULTI_MODEL_HOOKS", self.folder.clone()),
            ("MULTI_MODEL_CHECKOUT", place.run.checkout().to_owned()),
            ("MULTI_MODEL_WORKTREE", files::resolved(&place.top)),
        ] {
            variables.insert(name.into(), value.display().to_string());
        }
        variables
    }

    /// A check may run pytest or bun twice, with the one file name. The second prints before it writes, and
    /// both end with a line that tells the time.
    pub fn hear(&mut self, line: &str) {
        if line.trim_end_matches(['=', ' ', ']', ')', '\n']).ends_with('s') {
            self.set_reports_aside();
        }
    }

    fn set_reports_aside(&mut self) {
        for report in [self.junit(), self.cwd.join(BUN_REPORT)].iter().filter(|report| report.exists()) {
            self.moved += 1;
            let _ = files::rename(report, &self.folder.join(format!("reports/{}.xml", self.moved)));
        }
    }

    pub fn has_heard_node(&self) -> bool {
        self.folder.join("reports/node").exists()
    }

    pub fn collect(&mut self, top: &Path, results: &mut Results) -> Result<()> {
        self.set_reports_aside();
        for report in
            files::list(&self.folder.join("reports"))?.iter().filter(|file| file.extension().is_some())
        {
            read(report, top, results);
        }
        Ok(())
    }

    fn junit(&self) -> PathBuf {
        self.folder.join("reports/junit.xml")
    }
}

const PYTHON_PATHS: [&str; 2] = ["PYTHONPATH=", "PYTHONPATH=${MULTI_MODEL_HOOKS}:"];

/// For a check that sets `PYTHONPATH`, and names its Python by a path.
pub(super) fn with_hook(ShellLine { line, folder }: &ShellLine) -> ShellLine {
    ShellLine { line: line.replace(PYTHON_PATHS[0], PYTHON_PATHS[1]), folder: folder.clone() }
}

pub(super) fn without_hook(log: &str) -> String {
    log.replace(PYTHON_PATHS[1], PYTHON_PATHS[0])
}

/// Reads the reports among the files that a check has made in its worktree: bun's, and any of `usual`.
/// They are removed, since the next check may run on the same build.
pub(super) fn collect_own(
    top: &Path,
    made: &[PathBuf],
    usual: Option<&TestFiles>,
    results: &mut Results,
) -> Result<()> {
    for entry in made {
        let is_folder = top.join(entry).is_dir() && !top.join(entry).is_symlink();
        let below = usual
            .filter(|_| is_folder)
            .map(|_| Vec::from_iter(files::below(&top.join(entry)).map(|(file, _)| entry.join(file))));
        for file in below.iter().flatten().chain([entry]) {
            if file.ends_with(BUN_REPORT) {
                // bun names a file from its package's folder.
                let mut of_package = Results::default();
                read(&top.join(file), top, &mut of_package);
                results.absorb_as(
                    of_package,
                    |name| file.with_file_name("").display().to_string() + name,
                    str::to_owned,
                );
            } else if file.extension().is_some_and(|kind| kind == "xml")
                && usual.is_some_and(|usual| usual.contains(file))
            {
                read(&top.join(file), top, results);
            } else {
                continue;
            }
            files::remove(&top.join(file))?;
        }
    }
    Ok(())
}

/// Paths in a report are those of one worker, and names must be the same in all.
pub(super) fn relative(text: &str, top: &Path) -> String {
    text.replace(&format!("{}/", top.display()), "")
}

/// A report may be far larger than what is kept of it, so it is never in memory whole.
fn read(report: &Path, top: &Path, results: &mut Results) {
    let read = match report.extension().and_then(|kind| kind.to_str()) {
        Some("json") => read_jest,
        Some("jsonl") => read_json_lines,
        _ => read_junit,
    };
    match relative_copy(report, top) {
        Ok(copy) => read(&mut BufReader::new(copy), results),
        Err(error) => {
            results.gaps.insert(Gap::NotRead(error.to_string()));
        }
    }
}

fn relative_copy(report: &Path, top: &Path) -> io::Result<File> {
    let paths = AhoCorasick::new([format!("{}/", top.display())]).map_err(io::Error::other)?;
    let mut copy = tempfile::tempfile_in(top)?;
    paths.try_stream_replace_all(files::open_plain(report, LARGEST_REPORT)?, BufWriter::new(&copy), &[""])?;
    copy.rewind()?;
    Ok(copy)
}
