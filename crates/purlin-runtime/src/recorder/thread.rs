//! One thread's recorder. These are the hot paths: no lock, no allocation, no system call.

use super::clock::Clock;
use super::process::Process;
use super::sites::{Site, Sites};
use super::stream::Stream;
use super::{RegionName, control};
use crate::arch::CallFrame;
use crate::guest::hash::Map;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use hashbrown::hash_map::Entry;
use purlin_format::event::{Gap, Payload};

use purlin_format::records::{Flow, Peer, RegionId, ThreadId};

use purlin_format::write::{Cell, ThreadState, Waiting};

const RECENT_PEERS: usize = 64;

/// The data that a call moved.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub flow: Flow,
    pub bytes: u64,
    /// The size of its communicator, or 0.
    pub members: u32,
}

pub struct Recorder {
    pub process: &'static Process,
    clock: Clock,
    state: ThreadState,
    generation: u32,
    epoch: u32,
    /// Whether calls count: false during a pause.
    counting: bool,
    next_pulse: u64,
    /// Where events go now.
    stream: Option<Stream>,
    /// The stream, during a pause.
    paused_stream: Option<Stream>,

    id: ThreadId,
    unloads: u32,
    /// In front of `peers`, and empty during a pause.
    recent_peers: [Option<(u32, Cell<2>)>; RECENT_PEERS],
    peers: Map<u32, Cell<2>>,
    sites: Sites,
}

impl Recorder {
    /// Registers the calling thread.
    pub fn new(process: &'static Process) -> Option<Self> {
        let (id, state) = process.thread()?;
        Some(Self {
            process,
            clock: process.clock,
            state,
            generation: control::generation().wrapping_sub(1),
            epoch: 0,
            counting: false,
            next_pulse: 0,
            stream: None,
            paused_stream: None,

            id,
            unloads: control::unloads(),
            recent_peers: [None; _],
            peers: Map::default(),
            sites: Sites::new(process, id),
        })
    }

    /// Catches up with what other threads have changed. `None` if recording has stopped.
    #[cold]
    fn refresh(&mut self) -> Option<()> {
        let (process, generation) = (self.process, control::generation());
        if process.stopped.load(Relaxed) {
            return None;
        }
        self.generation = generation;
        let (epoch, paused_since) = {
            let control = &process.lock().control;
            (control.epoch, control.paused_since)
        };
        if core::mem::replace(&mut self.epoch, epoch) != epoch {
            self.sites.forget_totals();
            self.peers.clear();
        }
        let unloads = control::unloads();
        if core::mem::replace(&mut self.unloads, unloads) != unloads {
            self.sites.forget_addresses();
        }
        self.counting = paused_since.is_none();
        self.sites.set_epoch(self.counting.then_some(epoch));
        self.recent_peers.fill(None);

        let was_paused = self.paused_stream.is_some();
        let stream = self.stream.take().or(self.paused_stream.take());
        if process.options.trace && !process.trace_stopped.load(Relaxed) {
            self.stream = stream.or_else(|| Stream::new(process, self.id, self.state));
            if let Some(since) = paused_since {
                if !was_paused {
                    self.event(since, &Gap { reason: purlin_format::event::GapReason::Paused });
                }
                self.paused_stream = self.stream.take();
            }
        }
        Some(())
    }

    /// Prepares for a call. `None` if recording has stopped.
    #[inline(always)]
    pub fn site(&mut self, region: &'static RegionName, frame: CallFrame) -> Option<Site> {
        if self.generation != control::generation() {
            self.refresh()?;
        }
        self.sites.find(region, frame)
    }

    /// Writes a full buffer out, so that this is not done while a call is timed.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if let Some(stream) = &mut self.stream {
            stream.make_room();
        }
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.clock.now()
    }

    #[inline(always)]
    pub fn region(&self, site: Site) -> RegionId {
        self.sites.region(site)
    }

    /// Shows the call as pending, also during a pause.
    #[inline(always)]
    pub fn begin(&mut self, site: Site, start: u64, waiting: Waiting) {
        self.state.enter(site.node, start, waiting);
    }

    /// Adds the call's enter event. A poll does so only once it has succeeded.
    #[inline(always)]
    pub fn trace_enter(&mut self, site: Site, start: u64) {
        if let Some(stream) = &mut self.stream {
            stream.enter(start, site.node);
        }
    }

    #[inline(always)]
    pub fn event(&mut self, time: u64, event: &impl Payload) {
        if let Some(stream) = &mut self.stream {
            stream.push(time, event);
        }
    }

    #[inline(always)]
    pub fn trace_leave(&mut self, end: u64) {
        if let Some(stream) = &mut self.stream {
            stream.leave(end);
        }
    }

    /// Traces an unsuccessful poll, which has no enter event.
    #[inline(always)]
    pub fn trace_poll(&mut self, site: Site, time: Range<u64>) {
        if let Some(stream) = &mut self.stream {
            stream.poll(site.node, time);
        }
    }

    /// Counts the call, which is then no longer pending.
    #[inline(always)]
    pub fn end(&mut self, site: Site, time: Range<u64>, moved: Moved) {
        self.sites.count(site, time.end.saturating_sub(time.start), moved);
        self.state.leave(site.node);
        if time.end >= self.next_pulse {
            self.next_pulse = self.process.pulse(time.end);
        }
    }

    /// Counts a message to a world rank.
    #[inline(always)]
    pub fn count_message(&mut self, rank: u32, bytes: u64) {
        let recent =
            self.recent_peers[rank as usize % RECENT_PEERS].filter(|&(known, _)| known == rank);
        if let Some(cell) = recent.map(|(_, cell)| cell).or_else(|| self.find_peer(rank)) {
            cell.update(|[messages, sum]| [messages + 1, sum.wrapping_add(bytes)]);
        }
    }

    #[inline(never)]
    fn find_peer(&mut self, rank: u32) -> Option<Cell<2>> {
        let peer = self.counting.then_some(Peer { thread: self.id, epoch: self.epoch, rank })?;
        let cell = match self.peers.entry(rank) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                *entry.insert(self.process.write(|shared| shared.live.append_cell(&peer))?)
            }
        };
        self.recent_peers[rank as usize % RECENT_PEERS] = Some((rank, cell));
        Some(cell)
    }

    /// Ends a call that an exception or a `longjmp` has left. When that happened is not known,
    /// so the call is counted without a time.
    #[cold]
    pub fn abandon_call(&mut self) {
        if let Some(node) = self.state.open_node() {
            self.stream.iter_mut().for_each(Stream::abandon_call);
            self.sites.count_untimed(node);
            self.state.leave(node);
        }
    }

    /// Writes the newest events out, which gives them a checksum.
    pub fn flush(&mut self) {
        self.stream.iter_mut().chain(&mut self.paused_stream).for_each(Stream::flush);
    }

    /// Ends the thread.
    pub fn close(self) {
        self.stream.into_iter().chain(self.paused_stream).for_each(Stream::close);
    }
}
