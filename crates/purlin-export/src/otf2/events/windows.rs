//! One-sided communication.

use super::Writer;
use crate::otf2::calls::Call;
use crate::otf2::comms::Comm;
use crate::otf2::encoding::{UNDEFINED, atomic, collective, event, root, sync_level};
use purlin_analysis::job::rank_of;
use purlin_format::event::Access;
use purlin_format::records::Flow;

/// MPI's locks have no names.
const LOCK: u64 = 0;
/// Whether a lock is exclusive is not recorded, and this claims less.
const SHARED: u8 = 1;
const SYNC_MEMORY: u8 = 0;

impl Writer<'_> {
    pub(super) fn window_collective(&mut self, window: &Comm, call: Call) {
        let Call::Collective(operation) = call else { return };
        let level = match operation {
            collective::BARRIER => sync_level::PROCESS | sync_level::MEMORY,
            _ => sync_level::PROCESS,
        };
        self.put(event::RMA_COLLECTIVE_BEGIN, |_| {});
        self.complete_operations(window.id, UNDEFINED, true);
        self.put_on_return(event::RMA_COLLECTIVE_END, |out| {
            out.u8(operation).u32(level).u32(window.id).u32(root::NONE).u64(0).u64(0);
        });
    }

    pub(super) fn window_access(&mut self, window: &Comm, access: &Access) -> Option<()> {
        let (id, call) = (window.id, self.call());
        let target = match access.target {
            Some(target) => window.peers.local(target)?,
            None => UNDEFINED,
        };
        match call {
            _ if access.flow != Flow::None => self.transfer(id, target, access, call),
            Call::Lock => {
                self.put(event::RMA_REQUEST_LOCK, |out| {
                    out.u32(id).u32(target).u64(LOCK).u8(SHARED);
                });
            }
            Call::Unlock => {
                self.complete_operations(id, target, true);
                self.put_on_return(event::RMA_RELEASE_LOCK, |out| {
                    out.u32(id).u32(target).u64(LOCK);
                });
            }
            Call::Flush | Call::FlushLocal => {
                self.complete_operations(id, target, call == Call::Flush);
            }
            Call::SyncWindow => {
                let own = window.peers.local(rank_of(self.process)?)?;
                self.put(event::RMA_SYNC, |out| _ = out.u32(id).u32(own).u8(SYNC_MEMORY));
            }
            _ => {}
        }
        Some(())
    }

    fn transfer(&mut self, window: u32, target: u32, access: &Access, call: Call) {
        let Access { flow, bytes, request, .. } = *access;
        let mut matching = self.matching_id(request);
        if request == 0 {
            matching = *self.epochs.entry((window, target)).or_insert(matching);
        }
        if let Call::Atomic(operation) = call {
            let sent = if flow == Flow::Put { bytes } else { 0 };
            let received = if operation == atomic::ACCUMULATE { 0 } else { bytes };
            return self.put(event::RMA_ATOMIC, |out| {
                out.u32(window).u32(target).u8(operation).u64(sent).u64(received).u64(matching);
            });
        }
        let number = if flow == Flow::Put { event::RMA_PUT } else { event::RMA_GET };
        self.put(number, |out| _ = out.u32(window).u32(target).u64(bytes).u64(matching));
    }

    /// Ends this thread's operations on one target, or with [`UNDEFINED`] on all.
    fn complete_operations(&mut self, window: u32, target: u32, remotely: bool) {
        let first = if target == UNDEFINED { 0 } else { target };
        let ended = self.epochs.extract_if((window, first)..=(window, target), |_, _| true);
        let numbers = [event::RMA_OP_COMPLETE_NON_BLOCKING, event::RMA_OP_COMPLETE_REMOTE];
        for (_, matching) in ended.collect::<Vec<_>>() {
            for &number in &numbers[..=usize::from(remotely)] {
                self.put_on_return(number, |out| _ = out.u32(window).u64(matching));
            }
        }
    }
}
