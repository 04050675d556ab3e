//! Writing a process's files. Appending records and events never allocates.
//!
//! No descriptor is kept, because the program may close it and reuse its number:
//! each growth and each chunk opens its file anew.

mod calls;
mod cell;
mod ending;
mod events;
mod live_file;
mod past;
mod scratch;
mod thread;

pub use calls::CallWords;
pub use cell::{Cell, Extremes, TotalsCells, Words};
pub use ending::{is_running, note_ending, note_ending_of_unnamed, note_last_seen, recorded_pids};
pub use events::{EventBuffer, EventFile};
pub use live_file::{Header, LiveFile, UNMAPPABLE};
pub use past::{PastEvents, PastFiles, PastImage};
pub use scratch::{collect, is_in_scratch};
pub use thread::{ThreadState, Waiting};
