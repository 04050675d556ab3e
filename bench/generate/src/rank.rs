//! One rank's events and totals.

use crate::solver::{CALL, START, Solver};
use crate::{Plan, profile};
use purlin_format::calls::Calls;
use purlin_format::event::{Collective, Enter, Leave, Message, Open, Payload, Post, Receive, Send};
use purlin_format::live::Ending;
use purlin_format::records::*;
use purlin_format::write::{PastEvents, PastFiles, PastImage};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub const EVENTS_PER_STEP: u64 = 16;
/// As in the runtime.
const CHUNK_BYTES: usize = 255 << 10;
const READING_GAP: usize = 60_000_000_000;
const HALO_BYTES: u64 = 4096;
const THREAD: ThreadId = ThreadId(1);
const WORLD: CommId = CommId(1);

/// A node, and its region.
#[derive(Clone, Copy)]
enum Call {
    Main = 1,
    Init,
    Relax,
    Exchange,
    Irecv,
    Send,
    Wait,
    Allreduce,
    Finalize,
}

/// In that order: the name, the role, the caller's number, and the bytes that a call moves.
const CALLS: [(&str, Role, u32, Flow, u64); 9] = [
    ("main", Role::Function, 0, Flow::None, 0),
    ("MPI_Init", Role::Startup, 1, Flow::None, 0),
    ("relax", Role::Function, 1, Flow::None, 0),
    ("exchange_halo", Role::Function, 1, Flow::None, 0),
    ("MPI_Irecv", Role::PointToPoint, 4, Flow::None, 0),
    ("MPI_Send", Role::PointToPoint, 4, Flow::Sent, HALO_BYTES),
    ("MPI_Wait", Role::Completion, 4, Flow::None, 0),
    ("MPI_Allreduce", Role::AllToAll, 1, Flow::Contributed, 8),
    ("MPI_Finalize", Role::Shutdown, 1, Flow::None, 0),
];

struct Writer {
    solver: Solver,
    rank: u32,
    events: PastEvents,
    totals: [Totals; CALLS.len()],
}

impl Writer {
    fn enter(&mut self, call: Call, time: u64) {
        self.events.push(time, &Enter(NodeId(call as u32)));
    }

    fn leave(&mut self, call: Call, [start, end]: [u64; 2]) {
        self.events.push(end, &Leave);
        let (totals, ticks) = (&mut self.totals[call as usize - 1], end - start);
        totals.min_ticks = if totals.calls == 0 { ticks } else { totals.min_ticks.min(ticks) };
        totals.max_ticks = totals.max_ticks.max(ticks);
        (totals.calls, totals.ticks) = (totals.calls + 1, totals.ticks + ticks);
    }

    fn call(&mut self, call: Call, times: [u64; 2]) {
        self.enter(call, times[0]);
        self.leave(call, times);
    }

    fn call_with(&mut self, call: Call, times: [u64; 2], time: u64, event: &impl Payload) {
        self.enter(call, times[0]);
        self.events.push(time, event);
        self.leave(call, times);
    }

    fn step(&mut self, step: u64) {
        let (solver, rank, number) = (self.solver, self.rank, step + 1);
        let at = |rank, calls| solver.end_of_work(rank, step) + calls * CALL;
        let (from, comm, own) = (solver.before(rank), WORLD, |calls| at(rank, calls));
        let (bytes, sequence) = (HALO_BYTES, number);
        let message = |peer, request| Message {
            comm,
            peer: Some(peer),
            tag: 7,
            bytes,
            sequence,
            request,
            lane: 0,
        };
        self.call(Call::Relax, [solver.start_of(step), own(0)]);
        self.enter(Call::Exchange, own(1));
        let post = Post { comm, peer: Some(from), tag: Some(7), order: number, request: number };
        self.call_with(Call::Irecv, [own(2), own(3)], own(2), &post);
        self.call_with(
            Call::Send,
            [own(4), own(5)],
            own(4),
            &Send { message: message(solver.after(rank), 0) },
        );
        let received = own(7).max(at(from, 7));
        let receive = Receive { order: number, message: message(from, number) };
        self.call_with(Call::Wait, [own(6), received], received, &receive);
        self.leave(Call::Exchange, [own(1), received + CALL]);
        let (operation, times) = (
            RegionId(Call::Allreduce as u32),
            [received + 2 * CALL, solver.start_of(number) - CALL],
        );
        let collective =
            Collective { comm, sequence, operation, sent: 8, received: 8, ..Collective::default() };
        self.call_with(Call::Allreduce, times, times[0], &collective);
    }

