//! Single waits, messages and steps of the critical path, for those who need more than their sums.

use super::{Kind, Location};
use std::ops::Range;

/// A message. Times are nanoseconds since the run's start.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// Who sent it.
    pub sender: Location,
    /// When the sending call began.
    pub sent: u64,
    /// Who completed its receive.
    pub receiver: Location,
    /// When that call ended; before `sent` if the clocks disagree.
    pub received: u64,
    /// Its size.
    pub bytes: u64,
    /// Its tag.
    pub tag: u32,
}

/// Hears of a job's events nearly in order of time: what is found late comes late.
pub trait Witness {
    /// A thread waited until `cause` arrived, if it is known who that was.
    fn waited(&mut self, waiter: Location, kind: Kind, time: Range<u64>, cause: Option<Location>);

    /// A message has arrived.
    fn delivered(&mut self, message: Delivery);

    /// From this time, the longest path to a thread is one that was on `from` until then, or else
    /// one that starts here.
    fn hopped(&mut self, to: Location, time: u64, from: Option<Location>);

    /// The job's critical path ends here. It comes last.
    fn finished(&mut self, last: Location, time: u64);
}
