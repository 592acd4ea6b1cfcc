//! Work on several threads, with a log that reads as if it had been done in turn.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use super::Context;

use super::log::{Entry, Sink};

/// Enough threads to keep the processors busy while some wait for the disk.
pub fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(4, usize::from).max(4)
}

impl Context {
    /// Maps `items` on up to `jobs` threads. Items begin in order, and results and log entries
    /// come in that order.
    pub fn parallel<T: Send, R: Send>(
        &self,
        jobs: usize,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(&Context, T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<_> = items.into_iter().collect();
        let threads = jobs.max(1).min(items.len());
        let merge = Arc::new(LogMerge {
            sink: self.sink.clone(),
            state: Mutex::new(LogMergeState {
                live: 0,
                branches: items.iter().map(|_| HeldBack::default()).collect(),
            }),
        });
        let queue = Mutex::new(items.into_iter().enumerate());
        let results = Mutex::new(Vec::new());
        let next = || queue.lock().next();
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    while let Some((index, item)) = next() {
                        let mut branch = self.clone();
                        branch.sink = Arc::new(Branch { merge: merge.clone(), index });
                        let result = work(&branch, item);
                        merge.finish(index);
                        results.lock().push((index, result));
                    }
                });
            }
        });
        let mut results = results.into_inner();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

/// Passes on the entries of the earliest unfinished branch at once, and holds the others' back.
struct LogMerge {
    sink: Arc<dyn Sink>,
    state: Mutex<LogMergeState>,
}

struct LogMergeState {
    live: usize,
    branches: Vec<HeldBack>,
}

#[derive(Default)]
struct HeldBack {
    entries: Vec<Entry>,
    finished: bool,
}

impl LogMerge {
    fn finish(&self, index: usize) {
        self.change(index, |held| held.finished = true);
    }

    fn change(&self, index: usize, change: impl FnOnce(&mut HeldBack)) {
        let LogMergeState { live, branches } = &mut *self.state.lock();
        change(&mut branches[index]);
        while let Some(held) = branches.get_mut(*live) {
            for entry in std::mem::take(&mut held.entries) {
                self.sink.add(entry);
            }
            if !held.finished {
                break;
            }
            *live += 1;
        }
    }
}

struct Branch {
    merge: Arc<LogMerge>,
    index: usize,
}

impl Sink for Branch {
    fn add(&self, entry: Entry) {
        self.merge.change(self.index, |held| held.entries.push(entry));
    }
}

/// Lets parallel workers take one step in a fixed order.
#[derive(Default)]
pub struct Relay {
    passed: Mutex<Vec<bool>>,
    changed: Condvar,
}

impl Relay {
    /// The next place in line.
    pub fn join(&self) -> Turn<'_> {
        let mut passed = self.passed.lock();
        passed.push(false);
        Turn { relay: self, place: passed.len() - 1 }
    }
}

/// Dropping a turn passes it on, whether or not it was taken, so a failure holds nobody up.
pub struct Turn<'a> {
    relay: &'a Relay,
    place: usize,
}

impl Turn<'_> {
    pub fn wait(&self) {
        let mut passed = self.relay.passed.lock();
        self.relay.changed.wait_while(&mut passed, |passed| passed[..self.place].contains(&false));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.relay.passed.lock()[self.place] = true;
        self.relay.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::exec::{Answer, Cancel, Command, Log, Scripted};
    use crate::host::Host;

    fn context() -> (Context, Arc<Log>) {
        let host = Host::new("/".into(), Default::default());
        let log = Arc::new(Log::open(&host, |_| ()).unwrap());
        let script = Scripted::new([(String::new(), Answer::default())].into());
        (Context::new(host, Arc::new(script), log.clone(), Cancel::default(), |_| ()), log)
    }

    #[test]
    fn the_log_keeps_item_order_when_work_ends_in_reverse() {
        let (cx, log) = context();
        let relay = Relay::default();
        let turns: Vec<_> = ["c", "b", "a"].map(|name| (name, relay.join())).into();
        let results = cx.parallel(3, turns.into_iter().rev(), |cx, (name, turn)| {
            turn.wait();
            cx.run(Command::new(name)).map(|_| name).unwrap()
        });

        assert_eq!(results, ["a", "b", "c"]);
        assert_eq!(log.take().iter().map(|entry| &entry.line).collect::<Vec<_>>(), ["a", "b", "c"]);
    }
}
