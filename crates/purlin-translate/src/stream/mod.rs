//! The stream of a thread's accesses to memory, and its bursts.

mod access;

pub use access::{Access, AccessKind, Consumer, Simulation};
