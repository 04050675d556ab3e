//! One compared figure, and whether its change is more than noise.

use super::Side;
use crate::table::{Cell, Kind, Number, Value, row};
use std::sync::Arc;

/// How many standard deviations of sampling a change must exceed.
const DEVIATIONS: f64 = 3.0;
/// One run cannot tell how much a figure varies, so a change must exceed this part of it,
const OF_FIGURE: f64 = 0.05;
/// this part of the whole run,
const OF_RUN: f64 = 0.01;
/// and, for a time, a scheduler's slice.
const SLICE_S: f64 = 0.01;

macro_rules! metrics {
    ($($variant:ident $name:literal $doc:literal;)+) => {
        /// What a row measures.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Metric { $(#[doc = $doc] $variant,)+ }

        impl Metric {
            /// Its name in tables and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Metric::$variant => $name,)+ }
            }
        }
    };
}

metrics! {
    Time "time" "Elapsed seconds.";
    CpuTime "cpu_time" "Sampled CPU seconds of the program's own code.";
    MpiTime "mpi_time" "Seconds within MPI calls.";
    Calls "calls" "Calls.";
    Messages "messages" "Point-to-point messages.";
    BytesSent "bytes_sent" "Bytes sent, put, or contributed to collectives.";
    Flops "flops" "Floating-point operations.";
    Instructions "instructions" "Instructions.";
    SystemInstructions "system_instructions" "Instructions of the system's libraries.";
    Allocations "allocations" "Allocated blocks.";
    BytesAllocated "bytes_allocated" "Their bytes.";
    Workers "workers" "Threads that compute.";
    Span "span" "The seconds that efficiencies are about.";
    SpeedUp "speed_up" "A's span over B's.";
    StrongEfficiency "strong_efficiency" "The speed-up over the growth in workers.";
    WeakEfficiency "weak_efficiency" "The same, if the problem grew with the workers.";
    ParallelEfficiency "parallel_efficiency" "Useful time over all time.";
    ComputationScaling "computation_scaling" "A's useful time over B's.";
    GlobalEfficiency "global_efficiency" "Parallel efficiency times computation scaling.";
}

impl Metric {
    /// Whether it is in seconds.
    pub fn is_time(self) -> bool {
        matches!(self, Metric::Time | Metric::CpuTime | Metric::MpiTime | Metric::Span)
    }

    pub(super) fn zero(self) -> Number {
        if self.is_time() { Number::Real(0.0) } else { Number::Integer(0) }
    }
}

impl Cell for Metric {
    const KIND: Kind = Kind::Text;

    fn value(&self) -> Value<'_> {
        Value::Text(self.name())
    }
}

/// What became of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is equal.
    Same,
    /// It differs by no more than its noise.
    Noise,
    /// It differs by more.
    Changed,
    /// Only B has the function, region or site.
    New,
    /// Only A has it.
    Gone,
    /// A run lacks it, has only a part of it, or measured it in another way.
    Incomparable,
}

impl Status {
    /// Whether it is worth telling.
    pub fn is_change(self) -> bool {
        matches!(self, Status::Changed | Status::New | Status::Gone)
    }
}

impl Cell for Status {
    const KIND: Kind = Kind::Text;

    fn value(&self) -> Value<'_> {
        Value::Text(match self {
            Status::Same => "same",
            Status::Noise => "noise",
            Status::Changed => "changed",
            Status::New => "new",
            Status::Gone => "gone",
            Status::Incomparable => "incomparable",
        })
    }
}

