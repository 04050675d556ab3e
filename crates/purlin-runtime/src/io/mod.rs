//! The I/O adapter: with `--io`, POSIX and stdio calls are regions, and add to their file's totals.

mod amount;
mod call;
mod descriptors;
mod entry;
mod files;
mod names;
mod stream;
mod table;

pub use call::count_buffered_bytes;
pub use entry::{pass_through, start};
