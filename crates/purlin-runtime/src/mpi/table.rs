//! The recorded MPI functions, as the build script makes them from `functions.txt`.

use crate::arch::Position;
use crate::recorder::RegionName;
use purlin_format::records::{CommKind, Flow, Role};

include!(concat!(env!("OUT_DIR"), "/mpi_functions.rs"));

/// One C function.
pub struct Function {
    /// Its name and role.
    pub region: RegionName,
    pub(super) handler: Handler,
    /// The index of its form without `_c`. A Fortran binding may call either.
    pub(super) plain_form: u16,
    pub(super) arity: u8,
    /// The hidden lengths that Fortran adds.
    pub(super) strings: u8,
    /// Its counts have 64 bits.
    pub(super) large: bool,
    pub(super) persistent: bool,
    /// It returns only when its work is done: it neither polls nor makes a request.
    pub(super) blocks: bool,
    pub(super) at: Positions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Handler {
    Plain,
    Poll,
    Init,
    Finalize,
    Control,
    Send,
    Receive,
    Exchange,
    Probe,
    ReceiveMatched,
    Start,
    Complete,
    Cancel,
    FreeRequest,
    Collective(Shape),
    Create(Origin),
    Free(CommKind),
    Access(Flow),
    /// A file access that all members make together.
    AccessAll(Flow),
}

/// How a collective's bytes follow from its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Empty,
    Bcast,
    Scatter,
    Gather,
    Reduce,
    Allreduce,
    Exscan,
    Allgather,
    Alltoall,
    ReduceScatter,
    NeighbourGather,
    NeighbourToAll,
}

/// How a new object relates to the communicator that it is made on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A communicator with the same members.
    Copy,
    /// A communicator that all members of the old one make.
    Part,
    /// An intercommunicator, whose two sides start from different communicators.
    Bridge,
    /// A communicator that only its own members make.
    Group,
    Window,
    File,
}

macro_rules! positions {
    ($($name:ident)*) => {
        /// Where a function has the arguments that handlers read. A plural is an array;
        /// `request` is made by the call and `requests` are given to it; `new` points to the
        /// handle that is made or freed; `label` is a string tag.
        pub(super) struct Positions { $(pub $name: Position,)* }

        impl Positions {
            const NONE: Self = Self { $($name: Position::ABSENT,)* };
        }
    };
}

positions! {
    comm win file peer tag source rtag root op parts label new
    sbuf scount scounts stype stypes rbuf rcount rcounts rtype rtypes
    request requests count flag index outcount message status statuses
}
