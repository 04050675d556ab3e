//! Debian's LAMMPS and HPC Challenge, unmodified.

use std::fs;

use super::timeline::Timeline;
use crate::support::{Mpi, Run, Scratch, require_file, require_program};
use crate::words;

/// LAMMPS's table of temperatures and energies.
fn thermodynamics(output: &str) -> Vec<&str> {
    let table = output.lines().skip_while(|line| !line.trim_start().starts_with("Step"));
    table.take_while(|line| !line.starts_with("Loop time")).collect()
}

#[test]
fn lammps_melt_gives_the_same_physics_and_the_counts_of_a_plain_pmpi_tool() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let input = require_file("/usr/share/lammps/examples/melt/in.melt", "lammps-examples");
    let melt = words![require_program("lmp", "lammps"), "-in", input];
    let counter = mpi.compile("call_counter.c", &["-shared", "-fPIC"]);
    let preload = format!("LD_PRELOAD={}", counter.display());
    let counted = scratch.job(mpi.launch(2, "env")).args([preload]).args(&melt).succeed();

    let purlin = scratch.purlin(["run", "--trace", "-o", "melt", "--"]);
    let output = purlin.args(mpi.launch(2, "env")).args(&melt).succeed();
    assert_eq!(thermodynamics(&counted.stdout).len(), 7, "{counted}");
    assert_eq!(thermodynamics(&output.stdout), thermodynamics(&counted.stdout));
    assert!(output.stderr.contains("CommBrick::"), "the summary names functions: {output}");

    let run = Run { directory: scratch.join("melt"), output };
    let sites = run.table("mpi-sites");
    for rank in 0..2 {
        for line in fs::read_to_string(scratch.join(format!("counted.{rank}"))).unwrap().lines() {
            let call = line.split(' ').next().unwrap();
            let rows = sites.with("rank", rank).with("call", call);
            assert_eq!(format!("{call} {} {}", rows.sum("calls"), rows.sum("bytes_sent")), line);
        }
    }
    assert!(sites.with("call", "MPI_Send").sum("calls") > 1000);
    Timeline::read(&run.directory).assert_whole(&run);
    crate::waits::assert_all_matched(&run);
}

#[test]
fn hpcc_passes_its_own_checks_and_leaves_a_whole_trace() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let example = require_file("/usr/share/doc/hpcc/examples/_hpccinf.txt", "hpcc");
    let input = fs::read_to_string(example).unwrap();
    let input = input.replace("2            Ps", "1 Ps").replace("1000         Ns", "400 Ns");
    fs::write(scratch.join("hpccinf.txt"), input).unwrap();
    let run = scratch.measure(&["--trace"], mpi.launch(2, require_program("hpcc", "hpcc")));
    let results = fs::read_to_string(scratch.join("hpccoutf.txt")).unwrap();
    assert!(results.contains("\nSuccess=1\n"), "{results}");
    let timeline = Timeline::read(&run.directory);
    timeline.assert_whole(&run);
    crate::waits::assert_all_matched(&run);
    assert!(timeline.folded[&(0, "MPI_Testany".into())] > [1000], "RandomAccess polls");
}
