//! Event records, with their references in the trace's numbers.

use super::Definitions;
use super::encoding::{Decoder, UNDEFINED, event::*, kind, mapping, measurement, paradigm};
use super::local::Local;
use purlin_format::records::Flow;

/// One side of a message. The peer is a rank in the communicator.
#[derive(Clone, Copy)]
pub struct Message {
    pub peer: u32,
    pub comm: u32,
    pub tag: u32,
    pub bytes: u64,
}

/// One part in a collective operation on a communicator or a window.
#[derive(Clone, Copy)]
pub struct Joint {
    pub operation: u8,
    pub on: u32,
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

pub enum ThreadEvent {
    Fork { requested: u32 },
    Join,
    TeamBegin { comm: u32 },
    TeamEnd,
    Acquire { paradigm: u8, lock: u32 },
    Release { paradigm: u8, lock: u32 },
    Create(u64),
    Begin(u64),
    Wait(u64),
    End,
}

pub enum FileEvent {
    Open { access: u8, status: u32 },
    Close,
    Duplicate { original: u32 },
    Seek { position: u64 },
    Begin { mode: u8, flags: u32, bytes: u64, id: u64 },
    Complete { bytes: u64, id: u64 },
    Cancel { id: u64 },
}

pub enum Event {
    Enter {
        region: u32,
        context: u32,
    },
    Leave {
        region: u32,
    },
    Send(Message, Option<u64>),
    Receive(Message, Option<u64>),
    Post(u64),
    Complete(u64),
    Cancel(u64),
    CollectiveBegin,
    CollectiveEnd(Joint),
    CollectiveRequest(u64),
    CollectiveComplete(Joint, u64),
    WindowCollectiveEnd(Joint),
    Access {
        window: u32,
        target: u32,
        flow: Flow,
        bytes: u64,
        id: Option<u64>,
    },
    AccessComplete(u64),
    Thread(ThreadEvent),
    File {
        handle: u32,
        event: FileEvent,
    },
    /// The type and the bits of each member's value.
    Metric {
        class: u32,
        values: Vec<(u8, u64)>,
    },
    Recording(bool),
    /// The strings of the command.
    ProgramBegin(Vec<u32>),
    ProgramEnd {
        status: i64,
    },
    /// It adds nothing to the definitions and the events around it.
    Implied,
    Unmodelled(u8),
}

impl Event {
    #[inline]
    pub fn decode(number: u8, from: Decoder, local: &Local, all: &Definitions) -> Option<Self> {
        let from = &mut Fields { from, local };
        let region_of = |context| all.contexts.get(&context).map_or(UNDEFINED, |it| it.region);
        Some(match number {
            ENTER => Self::Enter { region: from.id(mapping::REGION)?, context: UNDEFINED },
            LEAVE => Self::Leave { region: from.id(mapping::REGION)? },
            CALLING_CONTEXT_ENTER => {
                let context = from.id(mapping::CALLING_CONTEXT)?;
                Self::Enter { region: region_of(context), context }
            }
            CALLING_CONTEXT_LEAVE => {
                Self::Leave { region: region_of(from.id(mapping::CALLING_CONTEXT)?) }
            }
            MPI_SEND => Self::Send(from.message()?, None),
            MPI_ISEND => Self::Send(from.message()?, Some(from.u64()?)),
            MPI_RECV => Self::Receive(from.message()?, None),
            MPI_IRECV => Self::Receive(from.message()?, Some(from.u64()?)),
            MPI_IRECV_REQUEST => Self::Post(from.u64()?),
            MPI_ISEND_COMPLETE => Self::Complete(from.u64()?),
            MPI_REQUEST_CANCELLED => Self::Cancel(from.u64()?),
            MPI_COLLECTIVE_BEGIN | RMA_COLLECTIVE_BEGIN => Self::CollectiveBegin,
            MPI_COLLECTIVE_END => Self::CollectiveEnd(from.joint(mapping::COMM)?),
            NON_BLOCKING_COLLECTIVE_REQUEST => Self::CollectiveRequest(from.u64()?),
            NON_BLOCKING_COLLECTIVE_COMPLETE => {
                Self::CollectiveComplete(from.joint(mapping::COMM)?, from.u64()?)
            }
            RMA_COLLECTIVE_END => Self::WindowCollectiveEnd(from.joint(mapping::RMA_WIN)?),
            RMA_GROUP_SYNC..=RMA_SYNC | RMA_PUT..=RMA_ATOMIC => from.access(number)?,
            RMA_OP_COMPLETE_BLOCKING | RMA_OP_COMPLETE_NON_BLOCKING => {
                Self::AccessComplete(from.u32().and(from.u64())?)
            }
            OMP_FORK..=OMP_RELEASE_LOCK
            | THREAD_FORK..=THREAD_RELEASE_LOCK
            | THREAD_CREATE..=THREAD_END => Self::Thread(from.thread(number)?),
            IO_CREATE_HANDLE..=IO_SEEK
            | IO_OPERATION_BEGIN
            | IO_OPERATION_COMPLETE
            | IO_OPERATION_CANCELLED => from.file(number)?,
            METRIC => {
                let (class, count) = (from.id(mapping::METRIC)?, from.u8()?);
                let values = (0..count).map(|_| Some((from.u8()?, from.u64()?)));
                Self::Metric { class, values: values.collect::<Option<_>>()? }
            }
            MEASUREMENT_ON_OFF => Self::Recording(from.u8()? != measurement::OFF),
            PROGRAM_BEGIN => {
                let (name, count) = (from.id(mapping::STRING), from.u32()?);
                let arguments = (0..count).map(|_| from.id(mapping::STRING));
                Self::ProgramBegin([name].into_iter().chain(arguments).collect::<Option<_>>()?)
            }
            PROGRAM_END => Self::ProgramEnd { status: from.i64()? },
            COMM_CREATE | COMM_DESTROY | RMA_WIN_CREATE | RMA_WIN_DESTROY | IO_OPERATION_ISSUED => {
                Self::Implied
            }
            _ => Self::Unmodelled(number),
        })
    }
}

struct Fields<'a> {
    from: Decoder<'a>,
    local: &'a Local,
}

