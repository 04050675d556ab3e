//! The seam between matching, which finds who pairs with whom, and what is made of that.

use super::Kind;
use super::call::{Call, Item, Stay};
use super::spots::SpotId;

/// A thread's arrival at a call. Threads are numbered within their job.
#[derive(Clone)]
pub struct Point<M> {
    pub thread: usize,
    pub spot: SpotId,
    pub time: u64,
    /// What the observer wanted to have back.
    pub mark: M,
}

/// What ended a wait.
pub enum Cause<'a, M> {
    /// This arrival, at the wait's end. The waiter has not left its call.
    Arrival(&'a Point<M>),
    /// This arrival, which was found only after the waiter had gone on.
    Overdue(&'a Point<M>),
    /// A lock's holder, whose release is not recorded. The waiter has not left its call.
    Holder(Option<usize>),
}

/// What a receiver knows of a message.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub bytes: u64,
    pub tag: u32,
}

/// Threads that meet as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Communicator(u32),
    Process(usize),
}

/// Hears of a job's calls in order of time. For each there is `enter`, then what the call depends
/// on, then `leave`.
pub trait Observer {
    /// It is kept for as long as another thread may depend on the arrival.
    type Mark: Clone;

    /// `before` has the nanoseconds that the thread spent on each item since its last call.
    fn enter(&mut self, thread: usize, call: &Call, before: &[(Item, u64)]) -> Self::Mark;

    /// Makes the mark of a group's latest arrival stand for another member's too.
    fn merge(latest: &mut Self::Mark, other: &Self::Mark);

    /// The call could not have ended before this arrival, however early that was.
    fn depends(&mut self, thread: usize, on: &Point<Self::Mark>);

    /// The thread waited during all of `stay`.
    fn waited(&mut self, thread: usize, kind: Kind, stay: Stay, cause: Cause<Self::Mark>);

    /// The thread goes on from another's arrival, and the time before is no wait state.
    fn follows(&mut self, thread: usize, from: &Point<Self::Mark>);

    /// All of the group had arrived at this time.
    fn met(&mut self, thread: usize, group: Group, time: u64);

    fn leave(&mut self, thread: usize, stay: Stay);

    /// A send and the posting of its receive have been paired.
    fn paired(&mut self, send: &Point<Self::Mark>, post: &Point<Self::Mark>);

    /// The thread's call that completed this send's receive ended at this time.
    fn delivered(&mut self, thread: usize, time: u64, send: &Point<Self::Mark>, envelope: Envelope);
}
