//! `purlin config`: the flags for building with Purlin, and the library to preload.

use std::path::Path;

use anyhow::Result;

use crate::library::Library;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  mpicc $(purlin config --cflags) app.c $(purlin config --libs)
  mpirun -n 4 env LD_PRELOAD=$(purlin config --preload) PURLIN_OUTPUT=app.purlin ./app";

/// Print compiler flags, or the path of the library to preload
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(required = true, multiple = true)]
pub struct Args {
    /// Flags for compiling C and C++ that includes Purlin's headers
    #[arg(long)]
    cflags: bool,
    /// Flags for compiling Fortran
    #[arg(long)]
    fflags: bool,
    /// Flags that link the library in; put them before the MPI library
    #[arg(long)]
    libs: bool,
    /// The path to put in LD_PRELOAD
    #[arg(long, conflicts_with_all = ["cflags", "fflags", "libs"])]
    preload: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let library = Library::provide()?;
    let mut words = Vec::new();
    if args.cflags || args.fflags {
        words.push(format!("-I{}", library.include_directory().display()));
    }
    if args.libs {
        words.push(link_flags(&library.directory()));
    }
    if args.preload {
        words.push(library.path().display().to_string());
    }
    output::write(None, |out| Ok(writeln!(out, "{}", words.join(" "))?))
}

/// Links the library even under `--as-needed`, which would drop it from a program that reaches MPI
/// only through another library. One word, because build systems reorder and merge words.
pub fn link_flags(directory: &Path) -> String {
    let directory = directory.display();
    format!(
        "-L{directory} -Wl,-rpath,{directory} -Wl,--push-state,--no-as-needed,-lpurlin,--pop-state"
    )
}
