//! The variables through which the command line, or the user, instructs the runtime.

pub mod naming;
mod reader;
pub mod values;
pub mod vampirtrace;

use crate::caches::{CacheSim, Geometry};
use crate::mpip_flags::Flags;
use crate::records::ClockSource;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};
use naming::Naming;
pub use reader::HostPath;
use reader::Reader;
use vampirtrace::Mode;

/// The directory wanted.
pub const OUTPUT: &str = "PURLIN_OUTPUT";
/// A directory on each host's own disk, to record in until the process ends.
pub const SCRATCH: &str = "PURLIN_SCRATCH";
/// For the commands that read a run: whether to trust the hosts' wall clocks.
pub const NO_ALIGN: &str = "PURLIN_NO_ALIGN";
/// Whether to keep events.
pub const TRACE: &str = "PURLIN_TRACE";
/// Whether to keep every poll.
pub const NO_THROTTLE: &str = "PURLIN_NO_THROTTLE";
/// Whether to do without CPU sampling.
pub const NO_SAMPLE: &str = "PURLIN_NO_SAMPLE";
/// Samples for each second of a thread's CPU time.
pub const SAMPLE_RATE: &str = "PURLIN_SAMPLE_RATE";
/// Whether to count instructions, FLOPs and bytes.
pub const ROOFLINE: &str = "PURLIN_ROOFLINE";
/// Which accesses the cache model sees while counting.
pub const CACHE_SIM: &str = "PURLIN_CACHE_SIM";
/// The caches that the model stands for, in place of this machine's.
pub const CACHES: &str = "PURLIN_CACHES";
/// Frames per call site.
pub const DEPTH: &str = "PURLIN_DEPTH";
/// `tsc` or `monotonic`.
pub const CLOCK: &str = "PURLIN_CLOCK";
/// Whether to keep quiet about where the run is.
pub const QUIET: &str = "PURLIN_QUIET";
/// Whether to record allocations.
pub const HEAP: &str = "PURLIN_HEAP";
/// Whether to record file I/O.
pub const IO: &str = "PURLIN_IO";
/// Globs of the functions to record through the translator, joined by `;`.
pub const FUNCTIONS: &str = "PURLIN_FUNCTIONS";
/// Whether to record those functions' loops too.
pub const LOOPS: &str = "PURLIN_LOOPS";
/// The depth of the innermost loops to record. It implies [`LOOPS`].
pub const LOOP_DEPTH: &str = "PURLIN_LOOP_DEPTH";
/// A filter file.
pub const FILTER: &str = "PURLIN_FILTER";
/// A group file.
pub const GROUPS: &str = "PURLIN_GROUPS";
/// The budget for a process's events.
pub const MAX_SIZE: &str = "PURLIN_MAX_SIZE";
/// The ranks whose events are kept.
pub const RANKS: &str = "PURLIN_RANKS";
/// The seconds between which events are kept.
pub const WINDOW: &str = "PURLIN_WINDOW";
/// Whether to stand in for VampirTrace: its defaults hold, and its files are due at the end.
pub const VAMPIRTRACE: &str = "PURLIN_VAMPIRTRACE";
/// mpiP's flags.
pub const MPIP: &str = "MPIP";
/// Internal: a directory that an ancestor has claimed. It holds while [`OUTPUT`] equals it.
pub const RUN: &str = "PURLIN_RUN";
/// Internal: the `purlin` binary.
pub const EXE: &str = "PURLIN_EXE";
/// Internal: set below a launcher, whose helpers stay out of the results.
pub const LAUNCHER: &str = "PURLIN_LAUNCHER";

/// The most frames that a call site can have.
pub const MAX_DEPTH: u32 = 32;

/// The most samples for each second of CPU time.
pub const MAX_SAMPLE_RATE: u32 = 10_000;

/// Looks up an environment variable.
pub trait Environment: Fn(&str) -> Option<Vec<u8>> {}
impl<T: Fn(&str) -> Option<Vec<u8>>> Environment for T {}

