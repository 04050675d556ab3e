//! Runs on different numbers of ranks or threads.

use super::{DENSE, assert_near, rows, text};
use crate::support::{Mpi, Run, Scratch, compile};
use crate::words;

/// The longest span and the sum of the useful times, as the program measured them.
fn truth(run: &Run) -> (f64, f64) {
    let figures = run.output.stdout.lines().map(|line| line.split_once(' ').unwrap());
    figures.fold((0.0, 0.0), |(longest, sum), (span, useful)| {
        (f64::max(longest, span.parse().unwrap()), sum + useful.parse::<f64>().unwrap())
    })
}

#[test]
fn efficiencies_agree_with_the_programs_own_clock() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let program = mpi.compile("diff/amdahl.c", &[]);
    let [a, b] = [1, 2].map(|ranks| scratch.measure(&[], mpi.launch(ranks, &program)));
    let ((span_a, useful_a), (span_b, useful_b)) = (truth(&a), truth(&b));
    let all = rows(&scratch, &a, &b);
    for (metric, expected) in [
        ("speed_up", span_a / span_b),
        ("strong_efficiency", span_a / span_b / 2.0),
        ("weak_efficiency", span_a / span_b),
        ("parallel_efficiency", useful_b / span_b / 2.0),
        ("computation_scaling", useful_a / useful_b),
        ("global_efficiency", useful_a / span_b / 2.0),
    ] {
        assert_near(all.with("metric", metric).only().real("b"), expected, 0.05 * expected);
    }
    let barrier = all.with("call", "MPI_Barrier").with("metric", "time").only();
    assert_near(barrier.real("change"), 2.0 * span_b - useful_b, 0.1);
    let text = text(&scratch, &a, &b);
    for part in
        ["from 1 to 2 workers", "(strong)", "(weak)", "sites that do not scale", "MPI_Barrier"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
fn work_that_every_thread_repeats_does_not_scale() {
    let scratch = Scratch::new();
    let measure = |threads, flags: &[&str]| {
        let program = compile("diff/team.c", flags);
        scratch.measure(&DENSE, words!["env", format!("OMP_NUM_THREADS={threads}"), program])
    };
    let (a, b) = (measure(1, &["-fopenmp"]), measure(3, &["-fopenmp", "-DEDITED"]));
    let all = rows(&scratch, &a, &b);
    let workers = all.with("metric", "workers").only();
    assert_eq!((workers.int("a"), workers.int("b")), (1, 3));
    let function = |name| all.with("scope", "function").with("name", name).only();
    assert_near(function("repeated").real("strong_efficiency"), 1.0 / 3.0, 0.08);
    assert_near(function("repeated").real("weak_efficiency"), 1.0, 0.24);
    assert_eq!(function("repeated").text("status"), "changed");
    assert!(["noise", "same"].contains(&function("split").text("status")), "{all:?}");
}
