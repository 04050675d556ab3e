//! The table `heap`.

use crate::Analysis;
use crate::table::row;
use std::sync::Arc;

row! {
    /// What one process allocated from one stack, over all its threads.
    pub struct HeapRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The innermost function that is the program's, and not a standard library's or MPI's.
        pub function: Option<Arc<str>>,
        /// Its source file.
        pub file: Option<Arc<str>>,
        /// Its line.
        pub line: Option<u32>,
        /// The functions from the root to the caller of `malloc` or `new`.
        pub stack: Option<Arc<str>>,
        /// Blocks.
        pub allocations: u64,
        /// Their bytes, as requested.
        pub bytes: u64,
        /// Those that were never freed.
        pub leaked_bytes: u64,
        /// Their blocks.
        pub leaked_blocks: u64,
        /// Bytes that were never freed, because a library keeps them until the end.
        pub kept_bytes: u64,
        /// The bytes that were live at the process's peak.
        pub peak_bytes: u64,
        /// The library function through which `function` allocated.
        pub via: Option<Arc<str>>,
        /// `program`, `mpi` or `openmp`.
        pub kind: &'static str,
        /// The executable or library of `function`, where it has no line.
        pub module: Option<Arc<str>>,
    }
}

/// In order of process, then most bytes first.
pub fn rows(analysis: &Analysis) -> Vec<HeapRow> {
    analysis.heap().rows.clone()
}
