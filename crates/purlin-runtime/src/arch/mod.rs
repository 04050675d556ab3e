//! All machine code: the clock, thread-local words, and entry points that take any arguments.

mod x86_64;

pub use x86_64::*;
