//! Sampling draws on limits that the program needs too, so it takes only a small share of each.

use rustix::process::{Resource, getrlimit};

/// About the address space that one thread's stacks and tables take.
const BYTES_PER_THREAD: u64 = 512 << 10;
/// The kernel sends SIGIO, which kills, in place of a task clock's signal that it cannot queue.
const LEAST_QUEUE_FOR_TASK_CLOCK: u64 = 4096;

fn limit(resource: Resource) -> u64 {
    getrlimit(resource).current.unwrap_or(u64::MAX)
}

/// Whether one more thread may be sampled beside `sampled` others.
pub fn admit_thread(sampled: u64) -> Result<(), &'static str> {
    if sampled > limit(Resource::As) / 16 / BYTES_PER_THREAD {
        return Err("the address space that `ulimit -v` leaves is kept for the program");
    }
    // Each timer holds a place in the queue.
    if sampled >= limit(Resource::Sigpending) / 4 {
        return Err("the queued signals that `ulimit -i` leaves are kept for the program");
    }
    Ok(())
}

pub fn admit_task_clock() -> Result<(), &'static str> {
    let has_room = limit(Resource::Sigpending) >= LEAST_QUEUE_FOR_TASK_CLOCK;
    has_room.then_some(()).ok_or("`ulimit -i` leaves too little room for its signals")
}