/// What to record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Keep events.
    pub trace: bool,
    /// Count instructions, FLOPs and bytes.
    pub counting: bool,
    /// Which accesses the cache model sees; none unless counting.
    pub cache_sim: CacheSim,
    /// The caches that it stands for, if the user chose them.
    pub caches: Option<Geometry>,
    /// Fold polls, and mute tiny functions.
    pub throttle: bool,
    /// Sample each thread's CPU time.
    pub sample: bool,
    /// Samples for each second of CPU time, if the user chose that.
    pub sample_rate: Option<u32>,
    /// Frames per call site.
    pub depth: u32,
    /// The clock, if the user chose one.
    pub clock: Option<ClockSource>,
    /// Say nothing but failures.
    pub quiet: bool,
    /// Start with recording paused.
    pub paused: bool,
    /// Record allocations.
    pub heap: bool,
    /// Put a marker at each allocation and release.
    pub heap_markers: bool,
    /// Record file I/O.
    pub io: bool,
    /// Record `fork`, `exec`, `system`, `wait` and their kin as regions.
    pub exec_regions: bool,
    /// Record MPI calls.
    pub mpi_regions: bool,
    /// Record OpenMP constructs.
    pub openmp_regions: bool,
    /// Keep counter values and markers, also without a trace.
    pub annotations: bool,
    /// Globs of the functions to record through the translator.
    pub functions: Vec<Vec<u8>>,
    /// The depth to which their loops are recorded; 0 for none.
    pub loop_depth: u32,
    /// The filter file's absolute path.
    pub filter: Option<Vec<u8>>,
    /// The group file's absolute path.
    pub groups: Option<Vec<u8>>,
    /// The budget for a process's events, in bytes.
    pub max_size: Option<u64>,
    /// The flush after which a thread keeps no more events. Never 0.
    pub max_flushes: Option<u32>,
    /// The bytes of events that count as one flush.
    pub buffer_size: u64,
    /// The deepest level of the stack that is recorded, the root being 1. Never 0.
    pub max_stack_depth: Option<u32>,
    /// The ranks whose events are kept.
    pub ranks: Option<Vec<RangeInclusive<u32>>>,
    /// When events are kept, in nanoseconds from the run's start. An open end is `u64::MAX`.
    pub window: Option<Range<u64>>,
    /// The `perf_event` counters to read, by PAPI preset or perf name.
    pub metrics: Vec<Vec<u8>>,
    /// The fields of `getrusage` to read, each one of [`vampirtrace::RUSAGE_FIELDS`].
    pub rusage: Vec<Vec<u8>>,
    /// The least time between two readings of `getrusage`.
    pub rusage_interval_ns: u64,
    /// Record which CPU a thread is on.
    pub cpu_id: bool,
    /// Stand in for VampirTrace: see [`VAMPIRTRACE`].
    pub vampirtrace: bool,
    /// Print VampirTrace's flat profile at the job's end.
    pub flat_profile: bool,
    /// Write VampirTrace's trace at the job's end.
    pub unify: bool,
    /// Where the run goes without [`OUTPUT`].
    pub naming: Naming,
    /// See [`SCRATCH`].
    pub scratch: Option<HostPath>,
}

impl Options {
    /// Whether the program runs under the translator.
    pub fn translates(&self) -> bool {
        self.counting || !self.functions.is_empty()
    }

    /// Whether threads get the sampling signal, which also starts the cache model's bursts.
    pub fn ticks(&self) -> bool {
        self.sample || self.cache_sim == CacheSim::Sampled
    }

    /// Whether any of VampirTrace's files is due at the job's end.
    pub fn leaves_files(&self) -> bool {
        self.flat_profile || self.unify
    }

