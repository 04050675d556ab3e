//! Lets jobs run side by side, but for those that need the machine to themselves.

use std::fs::File;
use std::io::Write;
use std::sync::{Condvar, Mutex};
use std::thread::{self, ThreadId};

/// The turns that are held or waited for, in the order of asking.
static QUEUE: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
static ENDED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    test: ThreadId,
    alone: bool,
}

/// The right to run something, until it is dropped.
pub(super) struct Turn(Entry);

/// Other guests of a virtual machine's host still get in, so `tests/run.sh` gives these a second try.
fn note_timed_test() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/timed-tests");
    let mut list = File::options().create(true).append(true).open(path).unwrap();
    list.write_all(format!("{}\n", thread::current().name().unwrap_or("")).as_bytes()).unwrap();
}

impl Turn {
    /// Waits for all who asked earlier and cannot run beside this one.
    ///
    /// A test that has a turn already never waits, since others may be waiting for it.
    pub(super) fn take(alone: bool) -> Self {
        let entry = Entry { test: thread::current().id(), alone };
        if alone {
            note_timed_test();
        }
        let first_own = |queue: &[Entry]| queue.iter().position(|other| other.test == entry.test);
        let mut queue = QUEUE.lock().unwrap();
        if let Some(position) = first_own(&queue) {
            queue.insert(position, entry);
            return Self(entry);
        }
        queue.push(entry);
        drop(ENDED.wait_while(queue, |queue| {
            queue[..first_own(queue).unwrap()].iter().any(|earlier| alone || earlier.alone)
        }));
        Self(entry)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = QUEUE.lock().unwrap();
        let position = queue.iter().position(|entry| *entry == self.0).unwrap();
        queue.remove(position);
        ENDED.notify_all();
    }
}
