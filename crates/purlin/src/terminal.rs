//! Messages, colour and progress on standard error. Nothing here fails when it is closed.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use purlin_analysis::text::printable;

/// Whether `stream` is a terminal whose user wants colour.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Prints `purlin: message`.
pub fn note(message: impl Display) {
    print_line("", message);
}

/// Prints `purlin: warning: message`.
pub fn warning(message: impl Display) {
    print_line(&label("warning", "1;33"), message);
}

/// Prints `purlin: error: message`.
pub fn error(message: impl Display) {
    print_line(&label("error", "1;31"), message);
}

/// A bar of `length` steps that shows only on a terminal, and is erased when dropped.
pub fn progress_bar(task: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length)
        .with_style(style.progress_chars("=> "))
        .with_message(task)
        .with_finish(ProgressFinish::AndClear)
}

fn label(word: &str, colour: &str) -> String {
    if wants_colour(&io::stderr()) {
        format!("\x1b[{colour}m{word}:\x1b[0m ")
    } else {
        format!("{word}: ")
    }
}

fn print_line(label: &str, message: impl Display) {
    // Messages quote file names, which must not be able to drive the terminal.
    let message = message.to_string();
    let message = message.lines().map(printable).collect::<Vec<_>>().join("\n");
    // One write, so that the lines of several ranks do not mix.
    let _ = io::stderr().write_all(format!("purlin: {label}{message}\n").as_bytes());
}