impl<'a> std::ops::Deref for Fields<'a> {
    type Target = Decoder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.from
    }
}

impl std::ops::DerefMut for Fields<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.from
    }
}

impl Fields<'_> {
    #[inline]
    fn id(&mut self, what: u8) -> Option<u32> {
        Some(self.local.global(what, self.from.u32()?))
    }

    fn message(&mut self) -> Option<Message> {
        let (peer, comm) = (self.u32()?, self.id(mapping::COMM)?);
        Some(Message { peer, comm, tag: self.u32()?, bytes: self.bytes()? })
    }

    /// A size, of which an undefined one adds nothing.
    fn bytes(&mut self) -> Option<u64> {
        self.u64().map(|bytes| if bytes == u64::MAX { 0 } else { bytes })
    }

    fn joint(&mut self, what: u8) -> Option<Joint> {
        let operation = self.u8()?;
        if what == mapping::RMA_WIN {
            let _level = self.u32()?;
        }
        let (on, root) = (self.id(what)?, self.u32()?);
        Some(Joint { operation, on, root, sent: self.bytes()?, received: self.bytes()? })
    }

    fn access(&mut self, number: u8) -> Option<Event> {
        let (window, target) = match number {
            RMA_GROUP_SYNC => (self.u32().and(self.id(mapping::RMA_WIN))?, UNDEFINED),
            _ => (self.id(mapping::RMA_WIN)?, self.u32()?),
        };
        let (flow, bytes) = match number {
            RMA_PUT => (Flow::Put, self.bytes()?),
            RMA_GET => (Flow::Fetched, self.bytes()?),
            RMA_ATOMIC => match (self.u8()?, self.bytes()?, self.bytes()?) {
                (_, 0, fetched @ 1..) => (Flow::Fetched, fetched),
                (_, sent, _) => (Flow::Put, sent),
            },
            _ => (Flow::None, 0),
        };
        let id = if flow == Flow::None { None } else { Some(self.u64()?) };
        Some(Event::Access { window, target, flow, bytes, id: id.filter(|&id| id != u64::MAX) })
    }

    fn thread(&mut self, number: u8) -> Option<ThreadEvent> {
        let paradigm = match number {
            THREAD_FORK | THREAD_ACQUIRE_LOCK | THREAD_RELEASE_LOCK => self.u8()?,
            _ => paradigm::OPENMP,
        };
        Some(match number {
            OMP_FORK | THREAD_FORK => ThreadEvent::Fork { requested: self.u32()? },
            OMP_JOIN | THREAD_JOIN => ThreadEvent::Join,
            THREAD_TEAM_BEGIN => ThreadEvent::TeamBegin { comm: self.id(mapping::COMM)? },
            THREAD_TEAM_END => ThreadEvent::TeamEnd,
            OMP_ACQUIRE_LOCK | THREAD_ACQUIRE_LOCK => {
                ThreadEvent::Acquire { paradigm, lock: self.u32()? }
            }
            OMP_RELEASE_LOCK | THREAD_RELEASE_LOCK => {
                ThreadEvent::Release { paradigm, lock: self.u32()? }
            }
            _ => {
                let (_contingent, count) = (self.u32()?, self.u64()?);
                match number {
                    THREAD_CREATE => ThreadEvent::Create(count),
                    THREAD_BEGIN => ThreadEvent::Begin(count),
                    THREAD_WAIT => ThreadEvent::Wait(count),
                    _ => ThreadEvent::End,
                }
            }
        })
    }

    fn file(&mut self, number: u8) -> Option<Event> {
        let mut handle = self.id(mapping::IO_HANDLE)?;
        let event = match number {
            IO_CREATE_HANDLE => {
                FileEvent::Open { access: self.u8()?, status: self.u32().and(self.u32())? }
            }
            IO_DESTROY_HANDLE => FileEvent::Close,
            IO_DUPLICATE_HANDLE => {
                let original = std::mem::replace(&mut handle, self.id(mapping::IO_HANDLE)?);
                FileEvent::Duplicate { original }
            }
            IO_SEEK => FileEvent::Seek { position: self.i64().and(self.u8()).and(self.u64())? },
            IO_OPERATION_BEGIN => {
                let (mode, flags) = (self.u8()?, self.u32()?);
                FileEvent::Begin { mode, flags, bytes: self.u64()?, id: self.u64()? }
            }
            IO_OPERATION_COMPLETE => FileEvent::Complete { bytes: self.u64()?, id: self.u64()? },
            _ => FileEvent::Cancel { id: self.u64()? },
        };
        Some(Event::File { handle, event })
    }
}

