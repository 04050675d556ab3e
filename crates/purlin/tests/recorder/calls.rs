//! Every kind of MPI call, from C: its count, line, bytes and events.

use std::collections::BTreeMap;

use super::expected::{add_to, assert_same, check_program};
use crate::support::{Mpi, Scratch, line_of};

on_both_mpis!(
    point_to_point,
    collectives,
    neighbourhoods,
    communicators,
    intercommunicators,
    one_sided,
    file_io,
    sizes_past_4_gib,
    threads,
    failing_calls,
);

pub fn point_to_point(mpi: &Mpi) {
    check_program(mpi, 2, "point_to_point.c", &[]);
}

pub fn collectives(mpi: &Mpi) {
    check_program(mpi, 3, "collectives.c", &[]);
}

pub fn neighbourhoods(mpi: &Mpi) {
    check_program(mpi, 3, "neighbours.c", &[]);
}

pub fn communicators(mpi: &Mpi) {
    check_program(mpi, 3, "communicators.c", &[]);
}

pub fn intercommunicators(mpi: &Mpi) {
    check_program(mpi, 3, "intercommunicators.c", &[]);
}

pub fn one_sided(mpi: &Mpi) {
    check_program(mpi, 2, "one_sided.c", &[]);
}

pub fn file_io(mpi: &Mpi) {
    check_program(mpi, 2, "file_io.c", &[]);
}

pub fn sizes_past_4_gib(mpi: &Mpi) {
    check_program(mpi, 2, "huge_messages.c", &[]);
}

pub fn threads(mpi: &Mpi) {
    check_program(mpi, 2, "threads.c", &[]);
}

pub fn failing_calls(mpi: &Mpi) {
    check_program(mpi, 2, "failing_calls.c", &[]);
}

pub fn partitioned(mpi: &Mpi) {
    check_program(mpi, 2, "partitioned.c", &[]);
}

pub fn sessions(mpi: &Mpi) {
    check_program(mpi, 2, "sessions.c", &[]);
}

pub fn large_count_forms(mpi: &Mpi) {
    for name in ["point_to_point.c", "one_sided.c", "file_io.c"] {
        check_program(mpi, 2, name, &["-DLARGE"]);
    }
    for name in ["collectives.c", "neighbours.c"] {
        check_program(mpi, 3, name, &["-DLARGE"]);
    }
}

/// Debian's Open MPI stops at MPI 3.1.
mod mpi_4 {
    use crate::support::Mpi;

    #[test]
    fn partitioned() {
        super::partitioned(&Mpi::mpich());
    }

    #[test]
    fn sessions() {
        super::sessions(&Mpi::mpich());
    }

    #[test]
    fn large_count_forms() {
        super::large_count_forms(&Mpi::mpich());
    }
}

#[test]
fn times_agree_with_the_programs_own_clock() {
    let mpi = Mpi::open_mpi();
    let command = mpi.launch(2, mpi.compile("late_sender.c", &[]));
    for options in [&[][..], &["--clock", "monotonic"]] {
        let scratch = Scratch::new();
        let run = scratch.measure(options, &command);
        let row = run.table("mpi-sites").with("line", line_of("late_sender.c", "MPI_Recv")).only();
        let own: Vec<f64> =
            run.output.stdout.split_whitespace().map(|word| word.parse().unwrap()).collect();
        for (column, own) in [("time_s", own[0]), ("min_s", own[1]), ("max_s", own[2])] {
            // The program's interval encloses ours, and a busy machine may stretch it.
            let ours = row.real(column);
            assert!(own - 0.05 < ours && ours < own * 1.002, "{column} should be {own}: {row:?}");
        }
    }
}

#[test]
fn stacks_agree_with_glibcs_backtrace() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    let program = mpi.compile("stacks.c", &["-O2", "-fomit-frame-pointer"]);
    let run = scratch.measure(&["--depth", "32"], mpi.launch(1, program));
    let mut expected = BTreeMap::new();
    for line in std::fs::read_to_string(scratch.join("backtraces")).unwrap().lines() {
        let callers: Vec<u64> = line.split_whitespace().map(|word| word.parse().unwrap()).collect();
        add_to(&mut expected, callers, [1]);
    }
    let process = &purlin_format::read::Run::open(&run.directory).unwrap().processes[0];
    let mut found = BTreeMap::new();
    for (bucket, totals) in &process.totals {
        if *process.region_of(bucket.node).unwrap().name == *b"MPI_Barrier" {
            let callers = process.nodes[&bucket.node].frames[1..].iter();
            add_to(&mut found, callers.map(|frame| frame.return_address).collect(), [totals.calls]);
        }
    }
    assert_same("calls by return addresses", &expected, &found);
}
