//! Purlin's symbols and tables (internal: no stable API).
//!
//! [`Analysis`] resolves a run's call sites. Each module of [`tables`] turns it into the rows of
//! one table, and reports draw on those rows alone.
#![forbid(unsafe_code)]

pub mod activity;
mod analysis;
pub mod clocks;
pub mod diff;
mod events;
pub mod findings;
pub mod heap;
pub mod job;
pub mod mpi;
mod owner;
pub mod proposal;
mod reading;
pub mod regions;
pub mod roofs;
pub mod samples;
pub mod stacks;
pub mod status;
mod stored;
pub mod symbols;
pub mod table;
pub mod tables;
pub mod team;
pub mod text;
pub mod timeline;
pub mod units;
pub mod waits;
pub mod work;

pub use analysis::{Analysis, Progress};
pub use events::spread;
pub use reading::Reading;
