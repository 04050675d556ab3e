//! The compiler adapter: the hooks that instrumented code calls.

mod catches;
mod dyninst;
mod gnu;
mod jumps;
mod named;
mod nec;
mod openuh;
mod pgi;
mod sun;
mod xl;

pub use jumps::prepare;
