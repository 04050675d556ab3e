//! MPI jobs, LAMMPS, NumPy and OpenMP give their native results, and are counted.

use std::collections::BTreeSet;

use super::{Pair, build, flops, whole_work};
use crate::support::{Mpi, PURLIN, Run, Scratch, require_file, require_program, source};
use crate::words;

/// What `run` and `roofline` must agree on.
fn profile(run: &Run) -> BTreeSet<String> {
    let columns = ["rank", "call", "function", "file", "line", "stack", "calls", "bytes_sent"];
    let sites = run.table("mpi-sites");
    sites.iter().map(|row| columns.map(|column| row[column].to_string()).join(" ")).collect()
}

#[track_caller]
fn assert_ranks_are_counted(counted: &Run, plain: &Run) {
    assert_eq!(counted.output.stdout.matches("ok").count(), 2, "{}", counted.output);
    assert_eq!(profile(counted), profile(plain));
    let work = whole_work(counted);
    for rank in 0..2 {
        let own = work.with("rank", rank);
        assert_eq!((flops(&own, "tick"), flops(&own, "ran_last")), (1000 * (rank + 1), 1));
        assert!(own.with("kind", "mpi").sum("instructions") > 0);
    }
    let is_ours = |module: &str| module.contains("libpurlin");
    assert!(!work.iter().any(|row| row["module"].as_str().is_some_and(is_ours)));
    let processes = counted.table("processes");
    assert_eq!(processes.len(), 2, "launchers are left out: {processes:?}");
}

fn ranks_are_counted_and_profiled(mpi: &Mpi) {
    let (scratch, program) = (Scratch::new(), mpi.compile("translator/ranks.c", &[]));
    let plain = scratch.measure(&["--depth", "2"], mpi.launch(2, &program));
    assert_eq!(plain.table("mpi-sites").with("call", "MPI_Sendrecv").sum("calls"), 20);

    let roofline = |directory| ["roofline", "-q", "--depth", "2", "-o", directory, "--"];
    let output = scratch.purlin(roofline("outside")).args(mpi.launch(2, &program)).succeed();
    assert_ranks_are_counted(&Run { directory: scratch.join("outside"), output }, &plain);

    let launch = scratch.job(mpi.launch(2, PURLIN));
    let output = launch.args(roofline("inside")).args([&program]).succeed();
    assert_ranks_are_counted(&Run { directory: scratch.join("inside"), output }, &plain);
}

#[test]
fn ranks_are_counted_and_profiled_on_open_mpi() {
    ranks_are_counted_and_profiled(&Mpi::open_mpi());
}

#[test]
fn ranks_are_counted_and_profiled_on_mpich() {
    ranks_are_counted_and_profiled(&Mpi::mpich());
}

#[test]
fn lammps_melt_gives_the_same_physics() {
    let input = require_file("/usr/share/lammps/examples/melt/in.melt", "lammps-examples");
    let mut command = Mpi::open_mpi().launch(2, require_program("lmp", "lammps"));
    command.extend(words!["-in", input]);
    let Pair { native, counted, .. } = &Pair::run(command);
    let thermodynamics = |output: &str| -> Vec<String> {
        let table = output.lines().skip_while(|line| !line.trim_start().starts_with("Step"));
        table.take_while(|line| !line.starts_with("Loop time")).map(Into::into).collect()
    };
    assert!(counted.output.status.success(), "{}", counted.output);
    assert_eq!(thermodynamics(&native.stdout).len(), 7, "{native}");
    assert_eq!(thermodynamics(&counted.output.stdout), thermodynamics(&native.stdout));

    let (work, sites) = (whole_work(counted), counted.table("mpi-sites"));
    for rank in 0..2 {
        // A thread's first row has its most FLOPs.
        let first = &work.with("rank", rank)[0];
        assert!(first.text("function").contains("PairLJCut::compute"), "{first:?}");
        assert!(sites.with("rank", rank).with("call", "MPI_Send").sum("calls") > 500);
    }
}

#[test]
fn numpy_on_openblas_gives_the_same_bits() {
    require_file("/usr/lib/python3/dist-packages/numpy", "python3-numpy");
    let openblas =
        require_file("/usr/lib/x86_64-linux-gnu/openblas-pthread", "libopenblas0-pthread");
    let command = words!["/usr/bin/python3", source("translator/linear_algebra.py")];
    let pair = Pair::run_with(command, |job| {
        job.env("LD_LIBRARY_PATH", &openblas).env("OPENBLAS_NUM_THREADS", "2")
    });
    assert_eq!(pair.native.stdout.lines().count(), 3, "{}", pair.native);
    let work = pair.assert_unnoticed();
    let in_blas =
        work.filter(|row| row["module"].as_str().is_some_and(|name| name.contains("blas")));
    // The product takes 2n³; scaling it and the small solve add a little.
    let ratio = in_blas.sum("flops") as f64 / (2.0 * 400f64.powi(3));
    assert!((1.0..1.05).contains(&ratio), "{ratio}");
}

#[test]
fn a_fortran_openmp_program_gives_the_same_numbers() {
    let program = build("relaxation.f90", &["-fopenmp"]);
    let pair = Pair::run_with(words![program], |job| job.env("OMP_NUM_THREADS", "4"));
    assert!(pair.native.status.success(), "{}", pair.native);
    let work = pair.assert_unnoticed();
    let loops = work.filter(|row| row.text("function").contains("_omp_fn"));
    let by_thread: Vec<_> =
        (0..4).map(|thread| loops.with("thread", thread).sum("flops")).collect();
    // Each has a quarter of 50 sweeps over 200 x 200 points, at 4 FLOPs a point.
    assert_eq!(by_thread, [50 * 200 * 200; 4]);
}
