//! `vtrun`: `purlin run`, with VampirTrace's defaults and no summary.

use std::ffi::OsString;

use anyhow::Result;

use super::{misuse, print, print_version};
use crate::commands::run;

const HELP: &str = "\
Usage: [mpirun ...] vtrun [OPTIONS] PROGRAM [ARGUMENTS]

Measures a program as it is, with VampirTrace's defaults and VT_* variables.
Read the result with: purlin report

Options:
  --dyninst          also record the program's functions, as purlin run --functions '*' does
  --extra-libs=LIBS  more libraries to preload, joined by :
  -h, --help         print this
  -V, --version      print the version

These are accepted, and needless: -seq -mt -mpi -hyb --fortran -v --verbose -q --quiet";

pub fn execute(arguments: &[OsString]) -> Result<()> {
    let mut args = run::Args { quiet: true, vampirtrace: true, ..Default::default() };
    let mut rest = arguments;
    while let Some((word, after)) = rest.split_first() {
        let word = word.to_string_lossy();
        if !word.starts_with('-') {
            break;
        }
        rest = after;
        match word.trim_start_matches('-') {
            "" => break,
            "h" | "help" => return print(HELP),
            "V" | "version" => return print_version("vtrun"),
            "seq" | "mt" | "mpi" | "hyb" | "fortran" | "v" | "verbose" | "q" | "quiet" => {}
            "dyninst" => args.functions = vec!["*".into()],
            option => match option.strip_prefix("extra-libs=") {
                Some(libraries) => args.preloads.push(libraries.into()),
                None => {
                    return Err(misuse(format!("vtrun has no option {word}; see vtrun --help")));
                }
            },
        }
    }
    if rest.is_empty() {
        return Err(misuse("vtrun needs a program to run; see vtrun --help".into()));
    }
    run::execute(run::Args { command: rest.into(), ..args })
}