    /// Reads the variables. A bad value gives its default and one of the returned complaints.
    /// Those about `MPIP` are left to [`Flags::parse`]. A `VT_*` variable is not read where its
    /// `PURLIN_*` counterpart is set.
    pub fn read(environment: &impl Environment) -> (Self, Vec<String>) {
        let mpip = environment(MPIP).map(|text| Flags::parse(&text).0);
        let mut reader = Reader::new(environment);
        let depth = reader.value(&[DEPTH], "a number from 0 to 32", |text| {
            text.parse().ok().filter(|&depth| depth <= MAX_DEPTH)
        });
        let vampirtrace = reader.switch(&[VAMPIRTRACE]).unwrap_or(false);
        let mode = reader.value(&["VT_MODE"], Mode::WANTED, Mode::parse);
        let ranks = reader.value(&[RANKS], values::RANKS, values::ranks);
        let window = reader.value(&[WINDOW], values::WINDOW, values::window);
        let picks_events = ranks.is_some() || window.is_some();
        let trace = reader
            .switch(&[TRACE])
            .unwrap_or(picks_events || mode.map_or(vampirtrace, |mode| mode.trace));
        let verbosity = reader.count("VT_VERBOSE");
        let counting = reader.switch(&[ROOFLINE]).unwrap_or(false);
        let cache_sim = reader.value(&[CACHE_SIM], CacheSim::WANTED, CacheSim::parse);
        let functions = reader.list(FUNCTIONS, b";");
        let options = Self {
            trace,
            counting,
            cache_sim: if counting {
                cache_sim.unwrap_or(CacheSim::Sampled)
            } else {
                CacheSim::Off
            },
            caches: reader.value(&[CACHES], Geometry::WANTED, Geometry::parse),
            throttle: reader.switch(&[NO_THROTTLE]) != Some(true),
            sample: reader.switch(&[NO_SAMPLE]) != Some(true),
            sample_rate: reader.value(&[SAMPLE_RATE], "a number from 1 to 10000", |text| {
                text.parse().ok().filter(|rate| (1..=MAX_SAMPLE_RATE).contains(rate))
            }),
            depth: depth.or(mpip.as_ref().and_then(|flags| flags.depth)).unwrap_or(1),
            clock: reader.value(&[CLOCK], "tsc or monotonic", |text| match text {
                "tsc" => Some(ClockSource::Tsc),
                "monotonic" => Some(ClockSource::Monotonic),
                _ => None,
            }),
            quiet: reader.switch(&[QUIET]).unwrap_or(vampirtrace && verbosity == Some(0)),
            paused: mpip.is_some_and(|flags| flags.start_paused),
            heap: reader.switch(&[HEAP, "VT_MEMTRACE"]).unwrap_or(false),
            heap_markers: reader.switch(&["VT_MEMTRACE_MARKER"]).unwrap_or(false),
            io: reader.switch(&[IO, "VT_IOTRACE"]).unwrap_or(false),
            exec_regions: reader.switch(&["VT_EXECTRACE", "VT_LIBCTRACE"]).unwrap_or(true),
            mpi_regions: reader.switch(&["VT_MPITRACE"]).unwrap_or(true),
            openmp_regions: reader.switch(&["VT_OMPTRACE"]).unwrap_or(true),
            annotations: trace || mode.is_none_or(|mode| mode.trace),
            loop_depth: loop_depth(&mut reader, !functions.is_empty()),
            functions,
            filter: reader.path(FILTER, "VT_FILTER_SPEC"),
            groups: reader.path(GROUPS, "VT_GROUPS_SPEC"),
            max_size: reader.value(&[MAX_SIZE], values::SIZE, values::size),
            max_flushes: reader.count("VT_MAX_FLUSHES").filter(|&count| count > 0),
            buffer_size: reader
                .value(&["VT_BUFFER_SIZE"], values::SIZE, values::size)
                .map_or(vampirtrace::BUFFER_SIZE, |size| size.max(vampirtrace::MIN_BUFFER_SIZE)),
            max_stack_depth: reader.count("VT_MAX_STACK_DEPTH").filter(|&depth| depth > 0),
            ranks,
            window,
            metrics: reader.list("VT_METRICS", &vampirtrace::metrics_separators(environment)),
            rusage: reader
                .value(&["VT_RUSAGE"], vampirtrace::RUSAGE_WANTED, vampirtrace::rusage_fields)
                .unwrap_or_default(),
            rusage_interval_ns: u64::from(reader.count("VT_RUSAGE_INTV").unwrap_or(100))
                * 1_000_000,
            cpu_id: reader.switch(&["VT_CPUIDTRACE"]).unwrap_or(false),
            vampirtrace,
            flat_profile: mode.is_some_and(|mode| mode.statistics),
            unify: reader.switch(&["VT_UNIFY"]).unwrap_or(true) && vampirtrace,
            naming: Naming::read(&mut reader),
            scratch: reader.path_on_each_host([SCRATCH, "VT_PFORM_LDIR"]),
        };
        (options, reader.complaints)
    }

    /// The variables that keep the files' paths right in a child that starts somewhere else.
    pub fn paths(&self) -> impl Iterator<Item = (&'static str, &[u8])> {
        [(FILTER, &self.filter), (GROUPS, &self.groups), (naming::FOLDER, &self.naming.folder)]
            .into_iter()
            .filter_map(|(name, path)| Some((name, path.as_deref()?)))
            .chain(self.scratch.iter().map(|path| (SCRATCH, &path.for_children[..])))
    }
}

fn loop_depth(reader: &mut Reader<impl Environment>, has_functions: bool) -> u32 {
    let depth = reader.value(&[LOOP_DEPTH], "a number from 1", |text| {
        text.parse().ok().filter(|&depth| depth > 0)
    });
    let is_wanted = reader.switch(&[LOOPS]).unwrap_or(depth.is_some());
    if is_wanted && !has_functions {
        let complaint = "--loops (PURLIN_LOOPS) needs --functions (PURLIN_FUNCTIONS) to say whose \
                         loops to record, such as '*'";
        reader.complaints.push(complaint.into());
    }
    if is_wanted && has_functions { depth.unwrap_or(u32::MAX) } else { 0 }
}
