//! One thread's recorder: its state, and what changes it from outside.

use super::clock::Clock;
use super::control;
use super::lock_sites::LockSites;
use super::metrics::Metrics;
use super::phases::Marker;
use super::process::{Birth, Process};
use super::sites::Sites;
use super::stream::Stream;
use super::switches::RewindMark;
use super::tree::{Link, Tree};
use super::unwind;
use crate::guest::BlockSignals;
use crate::guest::hash::Map;
use alloc::boxed::Box;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::annotations::CounterId;
use purlin_format::event::{Gap, GapReason, Payload};
use purlin_format::records::{RegionId, ThreadId};
use purlin_format::threads::Worker;
use purlin_format::write::ThreadState;

/// Its hot paths take no lock, allocate nothing and make no system call.
pub struct Recorder {
    pub process: &'static Process,
    pub(super) clock: Clock,
    pub(super) id: ThreadId,
    pub(super) state: ThreadState,
    pub(super) started: u64,
    pub(super) generation: u32,
    unloads: u32,
    epoch: u32,
    paused: bool,
    /// Whether calls count: false during a pause, and while the thread is switched off.
    pub(super) counting: bool,
    /// Whether calls have events now.
    pub(super) tracing: bool,
    /// Whether timed frames have events.
    pub(super) traces_frames: bool,
    /// Sends each timed frame's leave through `close`.
    pub(super) attentive: bool,
    /// When the clocks or the window next need a look.
    pub(super) next_check: u64,
    pub(super) tree: Tree,

    pub(super) stream: Option<Stream>,
    pub(super) in_window: bool,
    pub(super) events_ended: bool,
    pub(super) flushes: u32,
    pub(super) counters: Map<CounterId, ()>,
    /// The calls so far of regions with a limit, by region and rule.
    pub(super) limited_calls: Map<(RegionId, usize), u64>,
    pub(super) metrics: Option<Box<Metrics>>,

    pub(super) off: bool,
    pub(super) was_off: bool,
    /// The open region `tracing off`.
    pub(super) gap: Option<Link>,
    pub(super) rewind_mark: Option<RewindMark>,

    pub(super) sites: Sites,
    /// Whether each MPI call must be judged first.
    pub(super) screens_sites: bool,
    pub(super) site_is_hidden: bool,
    pub(super) lock_sites: Option<Box<LockSites>>,
    pub(super) marker: Option<Box<Marker>>,
}

impl Recorder {
    /// Registers the calling thread.
    pub fn new(process: &'static Process, birth: Option<Birth>) -> Option<Self> {
        let (id, state) = process.thread(birth)?;
        Some(Self {
            process,
            clock: process.clock,
            id,
            state,
            started: process.clock.now(),
            generation: control::generation().wrapping_sub(1),
            unloads: control::unloads(),
            epoch: 0,
            paused: false,
            counting: false,
            tracing: false,
            traces_frames: false,
            attentive: false,
            next_check: 0,
            tree: Tree::new(unwind::own_stack())?,
            stream: None,
            in_window: process.options.window.is_none(),
            events_ended: false,
            flushes: 0,
            counters: Map::default(),
            limited_calls: Map::default(),
            metrics: Metrics::new(process),
            off: false,
            was_off: false,
            gap: None,
            rewind_mark: None,
            sites: Sites::new(process, id),
            screens_sites: process.screens() || process.options.window.is_some(),
            site_is_hidden: false,
            lock_sites: None,
            marker: None,
        })
    }

    /// Catches up with what other threads have changed. `None` if recording has stopped.
    #[inline(always)]
    pub fn catch_up(&mut self) -> Option<u32> {
        if self.generation != control::generation() {
            self.refresh()?;
        }
        Some(self.generation)
    }

    #[cold]
    fn refresh(&mut self) -> Option<()> {
        let (process, generation) = (self.process, control::generation());
        if process.stopped.load(Relaxed) {
            return None;
        }
        let _signals = BlockSignals::new();
        self.generation = generation;
        let (epoch, paused_since) = {
            let control = &process.lock().control;
            (control.epoch, control.paused_since)
        };
        if core::mem::replace(&mut self.epoch, epoch) != epoch {
            self.sites.forget_totals();
        }
        let unloads = control::unloads();
        if core::mem::replace(&mut self.unloads, unloads) != unloads {
            self.sites.forget_addresses();
            self.tree.forget_addresses();
            self.lock_sites = None;
        }
        if process.trace_stopped.load(Relaxed) {
            self.drop_stream();
        } else if process.options.trace {
            self.start_events(self.now());
        }
        if let (false, Some(since)) = (self.paused, paused_since)
            && let Some(stream) = self.frames_stream()
        {
            stream.push(since, &Gap { reason: GapReason::Paused });
        }
        self.paused = paused_since.is_some() || process.is_switched_off();
        self.update_counting();
        self.sample_first();
        Some(())
    }

    pub(super) fn update_counting(&mut self) {
        let counting = !self.paused && !self.off;
        if core::mem::replace(&mut self.counting, counting) != counting {
            self.tree.forget_recent();
        }
        self.attentive = self.off || self.metrics.is_some();
        self.sites.set_epoch(counting.then_some(self.epoch));
        self.update_tracing();
    }

    pub(super) fn update_tracing(&mut self) {
        self.traces_frames = self.process.options.trace && self.stream.is_some();
        self.tracing = self.traces_frames && self.counting && !self.site_is_hidden;
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.clock.now()
    }

    /// False during a pause, and while the thread is switched off.
    #[inline(always)]
    pub fn is_counting(&self) -> bool {
        self.counting
    }

    /// Whether a trace is being kept now.
    #[inline(always)]
    pub fn is_tracing(&self) -> bool {
        self.tracing
    }

    /// The stream, if calls have events now.
    #[inline(always)]
    pub(super) fn trace(&mut self) -> Option<&mut Stream> {
        if self.tracing { self.room() } else { None }
    }

    /// Adds an event, if a trace is being kept now.
    #[inline(always)]
    pub fn event(&mut self, time: u64, event: &impl Payload) {
        if let Some(stream) = self.trace() {
            stream.push(time, event);
        }
    }

    /// The changing words of a new [`Worker`] record.
    pub fn worker_words(&self) -> Option<&'static [AtomicU64; Worker::WORDS]> {
        let record = Worker { thread: self.id };
        self.process.write(|shared| shared.live.append(&record, Worker::WORDS))?.first_chunk()
    }

    pub fn thread(&self) -> ThreadId {
        self.id
    }

    pub fn own_stack(&self) -> core::ops::Range<usize> {
        self.tree.own_stack.clone()
    }

    /// After a signal handler has jumped out of the recorder: mends what may be half done.
    #[cold]
    pub fn recover(&mut self) {
        let now = self.now();
        for frame in self.tree.top.get().outwards().filter(|frame| frame.timed.get()) {
            if !frame.words.get().is_running() {
                frame.words.get().resume(now);
            }
        }
        self.restate_frames(now);
    }

    /// Writes the newest events out, which gives them a checksum.
    pub fn flush(&mut self) {
        self.next_chunk();
    }

    /// Closes every open frame.
    pub fn close_all(&mut self) {
        self.abandon_call();
        let now = self.now();
        self.set_off(false);
        self.go_home(now);
        self.close_within(self.tree.home, now);
    }

    /// Ends the thread.
    pub fn finish(&mut self) {
        if self.catch_up().is_some() {
            self.close_all();
            self.update_counters();
        }
        self.end_events(None);
    }
}
