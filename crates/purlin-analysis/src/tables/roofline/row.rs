//! A row of the table `roofline`.

use crate::roofs;
use crate::table::row;
use crate::work::Amount;
use std::sync::Arc;

/// The scope of the whole run.
pub const PROGRAM: &str = "program";
/// The scope of one thread.
pub const THREAD: &str = "thread";
/// The scope of one function, over all threads.
pub const FUNCTION: &str = "function";
/// The scope of one loop with those in it, over all threads.
pub const LOOP: &str = "loop";
/// The scope of one of the user's regions with its callees, over all threads.
pub const REGION: &str = "region";

/// The verdict rests on the traffic at each level and on the time.
pub const BY_TIME: &str = "time";
/// The verdict rests on the traffic at each level alone.
pub const BY_TRAFFIC: &str = "traffic";
/// The verdict rests on the intensity at the core.
pub const BY_CORE: &str = "core";

row! {
    /// The program's own work in one scope, and what limits it.
    #[derive(Default)]
    pub struct RooflineRow {
        /// [`PROGRAM`], [`THREAD`], [`FUNCTION`], [`LOOP`] or [`REGION`].
        pub scope: &'static str,
        /// The command, the thread, the symbol, a loop's place, or the region.
        pub name: Arc<str>,
        /// The source file of a function, loop or region.
        pub file: Option<Arc<str>>,
        /// Its first line.
        pub line: Option<u32>,
        /// Floating-point operations.
        pub flops: u128,
        /// Bytes of memory operands.
        pub bytes: u128,
        /// Bytes to and from memory.
        pub dram_bytes: Option<u128>,
        /// FLOPs per byte at the core, without the stack; infinite without such bytes.
        pub intensity: Option<f64>,
        /// FLOPs per byte of `dram_bytes`.
        pub dram_intensity: Option<f64>,
        /// The mean time of the threads that ran it at once; the program's and a region's are
        /// their busiest thread's.
        pub time_s: Option<f64>,
        /// Its FLOPs over that time.
        pub gflops: Option<f64>,
        /// What limits it.
        pub verdict: Option<&'static str>,
        /// Instructions.
        pub instructions: u128,
        /// The part of `bytes` that is on the stack.
        pub stack_bytes: u128,
        /// Its part of the program's FLOPs.
        pub flops_share: Option<f64>,
        /// The precision of most of its FLOPs.
        pub precision: Option<&'static str>,
        /// The vector width of most of its FLOPs.
        pub width: Option<&'static str>,
        /// The intensity at which the roof of its precision meets that of memory.
        pub ridge: Option<f64>,
        /// Whether work is missing from the counts.
        pub partial: bool,
        /// A thread's process.
        pub process: Option<usize>,
        /// A thread's world rank.
        pub rank: Option<u32>,
        /// A thread's number.
        pub thread: Option<usize>,
        /// The executable or library of a function or loop.
        pub module: Option<Arc<str>>,
        /// Instructions in MPI, which the other columns leave out.
        pub mpi_instructions: Option<u128>,
        /// Instructions in the OpenMP runtime, which the other columns leave out.
        pub openmp_instructions: Option<u128>,
        /// The symbol of a function, or of the one that holds a loop.
        pub function: Option<Arc<str>>,
        /// A loop's number in the table `loops`.
        pub loop_id: Option<usize>,
        /// Whether it is one of the functions and loops, none within another, that reports show.
        pub kernel: bool,
        /// [`BY_TIME`], [`BY_TRAFFIC`] or [`BY_CORE`].
        pub judged_by: Option<&'static str>,
        /// The threads, of all ranks, that ran it at once on a host.
        pub threads: usize,
        /// The same on all hosts together.
        pub total_threads: usize,
        /// The roof that binds, or that is nearest.
        pub roof: Option<String>,
        /// The GFLOP/s that it would have at that roof.
        pub roof_gflops: Option<f64>,
        /// The part of that roof which it reaches.
        pub roof_share: Option<f64>,
        /// How many times as fast it would be at that roof.
        pub speedup: Option<f64>,
        /// How many times as fast the widest vectors could make it.
        pub vector_speedup: Option<f64>,
        /// The level of memory whose roof is nearest.
        pub level: Option<&'static str>,
        /// FLOPs per byte at that level.
        pub level_intensity: Option<f64>,
        /// Its CPU time, summed over threads.
        pub cpu_s: Option<f64>,
        /// The uncertainty of `time_s`.
        pub time_error_s: Option<f64>,
        /// Bytes between L1 and L2.
        pub l2_bytes: Option<u128>,
        /// Bytes between L2 and L3.
        pub l3_bytes: Option<u128>,
        /// The uncertainty of `l2_bytes`.
        pub l2_bytes_error: Option<u128>,
        /// The uncertainty of `l3_bytes`.
        pub l3_bytes_error: Option<u128>,
        /// The uncertainty of `dram_bytes`.
        pub dram_bytes_error: Option<u128>,
        /// GB/s of `bytes`.
        pub l1_bw: Option<f64>,
        /// GB/s of `l2_bytes`.
        pub l2_bw: Option<f64>,
        /// GB/s of `l3_bytes`.
        pub l3_bw: Option<f64>,
        /// GB/s of `dram_bytes`.
        pub dram_bw: Option<f64>,
        /// The uncertainty of `l1_bw`.
        pub l1_bw_error: Option<f64>,
        /// The uncertainty of `l2_bw`.
        pub l2_bw_error: Option<f64>,
        /// The uncertainty of `l3_bw`.
        pub l3_bw_error: Option<f64>,
        /// The uncertainty of `dram_bw`.
        pub dram_bw_error: Option<f64>,
    }
}

impl RooflineRow {
    /// A row with what follows from the work and the ridge alone.
    pub fn new(scope: &'static str, name: Arc<str>, amount: &Amount, ridge: Option<f64>) -> Self {
        RooflineRow {
            scope,
            name,
            flops: amount.flops,
            bytes: amount.bytes,
            intensity: amount.intensity(),
            verdict: roofs::verdict(amount, ridge),
            instructions: amount.instructions,
            stack_bytes: amount.stack_bytes,
            precision: amount.precision(),
            width: amount.width(),
            ridge,
            ..RooflineRow::default()
        }
    }

    /// The bytes that the intensity is based on.
    pub fn data_bytes(&self) -> u128 {
        self.bytes.saturating_sub(self.stack_bytes)
    }
}
