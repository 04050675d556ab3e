//! Reading a run directory, whether its job has ended, was killed, or still runs.
//!
//! [`Run::open`] reads every live file: definitions and totals. [`Process::trace`] then streams
//! events. Damage is reported in sentences, and whatever is intact is still read.

mod caches;
mod clock;
mod heap;
mod hosts;
mod limits;
mod live_file;
mod phases;
mod process;
mod run;
mod samples;
mod spread;
mod trace;
mod window;
mod work;

pub use caches::Caches;
pub use clock::{Clock, Scale};
pub use heap::{Allocated, Heap};
pub use hosts::{HostClocks, host_numbers};
pub use limits::MAX_RANKS;
pub use phases::{PhaseWork, Phases};
pub use process::{Awaited, Failure, Pending, Process, ThreadInfo, Traffic};
pub use run::{OpenError, Run};
pub use samples::{RunQueue, SampledStack, Samples, ThreadUsage};
pub use spread::{spread, try_spread};
pub use trace::{Chunk, Events, ThreadTrace, Trace};
pub use work::Work;
