//! Keeps noting that the job is alive, so that one killed whole has a known last time.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use purlin_format::system::{self, Task};
use purlin_format::{directory, write};

/// The directory is listed for at most one part in this many of a core's time.
const LISTING_SHARE: u64 = 200;

/// Beats until it is dropped.
pub struct Heartbeat {
    _stop: mpsc::Sender<()>,
}

impl Heartbeat {
    /// Runs in a thread, so that a stalled file system cannot hold up a signal.
    pub fn start(run: Vec<u8>) -> Self {
        let (stop, stopped) = mpsc::channel();
        let beat = move || {
            let mut watch = Watch::default();
            // A short job needs a finer last time than a long one.
            for pause in (0u64..).map(|beats| if beats < 50 { 200 } else { 1000 }) {
                watch.look(&run);
                // The runtime reports a full disk itself.
                let _ = directory::heartbeat(&run);
                let waited = stopped.recv_timeout(Duration::from_millis(pause));
                if waited != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        };
        let _ = thread::Builder::new().spawn(beat);
        Self { _stop: stop }
    }
}

/// The job's processes on this host. The beat goes on for as long as a script around them does, so
/// one that vanishes without an ending gets a last time of its own.
#[derive(Default)]
struct Watch {
    known: HashSet<u32>,
    /// Each with its start time, if it was alive when it was found, and when it was last seen.
    watched: Vec<(u32, Option<u64>, u64)>,
    listed_at: u64,
    next_listing: u64,
}

impl Watch {
    fn look(&mut self, run: &[u8]) {
        let now = system::monotonic();
        let start_of = |pid| Task::of(pid).filter(|task| !task.ended).map(|task| task.started);
        if now >= self.next_listing {
            let spent = cpu_nanoseconds();
            let pids = write::recorded_pids(run).into_iter().flatten();
            let new = Vec::from_iter(pids.filter(|&pid| self.known.insert(pid)));
            // A new process did not exist at the last listing, and lived for some time after it.
            self.watched.extend(new.into_iter().map(|pid| (pid, start_of(pid), self.listed_at)));
            self.listed_at = now;
            self.next_listing = now + cpu_nanoseconds().saturating_sub(spent) * LISTING_SHARE;
        }
        self.watched.retain_mut(|(pid, started, seen)| {
            let is_alive = started.is_some() && start_of(*pid) == *started;
            if is_alive {
                *seen = now;
            } else {
                write::note_last_seen(run, *pid, *seen);
            }
            is_alive
        });
    }
}

fn cpu_nanoseconds() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    Duration::try_from(time).unwrap_or_default().as_nanos() as u64
}
