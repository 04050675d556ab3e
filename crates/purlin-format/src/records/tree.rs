//! The records of a call tree.

use super::{ModuleId, NodeId, RegionId, ThreadId};
use crate::codec::{Text, choices, fields};
use alloc::borrow::Cow;

choices! {
    /// What kind of work a region does.
    pub enum Role {
        /// Nothing more is known.
        Other = 0,
        /// Starts MPI: `MPI_Init`, `MPI_Init_thread`, `MPI_Session_init`.
        Startup = 1,
        /// Ends MPI: `MPI_Finalize`, `MPI_Session_finalize`, `MPI_Abort`.
        Shutdown = 2,
        /// An MPI call that involves no other process.
        Local = 3,
        /// Sends, receives, probes, or starts a persistent request.
        PointToPoint = 4,
        /// Waits for requests, or tests them.
        Completion = 5,
        /// A collective without data.
        Barrier = 6,
        /// A collective from the root.
        OneToAll = 7,
        /// A collective to the root.
        AllToOne = 8,
        /// A collective among all.
        AllToAll = 9,
        /// A prefix reduction.
        Scan = 10,
        /// A collective among topological neighbours.
        Neighbours = 11,
        /// Makes or frees a communicator.
        Communicator = 12,
        /// A one-sided transfer, or a call on a window.
        OneSided = 13,
        /// A call on a file.
        File = 14,
        /// A function of the program's.
        Function = 15,
        /// A loop.
        Loop = 16,
        /// Starts a process.
        ProcessCreate = 20,
        /// Waits for a process.
        ProcessWait = 21,
        /// Replaces the process's image.
        Exec = 22,
        /// Starts a thread.
        ThreadCreate = 23,
        /// Waits for a thread's end.
        ThreadWait = 24,
        /// Waits for a lock.
        Lock = 25,
        /// Waits on a condition variable.
        Condition = 26,
        /// A barrier among threads.
        ThreadBarrier = 27,
        /// A thread's part in an OpenMP parallel region.
        Parallel = 28,
        /// The barrier at the end of an OpenMP construct.
        ImplicitBarrier = 29,
        /// Waits to enter a critical section.
        Critical = 30,
        /// A critical section's body.
        CriticalBody = 31,
        /// An OpenMP task.
        Task = 32,
        /// Waits for tasks.
        TaskWait = 33,
        /// Waits for its turn in an ordered loop.
        Ordered = 34,
        /// A POSIX or stdio call that reads or writes.
        FileData = 40,
        /// Any other POSIX or stdio call on a file.
        FileControl = 41,
    }
}

impl Role {
    /// Whether this is one of MPI's collective communication operations.
    pub fn is_collective(self) -> bool {
        (Self::Barrier..=Self::Neighbours).contains(&self)
    }
}

choices! {
    /// Where a region comes from.
    pub enum Paradigm {
        /// The program marked it by hand.
        User = 0,
        /// An MPI function.
        Mpi = 1,
        /// A function or loop that a compiler or the translator instrumented.
        Compiler = 2,
        /// A call that starts or awaits a process.
        Process = 3,
        /// A POSIX threads call.
        Pthread = 4,
        /// An OpenMP construct.
        OpenMp = 5,
        /// An allocation or a release.
        Heap = 6,
        /// A POSIX or stdio call on a file.
        Io = 7,
        /// The recorder's own work, or a gap in it.
        Measurement = 8,
    }
}

fields! {
    /// Something that can be entered and left, such as an MPI function.
    pub struct Region<'a> {
        /// Its name in this process.
        pub id: RegionId,
        /// For example `MPI_Send`. With an address, only a prefix for the symbol there.
        pub name: Text<'a>,
        /// For example `MPI`.
        pub group: Text<'a>,
        /// What it does.
        pub role: Role,
        /// Where it comes from.
        pub paradigm: Paradigm,
        /// Its source file, if the program gave one.
        pub file: Text<'a>,
        /// Its line there, or 0.
        pub line: u32,
        /// The module that holds `address`; none for generated code.
        pub module: ModuleId,
        /// 0, or the code that names it: an address in the module's file, or else in the process.
        pub address: u64,
    }
}

fields! {
    /// A return address.
    #[derive(Copy)]
    pub struct Frame {
        /// The module that holds it; none for generated code.
        pub module: ModuleId,
        /// The address in the module's file, or in the process without a module.
        /// The call instruction ends just before it.
        pub return_address: u64,
    }
}

fields! {
    /// A node of a thread's call tree. An MPI site has [`Bucket`]s; any other node has the
    /// changing words of [`crate::calls`].
    pub struct Node<'a> {
        /// Its name in this process. Parents have lower numbers.
        pub id: NodeId,
        /// Whose tree it is in.
        pub thread: ThreadId,
        /// The enclosing node; none at the top.
        pub parent: NodeId,
        /// What was entered; none for the root of a switched stack.
        pub region: RegionId,
        /// The call site, innermost frame first.
        pub frames: Cow<'a, [Frame]>,
    }
}
