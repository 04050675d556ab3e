//! How a command fails: one message on standard error, and an exit code.

use std::fmt;
use std::io;
use std::process::ExitCode;

use crate::terminal;

/// An error whose exit code is not the usual 1.
#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Prints the error with its causes. A reader that has seen enough, such as `head`, is no error.
pub fn report(error: &anyhow::Error) -> ExitCode {
    let mut io_errors = error.chain().filter_map(|e| e.downcast_ref::<io::Error>());
    if io_errors.any(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    terminal::error(format_args!("{error:#}"));
    let failure = error.downcast_ref::<Failure>();
    ExitCode::from(failure.map_or(1, |failure| failure.code))
}

/// Words a panic as the bug that it is. Unwinding goes on, so temporary files are removed.
pub fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("no details");
        let place = panic.location().map(ToString::to_string);
        terminal::error(format_args!(
            "this is a bug in Purlin {}; recorded data is not affected. Please report it: {cause} ({})",
            env!("CARGO_PKG_VERSION"),
            place.unwrap_or_default(),
        ));
    }));
}