/// What an event's attributes say, as far as Purlin knows them.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub calls: Option<u64>,
    pub unfinished: bool,
    pub suspended: bool,
    pub failed: bool,
    pub source: Option<u32>,
    pub caller: Option<u32>,
    pub pid: Option<u32>,
    pub sequence: Option<u64>,
    pub lane: u32,
    /// How many others there are.
    pub unmodelled: u32,
}

impl Attributes {
    pub fn decode(from: Decoder, local: &Local, all: &Definitions) -> Option<Self> {
        let (from, mut known) = (&mut Fields { from, local }, Self::default());
        for _ in 0..from.u32()? {
            let (id, kind) = (from.id(mapping::ATTRIBUTE)?, from.u8()?);
            let value = from.value(kind)?;
            let global = |what| Some(local.global(what, value as u32));
            match (kind, all.attributes.get(&id).map_or(&[][..], |&name| all.text(name))) {
                (kind::SOURCE_CODE_LOCATION, _) => {
                    known.source = global(mapping::SOURCE_CODE_LOCATION)
                }
                (kind::STRING, b"purlin::caller") => known.caller = global(mapping::STRING),
                (_, b"purlin::calls") => known.calls = Some(value),
                (_, b"purlin::unfinished") => known.unfinished = value != 0,
                (_, b"purlin::suspended") => known.suspended = value != 0,
                (_, b"purlin::failed") => known.failed = value != 0,
                (_, b"purlin::sequence") => known.sequence = Some(value),
                (_, b"purlin::lane") => known.lane = value as u32,
                (..=kind::UINT64, b"ProcessId") => known.pid = value.try_into().ok(),
                _ => known.unmodelled += 1,
            }
        }
        Some(known)
    }
}
