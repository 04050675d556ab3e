//! The flags of `purlin run`, and the variables that they stand for.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::NonEmptyStringValueParser;
use purlin_format::caches::CacheSim;
use purlin_format::options::{self, Options, values};

use crate::commands::roofline::Counting;
use crate::failure::Failure;
use crate::launch::environment::{self, variable};

const EXAMPLES: &str = "\
Examples:
  purlin run -- mpirun -n 4 ./app              measure a job on this host
  srun -n 512 purlin run -- ./app              on several hosts; then: purlin report app.purlin
  purlin run --depth 3 -- mpirun -n 4 ./app    tell call sites apart by their callers
  purlin run --trace -q -o big -- srun ./app   keep events, print nothing
  purlin run --heap --io -- ./app              also allocations and file I/O
  purlin run --functions 'solve*' -- ./app     functions of a binary as it is";

/// Measure a command, then print a one-screen summary
///
/// The program keeps standard input and output, and gets the signals sent to purlin. The summary
/// goes to standard error, and purlin exits as the program did. A flag wins over its variable.
#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES, override_usage = "purlin run [OPTIONS] -- <COMMAND>...")]
pub struct Args {
    /// The run directory, or a numbered sibling if it is taken [default: <program>.purlin]
    /// [env: PURLIN_OUTPUT]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub output: Option<PathBuf>,
    /// Record in this directory of each host's own disk, and move the data at exit
    /// [env: PURLIN_SCRATCH]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub scratch: Option<PathBuf>,
    /// No summary, and no analysis: run `purlin analyze` before a rebuild [env: PURLIN_QUIET]
    #[arg(short, long)]
    pub quiet: bool,
    /// Keep events, besides the profile that is always kept [env: PURLIN_TRACE]
    #[arg(long)]
    pub trace: bool,
    /// Frames per MPI call site, up to 32 [default: 1] [env: PURLIN_DEPTH]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(options::MAX_DEPTH)))]
    pub depth: Option<u32>,
    /// Record allocations: totals, peak and leaks by stack [env: PURLIN_HEAP]
    #[arg(long)]
    pub heap: bool,
    /// Record file I/O: bytes and time per file [env: PURLIN_IO]
    #[arg(long)]
    pub io: bool,
    /// Record matching functions of a binary that was not instrumented; repeatable
    /// [env: PURLIN_FUNCTIONS, joined by ;]
    #[arg(long, value_name = "GLOB", value_parser = NonEmptyStringValueParser::new())]
    pub functions: Vec<String>,
    /// Record the loops of those functions too [env: PURLIN_LOOPS]
    #[arg(long)]
    pub loops: bool,
    /// The same, but only to this depth; 1 is the outermost [env: PURLIN_LOOP_DEPTH]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub loop_depth: Option<u32>,
    /// A VampirTrace filter file: which regions to record [env: PURLIN_FILTER]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub filter: Option<PathBuf>,
    /// A VampirTrace group file: which group each region is in [env: PURLIN_GROUPS]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub groups: Option<PathBuf>,
    /// The budget for each process's events, such as 50M; totals stay exact past it
    /// [env: PURLIN_MAX_SIZE]
    #[arg(long, value_name = "SIZE", value_parser = checked(values::size, values::SIZE))]
    pub max_size: Option<String>,
    /// Keep events for these ranks only, such as 0,4-7; implies --trace [env: PURLIN_RANKS]
    #[arg(long, value_name = "LIST", value_parser = checked(values::ranks, values::RANKS))]
    pub ranks: Option<String>,
    /// Keep events between these seconds only, such as 10:12.5; implies --trace
    /// [env: PURLIN_WINDOW]
    #[arg(long, value_name = "FROM:TO", value_parser = checked(values::window, values::WINDOW))]
    pub window: Option<String>,
    /// Time and trace every call, however tiny; fold nothing [env: PURLIN_NO_THROTTLE]
    #[arg(long)]
    pub no_throttle: bool,
    /// Do not sample where the threads spend their CPU time [env: PURLIN_NO_SAMPLE]
    #[arg(long)]
    pub no_sample: bool,
    /// Samples for each second of a thread's CPU time; over 250 needs perf_event_open
    /// [default: about 250] [env: PURLIN_SAMPLE_RATE]
    #[arg(long, value_name = "HZ", conflicts_with = "no_sample")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(options::MAX_SAMPLE_RATE)))]
    pub sample_rate: Option<u32>,
    /// The time source [default: tsc where it can be trusted] [env: PURLIN_CLOCK]
    #[arg(long, value_parser = ["tsc", "monotonic"])]
    pub clock: Option<String>,
    /// The program and its arguments, with or without mpirun before them
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    /// Set by `purlin roofline`.
    #[arg(skip)]
    pub counting: Option<Counting>,
    /// Set by `purlin roofline`.
    #[arg(skip)]
    pub cache_sim: Option<CacheSim>,
    /// Set by `purlin roofline`.
    #[arg(skip)]
    pub caches: Option<String>,
    /// Set by `vtrun`.
    #[arg(skip)]
    pub vampirtrace: bool,
    /// More libraries to preload; set by `vtrun`.
    #[arg(skip)]
    pub preloads: Vec<OsString>,
}

