//! The process's part of the run: its directory, its live file, and what all threads share.

use super::budget::Budget;
use super::clock::Clock;
use super::control::{self, Control};
use super::facts;
use super::modules::Modules;
use super::phases::Phases;
use super::scratch::Files;
use super::screen::Screen;
use crate::guest::hash::{Map, hash_of, map};
use crate::guest::lock::{Lock, Locked, Once, Undisturbed};
use crate::guest::message::{describe, printable, say};
use crate::guest::{BlockSignals, allocator, environment};
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use purlin_format::annotations::CounterId;
use purlin_format::job::Launched;
use purlin_format::live::{self, Ending};
use purlin_format::options::{self, Options};
use purlin_format::records::{ClockReading, GroupFile, Note, Record, RegionId, Thread, ThreadId};
use purlin_format::system::Task;
use purlin_format::write::{Cell, EventBuffer, EventFile, Header, LiveFile, ThreadState, Words};
use purlin_format::{Errno, system};

/// Clock readings are taken at doubling ages, and then this often, in ticks: a second or less.
const MAX_PULSE_TICKS: u64 = 1 << 30;
/// They are kept at doubling ages, and then this often, in nanoseconds.
const MAX_READING_GAP: u64 = 60_000_000_000;
/// From this age on, in nanoseconds, each reading that is kept also has the process looked at.
const FIRST_LOOK_AROUND: u64 = 200_000_000;

/// The bytes of addresses that it takes to start recording, with some to spare.
const LEAST_ROOM: usize = 8 << 20;

/// `None` inside: this process tried to start recording, and could not.
static PROCESS: Once<Option<Process>> = Once::new();
static STARTING: Lock<()> = Lock::new(());

/// A process that records.
pub struct Process {
    pub directory: Vec<u8>,
    pub options: Options,
    pub launched: Option<Launched>,
    pub clock: Clock,
    pub phases: Phases,
    /// Whether other hosts get its files only when it ends.
    pub is_in_scratch: bool,
    /// The thread that moves them as it ends the process, or 0.
    pub(super) mover: AtomicU32,
    pid: u32,
    /// The kernel's start time of the process.
    started: u64,
    pub(super) header: Header,
    pub(super) events: EventFile,
    pub(super) budget: Budget,
    pub(super) screen: &'static Screen,
    first_reading: ClockReading,
    /// The world rank plus one, or 0.
    rank: AtomicU32,
    pub(super) stopped: AtomicBool,
    pub(super) trace_stopped: AtomicBool,
    /// A copy, for signal handlers, of what the control says.
    pub(super) is_paused: AtomicBool,
    /// The error with which a signal handler has failed to write, or 0.
    pub(super) late_failure: AtomicI32,
    shared: Lock<Shared>,
}

/// What threads change under the process's lock, off the hot path.
pub(super) struct Shared {
    pub live: LiveFile,
    pub control: Control,
    pub modules: Modules,
    /// The buffers of threads that have ended.
    pub idle_buffers: Vec<EventBuffer>,
    threads: u32,
    announced: Map<u32, (ThreadId, ThreadState)>,
    pub nodes: u32,
    /// The nodes that are MPI sites.
    pub sites: u32,
    pub buffers: u32,
    /// By a hash of what makes a region.
    pub regions: Map<u64, RegionId>,
    pub counters: Map<CounterId, ()>,
    /// The hashes of the notes' texts.
    noted: Vec<u64>,
    last_kept: u64,
    next_pulse: u64,
}

fn scale(value: u64, times: u64, by: u64) -> u64 {
    (u128::from(value) * u128::from(times) / u128::from(by.max(1))) as u64
}

/// What a thread's creator knows of it: the fields of its [`Thread`] record.
#[derive(Clone, Copy)]
pub struct Birth {
    pub number: u64,
    pub started: u64,
}

/// The directory that an ancestor claimed, unless the user has since asked for another.
pub fn joined_directory() -> Option<Vec<u8>> {
    let run = environment::get(options::RUN).filter(|run| !run.is_empty())?;
    environment::get(options::OUTPUT).is_none_or(|output| output == run).then_some(run)
}

