//! All that depends on the instruction set.

mod addresses;
mod assembler;
mod block;
pub mod glue;
pub mod kernel;
pub mod keys;
mod operands;
mod probes;
pub mod state;
mod survey;
pub mod trace;
