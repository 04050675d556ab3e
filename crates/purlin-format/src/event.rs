//! Trace events and their encoding: a kind byte, the ticks since the previous event, then fields.
//!
//! All kinds but enter and leave give their fields' length, so a reader can skip one
//! that it does not know. Peers and roots are world ranks.

use crate::annotations::{Marker, Value};
use crate::codec::{Decoder, Encoder, Field, choices, fields};
use crate::io::FileOperation;
use crate::records::{CommId, Flow, NodeId, RegionId};
use crate::samples::Sample;
use crate::threads::*;
use crate::user::UserMessage;
use alloc::borrow::Cow;
use core::hint::select_unpredictable;

const ENTER: u8 = 1;
const LEAVE: u8 = 2;

/// An event that can be written.
pub trait Payload {
    /// The kind byte.
    const KIND: u8;
    /// Appends what follows the time.
    fn put(&self, encoder: &mut Encoder);
}

/// Entering a node.
pub struct Enter(pub NodeId);

impl Payload for Enter {
    const KIND: u8 = ENTER;
    #[inline(always)]
    fn put(&self, encoder: &mut Encoder) {
        self.0.put(encoder);
    }
}

/// Leaving the innermost open node.
pub struct Leave;

impl Payload for Leave {
    const KIND: u8 = LEAVE;
    #[inline(always)]
    fn put(&self, _: &mut Encoder) {}
}

/// Reads an [`Enter`] or a [`Leave`] with short numbers, as most events are, from one word: the ticks
/// since the event before, the node if one is entered, and the bytes taken. `None` for all else.
#[inline(always)]
pub fn decode_call(bytes: &[u8]) -> Option<(u64, Option<NodeId>, usize)> {
    // Neither the kind nor the numbers' lengths can be predicted, so nothing branches on them.
    let word = u64::from_le_bytes(*bytes.first_chunk()?);
    let is_enter = word as u8 == ENTER;
    // The top bit of each byte that ends a number.
    let ends = !word & 0x8080_8080_8080_8000;
    let last_ends = select_unpredictable(is_enter, ends & ends.wrapping_sub(1), ends);
    let (delta_end, end) = (ends.trailing_zeros(), last_ends.trailing_zeros());
    if (word as u8).wrapping_sub(ENTER) > LEAVE - ENTER || delta_end >= 32 || end - delta_end > 24 {
        return None;
    }
    let up_to = |ends: u64| word & (ends ^ ends.wrapping_sub(1));
    let number = |bytes: u64| bytes & 0x7f | bytes >> 1 & 0x7f << 7 | bytes >> 2 & 0x7f << 14;
    let node = NodeId(number(up_to(last_ends) >> (delta_end + 1)) as u32);
    Some((number(up_to(ends) >> 8), is_enter.then_some(node), end as usize / 8 + 1))
}

fields! {
    /// A node that is open already. These start a chunk and follow a [`Switch`], outermost first.
    #[derive(Copy)]
    pub struct Open {
        /// The node.
        pub node: NodeId,
        /// When it was entered.
        pub entered: u64,
    }
}

fields! {
    /// One side of a point-to-point message.
    #[derive(Copy)]
    pub struct Message {
        /// Its communicator.
        pub comm: CommId,
        /// The other side; none for a process of another job.
        pub peer: Option<u32>,
        /// Its tag.
        pub tag: u32,
        /// Its size.
        pub bytes: u64,
        /// Its number, from 1, among the sends or completed receives of its channel:
        /// communicator, peer, tag and lane. It advances while recording is off.
        /// 0 if the process has more channels than it can count.
        pub sequence: u64,
        /// The request, numbered from 1 in the process; 0 in a blocking call.
        pub request: u64,
        /// 0, or for partitioned messages the number of their request on the channel, from 1.
        pub lane: u32,
    }
}

fields! {
    /// A send begins. With a request, [`Complete`] or [`Cancel`] follows.
    #[derive(Copy)]
    pub struct Send {
        /// The message.
        pub message: Message,
    }
}

fields! {
    /// A receive is posted that completes in a later call.
    #[derive(Copy)]
    pub struct Post {
        /// Its communicator.
        pub comm: CommId,
        /// The source; none for any.
        pub peer: Option<u32>,
        /// The tag; none for any.
        pub tag: Option<u32>,
        /// As in [`Receive`].
        pub order: u64,
        /// As in [`Message`].
        pub request: u64,
    }
}

