//! What only the user API records: the program's own messages, and `VT_TIMESYNC`'s readings.

use crate::codec::{Text, fields, ids};

ids! {
    /// Names a [`UserComm`].
    UserCommId,
}

fields! {
    /// A communicator for the program's own messages. Processes share it by its name.
    pub struct UserComm<'a> {
        /// Its name in this process.
        pub id: UserCommId,
        /// Its name in the run.
        pub name: Text<'a>,
    }
}

fields! {
    /// One side of a message of the program's own. It names no peer: a send pairs with the
    /// receive of the same communicator and tag, in whichever thread of the run that is.
    #[derive(Copy)]
    pub struct UserMessage {
        /// The communicator.
        pub comm: UserCommId,
        /// The tag.
        pub tag: u32,
        /// The size.
        pub bytes: u32,
        /// Whether this is the receive.
        pub received: bool,
    }
}

fields! {
    /// The fastest round trip to a lower rank in one `VT_TIMESYNC`. Following the peers leads to
    /// rank 0, which has no such record. Times are nanoseconds of `CLOCK_MONOTONIC`.
    #[derive(Copy)]
    pub struct TimeSync {
        /// Which of the job's calls of it this is, from 1.
        pub round: u32,
        /// The peer's world rank.
        pub peer: u32,
        /// When this process asked.
        pub asked: u64,
        /// What the peer's clock read.
        pub answer: u64,
        /// When this process had the answer.
        pub answered: u64,
    }
}
