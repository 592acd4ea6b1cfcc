//! Output of any length in bounded memory.

use std::collections::VecDeque;

const HEAD: usize = 32 << 10;
const TAIL: usize = 96 << 10;

/// Keeps the beginning and the end.
#[derive(Default)]
pub struct Clip {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Clip {
    pub fn push(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn into_text(self) -> String {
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
        [&b"first"[..], &vec![b'.'; HEAD + TAIL], b"last"].into_iter().for_each(|bytes| clip.push(bytes));
        assert_eq!(clip.into_text().replace('.', ""), "first\n[9 bytes left out]\nlast");
    }
}
