//! Messages, collective operations and their requests.

use super::Writer;
use crate::otf2::calls::Call;
use crate::otf2::comms::Comm;
use crate::otf2::definitions::Attribute;
use crate::otf2::encoding::{Encoder, collective, event, root};
use crate::otf2::requests::Request;
use purlin_analysis::job::rank_of;
use purlin_format::event::{Access, Collective, Message, Post};
use purlin_format::records::{CommId, CommKind};
use purlin_format::user::UserMessage;

impl<'a> Writer<'a> {
    fn comm(&self, id: CommId) -> Option<&'a Comm> {
        self.own.comms.get(&id)
    }

    /// `request` is 0 for the blocking forms.
    #[inline(always)]
    fn message(&mut self, number: u8, message: &Message, request: u64) -> Option<()> {
        let comm = self.comm(message.comm);
        let peer = comm.zip(message.peer).and_then(|(comm, peer)| comm.peers.local(peer));
        self.peerless += u64::from(peer.is_none());
        let (comm, peer) = comm.zip(peer)?;
        let all = [(Attribute::Sequence, message.sequence), (Attribute::Lane, message.lane.into())];
        self.put_with(&all[..if message.lane == 0 { 1 } else { 2 }], number, |out| {
            out.u32(peer).u32(comm.id).u32(message.tag).u64(message.bytes);
            if request != 0 {
                out.u64(request);
            }
        });
        Some(())
    }

    pub(super) fn send(&mut self, message: &Message) -> Option<()> {
        let number = if message.request == 0 { event::MPI_SEND } else { event::MPI_ISEND };
        self.message(number, message, message.request)
    }

    pub(super) fn post(&mut self, post: &Post) -> Option<()> {
        self.put(event::MPI_IRECV_REQUEST, |out| _ = out.u64(post.request));
        Some(())
    }

    /// A receive that was posted before the events begin is written as a blocking one.
    pub(super) fn receive(&mut self, message: &Message, ended: Request) -> Option<()> {
        match ended {
            Request::Receive => self.message(event::MPI_IRECV, message, message.request),
            _ => self.message(event::MPI_RECV, message, 0),
        }
    }

    pub(super) fn user_message(&mut self, message: &UserMessage) -> Option<()> {
        let partner = self.pairs.partner(self.number, self.thread, self.user_messages);
        let partner = partner.map_err(|error| self.out.fail(error)).ok()?;
        self.user_messages += 1;
        self.peerless += u64::from(partner.is_none());
        let (partner, &comm) = partner.zip(self.own.user_comms.get(&message.comm))?;
        let peer = (self.plan.system.first_location[partner.process] + partner.thread) as u32;
        let number = if message.received { event::MPI_RECV } else { event::MPI_SEND };
        self.put(number, |out| {
            _ = out.u32(peer).u32(comm).u32(message.tag).u64(message.bytes.into())
        });
        Some(())
    }

    fn call_of(&self, part: &Collective) -> Option<Call> {
        Some(self.plan.calls[self.plan.timeline.regions.index_of(self.number, part.operation)?])
    }

    /// The fields with which a collective operation on a communicator ends.
    fn outcome(&self, part: &Collective) -> Option<impl FnOnce(&mut Encoder) + use<>> {
        use collective::*;
        let (comm, Collective { sent, received, .. }) = (self.comm(part.comm)?, *part);
        let Call::Collective(operation) = self.call_of(part)? else { return None };
        let has_root = matches!(operation, BCAST | GATHER | GATHERV | SCATTER | SCATTERV | REDUCE);
        let root = match part.root {
            Some(_) if comm.is_inter && part.root == rank_of(self.process) => root::SELF,
            Some(root) => comm.peers.local(root).unwrap_or(root::NONE),
            None if comm.is_inter && has_root && sent == 0 && received == 0 => root::THIS_GROUP,
            None => root::NONE,
        };
        let id = comm.id;
        Some(move |out: &mut Encoder| {
            _ = out.u8(operation).u32(id).u32(root).u64(sent).u64(received)
        })
    }

    pub(super) fn collective(&mut self, part: &Collective) -> Option<()> {
        let comm = self.comm(part.comm)?;
        match comm.kind {
            CommKind::Window => self.window_collective(comm, self.call_of(part)?),
            CommKind::File => self.file_collective(comm, self.call_of(part)?),
            CommKind::Communicator if part.request == 0 => {
                let outcome = self.outcome(part)?;
                self.put(event::MPI_COLLECTIVE_BEGIN, |_| {});
                let sequence = [(Attribute::Sequence, part.sequence)];
                self.put_on_return_with(&sequence, event::MPI_COLLECTIVE_END, outcome);
            }
            CommKind::Communicator => {
                _ = self.outcome(part)?;
                self.put(event::NON_BLOCKING_COLLECTIVE_REQUEST, |out| _ = out.u64(part.request));
            }
        }
        Some(())
    }

    pub(super) fn access(&mut self, access: &Access) -> Option<()> {
        let comm = self.comm(access.comm)?;
        match comm.kind {
            CommKind::Window => self.window_access(comm, access),
            CommKind::File => self.file_access(comm, access),
            CommKind::Communicator => None,
        }
    }

    pub(super) fn complete(&mut self, request: u64, ended: Request) -> Option<()> {
        match ended {
            Request::Send => self.put(event::MPI_ISEND_COMPLETE, |out| _ = out.u64(request)),
            Request::Collective(part) => {
                let outcome = self.outcome(&part)?;
                let sequence = [(Attribute::Sequence, part.sequence)];
                self.put_with(&sequence, event::NON_BLOCKING_COLLECTIVE_COMPLETE, |out| {
                    outcome(out);
                    out.u64(request);
                });
            }
            Request::Access(comm, bytes) => {
                let (&Comm { id, kind, .. }, matching) =
                    (self.comm(comm)?, self.matching_id(request));
                match kind {
                    CommKind::File => self.put(event::IO_OPERATION_COMPLETE, |out| {
                        out.u32(id).u64(bytes).u64(matching);
                    }),
                    _ => self.put(event::RMA_OP_COMPLETE_NON_BLOCKING, |out| {
                        out.u32(id).u64(matching);
                    }),
                }
            }
            // OTF2 has no event for a receive that is freed.
            Request::Receive | Request::Unknown => {}
        }
        Some(())
    }

    pub(super) fn cancel(&mut self, request: u64, ended: Request) -> Option<()> {
        match ended {
            Request::Unknown => {}
            Request::Access(comm, _) => {
                let file = self.comm(comm).filter(|comm| comm.kind == CommKind::File)?;
                let matching = self.matching_id(request);
                self.put(event::IO_OPERATION_CANCELLED, |out| _ = out.u32(file.id).u64(matching));
            }
            _ => self.put(event::MPI_REQUEST_CANCELLED, |out| _ = out.u64(request)),
        }
        Some(())
    }
}
