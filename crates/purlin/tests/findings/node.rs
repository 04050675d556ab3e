//! Findings within a node.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Measured, assert_at, assert_says, example, launch};
use crate::support::{Mpi, Row, Table, compile, compile_with, line_of};
use crate::words;

const CASES: &str = "findings/within_a_node.c";
const MUTEX: &str = "../../examples/mutex.cc";
const OPENMP: [&str; 2] = ["-fopenmp", "-pthread"];

fn on_two_threads(program: PathBuf, arguments: &[&str]) -> Vec<OsString> {
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    assert!(cpus >= 2, "faults of threads need two CPUs");
    let mut command = words!["env", "OMP_NUM_THREADS=2", program];
    command.extend(arguments.iter().map(OsString::from));
    command
}

fn measure(source: &str, how: &[&str], arguments: &[&str]) -> Measured {
    Measured::new(how, on_two_threads(compile(source, &OPENMP), arguments))
}

/// With libgomp, and with libomp.
fn measure_with_both(source: &str) -> [Measured; 2] {
    [compile(source, &OPENMP), compile_with("clang", source, &OPENMP)]
        .map(|program| Measured::new(&["run"], on_two_threads(program, &[])))
}

impl Measured {
    fn all_findings(&self) -> Table {
        Table::read(&self.directory, "findings")
    }

