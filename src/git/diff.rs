//! Differences as text: for the user, through their own settings, and for us, in a fixed form.

use std::path::PathBuf;
use std::time::Duration;

use super::{FileChange, Git};
use crate::error::Result;
use crate::exec::{Command, Io, Output};
use crate::names::TreeId;
use crate::text::printable;

const KILLED_BY_CLOSED_PIPE: i32 = 128 + 13;

/// Two trees, and whether only their statistics are wanted.
pub struct DiffRange {
    pub from: TreeId,
    pub to: TreeId,
    pub stat: bool,
    /// A file of patterns, in whose order the files come.
    pub order: Option<PathBuf>,
}

impl DiffRange {
    pub fn whole(from: TreeId, to: TreeId) -> Self {
        Self { from, to, stat: false, order: None }
    }
}

/// In bytes, for one file and for all together.
#[derive(Clone, Copy)]
pub struct DiffLimits {
    pub each: usize,
    pub all: usize,
}

pub struct DiffText {
    pub text: String,
    pub is_cut: bool,
    /// Whether a terminal would act on any of it, the part that was cut included.
    pub is_active: bool,
}

pub struct Patch {
    pub file: FileChange,
    /// From the first `@@` on. Empty for a binary file, and where only the name or the mode changed.
    pub hunks: String,
    /// The mode afterwards, if that changed.
    pub new_mode: Option<String>,
    pub is_cut: bool,
}

impl Git<'_> {
    /// Hands the terminal to `git diff`, and so to the user's pager, colours and diff program.
    pub fn show_diff(&self, difference: &DiffRange) -> Result<()> {
        let plain = self.cx.host.var("NO_COLOR").map(|_| "--no-color");
        self.show(self.users_diff(difference, plain.as_slice()))
    }

    /// Shows text of ours in the pager that git would use.
    pub fn page(&self, text: String) -> Result<()> {
        let pager = self.must("find the pager", self.command(["var", "GIT_PAGER"]))?.text();
        let less = self.cx.host.var("LESS").unwrap_or("FRX");
        self.show(Command::new("/bin/sh").args(["-c", &pager]).env("LESS", less).input(text))
    }

    /// What [`Git::show_diff`] shows, without colour, up to `limit` bytes.
    pub fn diff_text(&self, difference: &DiffRange, limit: usize) -> Result<DiffText> {
        let mut diff = DiffText { text: String::new(), is_cut: false, is_active: false };
        let command = self.users_diff(difference, &["--no-color", "--no-ext-diff"]);
        let ended = self.cx.run_lines(command, |line| {
            diff.is_active |= printable(line) != line.replace("\r\n", "\n");
            diff.is_cut |= diff.text.len() + line.len() > limit;
            diff.text.push_str(if diff.is_cut { "" } else { line });
        })?;
        if !ended.ok() {
            Output { stdout: diff.text.clone().into(), ..ended }.or_fail("make the diff")?;
        }
        Ok(diff)
    }

    /// Each file's hunks, as far as the limits allow.
    pub fn patches(
        &self,
        from: &TreeId,
        to: &TreeId,
        DiffLimits { each, all }: DiffLimits,
        context: Option<u8>,
    ) -> Result<Vec<Patch>> {
        let empty = |file| Patch { file, hunks: String::new(), new_mode: None, is_cut: false };
        let patches = self.changes_between(from, to)?.into_iter().map(empty).collect();
        let mut reader = PatchReader { patches, each, left: all, ..PatchReader::default() };
        let command = self
            .diff_command("diff-tree")
            .args(context.map(|lines| format!("-U{lines}")))
            .args(["-r", "-M", "-p", from, to]);
        self.cx.run_lines(command, |line| reader.read(line))?.or_fail("make the diff")?;
        Ok(reader.patches)
    }

    fn users_diff<'c>(&self, DiffRange { from, to, stat, order }: &DiffRange, flags: &[&str]) -> Command<'c> {
        self.diff_command("diff")
            .args(flags)
            .args(order.iter().map(|file| format!("-O{}", file.display())))
            .args(stat.then_some("--stat"))
            .args([from, to, "--"] as [&str; 3])
    }

    /// Ctrl-C in a pager reaches us too, and is the pager's to act on.
    fn show(&self, command: Command) -> Result<()> {
        let shown = self.cx.uncancellable().run(command.io(Io::Terminal).time_limit(Duration::MAX))?;
        if shown.code == KILLED_BY_CLOSED_PIPE { Ok(()) } else { shown.or_fail("show the diff").map(drop) }
    }
}

/// Deals the lines of one long patch out to its files, which come in the order that `--numstat` gave.
#[derive(Default)]
struct PatchReader {
    patches: Vec<Patch>,
    each: usize,
    left: usize,
    begun: usize,
    heading: String,
    is_in_hunks: bool,
    is_mid_line: bool,
}

impl PatchReader {
    fn read(&mut self, line: &str) {
        let is_line_start = !std::mem::replace(&mut self.is_mid_line, !line.ends_with('\n'));
        if is_line_start && line.starts_with("diff --git ") {
            // A file that becomes a link has two sections under the same heading.
            self.begun += usize::from(self.heading != line);
            self.heading = line.to_owned();
            self.is_in_hunks = false;
        }
        self.is_in_hunks |= is_line_start && line.starts_with("@@");
        let Some(patch) = self.patches.get_mut(self.begun.wrapping_sub(1)) else { return };
        if self.is_in_hunks {
            patch.is_cut |= line.len() > self.left.min(self.each - patch.hunks.len());
            let kept = if patch.is_cut { "" } else { line };
            patch.hunks.push_str(kept);
            self.left -= kept.len();
        } else if let Some(mode) = line.strip_prefix("new mode ") {
            patch.new_mode = Some(mode.trim_end().to_owned());
        }
    }
}
