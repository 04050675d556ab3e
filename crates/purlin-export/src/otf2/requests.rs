//! What a request stands for. Its end does not say, and OTF2's does.

use super::survey::NoteReader;
use purlin_format::event::{Cancel, Collective, Complete, Event, Receive};
use purlin_format::records::{CommId, RegionId};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub enum Request {
    /// Its start is not among the events.
    Unknown,
    Send,
    Receive,
    Collective(Collective),
    /// On a window or a file, with its bytes.
    Access(CommId, u64),
}

/// The requests that are under way.
#[derive(Default)]
pub struct Requests(HashMap<u64, Request>);

impl Requests {
    /// The number of the request that an event ends.
    #[inline]
    pub fn ended_by(event: &Event) -> Option<u64> {
        match *event {
            Event::Complete(Complete { request }) | Event::Cancel(Cancel { request }) => {
                Some(request)
            }
            Event::Receive(Receive { message, .. }) if message.request != 0 => {
                Some(message.request)
            }
            _ => None,
        }
    }

    /// Takes the next event, and gives the request that it ends.
    #[inline]
    pub fn follow(&mut self, event: &Event) -> Option<Request> {
        let (number, request) = match *event {
            Event::Send(send) => {
                (send.message.peer.and(Some(send.message.request))?, Request::Send)
            }
            Event::Post(post) => (post.request, Request::Receive),
            Event::Collective(part) => (part.request, Request::Collective(part)),
            Event::Access(access) => (access.request, Request::Access(access.comm, access.bytes)),
            _ => return Some(self.0.remove(&Self::ended_by(event)?).unwrap_or(Request::Unknown)),
        };
        if number != 0 {
            self.0.insert(number, request);
        }
        None
    }
}

impl Request {
    /// As a note.
    pub fn to_numbers(self) -> Vec<u64> {
        match self {
            Self::Unknown => vec![0],
            Self::Send => vec![1],
            Self::Receive => vec![2],
            Self::Access(comm, bytes) => vec![3, comm.0.into(), bytes],
            Self::Collective(Collective {
                comm,
                operation,
                root,
                sent,
                received,
                sequence,
                ..
            }) => {
                let root = root.map_or(u64::MAX, u64::from);
                vec![4, comm.0.into(), operation.0.into(), root, sent, received, sequence]
            }
        }
    }

    /// The reverse of [`Self::to_numbers`].
    pub fn read(notes: &mut NoteReader) -> Option<Self> {
        Some(match notes.take()? {
            [1] => Self::Send,
            [2] => Self::Receive,
            [3] => notes.take().map(|[comm, bytes]| Self::Access(CommId(comm as u32), bytes))?,
            [4] => {
                let [comm, operation, root, sent, received, sequence] = notes.take()?;
                let (comm, operation) = (CommId(comm as u32), RegionId(operation as u32));
                let (root, part) = (root.try_into().ok(), Collective::default());
                Self::Collective(Collective {
                    comm,
                    operation,
                    root,
                    sent,
                    received,
                    sequence,
                    ..part
                })
            }
            _ => Self::Unknown,
        })
    }
}
