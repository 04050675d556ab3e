//! Traces of which a test chooses every event and time, through the writer that imports use.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use purlin_format::directory::{MANIFEST, PROCESSES};
use purlin_format::event::*;
use purlin_format::live::Ending;
use purlin_format::records::*;
use purlin_format::write::{PastEvents, PastFiles};

use crate::support::{Scratch, Table};

const CALLS: [(&str, Role); 16] = [
    ("MPI_Init", Role::Startup),
    ("MPI_Finalize", Role::Shutdown),
    ("MPI_Send", Role::PointToPoint),
    ("MPI_Isend", Role::PointToPoint),
    ("MPI_Recv", Role::PointToPoint),
    ("MPI_Irecv", Role::PointToPoint),
    ("MPI_Probe", Role::PointToPoint),
    ("MPI_Wait", Role::Completion),
    ("MPI_Waitall", Role::Completion),
    ("MPI_Test", Role::Completion),
    ("MPI_Cancel", Role::Completion),
    ("MPI_Barrier", Role::Barrier),
    ("MPI_Bcast", Role::OneToAll),
    ("MPI_Reduce", Role::AllToOne),
    ("MPI_Alltoall", Role::AllToAll),
    ("MPI_Ibarrier", Role::Barrier),
];

/// All ranks twice over, as two communicators.
pub const COMMS: [CommId; 2] = [CommId(1), CommId(2)];
/// When MPI has started, in nanoseconds.
pub const START: u64 = 1000;

/// What a call records: the first three as it is entered, the others as it is left.
#[derive(Clone, Copy)]
pub enum Part {
    Send(Message),
    Post(Post),
    Collective(Collective),
    Receive(Receive),
    Complete(u64),
    Cancel(u64),
    /// Calls go unrecorded after this one.
    Gap,
}

#[derive(Clone)]
pub struct Call {
    pub name: &'static str,
    pub enter: u64,
    pub leave: u64,
    pub parts: Vec<Part>,
}

pub fn call(name: &'static str, enter: u64, leave: u64, parts: &[Part]) -> Call {
    Call { name, enter, leave, parts: parts.into() }
}

pub fn region(name: &str) -> RegionId {
    RegionId(CALLS.iter().position(|call| call.0 == name).unwrap() as u32 + 1)
}

/// A job in a scratch folder.
pub struct Written(Scratch);

impl Written {
    /// Each rank has the calls of one thread, and no trace if there are none.
    pub fn new(ranks: &[Vec<Call>]) -> Written {
        let threads = Vec::from_iter(ranks.iter().map(|calls| vec![calls.clone()]));
        Written::with_threads(&threads)
    }

    pub fn with_threads(ranks: &[Vec<Vec<Call>>]) -> Written {
        let scratch = Scratch::new();
        fs::create_dir(scratch.join(PROCESSES)).unwrap();
        fs::write(scratch.join(MANIFEST), format!("{MANIFEST} 1\njob {:016x}\n", 1)).unwrap();
        for (rank, threads) in ranks.iter().enumerate() {
            let files = PastFiles::new(scratch.path().as_os_str().as_bytes(), rank);
            write_rank(&files, rank as u32, ranks.len() as u32, threads).unwrap();
        }
        Written(scratch)
    }

    pub fn table(&self, name: &str) -> Table {
        Table::read(self.0.path(), name)
    }
}

fn node(thread: usize, name: &str) -> NodeId {
    NodeId((thread * CALLS.len()) as u32 + region(name).0)
}

fn write_call(events: &mut PastEvents, thread: usize, Call { name, enter, leave, parts }: &Call) {
    events.push(*enter, &Enter(node(thread, name)));
    for part in parts {
        match *part {
            Part::Send(message) => events.push(*enter, &Send { message }),
            Part::Post(post) => events.push(*enter, &post),
            Part::Collective(collective) => events.push(*enter, &collective),
            Part::Receive(receive) => events.push(*leave, &receive),
            Part::Complete(request) => events.push(*leave, &Complete { request }),
            Part::Cancel(request) => events.push(*leave, &Cancel { request }),
            Part::Gap => {}
        }
    }
    events.push(*leave, &Leave);
    if let Some(Part::Gap) = parts.last() {
        events.push(*leave, &Gap { reason: GapReason::Paused });
    }
}

fn write_rank(
    files: &PastFiles,
    rank: u32,
    size: u32,
    threads: &[Vec<Call>],
) -> rustix::io::Result<()> {
    let end = threads.iter().flatten().map(|call| call.leave).max().unwrap_or(START);
    let (job, trace) = (&b"job"[..], !threads[0].is_empty());
    let image = Image { pid: rank + 1, job: job.into(), trace, depth: 1, ..Image::default() };
    let reading = |ticks| ClockReading { ticks, monotonic: ticks, wall: ticks };
    let mut live = files.create(&image)?;
    live.append(&reading(1))?;
    live.append(&Rank { job: job.into(), rank, size, ..Rank::default() })?;
    for (kind, ticks) in [(MarkKind::MpiStarted, START), (MarkKind::MpiFinishing, end)] {
        live.append(&Mark { kind, ticks, ..Mark::default() })?;
    }
    for (name, role) in CALLS {
        let (id, name, paradigm) = (region(name), name.as_bytes().into(), Paradigm::Mpi);
        live.append(&Region { id, name, role, paradigm, ..Region::default() })?;
    }
    let group = GroupId(1);
    live.append(&Group { id: group, members: Stride::pack((0..size).map(Some)).into() })?;
    for id in COMMS {
        live.append(&Communicator { id, key: id.0.into(), group, ..Communicator::default() })?;
    }
    for (number, calls) in threads.iter().enumerate() {
        let (thread, mut events) = (ThreadId(number as u32 + 1), PastEvents::default());
        let ends = [call("MPI_Init", 1, START, &[]), call("MPI_Finalize", end, end + 1, &[])];
        let [first, last] = ends.each_ref().map(|call| (trace && number == 0).then_some(call));
        for call in first.into_iter().chain(calls).chain(last) {
            write_call(&mut events, number, call);
            if events.bytes() > 4000 {
                events.seal(thread, files)?;
            }
        }
        events.seal(thread, files)?;
        let record = Thread { id: thread, started: number as u64, ..Thread::default() };
        live.append_thread(&record, events.chunks(), None)?;
        for (name, _) in CALLS {
            let (id, region) = (node(number, name), region(name));
            live.append(&Node { id, thread, region, ..Node::default() })?;
            let own = calls.iter().filter(|call| call.name == name);
            let times: Vec<u64> = own.map(|call| call.leave - call.enter).collect();
            let Some(&max_ticks) = times.iter().max() else { continue };
            let (calls, ticks) = (times.len() as u64, times.iter().sum::<u64>());
            let totals = Totals { calls, ticks, max_ticks, ..Totals::default() };
            live.append_bucket(&Bucket { node: id, ..Bucket::default() }, &totals)?;
        }
    }
    live.finish(reading(end + 1), Ending::Exit(0), 0, 0);
    Ok(())
}
