//! Keeps noting that the job is alive, so that one killed whole has a known last time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use purlin_format::directory;

/// Beats until it is dropped.
pub struct Heartbeat {
    _stop: mpsc::Sender<()>,
}

impl Heartbeat {
    /// Runs in a thread, so that a stalled file system cannot hold up a signal.
    pub fn start(run: Vec<u8>) -> Self {
        let (stop, stopped) = mpsc::channel();
        let beat = move || {
            // A short job needs a finer last time than a long one.
            for pause in (0u64..).map(|beats| if beats < 50 { 200 } else { 1000 }) {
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