/// Keeps a flag's text, if the runtime will understand it.
pub fn checked<T: 'static>(
    parse: fn(&str) -> Option<T>,
    wanted: &'static str,
) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| parse(text).map(|_| text.to_owned()).ok_or_else(|| format!("it must be {wanted}"))
}

impl Args {
    /// The flags that were given, as the variables that the runtime reads.
    pub(super) fn variables(&self) -> Vec<(&'static str, OsString)> {
        let switch = |is_on: bool| is_on.then(|| "1".into());
        let text = |text: &Option<String>| text.as_ref().map(OsString::from);
        let functions = (!self.functions.is_empty()).then(|| self.functions.join(";"));
        let flags = [
            (options::SCRATCH, self.scratch.clone().map(OsString::from)),
            (options::QUIET, switch(self.quiet)),
            (options::TRACE, switch(self.trace || self.ranks.is_some() || self.window.is_some())),
            (options::ROOFLINE, switch(self.counting.is_some())),
            (options::CACHE_SIM, self.cache_sim.map(|mode| mode.name().into())),
            (options::CACHES, text(&self.caches)),
            (options::NO_THROTTLE, switch(self.no_throttle)),
            (options::NO_SAMPLE, switch(self.no_sample)),
            (options::SAMPLE_RATE, self.sample_rate.map(|rate| rate.to_string().into())),
            (options::DEPTH, self.depth.map(|depth| depth.to_string().into())),
            (options::CLOCK, text(&self.clock)),
            (options::VAMPIRTRACE, switch(self.vampirtrace)),
            (options::HEAP, switch(self.heap)),
            (options::IO, switch(self.io)),
            (options::FUNCTIONS, text(&functions)),
            (options::LOOPS, switch(self.loops || self.loop_depth.is_some())),
            (options::LOOP_DEPTH, self.loop_depth.map(|depth| depth.to_string().into())),
            (options::FILTER, self.filter.clone().map(OsString::from)),
            (options::GROUPS, self.groups.clone().map(OsString::from)),
            (options::MAX_SIZE, text(&self.max_size)),
            (options::RANKS, text(&self.ranks)),
            (options::WINDOW, text(&self.window)),
        ];
        flags.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The flags over the variables, and warnings. A typing error must not cost a job's data,
    /// but under `vtrun` it must not stop a script that used to work.
    pub(super) fn options(&self) -> Result<(Options, Vec<String>), Failure> {
        let flags = self.variables();
        let lookup = |name: &str| match flags.iter().find(|(flag, _)| *flag == name) {
            Some((_, value)) => Some(value.clone().into_vec()),
            None => variable(name),
        };
        let (options, complaints) = Options::read(&lookup);
        if let Some(message) = complaints.first().filter(|_| !self.vampirtrace) {
            return Err(Failure { code: 2, message: message.clone() });
        }
        let defaults = complaints.iter().map(|text| format!("{text}; using the default"));
        Ok((options, defaults.chain(environment::unsupported_variables()).collect()))
    }
}
