//! Efficiencies of programs that sleep for work, and say for how long they did.

use std::fs;

use crate::support::{Mpi, PURLIN, Run, Scratch, Table, compile, compile_with};
use crate::words;

const PROGRAM: &str = "status/efficient.c";

fn with_mpi(scratch: &Scratch, options: &[&str], way: &str) -> Run {
    let mpi = Mpi::open_mpi();
    let program = mpi.compile(PROGRAM, &["-DUSE_MPI"]);
    scratch.measure(options, [mpi.launch(2, program), words![way]].concat())
}

fn value(table: &Table, metric: &str) -> f64 {
    table.with("metric", metric).only().real("value")
}

#[track_caller]
fn assert_near(table: &Table, metric: &str, truth: f64) {
    let found = value(table, metric);
    assert!((found - truth).abs() <= 0.1 * truth, "{metric} should be {truth}: {table:?}");
}

/// Checks the three main metrics against what the program printed, and all products.
#[track_caller]
fn checked(run: &Run) -> Table {
    let times = |word: &str| {
        let lines = run.output.stdout.lines().filter(|line| line.starts_with(word));
        Vec::from_iter(lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()))
    };
    let most = |times: &[f64]| times.iter().copied().fold(0.0, f64::max);
    let (worked, runtime) = (times("worked"), most(&times("span")));
    let mean = worked.iter().sum::<f64>() / worked.len() as f64;
    let table = run.table("efficiency");
    assert_near(&table, "parallel", mean / runtime);
    assert_near(&table, "load-balance", mean / most(&worked));
    assert_near(&table, "communication", most(&worked) / runtime);
    for row in table.iter() {
        assert!((0.0..=1.0).contains(&row.real("value")), "{table:?}");
        for pair in table.with("parent", row.text("metric")).chunks(2) {
            let product = pair[0].real("value") * pair[1].real("value");
            assert!((product - row.real("value")).abs() < 1e-6, "{table:?}");
        }
    }
    table
}

fn report(scratch: &Scratch, run: &Run, format: &str) -> String {
    scratch.purlin(words!["report", run.directory, "--format", format]).succeed().stdout
}

#[test]
fn uneven_work_costs_load_balance_and_pauses_do_not_count() {
    let scratch = Scratch::new();
    for way in ["uneven", "paused"] {
        let run = with_mpi(&scratch, &[], way);
        assert_eq!(checked(&run).len(), 3);
        assert!(report(&scratch, &run, "summary").contains("% = load balance "));
        assert!(report(&scratch, &run, "text").contains("need a trace"));
    }
}

#[test]
fn taking_turns_costs_serialisation_and_not_transfer() {
    let table = checked(&with_mpi(&Scratch::new(), &["--trace"], "turns"));
    assert_near(&table, "serialisation", 0.5);
    assert_near(&table, "transfer", 1.0);
}

#[test]
fn a_hybrid_job_splits_into_mpi_and_openmp() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let program = mpi.compile(PROGRAM, &["-DUSE_MPI", "-fopenmp"]);
    let table = checked(&scratch.measure(&[], mpi.launch(2, program)));
    // The ranks are outside MPI for 0.4 and 0.7 s; their threads work 0.4, 0.1, 0.7 and 0.2 s.
    assert_near(&table, "mpi-load-balance", 0.55 / 0.7);
    assert_near(&table, "openmp-parallel", 0.35 / 0.55);
    assert_near(&table, "openmp-communication", 1.0);
}

#[test]
fn openmp_alone_has_efficiencies_with_both_runtimes() {
    let flags = ["-fopenmp"];
    for program in [compile(PROGRAM, &flags), compile_with("clang", PROGRAM, &flags)] {
        let scratch = Scratch::new();
        let run = scratch.measure(&[], [program]);
        assert_eq!(checked(&run).with("process", 0).len(), 3);
        assert!(report(&scratch, &run, "text").contains("load-balance"));
    }
}

#[test]
fn what_was_not_measured_gives_no_figure_and_says_why() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    fs::write(scratch.join("filter"), "MPI_Barrier -- 0\n").unwrap();
    let program = mpi.compile(PROGRAM, &["-DUSE_MPI"]);
    let one_measured = words![":", "-n", "1", PURLIN, "run", "-q", "-o", "half", "--", program];
    let output = scratch.job(mpi.launch(1, &program)).args(one_measured).succeed();
    for (run, why) in [
        (with_mpi(&scratch, &["--filter", "filter"], "uneven"), "MPI calls were not timed"),
        (with_mpi(&scratch, &[], "one-paused"), "different parts of the run"),
        (Run { directory: scratch.join("half"), output }, "ranks were not measured"),
    ] {
        assert_eq!(run.table("efficiency").len(), 0, "{why}");
        assert!(report(&scratch, &run, "text").contains(why), "{why}");
    }
}

#[test]
fn each_job_has_its_own() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let launch = mpi.launch(2, mpi.compile(PROGRAM, &["-DUSE_MPI"]));
    let script = words!["sh", "-c", r#""$@" uneven && "$@" turns"#, "sh"];
    let table = scratch.measure(&[], [script, launch].concat()).table("efficiency");
    assert_near(&table.with("job", 0), "load-balance", 2.0 / 3.0);
    assert_near(&table.with("job", 1), "load-balance", 1.0);
}
