//! The `purlin` command: a performance tool for parallel programs.
#![deny(unsafe_code)]

mod cache;
mod commands;
mod failure;
mod interrupt;
mod launch;
mod library;
mod machine;
mod mpi;
mod output;
mod reading;
mod roofs;
mod runs;
mod staging;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  purlin demo                             try it on a built-in workload
  purlin run -- mpirun -n 4 ./app         measure a job and print a summary
  srun -n 512 purlin run -- ./app         the same on several hosts
  purlin roofline -- ./app                count FLOPs and bytes: memory-bound or compute-bound?
  purlin report                           more about the newest run here
  purlin view                             the same in a browser, with a timeline
  purlin table app.purlin mpi-sites       every call site, as CSV
  purlin vtcc -DVTRACE app.c              VampirTrace's commands: vtcc, vtfort, vtrun, vtunify";

/// Shows where a parallel program's time goes, from one run of the binary as it is
#[derive(Parser)]
#[command(name = "purlin", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    launch::witness::serve_if_asked();
    failure::install_panic_hook();
    let words = || commands::respell(std::env::args_os().collect());
    let execute = || {
        commands::vampirtrace::execute_if_named()
            .unwrap_or_else(|| Cli::parse_from(words()).command.execute())
    };
    match std::panic::catch_unwind(execute) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => failure::report(&error),
        Err(_panic) => ExitCode::FAILURE,
    }
}
