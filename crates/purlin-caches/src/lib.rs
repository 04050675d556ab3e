//! Purlin's cache model: it takes the translator's accesses, and says how many lines pass between
//! the levels. Internal: no item here is a stable API. `docs/caches.md` describes the model.
//!
//! Each thread has a [`Core`] with its private levels. The [`LastLevel`] and the [`Schedule`] of
//! bursts are plain atomic words, which the runtime puts into shared memory.
#![no_std]

extern crate alloc;

mod bursts;
mod first;
mod last;
mod machine;
mod outer;
mod private;
mod sets;
mod vector;

pub use bursts::{Schedule, Turn};
pub use last::LastLevel;
pub use machine::{Machine, SYSFS};
pub use outer::{Tally, count_runs};
pub use private::Core;
