//! Collective operations, and the rule for their bytes.

use super::PerThread;
use super::call::{Arguments, Call};
use super::comm::{Comm, or_adopt};
use super::requests::{self, Operation, Request};
use super::table::{Handler, Shape};
use crate::arch::Position;
use crate::recorder::Moved;
use alloc::sync::Arc;
use purlin_format::event::Collective;
use purlin_format::records::Flow;
use purlin_format::write::Waiting;

/// The send or the receive arguments of a call: one count and type, or one for each block.
struct Side<'a> {
    arguments: &'a Arguments,
    count: Position,
    counts: Position,
    datatype: Position,
    datatypes: Position,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn both(arguments: &'a Arguments) -> [Self; 2] {
        let at = arguments.at;
        [
            Self {
                arguments,
                count: at.scount,
                counts: at.scounts,
                datatype: at.stype,
                datatypes: at.stypes,
            },
            Self {
                arguments,
                count: at.rcount,
                counts: at.rcounts,
                datatype: at.rtype,
                datatypes: at.rtypes,
            },
        ]
    }

    /// The bytes of the blocks with these indices.
    #[inline(always)]
    fn sum(&self, blocks: impl Iterator<Item = usize>) -> u64 {
        let Self { arguments, .. } = self;
        let count = |block| arguments.count_at(self.counts, block);
        if self.datatypes.exists() {
            let bytes = |block| {
                arguments.library.bytes(count(block), arguments.handle_at(self.datatypes, block))
            };
            return blocks.map(bytes).fold(0, u64::wrapping_add);
        }
        let elements = match self.counts.exists() {
            true => blocks.map(count).fold(0, u64::wrapping_add),
            false => arguments.count(self.count).wrapping_mul(blocks.count() as u64),
        };
        arguments.library.bytes(elements, arguments.handle(self.datatype))
    }

    #[inline(always)]
    fn block(&self, index: u32) -> u64 {
        self.sum(core::iter::once(index as usize))
    }

    fn all(&self, blocks: u32) -> u64 {
        self.sum(0..blocks as usize)
    }
}

/// This process's part in a rooted collective. On an intercommunicator the root only takes
/// or gives, and the others in its group do neither.
#[derive(Clone, Copy)]
struct Part {
    is_root: bool,
    is_leaf: bool,
}

impl Part {
    #[inline(always)]
    fn of(arguments: &Arguments, comm: &Comm) -> Self {
        let root = arguments.int(arguments.at.root);
        match comm.members.is_inter {
            true => Self { is_root: root == arguments.library.abi.root, is_leaf: root >= 0 },
            false => Self { is_root: root as u32 == comm.members.rank, is_leaf: true },
        }
    }
}

/// The bytes of one side's blocks for real neighbours. `direction` is 0 for sources.
fn neighbour_bytes(side: &Side, comm: &Comm, direction: usize, once: bool) -> u64 {
    let Arguments { library, at, .. } = side.arguments;
    let mut known = comm.neighbours.lock();
    if known.is_none() {
        *known = library.neighbours(side.arguments.handle(at.comm), comm.members.rank);
    }
    let neighbours = known.iter().flat_map(|both| both[direction % 2].iter().enumerate());
    side.sum(neighbours.filter(|(_, real)| **real).map(|(index, _)| index).take(if once {
        1
    } else {
        usize::MAX
    }))
}

/// This process's own contribution, counted once, and the same with `MPI_IN_PLACE` as without.
/// Only the arguments that MPI calls significant in this process are read.
#[inline(always)]
fn contribution(shape: Shape, arguments: &Arguments, comm: &Comm) -> u64 {
    let ([send, receive], members) = (Side::both(arguments), &comm.members);
    let in_place = || arguments.word(arguments.at.sbuf) == arguments.library.abi.in_place;
    let part = || Part::of(arguments, comm);
    match shape {
        Shape::Empty => 0,
        Shape::Bcast | Shape::Scatter if !part().is_root => 0,
        Shape::Gather | Shape::Reduce if !part().is_leaf => 0,
        Shape::Gather | Shape::Allgather if in_place() => receive.block(members.rank),
        Shape::Bcast
        | Shape::Gather
        | Shape::Reduce
        | Shape::Allreduce
        | Shape::Exscan
        | Shape::Allgather => arguments.send_bytes(),
        Shape::Alltoall if in_place() => receive.all(members.peers.size),
        Shape::Scatter | Shape::Alltoall => send.all(members.peers.size),
        Shape::ReduceScatter => receive.all(members.local.size),
        Shape::NeighbourGather => neighbour_bytes(&send, comm, 1, true),
        Shape::NeighbourToAll => neighbour_bytes(&send, comm, 1, false),
    }
}

