//! Tells a signal for the whole job from one for `purlin` alone.
//!
//! A terminal, `kill -- -PGID` and a batch system signal the program themselves, and passing such
//! a signal on would double it: to `mpirun`, a second SIGINT means "skip the clean-up". The kernel
//! does not say how a signal was addressed. So an idle process stands beside the program; if it got
//! the signal too, so did the program.

use std::env;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::signals;

/// Its whole command line. Without "purlin" in it, `pkill purlin` counts as for `purlin` alone.
const NAME: &str = "signal-witness";

/// How long a sender may take from one process of the job to the next.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Witness {
    process: Child,
    line: UnixStream,
}

impl Witness {
    pub fn start() -> io::Result<Self> {
        let (line, far_end) = UnixStream::pair()?;
        line.set_read_timeout(Some(Duration::from_secs(2)))?;
        let mut command = Command::new("/proc/self/exe");
        command
            .arg0(NAME)
            .env_remove("LD_PRELOAD")
            .stdin(OwnedFd::from(far_end.try_clone()?))
            .stdout(OwnedFd::from(far_end))
            .stderr(Stdio::null());
        signals::start_blocked(&mut command);
        Ok(Self { process: command.spawn()?, line })
    }

    /// Whether it has received `signal` since it was last asked about it.
    pub fn saw(&mut self, signal: i32) -> io::Result<bool> {
        let mut byte = [signal as u8];
        self.line.write_all(&byte)?;
        self.line.read_exact(&mut byte)?;
        Ok(byte == [1])
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// If this process was started as a witness, answers until its `purlin` has gone, and exits.
pub fn serve_if_asked() {
    if env::args_os().next().is_none_or(|name| name != NAME) {
        return;
    }
    let mut answers = io::stdout().lock();
    for signal in io::stdin().lock().bytes().map_while(Result::ok) {
        let seen = signals::take(signal.into(), PATIENCE);
        let _ = answers.write_all(&[seen.into()]).and_then(|()| answers.flush());
    }
    std::process::exit(0);
}
