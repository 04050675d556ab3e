//! The variables through which the command line, or the user, instructs the runtime.

use crate::mpip_flags::Flags;
use crate::records::ClockSource;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, str};

/// The directory wanted.
pub const OUTPUT: &str = "PURLIN_OUTPUT";
/// Whether to keep events.
pub const TRACE: &str = "PURLIN_TRACE";
/// Whether to keep every poll.
pub const NO_THROTTLE: &str = "PURLIN_NO_THROTTLE";
/// Whether to count instructions, FLOPs and bytes.
pub const ROOFLINE: &str = "PURLIN_ROOFLINE";
/// Frames per call site.
pub const DEPTH: &str = "PURLIN_DEPTH";
/// `tsc` or `monotonic`.
pub const CLOCK: &str = "PURLIN_CLOCK";
/// Whether to keep quiet about where the run is.
pub const QUIET: &str = "PURLIN_QUIET";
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
    /// Fold polls.
    pub throttle: bool,
    /// Frames per call site.
    pub depth: u32,
    /// The clock, if the user chose one.
    pub clock: Option<ClockSource>,
    /// Say nothing but failures.
    pub quiet: bool,
    /// Start with recording paused.
    pub paused: bool,
}

impl Options {
    /// Reads the variables. A bad value gives its default and one of the returned complaints.
    /// Those about `MPIP` are left to [`Flags::parse`].
    pub fn read(environment: &impl Environment) -> (Self, Vec<String>) {
        let mpip = environment(MPIP).map(|text| Flags::parse(&text).0);
        let mut reader = Reader { environment, complaints: Vec::new() };
        let depth = reader.value(DEPTH, "a number from 0 to 32", |text| {
            text.parse().ok().filter(|&depth| depth <= MAX_DEPTH)
        });
        let options = Self {
            trace: reader.switch(TRACE),
            counting: reader.switch(ROOFLINE),
            throttle: !reader.switch(NO_THROTTLE),
            depth: depth.or(mpip.as_ref().and_then(|flags| flags.depth)).unwrap_or(1),
            clock: reader.value(CLOCK, "tsc or monotonic", |text| match text {
                "tsc" => Some(ClockSource::Tsc),
                "monotonic" => Some(ClockSource::Monotonic),
                _ => None,
            }),
            quiet: reader.switch(QUIET),
            paused: mpip.is_some_and(|flags| flags.start_paused),
        };
        (options, reader.complaints)
    }
}

struct Reader<'a, E> {
    environment: &'a E,
    complaints: Vec<String>,
}

impl<E: Environment> Reader<'_, E> {
    fn value<T>(&mut self, name: &str, wanted: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
        let bytes = (self.environment)(name)?;
        let text = bytes.trim_ascii().to_ascii_lowercase();
        let value = str::from_utf8(&text).ok().and_then(parse);
        if value.is_none() && !text.is_empty() {
            self.complaints
                .push(format!("{name} must be {wanted}, not \"{}\"", bytes.escape_ascii()));
        }
        value
    }

    fn switch(&mut self, name: &str) -> bool {
        let parse = |text: &str| match text {
            "1" | "yes" | "true" | "on" => Some(true),
            "0" | "no" | "false" | "off" => Some(false),
            _ => None,
        };
        self.value(name, "1 or 0", parse).unwrap_or(false)
    }
}
