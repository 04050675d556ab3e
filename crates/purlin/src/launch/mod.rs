//! Starting a program under the runtime, so that neither it nor our caller can tell.

pub mod child;
pub mod command_line;
pub mod environment;
pub mod executable;
pub mod filter_files;
mod heartbeat;
pub mod signals;
pub mod unmeasured;
pub mod witness;

pub use heartbeat::Heartbeat;
