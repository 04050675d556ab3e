//! All that depends on the instruction set.

mod assembler;
mod block;
pub mod glue;
pub mod kernel;
mod operands;
mod probes;
pub mod state;
pub mod trace;