fields! {
    /// A receive has completed.
    #[derive(Copy)]
    pub struct Receive {
        /// Its number, from 1, among the receives posted on its communicator. MPI matches in
        /// this order, so receives that completed out of turn swap their sequence numbers.
        pub order: u64,
        /// The message, with its true source, tag and size.
        pub message: Message,
    }
}

fields! {
    /// A collective operation begins. With a request, [`Complete`] follows.
    #[derive(Copy)]
    pub struct Collective {
        /// Its communicator, window or file.
        pub comm: CommId,
        /// Its number there, from 1. It advances while recording is off.
        /// For a persistent operation, the number of the call that made it.
        pub sequence: u64,
        /// The function that defines it, which is not `MPI_Start`.
        pub operation: RegionId,
        /// The root, if there is one and this process knows it.
        pub root: Option<u32>,
        /// This process's contribution in bytes.
        pub sent: u64,
        /// The bytes that it is given.
        pub received: u64,
        /// As in [`Message`].
        pub request: u64,
        /// 0, or which start of a persistent operation this is, from 1.
        pub repetition: u64,
    }
}

fields! {
    /// A request other than a receive has completed, or was freed.
    #[derive(Copy)]
    pub struct Complete {
        /// As in [`Message`].
        pub request: u64,
    }
}

fields! {
    /// A request has ended without a message.
    #[derive(Copy)]
    pub struct Cancel {
        /// As in [`Message`].
        pub request: u64,
    }
}

fields! {
    /// An access to a window or a file begins, or with no flow, a window is synchronised.
    #[derive(Copy)]
    pub struct Access {
        /// The window or file.
        pub comm: CommId,
        /// The target process, if the call names one.
        pub target: Option<u32>,
        /// Where the bytes go.
        pub flow: Flow,
        /// How many.
        pub bytes: u64,
        /// As in [`Message`].
        pub request: u64,
    }
}

fields! {
    /// One call site's part in [`Polls`].
    #[derive(Copy)]
    pub struct PollSite {
        /// The node.
        pub node: NodeId,
        /// Its unsuccessful polls.
        pub calls: u64,
        /// The time inside them.
        pub ticks: u64,
    }
}

fields! {
    /// A run of unsuccessful polls, in place of their enter and leave events.
    pub struct Polls<'a> {
        /// The ticks from the first poll's start to the last one's end.
        pub span: u64,
        /// The call sites that took part.
        pub sites: Cow<'a, [PollSite]>,
    }
}

choices! {
    /// Why there is a [`Gap`].
    pub enum GapReason {
        /// `MPI_Pcontrol(0)`.
        Paused = 0,
        /// `VT_OFF()`.
        Off = 1,
        /// The events have reached their greatest size. The thread has no more.
        Budget = 2,
        /// The window of time has ended. The thread has no more events.
        Window = 3,
    }
}

fields! {
    /// From here to the next call that the thread enters, calls went unrecorded.
    #[derive(Copy)]
    pub struct Gap {
        /// Why.
        pub reason: GapReason,
    }
}

fields! {
    /// The open nodes are set aside, and the [`Open`] events that follow take their place:
    /// the thread has moved to another stack, or events are missing.
    #[derive(Copy)]
    pub struct Switch {
        /// The root of that stack; none for the thread's own, or if it is not known.
        pub node: NodeId,
    }
}

fields! {
    /// The thread's events since a position are withdrawn. It opens its chunk,
    /// whose header has the position, so a reader knows before it decodes the earlier chunks.
    #[derive(Copy)]
    pub struct Rewind {
        /// The time at that position.
        pub since: u64,
    }
}

/// Reads an event by which MPI's calls are matched, if it comes less than `ticks` after the one
/// before, and appends it. Gives those ticks and the bytes taken. `None` for all else.
#[cfg(feature = "read")]
#[inline(always)]
pub(crate) fn decode_matched(
    bytes: &[u8],
    ticks: u64,
    events: &mut alloc::vec::Vec<Event>,
) -> Option<(u64, usize)> {
    let mut decoder = Decoder::new(bytes);
    let kind = decoder.byte().filter(|kind| (Send::KIND..=Cancel::KIND).contains(kind))?;
    let delta = decoder.number().filter(|&delta| delta < ticks)?;
    let fields = &mut Decoder::new(decoder.sized()?);
    // To move an event takes as long as to decode it, so each kind goes straight to its place.
    match kind {
        Send::KIND => events.push(Event::Send(Field::get(fields)?)),
        Post::KIND => events.push(Event::Post(Field::get(fields)?)),
        Receive::KIND => events.push(Event::Receive(Field::get(fields)?)),
        Collective::KIND => events.push(Event::Collective(Field::get(fields)?)),
        Complete::KIND => events.push(Event::Complete(Field::get(fields)?)),
        Cancel::KIND => events.push(Event::Cancel(Field::get(fields)?)),
        _ => return None,
    }
    Some((delta, bytes.len() - decoder.remaining()))
}

