//! `purlin config`: the flags for building with Purlin, and the library to preload.

use std::path::Path;

use anyhow::Result;
use purlin_format::options::vampirtrace::LINKED;

use crate::library::Library;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  mpicc $(purlin config --cflags) app.c $(purlin config --libs)
  gfortran -DVTRACE $(purlin config --fflags) app.F90 $(purlin config --libs)
  mpirun -n 4 env LD_PRELOAD=$(purlin config --preload) PURLIN_OUTPUT=app.purlin ./app";

/// Print compiler flags, or the path of the library to preload
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(required = true, multiple = true)]
pub struct Args {
    /// Flags for compiling C and C++ that includes Purlin's headers
    #[arg(long)]
    cflags: bool,
    /// Flags for compiling Fortran that includes vt_user.inc
    #[arg(long)]
    fflags: bool,
    /// Flags that link the library in; put them before the MPI library
    #[arg(long)]
    libs: bool,
    /// The path to put in LD_PRELOAD
    #[arg(long, conflicts_with_all = ["cflags", "fflags", "libs"])]
    preload: bool,
    /// The folder to put in PYTHONPATH for `import purlin`
    #[arg(long, conflicts_with_all = ["cflags", "fflags", "libs", "preload"])]
    python: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let library = Library::provide()?;
    let mut words = Vec::new();
    if args.cflags || args.fflags {
        words.push(format!("-I{}", library.include_directory().display()));
    }
    if args.libs {
        words.push(link_flags(&library.directory(), LINKED));
    }
    if args.preload {
        words.push(library.path().display().to_string());
    }
    if args.python {
        words.push(library.python_directory().display().to_string());
    }
    output::write(None, |out| Ok(writeln!(out, "{}", words.join(" "))?))
}

/// Links the library, and defines the symbol `mark`, which tells it how the program was built.
///
/// `--as-needed` stays off for the rest of the line. It may drop this library from a program
/// that reaches MPI only through another, or MPI itself, whose symbols this one supplies.
/// Both are in one word, because build systems reorder and merge words.
pub fn link_flags(directory: &Path, mark: &str) -> String {
    let directory = directory.display();
    format!("-L{directory} -Wl,-rpath,{directory} -Wl,--defsym={mark}=1,--no-as-needed,-lpurlin")
}
