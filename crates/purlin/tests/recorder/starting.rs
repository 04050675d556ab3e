//! Each way of starting gives the same run directory, and jobs never share one.

use std::ffi::OsString;

use super::expected::Expected;
use super::timeline::Timeline;
use crate::support::{Job, Mpi, PURLIN, Scratch, line_of};
use crate::words;

on_both_mpis!(
    around_the_launcher,
    under_the_launcher,
    preloaded,
    linked,
    a_shell_script_with_two_jobs
);

/// Makes the job that runs ring.c on two ranks for some rounds, traced into `ring.purlin`.
type Start<'a> = &'a dyn Fn(&Scratch, u64) -> Job;

fn ring(mpi: &Mpi, rounds: u64) -> Vec<OsString> {
    words![mpi.compile("ring.c", &[]), rounds.to_string()]
}

fn launch_ring(mpi: &Mpi, rounds: u64) -> Vec<OsString> {
    [mpi.launch(2, mpi.compile("ring.c", &[])), words![rounds.to_string()]].concat()
}

/// Checks that `directory` holds one whole job of ring.c and nothing else; gives its rounds.
#[track_caller]
fn rounds_in(scratch: &Scratch, directory: &str) -> u64 {
    let processes = scratch.table(directory, "processes");
    assert_eq!(processes.len(), 2, "launchers stay out: {processes:?}");
    let sends = scratch.table(directory, "mpi-sites").with("call", "MPI_Send");
    let rounds = sends[0].int("calls");
    for rank in 0..2 {
        let process = processes.with("rank", rank).only();
        assert_eq!((process.int("process"), process.text("ending")), (rank, "exit 0"));
        assert!(process.text("command").ends_with(&format!("ring {rounds}")), "{process:?}");
        let send = sends.with("rank", rank).only();
        let found = ["line", "calls", "bytes_sent"].map(|column| send.int(column));
        assert_eq!(found, [line_of("ring.c", "MPI_Send"), rounds, 800 * rounds]);
    }
    let timeline = Timeline::read(&scratch.join(directory));
    assert_eq!(timeline.sends.len() as u64, 2 * rounds);
    assert_eq!(timeline.sends, timeline.receives);
    rounds
}

/// One job, then the same again, then three at once.
fn check(start: Start) {
    let scratch = Scratch::new();
    let first = start(&scratch, 3).succeed();
    assert_eq!(first.stdout, "ok 6\n", "{first}");
    assert_eq!(scratch.names(), ["ring.purlin"]);
    start(&scratch, 4).succeed();
    assert_eq!(rounds_in(&scratch, "ring.purlin"), 3, "the first run is kept");
    assert_runs(&scratch, &[3, 4]);

    let scratch = Scratch::new();
    for job in [5, 6, 7].map(|rounds| start(&scratch, rounds)).map(Job::start) {
        job.wait().expect_code(0);
    }
    assert_runs(&scratch, &[5, 6, 7]);
}

#[track_caller]
fn assert_runs(scratch: &Scratch, rounds: &[u64]) {
    let mut found: Vec<u64> = scratch.names().iter().map(|name| rounds_in(scratch, name)).collect();
    found.sort();
    assert_eq!(found, rounds, "{:?}", scratch.names());
}

fn around_the_launcher(mpi: &Mpi) {
    check(&|scratch, rounds| {
        let purlin = scratch.purlin(["run", "-q", "--trace", "-o", "ring.purlin", "--"]);
        purlin.args(launch_ring(mpi, rounds))
    });
}

pub fn under_the_launcher(mpi: &Mpi) {
    check(&|scratch, rounds| {
        scratch.job(mpi.launch(2, PURLIN)).args(["run", "--trace", "--"]).args(ring(mpi, rounds))
    });
}

pub fn preloaded(mpi: &Mpi) {
    let preload = format!("LD_PRELOAD={}", Scratch::new().runtime_library().display());
    check(&|scratch, rounds| {
        let settings = [&preload, "PURLIN_OUTPUT=ring.purlin", "PURLIN_TRACE=1"];
        scratch.job(mpi.launch(2, "env")).args(settings).args(ring(mpi, rounds))
    });
}

fn linked(mpi: &Mpi) {
    let flags = Scratch::new().purlin(["config", "--libs"]).succeed().stdout;
    let program = mpi.compile("ring.c", &flags.split_whitespace().collect::<Vec<_>>());
    check(&|scratch, rounds| {
        let job = scratch.job(mpi.launch(2, &program)).args([rounds.to_string()]);
        job.env("PURLIN_OUTPUT", "ring.purlin").env("PURLIN_TRACE", "1")
    });
}

/// As when a job script exports the variables: the launcher itself has the library loaded.
#[test]
fn preloaded_into_the_launcher_too() {
    let library = Scratch::new().runtime_library();
    for mpi in Mpi::debian() {
        check(&|scratch, rounds| {
            let job = scratch.job(launch_ring(&mpi, rounds));
            job.env("LD_PRELOAD", &library)
                .env("PURLIN_OUTPUT", "ring.purlin")
                .env("PURLIN_TRACE", "1")
        });
    }
}

fn a_shell_script_with_two_jobs(mpi: &Mpi) {
    let scratch = Scratch::new();
    let script =
        words!["sh", "-c", "\"$@\" 2 && mkdir elsewhere && cd elsewhere && \"$@\" 3", "sh"];
    let run = scratch.measure(&[], [script, mpi.launch(2, mpi.compile("ring.c", &[]))].concat());
    assert_eq!(run.output.stdout, "ok 4\nok 6\n");
    let processes = run.table("processes").filter(|row| !row["rank"].is_null());
    let found: Vec<_> = processes.iter().map(|row| (row.int("job"), row.int("rank"))).collect();
    assert_eq!(found, [(0, 0), (0, 1), (1, 0), (1, 1)], "{processes:?}");
    assert_eq!(run.table("mpi-sites").with("call", "MPI_Send").sum("calls"), 10);
}

#[test]
fn without_a_launcher() {
    let scratch = Scratch::new();
    let program = Mpi::mpich().compile("guest/coroutines.c", &[]);
    let run = scratch.measure(&[], words!["env", "UCX_TLS=self,sm", program]);
    Expected::take(&scratch, 1).assert_profile(&run);
}

#[test]
fn a_spawned_job_joins_the_run() {
    let (mut mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    // Open MPI's shared memory does not reach across jobs.
    *mpi.launcher.iter_mut().find(|word| *word == "self,vader").unwrap() = "self,tcp".into();
    mpi.launcher.extend(words!["--mca", "btl_tcp_if_include", "lo"]);
    let run = scratch.measure(&["--trace"], mpi.launch(1, mpi.compile("spawner.c", &[])));
    assert_eq!(run.output.stdout, "ok 77\n");
    let processes = run.table("processes");
    let found: Vec<_> = processes.iter().map(|row| (row.int("job"), row.int("rank"))).collect();
    assert_eq!(found, [(0, 0), (1, 0)], "{processes:?}");
    let sites = run.table("mpi-sites");
    assert_eq!(sites.with("call", "MPI_Comm_spawn").sum("calls"), 1);
    assert_eq!(sites.with("call", "MPI_Send").sum("bytes_sent"), 12);
    assert!(run.table("messages").with("receiver", 0).is_empty(), "rank 0 sent nothing to itself");
}