macro_rules! events {
    ($($name:ident($written:ty, $read:ty) = $kind:literal,)*) => {
        $(impl Payload for $written {
            const KIND: u8 = $kind;
            #[inline(always)]
            fn put(&self, encoder: &mut Encoder) {
                encoder.sized(self);
            }
        })*

        /// An event as it is read.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Event {
            /// See [`Enter`].
            Enter(NodeId),
            /// See [`Leave`].
            Leave,
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($read),)*
            /// A later version's event, by its kind byte.
            Unknown(u8),
        }

        impl Event {
            /// Reads one event and the ticks since the one before it.
            #[inline]
            pub fn decode(decoder: &mut Decoder) -> Option<(u64, Self)> {
                let kind = decoder.byte()?;
                let delta = decoder.number()?;
                let event = match kind {
                    0 => return None,
                    ENTER => Self::Enter(NodeId::get(decoder)?),
                    LEAVE => Self::Leave,
                    $($kind => Self::$name(Field::get(&mut Decoder::new(decoder.sized()?))?),)*
                    _ => decoder.sized().map(|_| Self::Unknown(kind))?,
                };
                Some((delta, event))
            }
        }
    };
}

events! {
    Open(Open, Open) = 3,
    Send(Send, Send) = 4,
    Post(Post, Post) = 5,
    Receive(Receive, Receive) = 6,
    Collective(Collective, Collective) = 7,
    Complete(Complete, Complete) = 8,
    Cancel(Cancel, Cancel) = 9,
    Access(Access, Access) = 10,
    Polls(Polls<'_>, Polls<'static>) = 11,
    Gap(Gap, Gap) = 12,
    Switch(Switch, Switch) = 13,
    Rewind(Rewind, Rewind) = 14,
    Value(Value, Value) = 15,
    Marker(Marker<'_>, Marker<'static>) = 16,
    UserMessage(UserMessage, UserMessage) = 20,
    Spawn(Spawn, Spawn) = 24,
    ThreadCreate(ThreadCreate, ThreadCreate) = 25,
    ThreadBegin(ThreadBegin, ThreadBegin) = 26,
    ThreadEnd(ThreadEnd, ThreadEnd) = 27,
    ThreadJoin(ThreadJoin, ThreadJoin) = 28,
    Fork(Fork, Fork) = 29,
    Join(Join, Join) = 30,
    TeamBegin(TeamBegin, TeamBegin) = 31,
    TeamEnd(TeamEnd, TeamEnd) = 32,
    Barrier(Barrier, Barrier) = 33,
    Acquire(Acquire, Acquire) = 34,
    Release(Release, Release) = 35,
    FileOperation(FileOperation, FileOperation) = 40,
    Sample(Sample, Sample) = 44,
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4096, ..ProptestConfig::default() })]

        #[test]
        fn the_short_way_reads_what_the_long_way_does(kind in 0u8..4, rest in any::<[u8; 9]>()) {
            let bytes = [&[kind][..], &rest].concat();
            if let Some((delta, node, length)) = decode_call(&bytes) {
                let mut decoder = Decoder::new(&bytes);
                let event = node.map_or(Event::Leave, Event::Enter);
                prop_assert_eq!(Event::decode(&mut decoder), Some((delta, event)));
                prop_assert_eq!(length, bytes.len() - decoder.remaining());
            } else {
                prop_assert!(!matches!(bytes[..], [ENTER | LEAVE, ..0x80, ..0x80, ..]));
            }
        }

        #[cfg(feature = "read")]
        #[test]
        fn matched_events_read_the_same_both_ways(head in [0u8..12, 0u8..4, 0u8..18], rest in any::<[u8; 16]>()) {
            let bytes = [&head[..], &rest].concat();
            let (mut decoder, mut events) = (Decoder::new(&bytes), Default::default());
            let long = Event::decode(&mut decoder).filter(|it| it.0 < 3 && (4..=9).contains(&head[0]));
            let short = decode_matched(&bytes, 3, &mut events);
            prop_assert_eq!(short, long.as_ref().map(|it| (it.0, bytes.len() - decoder.remaining())));
            prop_assert_eq!(events.pop(), long.map(|it| it.1));
        }
    }
}
