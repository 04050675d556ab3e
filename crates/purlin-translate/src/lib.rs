//! Purlin's x86-64 translator, and the cost of each instruction. Internal: no item here is a
//! stable API. `docs/translator.md` describes the scheme.
//!
//! The program runs from a code cache, in which each block of its instructions adds to a counter.
//! The translator knows nothing of files or MPI: a [`Host`] finds code and keeps the counters.
//! The host's own code is never translated. It runs natively when the program calls it, and calls
//! the program's functions [`through`] the translator. Its [`Hooks`] hear of chosen functions' calls
//! and loops.
#![no_std]

extern crate alloc;

mod append_only;
mod backlog;
mod cache;
pub mod cost;
mod engine;
mod functions;
mod hooks;
mod host;
mod loops;
mod points;
mod samples;
mod signals;
mod stream;
mod syscalls;
mod threads;
mod x86_64;

pub use functions::{Function, Functions, Piece};
pub use hooks::{Hooks, save_all_registers};
pub use host::{CallSite, Code, Host, Mode, Region};
pub use loops::{Crossing, Loop};
pub use samples::{Relayed, Sampled, reserve_signal, sample};
pub use stream::flushing::{flush_accesses, has_accesses};
pub use stream::{Access, AccessKind, Consumer, Simulation, expect_samples, join_burst_at};
pub use threads::start;
pub use x86_64::glue::{is_active, resume, through};

type Map<K, V> = hashbrown::HashMap<K, V, rustc_hash::FxBuildHasher>;
