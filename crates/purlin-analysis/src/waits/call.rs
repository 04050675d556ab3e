//! A call in which a thread meets others, as the matching sees it.

use super::spots::SpotId;
use crate::samples::StackId;
use purlin_format::event::{Message, Post};
use purlin_format::records::Role;
use purlin_format::threads::{Acquire, Barrier};
use serde::{Deserialize, Serialize};

/// Something that takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Item {
    /// The innermost region or call.
    pub spot: SpotId,
    /// With a stack, the time is the CPU time of samples: a part of the spot's time without one.
    pub stack: Option<StackId>,
}

impl From<SpotId> for Item {
    fn from(spot: SpotId) -> Item {
        Item { spot, stack: None }
    }
}

/// Something that lets another thread of the process go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Signal {
    Team(u64),
    Created(u64),
    Ended(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// It has [`Operation`]s, or is a probe.
    Mpi,
    /// MPI has started.
    Started,
    /// `MPI_Finalize` is called.
    Finishing,
    Barrier(#[serde(with = "as_recorded")] Barrier),
    Acquire(#[serde(with = "as_recorded")] Acquire),
    Release(u64),
    Gives(Signal),
    /// The thread had nothing to do before the signal.
    Wakes(Signal),
    /// It waits for a thread's end.
    Joins(Signal),
    Withdraws(Signal),
    /// Its events end.
    #[default]
    End,
}

/// A time in one spot, in nanoseconds since the run's start.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stay {
    pub spot: SpotId,
    pub enter: u64,
    pub leave: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Call {
    pub action: Action,
    pub stay: Stay,
    /// Whether time in it can be waiting: it blocks, and the trace has both its ends.
    pub blocks: bool,
    /// When the previous call ended, or the events began.
    pub since: u64,
    /// The time outside MPI since then.
    pub busy: u64,
    /// Whether any of the thread's events are missing up to here.
    pub has_gap: bool,
}

/// A process's part in a collective operation, mostly as its event has it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub comm: u32,
    pub sequence: u64,
    pub repetition: u64,
    pub root: Option<u32>,
    pub request: u64,
    #[serde(with = "as_recorded")]
    pub role: Role,
    /// Whether it cannot end before all have arrived.
    pub is_barrier: bool,
}

/// What an MPI call begins, with all that only later events tell; or what it ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Operation {
    Send(#[serde(with = "as_recorded")] Message),
    /// A send that will be cancelled.
    DoomedSend(#[serde(with = "as_recorded")] Message),
    /// A receive is posted that will get this message.
    Receive(#[serde(with = "as_recorded")] Message),
    /// One that may take a message without being counted.
    UnseenReceive(#[serde(with = "as_recorded")] Post),
    Collective(Share),
    Completed(u64),
    Cancelled(u64),
}

/// Serialises an event's fields as the run directory has them.
mod as_recorded {
    use purlin_format::codec::{Decoder, Encoder, Field};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    /// Room for 12 numbers.
    const MOST_BYTES: usize = 120;

    pub fn serialize<S: Serializer>(value: &impl Field, out: S) -> Result<S::Ok, S::Error> {
        let mut bytes = [0; MOST_BYTES];
        let mut encoder = Encoder::new(&mut bytes);
        value.put(&mut encoder);
        let length = encoder.length();
        out.serialize_bytes(&bytes[..length])
    }

    pub fn deserialize<'a, T: Field, D: Deserializer<'a>>(from: D) -> Result<T, D::Error> {
        let bytes = <&[u8]>::deserialize(from)?;
        T::get(&mut Decoder::new(bytes)).ok_or_else(|| D::Error::custom("malformed fields"))
    }
}