/// The bytes of this process's result, given those that it contributed.
#[inline(always)]
fn result(shape: Shape, arguments: &Arguments, comm: &Comm, contributed: u64) -> u64 {
    let ([send, receive], members) = (Side::both(arguments), &comm.members);
    let part = || Part::of(arguments, comm);
    match shape {
        Shape::Empty => 0,
        Shape::Bcast | Shape::Scatter if !part().is_leaf => 0,
        Shape::Gather | Shape::Reduce if !part().is_root => 0,
        Shape::Bcast if part().is_root => 0,
        Shape::Exscan if members.rank == 0 => 0,
        Shape::Bcast | Shape::Reduce => arguments.send_bytes(),
        Shape::Allreduce | Shape::Exscan => contributed,
        Shape::Scatter if arguments.word(arguments.at.rbuf) == arguments.library.abi.in_place => {
            send.block(members.rank)
        }
        Shape::Scatter | Shape::ReduceScatter => receive.block(members.rank),
        Shape::Gather | Shape::Allgather | Shape::Alltoall => receive.all(members.peers.size),
        Shape::NeighbourGather | Shape::NeighbourToAll => neighbour_bytes(&receive, comm, 0, false),
    }
}

#[inline(always)]
fn world_root(arguments: &Arguments, comm: &Comm) -> Option<u32> {
    let root = arguments.at.root.exists().then_some(arguments.int(arguments.at.root))?;
    match root == arguments.library.abi.root {
        true => comm.members.local.world_rank(comm.members.rank as i32),
        false => comm.world_rank(root),
    }
}

/// Makes a call that all members of `known` make. If it succeeds, gives its sequence number.
#[inline(always)]
pub fn run_together(call: &mut Call, known: Option<&Arc<Comm>>) -> Option<u64> {
    let (sequence, succeeded) = match known {
        Some(comm) => {
            let sequence = comm.next_collective();
            (sequence, call.run(comm.waiting_in(sequence, world_root(&call.arguments, comm))))
        }
        None => (0, call.run(Waiting::Unknown)),
    };
    if succeeded && call.arguments.at.request.exists() {
        requests::set_hint(call.new_request(), Default::default());
    }
    succeeded.then_some(sequence)
}

/// Adds the event of a collective call, and remembers its request. Gives the request's number.
#[inline(always)]
pub fn trace(call: &mut Call, comm: &Arc<Comm>, sequence: u64, [sent, received]: [u64; 2]) -> u64 {
    let (root, operation) = (world_root(&call.arguments, comm), call.region());
    let mut event = Collective {
        comm: comm.id,
        sequence,
        operation,
        root,
        sent,
        received,
        request: 0,
        repetition: 0,
    };
    if call.arguments.function.persistent {
        requests::insert(call.new_request(), Request::new(comm, Operation::Collective(event), 0));
    } else if call.keeps_books() {
        event.request = requests::track(call, comm);
        call.event_at_start(&event);
    }
    event.request
}

#[inline(always)]
pub fn collective(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, mut spare) = (call.arguments, None);
    let shape = if let Handler::Collective(shape) = arguments.function.handler {
        shape
    } else {
        Shape::Empty
    };
    let known = state.comms.of(&arguments);
    let Some(sequence) = run_together(call, known) else { return Moved::default() };
    let Some(comm) = or_adopt(known, &mut spare, call.recorder.process, arguments) else {
        return Moved::default();
    };
    let bytes = contribution(shape, &arguments, comm);
    if call.keeps_books() || arguments.function.persistent {
        let sequence = if known.is_some() { sequence } else { comm.next_collective() };
        trace(call, comm, sequence, [bytes, result(shape, &arguments, comm, bytes)]);
    }
    match arguments.function.persistent || shape == Shape::Empty {
        true => Moved { members: comm.size(), ..Moved::default() },
        false => Moved { flow: Flow::Contributed, bytes, members: comm.size() },
    }
}