    fn write_totals(&self, live: &mut PastImage) -> io::Result<()> {
        let bits = |number: u64| u64::BITS - number.leading_zeros();
        for (((name, role, caller, flow, bytes), totals), number) in
            CALLS.into_iter().zip(self.totals).zip(1..)
        {
            let is_mpi = role != Role::Function;
            let (paradigm, group) =
                if is_mpi { (Paradigm::Mpi, "MPI") } else { (Paradigm::User, "Application") };
            let (id, name, group) =
                (RegionId(number), name.as_bytes().into(), group.as_bytes().into());
            live.append(&Region { id, name, group, role, paradigm, ..Region::default() })?;
            let node = Node {
                id: NodeId(number),
                thread: THREAD,
                parent: NodeId(caller),
                region: id,
                ..Node::default()
            };
            if !is_mpi {
                live.append_node(
                    &node,
                    Calls { timed: totals.calls, ticks: totals.ticks, ..Calls::default() },
                )?;
                continue;
            }
            live.append(&node)?;
            let (byte_bits, size_bits) = (bits(bytes), bits(self.solver.ranks.into()));
            let bucket = Bucket { node: node.id, flow, byte_bits, size_bits, ..Bucket::default() };
            let totals = Totals {
                bytes: bytes * totals.calls,
                min_bytes: bytes,
                max_bytes: bytes,
                ..totals
            };
            live.append_bucket(&bucket, &totals)?;
        }
        let Solver { ranks, steps, .. } = self.solver;
        let members = vec![Stride { first: Some(0), count: ranks, step: 1 }].into();
        live.append(&Group { id: GroupId(1), members })?;
        live.append(&Communicator {
            id: WORLD,
            key: 1,
            group: GroupId(1),
            ..Communicator::default()
        })?;
        let peer = Peer { thread: THREAD, epoch: 0, rank: self.solver.after(self.rank) };
        Ok(live.append_cell(&peer, [steps, steps * HALO_BYTES])?)
    }
}

pub fn write(directory: &Path, plan: Plan, rank: u32) -> io::Result<()> {
    let Plan { solver, trace, .. } = plan;
    let files = PastFiles::new(directory.as_os_str().as_bytes(), rank as usize);
    let mut writer =
        Writer { solver, rank, events: PastEvents::default(), totals: Default::default() };
    let [started, finishing] = [solver.start_of(0) - CALL, solver.start_of(solver.steps)];
    let end = finishing + 2 * CALL;
    writer.enter(Call::Main, START);
    writer.call(Call::Init, [START + CALL, started]);
    for step in 0..solver.steps {
        if !trace {
            writer.events = PastEvents::default();
        } else if writer.events.bytes() > CHUNK_BYTES {
            writer.events.seal(THREAD, &files)?;
            let open = Open { node: NodeId(Call::Main as u32), entered: START };
            writer.events.push(solver.start_of(step), &open);
        }
        writer.step(step);
    }
    writer.call(Call::Finalize, [finishing, finishing + CALL]);
    writer.leave(Call::Main, [START, end]);
    if trace {
        writer.events.seal(THREAD, &files)?;
    }

    let (job, host) = (b"generated"[..].into(), plan.host_of(rank));
    let command = b"./solver\0"[..].into();
    let image = Image {
        host: host.name().into_bytes().into(),
        pid: rank + 1,
        started: 1,
        command,
        job,
        trace,
        clock: ClockSource::Tsc,
        depth: 1,
        ..Image::default()
    };
    let mut live = files.create(&image)?;
    for ticks in (START..end).step_by(READING_GAP) {
        live.append(&host.reading(ticks))?;
    }
    live.append(&Rank { job: image.job, rank, size: solver.ranks, ..Rank::default() })?;
    for (kind, ticks) in [(MarkKind::MpiStarted, started), (MarkKind::MpiFinishing, finishing)] {
        live.append(&Mark { kind, ticks, ..Mark::default() })?;
    }
    live.append_thread(&Thread { id: THREAD, ..Thread::default() }, writer.events.chunks(), None)?;
    writer.write_totals(&mut live)?;
    if !trace {
        let work = writer.totals[Call::Relax as usize - 1].ticks;
        profile::write(&mut live, (solver, rank), (THREAD, RegionId(Call::Send as u32)), work)?;
    }
    live.finish(host.reading(end), Ending::Exit(0), 0, 0);
    Ok(())
}
