//! The table `loops`.

use crate::Analysis;
use crate::job::rank_of;
use crate::table::row;
use crate::work::is_partial;
use std::sync::Arc;

row! {
    /// What one thread did in one loop, its callees left out.
    pub struct LoopRow {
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
        /// The loop's source file.
        pub file: Option<Arc<str>>,
        /// Its first line.
        pub line: Option<u32>,
        /// Its last line that has code.
        pub last_line: Option<u32>,
        /// Its number, the same in every thread and process.
        pub id: usize,
        /// The number of the loop around it.
        pub parent: Option<usize>,
        /// 1 for an outermost loop.
        pub depth: u32,
        /// How often it was entered.
        pub entries: Option<u128>,
        /// Its rounds.
        pub iterations: u128,
        /// Rounds per entry.
        pub trips: Option<f64>,
        /// Instructions, with those of its inner loops.
        pub instructions: u128,
        /// Floating-point operations, likewise.
        pub flops: u128,
        /// Bytes of memory operands, likewise.
        pub bytes: u128,
        /// Those of them on the stack.
        pub stack_bytes: u128,
        /// Instructions outside its inner loops.
        pub exclusive_instructions: u128,
        /// FLOPs outside them.
        pub exclusive_flops: u128,
        /// Bytes outside them.
        pub exclusive_bytes: u128,
        /// Those of them on the stack.
        pub exclusive_stack_bytes: u128,
        /// The share of `flops` in half precision.
        pub share_fp16: Option<f64>,
        /// On brain floats.
        pub share_bf16: Option<f64>,
        /// In single precision.
        pub share_fp32: Option<f64>,
        /// In double precision.
        pub share_fp64: Option<f64>,
        /// On the x87.
        pub share_fp80: Option<f64>,
        /// In scalar instructions.
        pub share_scalar: Option<f64>,
        /// In 64-bit vectors.
        pub share_64: Option<f64>,
        /// In 128-bit vectors.
        pub share_128: Option<f64>,
        /// In 256-bit vectors.
        pub share_256: Option<f64>,
        /// In 512-bit vectors.
        pub share_512: Option<f64>,
        /// The function whose source holds the loop, if that was inlined.
        pub inlined_from: Option<Arc<str>>,
        /// Whether the process did work that was not counted.
        pub partial: bool,
        /// The address in the module's file at which each round begins.
        pub address: u64,
    }
}

/// In order of process and thread; then the nests with most FLOPs and instructions first, each
/// loop before its inner loops.
pub fn rows(analysis: &Analysis) -> Vec<LoopRow> {
    let (functions, loops) = (&analysis.work().functions, &analysis.work().loops);
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        let (partial, found) = (is_partial(process), loops.breakdown(number, process));
        let mut ordered: Vec<_> = found.iter().collect();
        ordered.sort_by_cached_key(|&(&(thread, id), _)| {
            let weight = |id| {
                let amount = &found[&(thread, id)].inclusive;
                (std::cmp::Reverse((amount.flops, amount.instructions)), id)
            };
            let mut path: Vec<_> = loops.outwards(id).map(weight).collect();
            path.reverse();
            (thread, path)
        });
        for (&(thread, id), work) in ordered {
            let (one, all, own) = (&loops.list[id], &work.inclusive, &work.exclusive);
            let function = &functions.list[one.function];
            let shares = |counts: [u128; 5]| counts.map(|flops| all.share(flops));
            let [share_fp16, share_bf16, share_fp32, share_fp64, share_fp80] =
                shares(all.by_precision);
            let [share_scalar, share_64, share_128, share_256, share_512] = shares(all.by_width);
            rows.push(LoopRow {
                process: number,
                rank: rank_of(process),
                thread,
                module: function.module.clone(),
                function: function.name.clone(),
                file: one.file.clone(),
                line: one.line,
                last_line: one.last_line,
                id,
                parent: one.parent,
                depth: one.depth,
                entries: work.entries,
                iterations: work.iterations,
                trips: work.trips(),
                instructions: all.instructions,
                flops: all.flops,
                bytes: all.bytes,
                stack_bytes: all.stack_bytes,
                exclusive_instructions: own.instructions,
                exclusive_flops: own.flops,
                exclusive_bytes: own.bytes,
                exclusive_stack_bytes: own.stack_bytes,
                share_fp16,
                share_bf16,
                share_fp32,
                share_fp64,
                share_fp80,
                share_scalar,
                share_64,
                share_128,
                share_256,
                share_512,
                inlined_from: one.inlined_from.clone(),
                partial,
                address: one.header,
            });
        }
    }
    rows
}