impl Process {
    /// The process, if it has started recording.
    #[inline(always)]
    pub fn running() -> Option<&'static Self> {
        PROCESS.get()?.as_ref()
    }

    /// The process. The first call starts recording; after a failure, all give `None`.
    pub fn start() -> Option<&'static Self> {
        if PROCESS.get().is_none() && !STARTING.is_held_here() {
            let _starting = STARTING.lock();
            if PROCESS.get().is_none() {
                PROCESS.set(Self::begin(None));
            }
        }
        Self::running()
    }

    /// Starts recording in a forked child that has left this process. It stays in the run,
    /// whatever the program has done to the environment.
    pub fn start_child(&self) -> Option<&'static Self> {
        PROCESS.set(Self::begin(Some(self))).as_ref()
    }

    fn begin(parent: Option<&Self>) -> Option<Self> {
        // A set-user-id program must not write where its caller's environment says.
        // SAFETY: it has no preconditions.
        if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
            return None;
        }
        if parent.is_none() && !allocator::has_room(LEAST_ROOM) {
            say("too little memory is left under `ulimit -v`. The program runs unmeasured");
            return None;
        }
        let (options, complaints) = match parent {
            Some(parent) => (parent.options.clone(), Vec::new()),
            None => super::place::read_options(),
        };
        // Enough for the largest table, the translator's or the recorder's, to double once more.
        allocator::keep_reserve(if options.translates() { 32 << 20 } else { 4 << 20 });
        let clock = options.clock.map_or_else(Clock::trusted, Clock);
        let first_reading = clock.reading();
        let launched = Launched::detect(&environment::get);
        let refuse = |path: &[u8], error| {
            say(format_args!(
                "cannot record in {}: {}. The program runs unmeasured; set {} to a writable directory",
                printable(path),
                describe(error),
                options::OUTPUT,
            ));
        };

        let inherited = parent.map(|parent| parent.directory.clone());
        let directory = inherited.or_else(joined_directory).or_else(|| {
            let claimed = super::place::claim(&options, launched.as_ref(), &complaints);
            claimed.inspect_err(|(wanted, error)| refuse(wanted, *error)).ok()
        })?;
        let mut image = facts::image(&options, &directory, clock, launched.as_ref());
        if let Some(parent) = parent {
            // It may have ended already, and the kernel then names another.
            (image.parent_pid, image.parent_started) = (parent.pid, parent.started);
        }
        let created = Files::create(&directory, &options, &image);
        let Files { live, events, are_in_scratch, complaint } =
            created.inspect_err(|&error| refuse(&directory, error)).ok()?;

        let header = live.header();
        let shared = Shared {
            live,
            control: Control::new(header, options.paused.then_some(first_reading.ticks)),
            modules: Modules::default(),
            idle_buffers: Vec::new(),
            threads: 0,
            announced: map(),
            nodes: 0,
            sites: 0,
            buffers: 0,
            regions: map(),
            counters: map(),
            noted: Vec::new(),
            last_kept: first_reading.monotonic,
            next_pulse: 0,
        };
        let mut unusable = Vec::from_iter(complaint);
        let screen = parent.map_or_else(|| Screen::read(&options, &mut unusable), |it| it.screen);
        let rank = parent.and_then(Self::rank).or(launched.as_ref().map(|launched| launched.rank));
        let process = Self {
            budget: Budget::new(&options, &directory, first_reading),
            phases: Phases::new(options.counting),
            is_in_scratch: are_in_scratch,
            mover: AtomicU32::new(0),
            screen,
            first_reading,
            rank: AtomicU32::new(rank.map_or(0, |rank| rank.wrapping_add(1))),
            is_paused: AtomicBool::new(options.paused),
            late_failure: AtomicI32::new(0),
            directory,
            options,
            launched,
            clock,
            pid: image.pid,
            started: image.started,
            header,
            events,
            stopped: AtomicBool::new(false),
            trace_stopped: AtomicBool::new(false),
            shared: Lock::new(shared),
        };
        process.append(&first_reading);
        process.pulse(u64::MAX);
        process.record_affinity();
        process.note_limits();
        if let Some(text) = &screen.group_file {
            process.append(&GroupFile { text: text.into() });
        }
        let speaks = process.launched.as_ref().is_none_or(|launched| launched.rank == 0);
        for text in &unusable {
            if process.note("option", text) && speaks && joined_directory().is_none() {
                say(text);
            }
        }
        for text in &complaints {
            process.append(&Note { kind: b"option".into(), text: text.as_bytes().into() });
        }
        Some(process)
    }

    pub(super) fn lock(&self) -> Undisturbed<'_, Shared> {
        self.shared.lock_undisturbed()
    }

    pub(super) fn try_lock(&self) -> Option<Locked<'_, Shared>> {
        self.shared.try_lock()
    }

    /// Whether a signal handler has interrupted this thread's use of what the threads share.
    #[inline(always)]
    pub fn is_locked_here(&self) -> bool {
        self.shared.is_held_here()
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// Writes to the live file. If that fails, all recording stops.
    pub(super) fn write<T>(
        &self,
        write: impl FnOnce(&mut Shared) -> Result<T, Errno>,
    ) -> Option<T> {
        if self.stopped.load(Relaxed) {
            return None;
        }
        // Counting stops by itself, and must still be able to say so.
        let starved = allocator::is_running_out() && !self.options.counting;
        let result = if starved { Err(Errno::NOMEM) } else { write(&mut self.lock()) };
        result.inspect_err(|&error| self.stop(error)).ok()
    }

    fn stop(&self, error: Errno) {
        if !self.stopped.swap(true, Relaxed) {
            self.header.set_profile_failure(error, self.clock.now());
            control::changed();
            let directory = printable(&self.directory);
            say(format_args!(
                "recording in {directory} has stopped: {}. The program goes on",
                describe(error)
            ));
        }
    }

    /// Says whether it was still going.
    pub(super) fn stop_trace_quietly(&self, error: Errno) -> bool {
        let was_going = !self.trace_stopped.swap(true, Relaxed);
        if was_going {
            self.header.set_trace_failure(error, self.clock.now());
            control::changed();
        }
        was_going
    }

    pub(super) fn stop_trace(&self, error: Errno) {
        if self.stop_trace_quietly(error) {
            let directory = printable(&self.directory);
            say(format_args!(
                "the trace in {directory} has stopped: {}. The profile goes on",
                describe(error)
            ));
        }
    }

    /// Appends a record that has no changing words.
    pub fn append(&self, record: &impl Record) {
        self.try_append(record);
    }

    /// The same, with `None` if recording has failed.
    pub fn try_append(&self, record: &impl Record) -> Option<()> {
        self.write(|shared| shared.live.append(record, 0)).map(drop)
    }

    /// Appends a record, and gives its changing words.
    pub fn append_words(&self, record: &impl Record, count: usize) -> Option<Words> {
        self.write(|shared| shared.live.append(record, count))
    }

    /// Appends a record whose changing part is one cell.
    pub fn append_cell<const N: usize>(&self, record: &impl Record) -> Option<Cell<N>> {
        self.write(|shared| shared.live.append_cell(record))
    }

    /// Appends a record whose changing part is mapped at `pages`.
    ///
    /// # Safety
    /// They must be the caller's own.
    pub unsafe fn append_pages(&self, record: &impl Record, pages: Range<usize>) -> Option<()> {
        // SAFETY: the caller vouches for it.
        self.write(|shared| unsafe { shared.live.append_pages(record, pages.start, pages.len()) })
    }

    /// Records the calling thread, unless it has been announced.
    pub(super) fn thread(&self, birth: Option<Birth>) -> Option<(ThreadId, ThreadState)> {
        let tid = system::tid();
        if let Some(&announced) = self.lock().announced.get(&tid) {
            return Some(announced);
        }
        let from_kernel = || Task::of("thread-self").unwrap_or_default().started;
        let started = birth.map_or_else(from_kernel, |birth| birth.started);
        let created = birth.map_or(0, |birth| birth.number);
        let (id, words) = self.write(|shared| {
            shared.threads += 1;
            let id = ThreadId(shared.threads);
            Ok((
                id,
                shared.live.append(&Thread { id, tid, started, created }, live::thread::WORDS)?,
            ))
        })?;
        Some((id, ThreadState::new(words)?))
    }

    /// Records the calling thread before it has a recorder. Also gives the kernel's id for it.
    pub fn announce_thread(&self) -> Option<(ThreadId, u32)> {
        let thread = self.thread(None)?;
        self.lock().announced.insert(system::tid(), thread);
        Some((thread.0, system::tid()))
    }

    /// Says that an announced thread has ended, so that its id may be reused.
    pub fn forget_thread(&self, tid: u32) {
        self.lock().announced.remove(&tid);
    }

    pub fn record_affinity(&self) {
        self.append(&facts::affinity());
    }

    /// Records a reason to doubt the data, once. Says whether it was the first time.
    pub fn note(&self, kind: &'static str, text: &str) -> bool {
        let written = self.write(|shared| {
            let new = !shared.noted.contains(&hash_of(text));
            if new {
                shared.noted.push(hash_of(text));
                shared.live.append(
                    &Note { kind: kind.as_bytes().into(), text: text.as_bytes().into() },
                    0,
                )?;
            }
            Ok(new)
        });
        written == Some(true)
    }

    /// The same, and says it on standard error.
    pub fn warn(&self, kind: &'static str, text: &str) {
        if self.note(kind, text) {
            say(text);
        }
    }

    /// The world rank: the launcher's word for it, until MPI has started.
    pub fn rank(&self) -> Option<u32> {
        self.rank.load(Relaxed).checked_sub(1)
    }

    pub fn set_rank(&self, rank: u32) {
        self.rank.store(rank.wrapping_add(1), Relaxed);
        control::changed();
    }

    /// A duration, by the clock's rate so far.
    pub fn nanoseconds(&self, ticks: u64) -> u64 {
        let (first, now) = (self.first_reading, self.clock.reading());
        scale(ticks, now.monotonic - first.monotonic, now.ticks.saturating_sub(first.ticks))
    }

    /// The ticks at a monotonic time before `now`, and not before the process's start.
    pub(super) fn ticks_before(&self, now: ClockReading, monotonic: u64) -> u64 {
        let first = self.first_reading;
        let (ticks, age) = (now.ticks.saturating_sub(first.ticks), now.monotonic - first.monotonic);
        first.ticks + scale(monotonic.saturating_sub(first.monotonic), ticks, age)
    }

    /// Reads the clocks and the peak memory if that is due at `now`, and says when it next is.
    /// It never waits, so a signal handler may end the process through it.
    #[cold]
    pub fn pulse(&self, now: u64) -> u64 {
        let _signals = BlockSignals::new();
        let Some(mut shared) = self.shared.try_lock() else { return now };
        let mut is_due = false;
        if now >= shared.next_pulse {
            let (reading, first) = (self.clock.reading(), self.first_reading);
            self.header.set_pulse(reading, facts::peak_resident_bytes().unwrap_or(0));
            shared.next_pulse =
                reading.ticks + reading.ticks.saturating_sub(first.ticks).min(MAX_PULSE_TICKS);
            let gap = (shared.last_kept - first.monotonic).min(MAX_READING_GAP);
            if reading.monotonic > shared.last_kept + gap {
                shared.last_kept = reading.monotonic;
                // The newest reading is in the header, so losing this one costs nothing.
                _ = shared.live.append(&reading, 0);
                is_due = reading.monotonic - first.monotonic > FIRST_LOOK_AROUND;
            }
        }
        let next_pulse = shared.next_pulse;
        drop(shared);
        if is_due {
            self.look_around();
        }
        next_pulse
    }

    /// The part of a pulse that a signal handler may do: a killed process then ends no earlier.
    pub fn show_life(&self) {
        if let Some(_only_writer) = self.shared.try_lock() {
            self.header.set_pulse(self.clock.reading(), 0);
        }
    }

    /// Notes what only the kernel knows: at the exit, and now and then in case none comes.
    fn look_around(&self) {
        if !self.is_locked_here() {
            facts::system_io().inspect(|counts| self.append(counts));
            self.note_mapped_gpus();
        }
    }

    /// Makes the live file visible to other hosts.
    pub fn sync(&self) {
        if !self.is_in_scratch {
            self.lock().live.sync();
        }
    }

    /// Whether this is the process that started recording, and no child that shares or copied
    /// its memory without the C library's `fork`.
    pub fn is_this_one(&self) -> bool {
        self.pid == system::pid()
    }

    pub fn record_exit(&self, status: i32) {
        self.pulse(u64::MAX);
        self.look_around();
        self.header.set_ending(Ending::Exit(status as u8));
    }

    /// Leaves the parent's files. The child gets its own from [`Self::start_child`], or else at
    /// its first recorded call.
    ///
    /// # Safety
    /// Only for the one thread of a forked child.
    pub unsafe fn after_fork() {
        if let Some(parent) = Self::running() {
            parent.stopped.store(true, Relaxed);
            parent.trace_stopped.store(true, Relaxed);
            // SAFETY: no other thread runs, and this reads only the list of mappings.
            unsafe { parent.shared.seize() }.live.detach();
            PROCESS.forget();
        }
        // SAFETY: no other thread runs.
        drop(unsafe { STARTING.seize() });
    }
}
