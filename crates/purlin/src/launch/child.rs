//! Stands in for the measured program towards whoever started `purlin`.

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::time::Duration;

use libc::{EAGAIN, EMFILE, ENFILE, ENOMEM, SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};
use rustix::process::{Pid, WaitId, WaitIdOptions, getpgid, getpgrp, waitid};

use super::signals::{self, Held};
use super::witness::Witness;
use crate::terminal;

/// The running program. Until this is dropped, no signal but SIGKILL ends `purlin`.
pub struct Child {
    process: process::Child,
    witness: Option<Witness>,
    signals: Held,
}

/// A stop signal that no SIGCONT has followed yet.
#[derive(Clone, Copy)]
struct Stop {
    signal: i32,
    was_passed_on: bool,
    /// We have stopped for it. Stopping again would discard the SIGCONT that waits behind a SIGCHLD.
    was_followed: bool,
}

impl Child {
    /// Where the limits leave no room for a second process, the program replaces `purlin`.
    pub fn start(mut command: Command) -> io::Result<Self> {
        // Without one, every signal is passed on.
        let witness = Witness::start().ok();
        signals::start_in_our_place(&mut command);
        let signals = Held::all();
        match command.spawn() {
            Err(error)
                if matches!(error.raw_os_error(), Some(EAGAIN | EMFILE | ENFILE | ENOMEM)) =>
            {
                drop(witness);
                terminal::warning(format_args!(
                    "cannot stay beside the program: {error}. Run `purlin report` when it has ended."
                ));
                Err(command.exec())
            }
            process => Ok(Self { process: process?, witness, signals }),
        }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Passes signals on until the program ends.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let mut stop: Option<Stop> = None;
        loop {
            if let Some(status) = self.process.try_wait()? {
                return Ok(status);
            }
            // The shell sees only us, so we stop when the program does, and not if it declines.
            if let Some(stop) = stop.as_mut().filter(|stop| !stop.was_followed && self.is_stopped())
            {
                stop.was_followed = true;
                self.signals.stop_by(stop.signal);
            }
            match self.signals.next() {
                SIGCHLD => {}
                signal @ (SIGTSTP | SIGTTIN | SIGTTOU) => {
                    let was_passed_on = self.pass_on(signal);
                    stop = Some(Stop { signal, was_passed_on, was_followed: false });
                }
                SIGCONT => {
                    // Our stop signal may have reached the program after the job's SIGCONT did.
                    let is_owed = stop.take().is_some_and(|stop| stop.was_passed_on);
                    if !self.pass_on(SIGCONT) && is_owed {
                        signals::send(&self.process, SIGCONT);
                    }
                }
                signal => {
                    self.pass_on(signal);
                }
            }
        }
    }

    /// Sends `signal` to the program unless it has had it already. True if it was sent.
    fn pass_on(&mut self, signal: i32) -> bool {
        let answer = self.witness.as_mut().map(|witness| witness.saw(signal));
        if matches!(answer, Some(Err(_))) {
            self.witness = None;
        }
        let is_in_our_group = getpgid(Some(self.pid())) == Ok(getpgrp());
        if is_in_our_group && matches!(answer, Some(Ok(true))) {
            // `timeout` signals us and then the group. In the program the two would have merged.
            if signal < libc::SIGRTMIN() {
                signals::take(signal, Duration::ZERO);
            }
            return false;
        }
        signals::send(&self.process, signal);
        true
    }

    fn is_stopped(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        matches!(waitid(WaitId::Pid(self.pid()), options), Ok(Some(_)))
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }
}

/// Lets go of standard input and output, so that a pipe ends when the program closes it.
pub fn leave_streams() {
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stdin(&null);
        let _ = rustix::stdio::dup2_stdout(&null);
    }
}

/// Ends this process the way that the program ended.
pub fn exit_as(status: ExitStatus) -> ! {
    match status.signal() {
        Some(signal) => signals::die_by(signal),
        None => process::exit(status.code().unwrap_or(1)),
    }
}
