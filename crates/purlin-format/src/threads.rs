//! Processes, threads and OpenMP teams: the events that tell who waited for whom.

use crate::codec::fields;
use crate::records::{Frame, Paradigm, ThreadId};
use alloc::borrow::Cow;

fields! {
    /// An OpenMP worker's two changing words. While they are equal and not 0, they are the time at
    /// which its team ended. The team's first thread writes them: a worker sleeps on in the last
    /// barrier, and leaves its open nodes, at that time, only when it has work again.
    #[derive(Copy)]
    pub struct Worker {
        /// The thread.
        pub thread: ThreadId,
    }
}

impl Worker {
    /// The number of changing words.
    pub const WORDS: usize = 2;
}

fields! {
    /// A stack at which a thread has waited for a POSIX lock, or in `omp_set_lock`. Its cell holds
    /// the waits that have ended, and their ticks.
    pub struct LockSite<'a> {
        /// The thread.
        pub thread: ThreadId,
        /// The innermost return addresses, that of the locking call first.
        pub frames: Cow<'a, [Frame]>,
    }
}

fields! {
    /// A call has started a process.
    #[derive(Copy)]
    pub struct Spawn {
        /// The child's process id.
        pub pid: u32,
    }
}

fields! {
    /// A thread is about to be created.
    #[derive(Copy)]
    pub struct ThreadCreate {
        /// As in [`crate::records::Thread::created`].
        pub number: u64,
    }
}

fields! {
    /// A created thread's first event.
    #[derive(Copy)]
    pub struct ThreadBegin {
        /// As in [`ThreadCreate`].
        pub number: u64,
        /// Its `pthread_t`, which a later thread may have again.
        pub handle: u64,
    }
}

fields! {
    /// A created thread's last event.
    #[derive(Copy)]
    pub struct ThreadEnd {
        /// As in [`ThreadCreate`].
        pub number: u64,
    }
}

fields! {
    /// A thread has been joined: the last with this handle to end.
    #[derive(Copy)]
    pub struct ThreadJoin {
        /// As in [`ThreadBegin`].
        pub handle: u64,
    }
}

fields! {
    /// The thread starts an OpenMP team.
    #[derive(Copy)]
    pub struct Fork {
        /// Counts the process's parallel regions as they are run, from 1.
        pub team: u64,
        /// The threads that it asks for.
        pub requested: u32,
    }
}

fields! {
    /// The team that the thread started has ended.
    #[derive(Copy)]
    pub struct Join {
        /// As in [`Fork`].
        pub team: u64,
    }
}

fields! {
    /// The thread begins its part in a team.
    #[derive(Copy)]
    pub struct TeamBegin {
        /// As in [`Fork`].
        pub team: u64,
        /// Its number in the team; 0 for the thread that started it.
        pub index: u32,
        /// The team's threads.
        pub size: u32,
    }
}

fields! {
    /// The thread has ended its part in a team.
    #[derive(Copy)]
    pub struct TeamEnd {
        /// As in [`Fork`].
        pub team: u64,
    }
}

fields! {
    /// The thread arrives at a barrier. Those that wait for each other have the same three fields.
    #[derive(Copy)]
    pub struct Barrier {
        /// OpenMP or POSIX threads.
        pub paradigm: Paradigm,
        /// The team as in [`Fork`], or the address of the `pthread_barrier_t`.
        pub object: u64,
        /// Counts its rounds, from 1.
        pub instance: u64,
    }
}

fields! {
    /// The thread has got a lock. OpenMP's are all recorded, so the one before it in time tells
    /// whom it waited for. Those of POSIX threads are recorded only after a wait.
    #[derive(Copy)]
    pub struct Acquire {
        /// OpenMP or POSIX threads.
        pub paradigm: Paradigm,
        /// The lock's address, or another number that names it in the process.
        pub lock: u64,
        /// The kernel's id of the thread that held it when the wait began, if the lock says so.
        pub holder: Option<u32>,
    }
}

fields! {
    /// The thread gives an OpenMP lock back.
    #[derive(Copy)]
    pub struct Release {
        /// As in [`Acquire`].
        pub lock: u64,
    }
}
