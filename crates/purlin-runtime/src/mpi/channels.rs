//! Numbering the messages of one communicator, so that the two sides of each can be paired.

use crate::guest::hash::Map;
use core::hash::{Hash, Hasher};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// A program that never reuses a tag would else grow these tables without end.
const MAX_CHANNELS: usize = 28_000;
static CHANNELS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Out,
    In,
}

/// Messages that MPI keeps in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Channel {
    pub direction: Direction,
    /// The other side's rank in the communicator.
    pub peer: i32,
    pub tag: i32,
    pub lane: u32,
}

impl Hash for Channel {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let peer = (self.peer as u32) << 1 | self.direction as u32;
        hasher.write_u64(u64::from(peer) << 32 | u64::from(self.tag as u32 ^ self.lane));
    }
}

impl Channel {
    /// The lane in which the partitioned requests of a channel are counted.
    pub const PARTITIONED: u32 = u32::MAX;
}

#[derive(Default)]
pub struct Channels {
    /// `None`: the count is lost.
    counts: Map<Channel, Option<u64>>,
    /// A channel has been refused, so a new one may have had messages already.
    overflowed: bool,
}

impl Channels {
    /// The next message's number, from 1; 0 if it is not known.
    #[inline(always)]
    pub fn next(&mut self, channel: Channel) -> u64 {
        match self.counts.get_mut(&channel) {
            Some(Some(count)) => {
                *count += 1;
                *count
            }
            Some(None) => 0,
            None => self.first(channel),
        }
    }

    #[cold]
    fn first(&mut self, channel: Channel) -> u64 {
        self.overflowed |= CHANNELS.load(Relaxed) >= MAX_CHANNELS;
        if self.overflowed {
            return 0;
        }
        CHANNELS.fetch_add(1, Relaxed);
        self.counts.insert(channel, Some(1));
        1
    }

    /// Takes back the number of a cancelled send. If later ones have been given out, the
    /// receiver will count differently from here on.
    pub fn cancel(&mut self, channel: Channel, sequence: u64) {
        if let Some(count) = self.counts.get_mut(&channel) {
            *count =
                count.filter(|&count| count == sequence).and_then(|count| count.checked_sub(1));
        }
    }
}

impl Drop for Channels {
    fn drop(&mut self) {
        CHANNELS.fetch_sub(self.counts.len(), Relaxed);
    }
}
