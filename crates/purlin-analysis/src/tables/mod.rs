//! One module per table. Each has a row type and a function `rows`.

pub mod calltree;
pub mod clocks;
pub mod counters;
pub mod critical_path;
pub mod efficiency;
pub mod events;
pub mod findings;
pub mod heap;
pub mod heap_totals;
pub mod hotspot_functions;
pub mod hotspot_lines;
pub mod hotspots;
pub mod io;
pub mod jobs;
pub mod loops;
pub mod markers;
pub mod message_sizes;
pub mod messages;
pub mod mpi_calls;
pub mod mpi_ranks;
pub mod mpi_site_totals;
pub mod mpi_sites;
pub mod pending;
pub mod processes;
pub mod region_totals;
pub mod regions;
pub mod roofline;
pub mod roofs;
pub mod time_split;
pub mod traces;
pub mod waits;
pub mod warnings;
pub mod work;

use crate::Analysis;
use crate::table::Table;

/// A table as users know it.
pub struct Listing {
    /// Its name on the command line.
    pub name: &'static str,
    /// What one row stands for.
    pub row: &'static str,
    /// What to tell a user who finds it empty.
    pub when_empty: &'static str,
    /// Computes it.
    pub build: fn(&Analysis) -> Box<dyn Table + '_>,
}

const NO_PROCESS: &str = "no process was recorded";
const NO_MPI: &str = "no MPI call was recorded";
const NO_REGIONS: &str = "no region was entered; name functions with `purlin run --functions GLOB`, \
    or compile with -finstrument-functions";
const NO_HEAP: &str = "allocations are recorded only by `purlin run --heap`; see also `warnings`";
const NO_SAMPLES: &str = "no CPU sample was taken: the program computed for only a moment, or ran \
    with --no-sample; see also `warnings`";
const NO_WORK: &str = "work is counted only by `purlin roofline`";

macro_rules! listings {
    ($($name:literal, $module:ident, $row:literal, $when_empty:expr;)+) => {
        &[$(Listing {
            name: $name,
            row: $row,
            when_empty: $when_empty,
            build: |analysis| Box::new($module::rows(analysis)),
        },)+]
    };
}

/// Every table.
pub const ALL: &[Listing] = listings! {
    "findings", findings, "finding, best first", "nothing was found that would save much time; for a job that hangs, see `purlin status`";
    "jobs", jobs, "job", NO_PROCESS;
    "processes", processes, "process image", NO_PROCESS;
    "hotspots", hotspots, "thread and sampled line", NO_SAMPLES;
    "hotspot-functions", hotspot_functions, "job and sampled function", NO_SAMPLES;
    "hotspot-lines", hotspot_lines, "job and sampled line of the program", NO_SAMPLES;
    "regions", regions, "thread and region", NO_REGIONS;
    "region-totals", region_totals, "region, over all threads", NO_REGIONS;
    "calltree", calltree, "thread and call path", NO_REGIONS;
    "mpi-ranks", mpi_ranks, "rank", NO_MPI;
    "mpi-sites", mpi_sites, "rank and call site", NO_MPI;
    "mpi-site-totals", mpi_site_totals, "call site, over all ranks", NO_MPI;
    "mpi-calls", mpi_calls, "MPI function, over all ranks", NO_MPI;
    "messages", messages, "sender and receiver", "no point-to-point message was recorded";
    "message-sizes", message_sizes, "kind and size of sending calls", "no MPI call has sent anything";
    "time-split", time_split, "process", NO_PROCESS;
    "waits", waits, "kind of wait, thread, call site and cause",
        "waits are found only in the events of `purlin run --trace`, where ranks or threads meet";
    "critical-path", critical_path, "thread and function on the critical path",
        "it is found only in the events of `purlin run --trace`, where ranks or threads meet";
    "efficiency", efficiency, "metric",
        "efficiencies need MPI or OpenMP, and all ranks and calls recorded; `purlin report` says more";
    "pending", pending, "MPI call that has not returned", "every MPI call has returned";
    "counters", counters, "value of a counter",
        "no counter has a value; set VT_RUSAGE or VT_METRICS, use --heap with --trace, or call \
        VT_COUNT_DEF in a program built with -DVTRACE";
    "markers", markers, "marker or comment",
        "no marker was set; call VT_MARKER or VT_COMMENT in a program built with -DVTRACE";
    "heap", heap, "process and allocating stack", NO_HEAP;
    "heap-totals", heap_totals, "process", NO_HEAP;
    "io", io, "process and file", "file I/O is recorded only by `purlin run --io`";
    "traces", traces, "traced process", "events are kept only by `purlin run --trace`";
    "clocks", clocks, "host", "the run was on one host, whose processes share a clock";
    "events", events, "event of the trace",
        "events are kept only by `purlin run --trace`, and only of recorded calls";
    "work", work, "thread and function", NO_WORK;
    "loops", loops, "thread and loop", "loops are found only by `purlin roofline`";
    "roofline", roofline, "program, thread, function, loop or region", NO_WORK;
    "roofs", roofs, "roof and number of threads",
        "a run of `purlin roofline` has them after `purlin machine` on its CPU model";
    "warnings", warnings, "reason to doubt the data", "there is no reason to doubt the data";
};
