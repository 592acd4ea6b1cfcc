//! Output of any length in bounded memory.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::{Command, Context, Io, Output};
use crate::error::Result;

const HEAD: usize = 32 << 10;
const TAIL: usize = 96 << 10;
const LONGEST_LINE: usize = 1 << 16;

impl Context {
    /// Also returns the beginning and the end of what the command printed, however it ended.
    pub fn run_clipped(&self, command: Command) -> (Result<Output>, String) {
        let clip = Mutex::new(Clip::default());
        let ended = self.run(command.io(Io::Stream(&|bytes| clip.lock().push(bytes))));
        (ended, clip.into_inner().into_text())
    }

    /// Both of the others at once.
    pub fn run_clipped_lines(
        &self,
        command: Command,
        mut on_line: impl FnMut(&str) + Send,
    ) -> (Result<Output>, String) {
        let mut clip = Clip::default();
        let ended = self.run_lines(command, |line| {
            clip.push(line.as_bytes());
            on_line(line);
        });
        (ended, clip.into_text())
    }

    /// Passes on each line with its newline. A very long one comes in pieces, of which only the last has it.
    pub fn run_lines(&self, command: Command, on_line: impl FnMut(&str) + Send) -> Result<Output> {
        let state = Mutex::new((Vec::new(), on_line));
        let sink = |bytes: &[u8]| {
            let (line, on_line) = &mut *state.lock();
            for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
                line.extend(piece);
                if line.ends_with(b"\n") || line.len() > LONGEST_LINE {
                    on_line(&String::from_utf8_lossy(line));
                    line.clear();
                }
            }
        };
        let ended = self.run(command.io(Io::Stream(&sink)));
        if !state.lock().0.is_empty() {
            sink(b"\n");
        }
        ended
    }
}

#[derive(Default)]
struct Clip {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Clip {
    fn push(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    fn into_text(self) -> String {
        let gap =
            if self.dropped > 0 { format!("\n[{} bytes left out]\n", self.dropped) } else { String::new() };
        String::from_utf8_lossy(&[self.head, gap.into_bytes(), self.tail.into()].concat()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends() {
        let mut clip = Clip::default();
        for bytes in [&b"first"[..], &vec![b'.'; HEAD + TAIL], b"last"] {
            clip.push(bytes);
        }
        assert_eq!(clip.into_text().replace('.', ""), "first\n[9 bytes left out]\nlast");
    }
}
