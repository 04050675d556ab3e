//! The table `work`.

use crate::Analysis;
use crate::job::rank_of;
use crate::table::row;
use crate::work::{breakdown, is_partial};
use std::cmp::Reverse;
use std::sync::Arc;

row! {
    /// What one thread did in one function, its callees left out.
    pub struct WorkRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The executable or library.
        pub module: Option<Arc<str>>,
        /// The symbol.
        pub function: Arc<str>,
        /// Instructions.
        pub instructions: u128,
        /// Floating-point operations.
        pub flops: u128,
        /// Bytes of memory operands.
        pub bytes: u128,
        /// Those of them on the stack.
        pub stack_bytes: u128,
        /// FLOPs in half precision.
        pub flops_fp16: u128,
        /// FLOPs on brain floats.
        pub flops_bf16: u128,
        /// FLOPs in single precision.
        pub flops_fp32: u128,
        /// FLOPs in double precision.
        pub flops_fp64: u128,
        /// FLOPs of the x87.
        pub flops_fp80: u128,
        /// FLOPs of scalar instructions.
        pub flops_scalar: u128,
        /// FLOPs in 64-bit vectors.
        pub flops_64: u128,
        /// FLOPs in 128-bit vectors.
        pub flops_128: u128,
        /// FLOPs in 256-bit vectors.
        pub flops_256: u128,
        /// FLOPs in 512-bit vectors.
        pub flops_512: u128,
        /// `program`, `mpi` or `openmp`.
        pub kind: &'static str,
        /// Whether the process did work that was not counted.
        pub partial: bool,
        /// The function's first address in the module's file.
        pub address: Option<u64>,
    }
}

/// In order of process and thread, then most FLOPs and instructions first.
pub fn rows(analysis: &Analysis) -> Vec<WorkRow> {
    let functions = &analysis.work().functions;
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        let partial = is_partial(process);
        for ((thread, function, kind), amount) in breakdown(functions, number, process) {
            let function = &functions.list[function];
            let [flops_fp16, flops_bf16, flops_fp32, flops_fp64, flops_fp80] = amount.by_precision;
            let [flops_scalar, flops_64, flops_128, flops_256, flops_512] = amount.by_width;
            rows.push(WorkRow {
                process: number,
                rank: rank_of(process),
                thread,
                module: function.module.clone(),
                function: function.name.clone(),
                instructions: amount.instructions,
                flops: amount.flops,
                bytes: amount.bytes,
                stack_bytes: amount.stack_bytes,
                flops_fp16,
                flops_bf16,
                flops_fp32,
                flops_fp64,
                flops_fp80,
                flops_scalar,
                flops_64,
                flops_128,
                flops_256,
                flops_512,
                kind: kind.name(),
                partial,
                address: function.start,
            });
        }
    }
    rows.sort_by_key(|row| (row.process, row.thread, Reverse((row.flops, row.instructions))));
    rows
}
