//! Builds the programs of `tests/programs/`, runs them under a time limit, and reads the results.
//!
//! ```ignore
//! let mpi = Mpi::open_mpi();
//! let scratch = Scratch::new();
//! let run = scratch.measure(&["--trace"], mpi.launch(2, mpi.compile("ring.c", &[])));
//! assert_eq!(run.table("mpi-sites").with("call", "MPI_Send").sum("calls"), 20);
//! scratch.purlin(["report", "missing"]).run().expect_code(1);
//! ```

// Each topic uses a part of the harness.
#![allow(dead_code, unused_imports)]

mod job;
mod mpi;
mod process_tree;
mod program;
mod random;
mod scratch;
mod table;
mod turn;

pub use job::{Job, Output, Running, wait_until};
pub use mpi::Mpi;
pub use process_tree::send_signal;
pub use program::{compile, compile_with, line_of, pypi, require_file, require_program, source};
pub use random::{Random, rounds};
pub use scratch::{Run, Scratch};
pub use table::{Row, Table};

/// The binary under test.
pub const PURLIN: &str = env!("CARGO_BIN_EXE_purlin");

/// A command line from a mix of strings and paths: `words!["-o", directory]`.
#[macro_export]
macro_rules! words {
    ($($word:expr),* $(,)?) => {
        Vec::from([$(std::ffi::OsString::from(&$word)),*])
    };
}
