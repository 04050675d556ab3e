//! A thread's open calls, and its chunks.

use super::Converter;
use super::teams::{Forked, Membership};
use purlin_format::event::{Open, Switch};
use purlin_format::io::FileId;
use purlin_format::records::{Flow, NodeId, ThreadId};
use purlin_format::write::PastEvents;

/// The most bytes of an [`Open`].
const OPEN_BYTES: usize = 18;

/// What an MPI call has moved.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub flow: Flow,
    pub bytes: u64,
    /// The size of its communicator, or 0.
    pub members: u32,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub node: NodeId,
    /// Its number in the trace.
    pub region: u32,
    pub start: u64,
    /// 1; more for folded polls; 0 if it goes on with an earlier call.
    pub calls: u64,
    /// Whether the events have it open.
    pub is_traced: bool,
    pub moved: Moved,
    /// The file that its time is spent on.
    pub file: FileId,
}

#[derive(Default)]
pub struct Thread {
    pub events: PastEvents,
    pub stack: Vec<Call>,
    /// The index in `stack` of the outermost MPI call.
    pub site: Option<usize>,
    /// The calls that the trace closed as unfinished, innermost first, and when it did.
    pub cut: Vec<Call>,
    pub cut_at: Option<u64>,
    /// Whether the events have calls open that `stack` no longer has.
    pub is_switched: bool,
    /// The time of its last record.
    pub last: u64,
    pub collective_since: Option<u64>,
    /// The number of the call that created it.
    pub created: u64,
    pub forks: Vec<Forked>,
    pub teams: Vec<Membership>,
    /// The MPI call that it never left, and when that began.
    pub pending: Option<(NodeId, u64)>,
}

impl Thread {
    fn name_open_calls(&mut self, time: u64) {
        for call in self.stack.iter().filter(|call| call.is_traced) {
            self.events.push(time, &Open { node: call.node, entered: call.start });
        }
    }
}

pub fn id_of(thread: usize) -> ThreadId {
    ThreadId(thread as u32 + 1)
}

impl Converter<'_> {
    /// Makes the events agree with the stack, in a chunk that has room. Readers skip the [`Open`]s
    /// that lead a chunk, so one that says something new must not `may_lead`.
    #[inline]
    pub(super) fn prepare(&mut self, time: u64, may_lead: bool) {
        let thread = &self.threads[self.current];
        if thread.cut_at.is_some() {
            self.settle_cut();
        }
        let thread = &mut self.threads[self.current];
        let limit = self.chunk_bytes + 2 * OPEN_BYTES * thread.stack.len();
        if thread.events.bytes() > limit && (may_lead || thread.is_switched) {
            if let Err(error) = thread.events.seal(id_of(self.current), &self.out) {
                self.error.get_or_insert(error.into());
            }
            thread.name_open_calls(time);
        }
        if std::mem::take(&mut thread.is_switched) {
            thread.events.push(time, &Switch::default());
            thread.name_open_calls(time);
        }
    }
}
