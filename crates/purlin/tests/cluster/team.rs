//! `purlin analyze` as an MPI job, and what it stores.

use std::fs;

use purlin_generate::Plan;

use crate::support::{Job, Mpi, PURLIN, Scratch, require_program};
use crate::words;

const RESULTS: [&str; 3] = ["results.clocks", "results.scans", "results.waits"];
const TABLES: [&str; 7] =
    ["waits", "critical-path", "efficiency", "findings", "traces", "clocks", "warnings"];

fn analyze(scratch: &Scratch, mpi: &Mpi, processes: usize) -> Job {
    scratch.job([mpi.launch(processes, PURLIN), words!["analyze", "run"]].concat())
}

fn shown(scratch: &Scratch) -> Vec<String> {
    let tables = TABLES.map(|name| scratch.purlin(["table", "run", name]));
    let all = tables.into_iter().chain([scratch.purlin(["report", "run"])]);
    all.map(|job| job.succeed().stdout).collect()
}

fn take_results(scratch: &Scratch) -> [Vec<u8>; 3] {
    RESULTS.map(|name| {
        let path = scratch.join("run").join(name);
        let bytes = fs::read(&path).unwrap();
        fs::remove_file(path).unwrap();
        bytes
    })
}

fn assert_all_agree(scratch: &Scratch, teams: &[(Mpi, usize)]) {
    let expected = shown(scratch);
    assert!(expected[0].lines().count() > 2, "{}", expected[0]);
    scratch.purlin(["analyze", "run"]).succeed();
    assert_eq!(shown(scratch), expected);
    let alone = take_results(scratch);
    for (mpi, processes) in teams {
        let output = analyze(scratch, mpi, *processes).succeed();
        assert!(!output.stderr.contains("one process does all"), "{output}");
        assert_eq!(output.stderr.matches("now stands").count(), 1, "{output}");
        assert!(take_results(scratch) == alone, "{} on {processes}", mpi.name);
    }
}

fn generated() -> Scratch {
    let scratch = Scratch::new();
    Plan { hosts: 3, ..Plan::new(7, 50_000) }.write(&scratch.join("run")).unwrap();
    scratch
}

#[test]
fn any_number_of_processes_store_what_one_does() {
    let teams = [(Mpi::open_mpi(), 2), (Mpi::mpich(), 3), (Mpi::open_mpi(), 9)];
    assert_all_agree(&generated(), &teams);
}

#[test]
fn so_they_do_for_a_real_job_with_samples_wildcards_and_sites() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let job = mpi.launch(3, mpi.compile("waits/kinds.c", &[]));
    scratch.purlin(["run", "-q", "--trace", "-o", "run", "--"]).args(job).succeed();
    assert_all_agree(&scratch, &[(mpi, 3)]);
}

/// How often a command opens each rank's events, by the rank in the analysis that does.
fn openings(scratch: &Scratch, launcher: Vec<std::ffi::OsString>, command: &str) -> Vec<usize> {
    let strace = require_program("strace", "strace");
    let traced = format!(
        "exec {} -f -e trace=open,openat -o log.${{OMPI_COMM_WORLD_RANK:-0}} {PURLIN} {command}",
        strace.display()
    );
    scratch.job([launcher, words!["-c", traced]].concat()).succeed();
    let logs = (0..).map_while(|rank| {
        let log = fs::read_to_string(scratch.join(format!("log.{rank}"))).ok()?;
        fs::remove_file(scratch.join(format!("log.{rank}"))).unwrap();
        Some((0..7).filter(|it| log.contains(&format!("{it:06}.0.events"))).count())
    });
    logs.collect()
}

#[test]
fn each_process_reads_its_share_and_later_commands_read_no_event() {
    let scratch = generated();
    assert_eq!(openings(&scratch, words!["sh"], "report run"), [7]);
    let shares = openings(&scratch, Mpi::open_mpi().launch(4, "sh"), "analyze run");
    assert!(shares.len() == 4 && shares.iter().all(|it| (1..=5).contains(it)), "{shares:?}");
    assert_eq!(openings(&scratch, words!["sh"], "report run"), [0]);
}

#[test]
fn results_that_no_longer_fit_are_passed_over() {
    let scratch = generated();
    scratch.purlin(["analyze", "run"]).succeed();
    let before = shown(&scratch);
    let waits = scratch.join("run").join(RESULTS[2]);
    let mut bytes = fs::read(&waits).unwrap();
    bytes[100] ^= 1;
    fs::write(waits, bytes).unwrap();
    assert_eq!(shown(&scratch), before);

    scratch.purlin(["analyze", "run"]).succeed();
    fs::write(scratch.join("run/processes/imported.000002.0.events"), "").unwrap();
    assert_eq!(scratch.table("run", "warnings").with("kind", "lost-events").len(), 1);
}

#[test]
fn without_a_library_one_process_does_it_and_an_error_is_said_once() {
    let (scratch, mpi) = (generated(), Mpi::open_mpi());
    let output = analyze(&scratch, &mpi, 2).env("PURLIN_MPI_LIBRARY", "absent.so").succeed();
    assert_eq!(output.stderr.matches("absent.so").count(), 1, "{output}");
    take_results(&scratch);
    let output = analyze(&Scratch::new(), &mpi, 3).run().expect_code(1);
    assert_eq!(output.stderr.matches("cannot read run").count(), 1, "{output}");
}