    fn cost_s(&self) -> f64 {
        self.stdout.split("cost: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    }

    /// Like [`Self::finding`], for the kinds that it leaves out.
    #[track_caller]
    fn finding_about_cpus(&self, kind: &str) -> Row {
        let finding = self.all_findings().only();
        assert_eq!(finding.text("kind"), kind, "{finding:?}");
        let error = finding.real("gain_s") / self.cost_s() - 1.0;
        assert!(error.abs() < 0.1, "{}{finding:?}", self.stdout);
        finding
    }
}

#[test]
fn a_serial_phase_has_its_line_and_amdahls_gain() {
    let source = example("serial_phase");
    for run in measure_with_both(&source) {
        let finding = run.finding("serial-phase");
        assert_at(&finding, &source, "boundary", "y = y * x - 1");
        assert_says(&finding, "The program computes on one thread for ");
        assert!(finding["rank"].is_null() && run.summary.contains("on one thread"), "{finding:?}");
    }
}

#[test]
fn a_ranks_serial_phase_counts_only_if_it_holds_the_job_up() {
    let source = "findings/hybrid_phase.c";
    let serial = |arguments| {
        let run = Measured::new(&["run"], launch(source, 2, &OPENMP, arguments));
        (run.findings().with("kind", "serial-phase"), run.cost_s())
    };
    let (findings, cost_s) = serial(&[]);
    let finding = findings.only();
    assert_eq!((finding.int("rank"), finding.text("ranks")), (1, "1"));
    assert_at(&finding, source, "poly", "y = y * x + 1");
    assert!((finding.real("gain_s") / cost_s - 1.0).abs() < 0.1, "{cost_s} s: {finding:?}");
    assert_eq!(serial(&["hidden"]).0.len(), 0);
}

#[test]
fn an_imbalanced_team_has_its_slow_thread_and_line() {
    let source = example("thread_imbalance");
    for run in measure_with_both(&source) {
        let finding = run.finding("thread-imbalance");
        assert_at(&finding, &source, "row_sum", "y = y * x + 1");
        assert_says(&finding, "Thread 1 of the program holds up its team");
        assert_says(
            &finding,
            &format!("(thread_imbalance.c:{})", line_of(&source, "omp parallel")),
        );
    }
}

#[test]
fn imbalance_that_moves_among_threads_is_found_at_its_region() {
    let finding = measure(CASES, &["run"], &["moving"]).finding("thread-imbalance");
    assert_at(&finding, CASES, "moving", "reduction(+ : cost_s)");
    assert_says(&finding, "now one works longer, now another");
}

#[test]
fn a_contended_critical_section_has_its_line_and_the_work_within_it() {
    let source = example("critical_section");
    for run in measure_with_both(&source) {
        let finding = run.finding("lock-contention");
        assert_eq!(finding.int("line"), line_of(&source, "omp critical"), "{finding:?}");
        assert_says(&finding, "most of the work within it is in weight (critical_section.c:");
    }
}

#[test]
fn a_contended_mutex_has_the_programs_line_and_in_a_trace_its_holder() {
    let finding = measure(MUTEX, &["run", "--trace"], &[]).finding("lock-contention");
    assert_at(&finding, MUTEX, "accumulate(bool, double*)", "std::lock_guard");
    assert_says(&finding, "; that thread works mostly in weight (mutex.cc:");

    let finding = measure(CASES, &["run", "--trace"], &["omp-lock"]).finding("lock-contention");
    assert_eq!(finding.int("line"), line_of(CASES, "omp_set_lock"), "{finding:?}");
    assert_says(&finding, "Thread 1 holds it longest");
}

#[test]
fn allocation_churn_needs_no_heap_option_but_for_its_counts() {
    let source = example("allocation_churn");
    let finding = measure(&source, &["run"], &[]).finding("allocation-churn");
    assert_at(&finding, &source, "make_arrays", "calloc");
    assert_says(&finding, "With --heap");

    let watched = measure(&source, &["run", "--heap"], &[]);
    let finding = watched.findings().with("kind", "allocation-churn").only();
    assert_says(&finding, "5,000,500 blocks of 960 B");
    // The program's stopwatch includes Purlin's bookkeeping, and the gain must not.
    assert!(finding.real("gain_s") < 0.9 * watched.cost_s(), "{}{finding:?}", watched.stdout);
}

#[test]
fn small_writes_need_no_io_option_but_for_their_file() {
    let source = example("small_writes");
    let finding = measure(&source, &["run"], &[]).finding("small-io");
    assert_at(&finding, &source, "save", "write(file");
    assert_says(&finding, " calls of 8 B on average");
    assert_says(&finding, "With --io");

    let watched = measure(&source, &["run", "--io"], &[]);
    let finding = watched.findings().only();
    assert_at(&finding, &source, "save", "write(file");
    assert_says(&finding, "/values.");
    assert_says(&finding, " in 1,000,000 calls of 8 B");
    assert!(finding.real("gain_s") < 0.9 * watched.cost_s(), "{}{finding:?}", watched.stdout);
}

#[test]
fn threads_on_one_core_share_it() {
    let finding = measure(&example("shared_core"), &["run"], &[]).finding_about_cpus("shared-core");
    assert_says(&finding, "2 threads of the program share CPU ");
}

#[test]
fn a_launcher_that_binds_a_team_to_one_core_is_named() {
    let mpi = Mpi::open_mpi();
    let program = mpi.compile("findings/bound_team.c", &OPENMP);
    let mut command = mpi.launch(1, program);
    *command.iter_mut().find(|word| *word == "none").unwrap() = "hwthread".into();
    let finding = Measured::new(&["run"], command).finding_about_cpus("shared-core");
    assert_says(&finding, "2 threads of rank 0 share CPU ");
    assert_says(&finding, "--map-by slot:PE=2");
}

#[test]
fn a_rank_that_loses_its_core_to_a_stranger_is_descheduled() {
    let run = Measured::new(&["run"], launch(&example("descheduled"), 2, &[], &[]));
    let finding = run.finding_about_cpus("descheduled");
    assert_eq!((finding.int("rank"), finding.text("ranks")), (1, "1"));
    assert_says(&finding, "Rank 1 is descheduled");
}

#[test]
fn mended_programs_give_no_finding() {
    let names = "serial_phase thread_imbalance critical_section allocation_churn small_writes";
    for source in names.split(' ').map(example).chain([MUTEX.into()]) {
        let run = measure(&source, &["run"], &["--mended"]);
        assert!(run.findings().is_empty(), "{source}: {}", run.summary);
    }
    let unbound = measure(&example("shared_core"), &["run"], &["--mended"]);
    let alone = Measured::new(&["run"], launch(&example("descheduled"), 2, &[], &["--mended"]));
    for run in [unbound, alone] {
        assert!(run.all_findings().is_empty(), "{}", run.summary);
    }
}

#[test]
fn idleness_sleep_and_large_or_buffered_writes_are_no_faults() {
    for case in ["healthy", "buffered"] {
        let run = measure(CASES, &["run", "--io"], &[case]);
        assert!(run.all_findings().is_empty(), "{case}: {}", run.summary);
    }
}
