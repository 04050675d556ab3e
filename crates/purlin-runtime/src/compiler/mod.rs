//! The compiler adapter: the hooks that instrumented code calls.

mod gnu;
mod jumps;

pub use jumps::prepare;
