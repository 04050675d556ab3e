//! Calls that come while the recorder is in use: from a signal handler, or from within an MPI
//! call. They are noted in a small tree, and counted afterwards.

use super::Recorder;
use super::region::{Region, Subject};
use crate::guest::BlockSignals;
use alloc::vec;
use core::cell::Cell;

const PATHS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Path {
    /// A function's address, or else that of `region`.
    function: usize,
    region: Option<&'static Region>,
    /// The number of its caller's path, from 1; 0 for none.
    caller: u32,
    calls: u64,
}

/// One thread's.
#[derive(Default)]
pub struct Missed {
    paths: [Cell<Path>; PATHS],
    innermost: Cell<u32>,
    /// The open calls within that one for which there was no room.
    unnoted: Cell<u32>,
}

impl Missed {
    /// False if there is no room for the call.
    pub fn enter(&self, function: usize) -> bool {
        self.enter_path(function, None)
    }

    /// Notes a whole call of a region.
    pub fn count(&self, region: &'static Region) {
        let key = Subject::Region(region).key();
        self.enter_path(key, Some(region));
        self.leave(key);
    }

    fn enter_path(&self, function: usize, region: Option<&'static Region>) -> bool {
        let caller = self.innermost.get();
        let fits =
            |path: Path| path.calls == 0 || (path.function, path.caller) == (function, caller);
        let found = self.paths.iter().zip(1..).find(|(path, _)| fits(path.get()));
        let Some((path, number)) = found.filter(|_| self.unnoted.get() == 0) else {
            self.unnoted.set(self.unnoted.get().saturating_add(1));
            return false;
        };
        path.set(Path { function, region, caller, calls: path.get().calls + 1 });
        self.innermost.set(number);
        true
    }

    pub fn leave(&self, function: usize) {
        if let Some(unnoted) = self.unnoted.get().checked_sub(1) {
            self.unnoted.set(unnoted);
        } else if let Some(path) = self.paths.get((self.innermost.get() as usize).wrapping_sub(1))
            && path.get().function == function
        {
            self.innermost.set(path.get().caller);
        }
    }
}

impl Recorder {
    /// Counts the calls beneath the top frame, and forgets them.
    pub fn count_missed(&mut self, missed: &Missed) {
        if missed.paths[0].get().calls == 0 {
            return;
        }
        let (_signals, top) = (BlockSignals::new(), self.tree.top.get());
        missed.innermost.take();
        missed.unnoted.take();
        let mut frames = vec![Some(top)];
        for path in missed.paths.iter().map(Cell::take).take_while(|path| path.calls > 0) {
            let frame = frames.get(path.caller as usize).copied().flatten().and_then(|caller| {
                self.tree.top.set(caller);
                let subject = path.region.map_or(Subject::Function(path.function), Subject::Region);
                let usage = self.usage(subject)?;
                let (verdict, _) = self.judge(usage);
                self.child(usage, verdict).inspect(|frame| frame.words.get().count(path.calls))
            });
            frames.push(frame);
        }
        self.tree.top.set(top);
        let spare = frames.into_iter().skip(1).flatten().filter(|frame| frame.spare.get());
        self.tree.spare_frames.extend(spare);
    }
}
