//! Samples over ranks, and in MPI calls.

use std::fs;

use super::exports::folded;
use super::*;
use crate::support::{Mpi, require_file, require_program};
use crate::words;

const RANKS: &str = "hotspots/ranks.c";

#[test]
fn ranks_have_their_spread_and_mpi_calls_their_sites() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    let run = scratch.measure(&[], mpi.launch(2, mpi.compile(RANKS, &[])));
    let functions = run.table("hotspot-functions");
    let compute = functions.with("function", "compute").only();
    assert_eq!((compute.int("min_rank"), compute.int("max_rank")), (0, 1));
    assert_near(compute.real("rank_min_s"), 0.15, &compute);
    assert_near(compute.real("rank_max_s"), 0.45, &compute);
    assert!(compute.real("share") > 0.85, "waiting is not computing: {functions:?}");

    // MPICH spins while it waits.
    let waiting = run.table("hotspots").with("rank", 0).with("function", "MPI_Barrier").only();
    assert_eq!(waiting.text("activity"), "mpi");
    assert_eq!(waiting.int("line"), line_of(RANKS, "MPI_Barrier"));

    // The call has its measured time, and only the samples know that `main` is beneath it.
    let stacks = folded(&run, "folded");
    let measured_s = seconds(&run.table("mpi-sites").with("call", "MPI_Barrier"));
    assert!((stacks["main;synchronise;MPI_Barrier"] - measured_s).abs() < 1e-6, "{stacks:?}");
    assert_near(stacks["main;compute"], 0.60, &stacks);
}

#[test]
fn the_share_of_lammps_pair_forces_agrees_with_its_own_timer() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let example = require_file("/usr/share/lammps/examples/melt/in.melt", "lammps-examples");
    let input = fs::read_to_string(example).unwrap().replace("run\t\t250", "run 2500");
    fs::write(scratch.join("in.melt"), input).unwrap();
    let melt = [mpi.launch(1, require_program("lmp", "lammps")), words!["-in", "in.melt"]].concat();
    let output = scratch.purlin(["run", "-o", "melt", "--"]).args(melt).alone().succeed();
    let timer = output.stdout.lines().find(|line| line.starts_with("Pair ")).unwrap();
    let theirs: f64 = timer.rsplit('|').next().unwrap().trim().parse().unwrap();

    let functions = scratch.table("melt", "hotspot-functions");
    assert!(functions[0].text("function").contains("PairLJCut::compute"), "{functions:?}");
    let ours = 100.0 * functions[0].real("share");
    assert!((ours - theirs).abs() < 5.0, "{ours}% against {theirs}%: {output}");
    assert!(output.stderr.contains("PairLJCut::compute"), "{output}");
}
