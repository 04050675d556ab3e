//! POSIX threads.

use super::events::{self, all};
use super::{assert_waited, of_thread, run_ok};
use crate::support::{Mpi, Scratch, compile, require_file};
use crate::words;

#[test]
fn calls_that_wait_are_regions_and_free_locks_are_not() {
    let program = compile("threads/waits.c", &[]);
    for mode in ["run", "roofline"] {
        let scratch = Scratch::new();
        let run = run_ok(&scratch, &[mode], words![program]);
        let (first, second) = (of_thread(&run, 0), of_thread(&run, 1).with("group", "PTHREAD"));
        let waits = "mutex_timedlock rwlock_clockwrlock mutex_lock rwlock_rdlock spin_lock \
            cond_timedwait cond_clockwait cond_wait barrier_wait";
        for name in waits.split_whitespace() {
            let row = second.with("region", format!("pthread_{name}")).only();
            assert_eq!(row.int("calls"), if name == "barrier_wait" { 2 } else { 1 });
            assert_waited(&row);
        }
        assert_eq!((first.len(), second.len()), (3, 9), "{first:?} {second:?}");
        assert_eq!(first.with("region", "pthread_create").sum("calls"), 1);
        assert_waited(&first.with("region", "pthread_join").only());
    }
}

#[test]
fn a_trace_tells_whom_a_thread_waited_for() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run", "--trace"], words![compile("threads/waits.c", &[])]);
    let [first, second] = &events::read(&run)[..] else { panic!("expected two threads") };
    let begin = all!(second, ThreadBegin)[0];
    assert_eq!([all!(first, ThreadCreate)[0].number, all!(second, ThreadEnd)[0].number], [1, 1]);
    assert_eq!((begin.number, begin.handle), (1, all!(first, ThreadJoin)[0].handle));

    let holders: Vec<_> = all!(second, Acquire).iter().map(|lock| lock.holder).collect();
    assert_eq!(holders, [Some(first.tid), Some(first.tid), None]);
    let barriers = all!(first, Barrier);
    assert_eq!(barriers, all!(second, Barrier));
    assert_eq!(Vec::from_iter(barriers.iter().map(|barrier| barrier.instance)), [1, 2]);
}

#[test]
fn every_kind_of_mutex_gives_the_results_that_it_gives_alone() {
    let (scratch, program) = (Scratch::new(), compile("threads/results.c", &[]));
    let run = run_ok(&scratch, &["run"], words![program]);
    assert_eq!(run.output.stdout, scratch.job([program]).succeed().stdout);
    assert_eq!(run.table("regions").filter(|row| row.text("region").contains("mutex")).len(), 0);
}

#[test]
fn cancellation_and_exit_pass_through() {
    let program = compile("threads/endings.cc", &[]);
    for mode in ["run", "roofline"] {
        let scratch = Scratch::new();
        let run = run_ok(&scratch, &[mode], words![program]);
        for (thread, region) in [(1, "pthread_cond_wait"), (2, "pthread_join")] {
            let row = of_thread(&run, thread).with("region", region).only();
            assert!(row.real("inclusive_s") < 0.55, "it ends with its thread: {row:?}");
        }
    }
}

#[test]
fn thousands_of_threads_with_tiny_stacks_are_numbered_in_order_of_creation() {
    let program = compile("threads/crowd.c", &[]);
    for (mode, in_turn) in [(&["run"][..], 8000), (&["run", "--trace"], 1000)] {
        let scratch = Scratch::new();
        let regions =
            run_ok(&scratch, mode, words![program, "2000", in_turn.to_string()]).table("regions");
        let marked = regions.with("region", "wait");
        let marked: Vec<_> = marked.iter().map(|row| row.int("thread")).collect();
        assert_eq!(marked, Vec::from_iter((1000..=2000 + in_turn).step_by(1000)));
        assert_eq!(regions.with("region", "pthread_barrier_wait").len(), 2000);
    }
}

#[test]
fn old_binaries_get_the_versions_that_they_were_built_for() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run"], words![compile("threads/old_versions.c", &[])]);
    for region in ["pthread_cond_wait", "posix_spawn"] {
        assert_eq!(of_thread(&run, 0).with("region", region).sum("calls"), 1);
    }
}

#[test]
fn locks_within_an_allocator_are_safe() {
    let jemalloc = require_file("/usr/lib/x86_64-linux-gnu/libjemalloc.so.2", "libjemalloc2");
    let scratch = Scratch::new();
    let command =
        words!["run", "-q", "--trace", "-o", "run", "--", compile("threads/allocating.c", &[])];
    let job = scratch.purlin(command).env("LD_PRELOAD", jemalloc);
    let output = job.env("MALLOC_CONF", "narenas:1,tcache:false,background_thread:true").succeed();
    assert_eq!(output.stdout, "ok\n");
    assert_eq!(scratch.table("run", "regions").with("region", "pthread_join").sum("calls"), 8);
}

#[test]
fn sanitizer_builds_run() {
    for flag in ["-fsanitize=thread", "-fsanitize=address"] {
        let scratch = Scratch::new();
        let run = run_ok(
            &scratch,
            &["run"],
            words![compile("threads/allocating.c", &[flag, "-DROUNDS=10"])],
        );
        assert_eq!(of_thread(&run, 0).with("region", "pthread_join").sum("calls"), 8);
    }
}

#[test]
fn the_threads_and_locks_of_mpi_stay_out_of_a_hybrid_program() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let command = mpi.launch(2, mpi.compile("threads/hybrid.c", &["-fopenmp"]));
        let run = scratch.measure(&["--depth", "4"], command);
        let recorded = purlin_format::read::Run::open(&run.directory).unwrap().processes;
        assert_eq!(Vec::from_iter(recorded.iter().map(|process| process.threads.len())), [2, 2]);

        let waits = run.table("regions").with("group", "PTHREAD");
        assert_eq!(waits, waits.with("region", "pthread_create").with("calls", 1));
        let line = crate::support::line_of("threads/hybrid.c", "omp parallel");
        let path = format!("!$omp parallel @hybrid.c:{line};MPI_Barrier");
        let calls = run.table("calltree").with("path", path).with("thread", 1);
        assert_eq!((calls.len(), calls.sum("calls")), (2, 10));
        for site in run.table("mpi-sites").with("call", "MPI_Barrier").iter() {
            assert!(!site.text("stack").contains("purlin"), "{site:?}");
        }
    }
}
