//! What nonblocking receives and collectives will turn out to be.
//!
//! OTF2 gives their communicator when they complete, and Purlin needs it when they begin. So the
//! process's events are read once beforehand. All but the newest outcomes wait in a file.

use super::requests::Requests;
use crate::otf2::{Event, Joint, Merge};
use purlin_format::live::words_of;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

const IN_MEMORY: usize = 1 << 16;
const BYTES: usize = 40;

#[derive(Clone, Copy, Default)]
pub enum Outcome {
    /// The trace does not say.
    #[default]
    Unknown,
    Cancelled,
    Received {
        comm: u32,
        peer: u32,
        tag: u32,
    },
    /// With its number, if the trace has one.
    Collective(Joint, Option<u64>),
}

impl Outcome {
    fn to_bytes(self) -> [u8; BYTES] {
        let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        let words = match self {
            Self::Unknown => [0; 5],
            Self::Cancelled => [1, 0, 0, 0, 0],
            Self::Received { comm, peer, tag } => [2, pair(comm, peer), tag.into(), 0, 0],
            Self::Collective(Joint { operation, on, root, sent, received }, sequence) => {
                let sequence = sequence.map_or(0, |number| number.wrapping_add(1));
                [pair(3, operation.into()), pair(on, root), sent, received, sequence]
            }
        };
        std::array::from_fn(|at| words[at / 8].to_le_bytes()[at % 8])
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let [kind, pair, third, received, sequence] = words_of(bytes).unwrap_or_default();
        let (low, high) = (pair as u32, (pair >> 32) as u32);
        match kind as u32 {
            0 => Self::Unknown,
            1 => Self::Cancelled,
            2 => Self::Received { comm: low, peer: high, tag: third as u32 },
            _ => {
                let operation = (kind >> 32) as u8;
                let joint = Joint { operation, on: low, root: high, sent: third, received };
                Self::Collective(joint, sequence.checked_sub(1))
            }
        }
    }
}

/// The outcomes, in the order in which the requests begin.
pub struct Foresight {
    older: BufReader<File>,
    in_file: u64,
    newer: VecDeque<Outcome>,
}

impl Foresight {
    pub fn of(events: Merge, folder: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder)?;
        let (mut open, mut newer, mut in_file) = (Requests::default(), VecDeque::new(), 0);
        for (thread, next) in events {
            let (id, outcome) = match next.event {
                Event::Post(id) | Event::CollectiveRequest(id) => {
                    if newer.len() == IN_MEMORY {
                        let older = newer.drain(..IN_MEMORY / 2).flat_map(Outcome::to_bytes);
                        file.write_all_at(&Vec::from_iter(older), in_file * BYTES as u64)?;
                        in_file += IN_MEMORY as u64 / 2;
                    }
                    open.insert(id, thread, Some(in_file + newer.len() as u64));
                    newer.push_back(Outcome::Unknown);
                    continue;
                }
                Event::Send(_, Some(id)) => {
                    open.insert(id, thread, None);
                    continue;
                }
                Event::Receive(it, Some(id)) => {
                    (id, Outcome::Received { comm: it.comm, peer: it.peer, tag: it.tag })
                }
                Event::CollectiveComplete(joint, id) => {
                    (id, Outcome::Collective(joint, next.attributes.sequence))
                }
                Event::Complete(id) | Event::Cancel(id) => (id, Outcome::Cancelled),
                _ => continue,
            };
            match open.take(id, thread).flatten() {
                Some(index) if index >= in_file => newer[(index - in_file) as usize] = outcome,
                Some(index) => file.write_all_at(&outcome.to_bytes(), index * BYTES as u64)?,
                None => {}
            }
        }
        Ok(Self { older: BufReader::new(file), in_file, newer })
    }

    pub fn next(&mut self) -> io::Result<Outcome> {
        if self.in_file == 0 {
            return Ok(self.newer.pop_front().unwrap_or_default());
        }
        let mut bytes = [0; BYTES];
        self.in_file -= 1;
        self.older.read_exact(&mut bytes).map(|()| Outcome::from_bytes(&bytes))
    }
}
