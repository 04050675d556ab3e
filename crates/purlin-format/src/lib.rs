//! Purlin's run directory: its records, a writer for the preloaded runtime, and a reader that
//! survives any input. `docs/format.md` describes the bytes.
//!
//! Internal: no item here is a stable API. The format on disk is stable.
#![cfg_attr(not(any(test, feature = "read")), no_std)]
#![deny(unsafe_code)]

extern crate alloc;

pub mod annotations;
pub mod caches;
pub mod calls;
pub mod chunk;
pub mod codec;
pub mod demangle;
pub mod directory;
pub mod event;
pub mod filter;
pub mod functions;
pub mod glob;
pub mod gpu;
pub mod heap;
pub mod imported;
pub mod io;
pub mod job;
pub mod live;
pub mod loops;
pub mod mpip_flags;
pub mod options;
pub mod phases;
#[cfg(feature = "read")]
pub mod read;
pub mod records;
pub mod samples;
pub mod system;
pub mod threads;
pub mod user;
pub mod work;
pub mod write;

pub use rustix::io::Errno;

/// The format version. New records, events and trailing fields do not change it.
pub const VERSION: u32 = 1;
