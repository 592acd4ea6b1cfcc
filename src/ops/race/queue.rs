//! Hands a lane over to be checked once for each time that it finishes. No I/O.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::names::LaneName;

#[derive(Default)]
pub(super) struct CheckQueue {
    done: BTreeSet<LaneName>,
    sent: BTreeSet<LaneName>,
    sender: Option<Sender<LaneName>>,
}

impl CheckQueue {
    /// `done` are all the lanes that are finished now. With nobody to receive them, the new ones wait.
    pub fn offer(&mut self, done: BTreeSet<LaneName>) {
        self.sent.retain(|lane| done.contains(lane));
        self.done = done;
        self.send_waiting();
    }

    /// A receiver in place of the last, if any lane waits.
    pub fn reopen(&mut self) -> Option<Receiver<LaneName>> {
        if self.sent == self.done {
            return None;
        }
        let (sender, receiver) = channel();
        self.sender = Some(sender);
        self.send_waiting();
        Some(receiver)
    }

    fn send_waiting(&mut self) {
        let Some(sender) = &self.sender else { return };
        for lane in &self.done - &self.sent {
            if sender.send(lane.clone()).is_ok() {
                self.sent.insert(lane);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_finish_is_handed_over_once_and_waits_for_a_receiver() {
        let lanes = |names: &[&str]| names.iter().map(|name| LaneName::fitted(name, "", 8)).collect();
        let received =
            |from: &Receiver<LaneName>| Vec::from_iter(from.try_iter().map(|lane| lane.to_string()));
        let mut queue = CheckQueue::default();
        assert!(queue.reopen().is_none());

        queue.offer(lanes(&["a"]));
        let first = queue.reopen().unwrap();
        queue.offer(lanes(&["a", "b"]));
        assert_eq!(received(&first), ["a", "b"]);
        drop(first);
        assert!(queue.reopen().is_none());

        queue.offer(lanes(&["b"]));
        queue.offer(lanes(&["a", "b", "c"]));
        assert_eq!(received(&queue.reopen().unwrap()), ["a", "c"]);
    }
}
