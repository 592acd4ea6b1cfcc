//! Gets test runners to report each test, through variables alone, and reads what they write.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use serde_json::json;

use crate::conventions::TestFiles;
use crate::error::Result;
use crate::files;
use crate::host::Env;
use crate::results::{Results, read_jest, read_json_lines, read_junit};
use crate::text::shell_quote;

const LARGEST_REPORT: u64 = 256 << 20;

/// A worker's folder for our reporters and their reports, outside its worktree.
pub(super) struct Reporters {
    folder: PathBuf,
    moved: usize,
}

impl Reporters {
    pub fn install(folder: PathBuf) -> Result<Self> {
        files::remove(&folder)?;
        files::create_folder(&folder.join("reports"))?;
        files::write(&folder.join("preload.cjs"), include_str!("preload.cjs"))?;
        files::write(&folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        Ok(Self { folder, moved: 0 })
    }

    /// Each keeps the value that it has in `env`.
    pub fn variables(&self, env: &Env) -> Env {
        let flag = |name: &str| shell_quote(&format!("{name}={}", self.junit().display()));
        let pytest = format!("{} -o junit_family=xunit1 --continue-on-collection-errors", flag("--junitxml"));
        let ours = [
            ("PYTEST_ADDOPTS", pytest, " "),
            ("PYTHONPATH", self.folder.display().to_string(), ":"),
            ("NODE_OPTIONS", format!("--require {}", json!(self.folder.join("preload.cjs"))), " "),
            ("BUN_OPTIONS", format!("--reporter=junit {}", flag("--reporter-outfile")), " "),
            ("GOFLAGS", "-v".into(), " "),
        ];
        let joined = |(name, value, gap): (&str, String, &str)| {
            let users = env.get(name).filter(|users| !users.is_empty()).map(|users| format!("{gap}{users}"));
            (name.to_owned(), value + &users.unwrap_or_default())
        };
        ours.map(joined).into()
    }

    /// A check may run pytest twice, with the one file name. The second prints before it writes, and pytest
    /// and bun both end with a line that tells the time.
    pub fn hear(&mut self, line: &str) {
        if line.trim_end_matches(['=', ' ', ']', ')', '\n']).ends_with('s') && self.junit().exists() {
            self.moved += 1;
            let _ = files::rename(&self.junit(), &self.folder.join(format!("reports/{}.xml", self.moved)));
        }
    }

    pub fn collect(&self, top: &Path, results: &mut Results) -> Result<()> {
        files::list(&self.folder.join("reports"))?.iter().for_each(|report| read(report, top, results));
        Ok(())
    }

    fn junit(&self) -> PathBuf {
        self.folder.join("reports/junit.xml")
    }
}

/// Reads the reports among the files that a check has made in its worktree.
pub(super) fn collect_own(top: &Path, made: &[PathBuf], reports: &TestFiles, results: &mut Results) {
    for entry in made {
        let below = files::below(&top.join(entry)).map(|(file, _)| entry.join(file)).collect::<Vec<_>>();
        let is_report =
            |file: &&PathBuf| file.extension().is_some_and(|kind| kind == "xml") && reports.contains(file);
        below
            .iter()
            .chain([entry])
            .filter(is_report)
            .for_each(|report| read(&top.join(report), top, results));
    }
}

/// Paths in a report are those of one worker, and names must be the same in all.
pub(super) fn relative(text: &str, top: &Path) -> String {
    text.replace(&format!("{}/", top.display()), "")
}

/// A report may be far larger than what is kept of it, so it is never in memory. One that cannot be read is none.
fn read(report: &Path, top: &Path, results: &mut Results) {
    let read = match report.extension().and_then(|kind| kind.to_str()) {
        Some("json") => read_jest,
        Some("jsonl") => read_json_lines,
        _ => read_junit,
    };
    if let Ok(copy) = relative_copy(report, top) {
        read(&mut BufReader::new(copy), results);
    }
}

fn relative_copy(report: &Path, top: &Path) -> io::Result<File> {
    let paths = AhoCorasick::new([format!("{}/", top.display())]).map_err(io::Error::other)?;
    let mut copy = tempfile::tempfile_in(top)?;
    paths.try_stream_replace_all(files::open_plain(report, LARGEST_REPORT)?, BufWriter::new(&copy), &[""])?;
    copy.rewind().map(|()| copy)
}
