//! `purlin-generate DIR RANKS EVENTS` writes the run of a made-up solver, through the real writer.
#![forbid(unsafe_code)]

mod rank;
mod solver;

use purlin_format::VERSION;
use purlin_format::directory::{MANIFEST, PROCESSES};
use solver::Solver;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

fn write(directory: &Path, solver: Solver) -> io::Result<()> {
    fs::create_dir(directory)?;
    fs::create_dir(directory.join(PROCESSES))?;
    (0..solver.ranks).try_for_each(|number| rank::write(directory, solver, number))?;
    fs::write(directory.join(MANIFEST), format!("{MANIFEST} {VERSION}\njob {:016x}\n", 1))
}

fn main() -> ExitCode {
    let words = Vec::from_iter(env::args().skip(1));
    let number = |index: usize| words.get(index)?.parse::<u64>().ok().filter(|&it| it > 0);
    let ranks = number(1).and_then(|ranks| u32::try_from(ranks).ok());
    let (Some(ranks), Some(events), 3) = (ranks, number(2), words.len()) else {
        eprintln!("usage: purlin-generate DIR RANKS EVENTS");
        return ExitCode::from(2);
    };
    let steps = events.div_ceil(rank::EVENTS_PER_STEP * u64::from(ranks));
    match write(Path::new(&words[0]), Solver { ranks, steps }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot write {}: {error}", words[0]);
            ExitCode::FAILURE
        }
    }
}
