//! VampirTrace's commands. `purlin` is one of them when it is started under that name, through
//! the links that `purlin install` makes, or has the name as its first argument.

mod compile;
mod compile_options;
mod files;
mod start;
mod trace;
mod unify;

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::failure::Failure;
use crate::output;
use compile_options::Language;
pub use files::write_due_files;
pub use trace::follow;

pub const NAMES: [&str; 10] = [
    "vtcc",
    "vtcxx",
    "vtc++",
    "vtCC",
    "vtfort",
    "vtf77",
    "vtf90",
    "vtrun",
    "vtunify",
    "vtunify-mpi",
];

/// `None` if this is plain `purlin`.
pub fn execute_if_named() -> Option<Result<()>> {
    let words: Vec<OsString> = env::args_os().collect();
    let own_name = Path::new(words.first()?).file_name()?;
    let named = |word| NAMES.into_iter().find(|&name| name == word);
    let (name, arguments) = match named(own_name) {
        Some(name) => (name, &words[1..]),
        None => (named(words.get(1)?)?, &words[2..]),
    };
    Some(match name {
        "vtrun" => start::execute(arguments),
        "vtunify" | "vtunify-mpi" => unify::execute(arguments),
        "vtcc" => compile::execute(name, Language::C, arguments),
        "vtfort" | "vtf77" | "vtf90" => compile::execute(name, Language::Fortran, arguments),
        _ => compile::execute(name, Language::Cxx, arguments),
    })
}

fn misuse(message: String) -> anyhow::Error {
    Failure { code: 2, message }.into()
}

fn print(text: &str) -> Result<()> {
    output::write(None, |out| Ok(writeln!(out, "{text}")?))
}

fn print_version(name: &str) -> Result<()> {
    print(&format!("{name} (Purlin) {}", env!("CARGO_PKG_VERSION")))
}