row! {
    /// One figure in both runs.
    pub struct DiffRow {
        /// `total`, `scaling`, `function`, `region` or `site`.
        pub scope: &'static str,
        /// What is measured.
        pub metric: Metric,
        /// The function or region; of a site, the caller.
        pub name: Option<Arc<str>>,
        /// A site's MPI function.
        pub call: Option<Arc<str>>,
        /// Its value in A.
        pub a: Option<Number>,
        /// Its value in B.
        pub b: Option<Number>,
        /// `b - a`.
        pub change: Option<Number>,
        /// `change / a`.
        pub relative_change: Option<f64>,
        /// What became of it.
        pub status: Status,
        /// The largest change that would pass for noise.
        pub noise: Option<f64>,
        /// The source file: B's, if B has it.
        pub file: Option<Arc<str>>,
        /// The line in A.
        pub line_a: Option<u32>,
        /// The line in B.
        pub line_b: Option<u32>,
        /// The executable or library, where that is known.
        pub module: Option<Arc<str>>,
        /// A site's functions from the root, as far as both runs kept them.
        pub stack: Option<Arc<str>>,
        /// How many sites or constructs it sums, because they cannot be told apart.
        pub places: Option<usize>,
        /// Of a time, if the workers differ: `a / b`.
        pub strong_efficiency: Option<f64>,
        /// The same for each worker's share.
        pub weak_efficiency: Option<f64>,
        /// The limit of `--fail-over`, in percent.
        pub limit_percent: Option<f64>,
        /// Whether the growth exceeds it.
        pub over_limit: Option<bool>,
    }
}

impl DiffRow {
    pub(super) fn new(
        scope: &'static str,
        metric: Metric,
        [a, b]: [Option<Number>; 2],
        noise: f64,
    ) -> DiffRow {
        let change = a.zip(b).map(|values| match values {
            (Number::Integer(a), Number::Integer(b)) => Number::Integer(b - a),
            (a, b) => Number::Real(b.real() - a.real()),
        });
        let status = match change.map(|change| change.real().abs()) {
            None => Status::Incomparable,
            Some(0.0) => Status::Same,
            Some(size) if size <= noise => Status::Noise,
            Some(_) => Status::Changed,
        };
        let relative_change = change.zip(a).map(|(change, a)| change.real() / a.real());
        DiffRow {
            scope,
            metric,
            name: None,
            call: None,
            a,
            b,
            change,
            relative_change: relative_change.filter(|share| share.is_finite()),
            status,
            noise: change.map(|_| noise),
            file: None,
            line_a: None,
            line_b: None,
            module: None,
            stack: None,
            places: None,
            strong_efficiency: None,
            weak_efficiency: None,
            limit_percent: None,
            over_limit: None,
        }
    }
}

/// The changes that two runs of one program may show.
pub(super) struct Noise {
    /// The time of all workers of the longer run.
    summed_s: f64,
    instructions: f64,
}

impl Noise {
    pub fn of(sides: &[Side; 2]) -> Noise {
        let most = |figure: &dyn Fn(&Side) -> f64| figure(&sides[0]).max(figure(&sides[1]));
        let total = |side: &Side, metric| side.total(metric).map_or(0.0, Number::real);
        Noise {
            summed_s: most(&|side| total(side, Metric::Time) * side.about.workers as f64),
            instructions: most(&|side| total(side, Metric::Instructions)),
        }
    }

    pub fn of_elapsed_time(&self, values: [Option<Number>; 2]) -> f64 {
        own_noise(values).max(SLICE_S)
    }

    /// `variance` is that of sampling, in both runs together.
    pub fn of_summed_time(&self, values: [Option<Number>; 2], variance: f64) -> f64 {
        self.of_elapsed_time(values).max(OF_RUN * self.summed_s).max(DEVIATIONS * variance.sqrt())
    }

    /// For the system's libraries.
    pub fn of_instructions(&self, values: [Option<Number>; 2]) -> f64 {
        own_noise(values).max(OF_RUN * self.instructions)
    }
}

fn own_noise(values: [Option<Number>; 2]) -> f64 {
    OF_FIGURE * values.into_iter().flatten().map(Number::real).fold(0.0, f64::max)
}

pub(super) fn whole(count: impl TryInto<i128>) -> Number {
    Number::Integer(count.try_into().unwrap_or(i128::MAX))
}
