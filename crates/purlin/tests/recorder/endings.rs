//! However a job ends, its directory holds every call that had returned.

use std::fs;
use std::time::Duration;

use super::expected::assert_same;
use super::timeline::{Timeline, calls_in};
use crate::support::{Mpi, Row, Running, Scratch, line_of, wait_until};

on_both_mpis!(
    abort,
    abort_within_a_script,
    segfault,
    exit_without_finalize,
    killed_while_waiting,
    killed_at_full_speed
);

const PROGRAM: &str = "bad_endings.c";
const RUN: &str = "run";

fn start(scratch: &Scratch, command: Vec<std::ffi::OsString>) -> Running {
    let mut job = scratch.purlin(["run", "--trace", "-o", RUN, "--"]).args(command).start();
    job.await_output("ready", 2);
    job
}

/// Starts the job, and watches its live directory until these calls are pending.
fn start_until_pending(mpi: &Mpi, scratch: &Scratch, ending: &str, calls: &[&str]) -> Running {
    let mut command = mpi.launch(2, mpi.compile(PROGRAM, &[]));
    command.push(ending.into());
    let job = start(scratch, command);
    wait_until("the ranks are waiting", || {
        scratch.table(RUN, "pending").iter().map(|row| row.text("call")).eq(calls.iter().copied())
    });
    assert_eq!(scratch.table(RUN, "processes").with("ending", "running").len(), 2);
    job
}

/// Lets rank 1 end the job. Gives rank 1's row of `processes`.
fn end_by(mpi: &Mpi, scratch: &Scratch, ending: &str) -> Row {
    let job = start_until_pending(mpi, scratch, ending, &["MPI_Recv"]);
    fs::write(scratch.join("go"), "").unwrap();
    let output = job.wait();
    assert!(!output.status.success(), "{output}");
    assert!(output.stderr.contains("MPI_Sendrecv_replace"), "the summary is printed: {output}");
    assert!(!output.stderr.contains("still running"), "{output}");
    assert_nothing_is_lost(scratch);
    scratch.table(RUN, "processes").with("rank", 1).only()
}

#[track_caller]
fn assert_nothing_is_lost(scratch: &Scratch) {
    let sites = scratch.table(RUN, "mpi-sites");
    for rank in 0..2 {
        let row = sites.with("rank", rank).with("call", "MPI_Sendrecv_replace").only();
        assert_eq!((row.int("calls"), row.int("bytes_sent")), (100, 1200));
    }
    assert_eq!(sites.with("call", "MPI_Recv").sum("calls"), 0, "it never returned");
    let timeline = Timeline::read(&scratch.join(RUN));
    assert_same("calls", &calls_in(&sites), &timeline.calls());
    assert_eq!(timeline.sends.len(), 200);
    assert_same("bytes", &timeline.sends, &timeline.receives);
    assert!(timeline.open.contains(&(0, "MPI_Recv".into())), "{:?}", timeline.open);

    let waiting = scratch.table(RUN, "pending").with("rank", 0).only();
    assert_eq!(waiting.text("call"), "MPI_Recv");
    let found = ["line", "peer", "tag"].map(|column| waiting.int(column));
    assert_eq!(found, [line_of(PROGRAM, "MPI_Recv"), 1, 42]);
    assert_every_command_reads(scratch, "Sendrecv_replace");
}

#[track_caller]
fn assert_every_command_reads(scratch: &Scratch, call: &str) {
    for format in ["text", "mpip", "mpip-concise"] {
        let report = scratch.purlin(["report", RUN, "--format", format]).succeed();
        assert!(report.stdout.contains(call), "{report}");
    }
    for table in ["processes", "regions", "mpi-sites", "messages"] {
        let csv = scratch.purlin(["table", RUN, table, "--format", "csv"]).succeed();
        assert!(csv.stdout.lines().count() > 2, "{csv}");
    }
    assert!(!scratch.table(RUN, "warnings").is_empty(), "an unfinished job is a reason for doubt");
    scratch.purlin(["analyze", RUN]).succeed();
}

fn abort(mpi: &Mpi) {
    let scratch = Scratch::new();
    end_by(mpi, &scratch, "abort");
    let aborting = scratch.table(RUN, "pending").with("rank", 1).only();
    assert_eq!(
        (aborting.text("call"), aborting.int("line")),
        ("MPI_Abort", line_of(PROGRAM, "MPI_Abort"))
    );
}

/// The killed rank waited until the abort, and not until the script's end.
fn abort_within_a_script(mpi: &Mpi) {
    let scratch = Scratch::new();
    let script = r#""$@"; echo over; until [ -e end ]; do sleep 0.05; done"#;
    let mut command = ["sh", "-c", script, "sh"].map(Into::into).to_vec();
    command.extend(mpi.launch(2, mpi.compile(PROGRAM, &[])));
    command.push("abort".into());
    let mut job = start(&scratch, command);
    wait_until("rank 0 is waiting", || {
        !scratch.table(RUN, "pending").with("call", "MPI_Recv").is_empty()
    });
    let waited = || scratch.table(RUN, "pending").with("rank", 0).only().real("since_s");
    let before_the_abort = waited();
    fs::write(scratch.join("go"), "").unwrap();
    job.await_output("over", 1);
    wait_until("the ranks are gone", || {
        scratch.table(RUN, "processes").with("rank", 0).with("ending", "running").is_empty()
    });
    let at_death = waited();
    assert!(at_death >= before_the_abort, "{at_death} < {before_the_abort}");
    fs::write(scratch.join("end"), "").unwrap();
    job.wait();
    assert_eq!(waited(), at_death);
}

fn segfault(mpi: &Mpi) {
    let scratch = Scratch::new();
    let process = end_by(mpi, &scratch, "segfault");
    // Only the launcher saw it die.
    assert!(["signal 11", "unknown"].contains(&process.text("ending")), "{process:?}");
}

fn exit_without_finalize(mpi: &Mpi) {
    let scratch = Scratch::new();
    assert_eq!(end_by(mpi, &scratch, "exit").text("ending"), "exit 5");
    assert!(scratch.table(RUN, "pending").with("rank", 1).is_empty());
}

fn killed_while_waiting(mpi: &Mpi) {
    let scratch = Scratch::new();
    start_until_pending(mpi, &scratch, "hang", &["MPI_Recv", "MPI_Barrier"]).kill_all();
    assert_nothing_is_lost(&scratch);
    assert_eq!(
        scratch.table(RUN, "pending").with("rank", 1).only().int("line"),
        line_of(PROGRAM, "MPI_Barrier")
    );
    let processes = scratch.table(RUN, "processes");
    assert_eq!(
        (processes.len(), processes.with("ending", "unknown").len()),
        (2, 2),
        "{processes:?}"
    );
}

/// The kill lands anywhere, most often within the recorder.
fn killed_at_full_speed(mpi: &Mpi) {
    for delay in [0, 3, 7] {
        let scratch = Scratch::new();
        let mut job = start(&scratch, mpi.launch(2, mpi.compile("endless.c", &[])));
        std::thread::sleep(Duration::from_millis(delay));
        job.kill_all();
        let profiled = calls_in(&scratch.table(RUN, "mpi-sites"));
        let traced = Timeline::read(&scratch.join(RUN)).calls();
        for rank in 0..2 {
            let bytes = fs::read(scratch.join(format!("returned.{rank}"))).unwrap();
            let returned = u64::from_ne_bytes(bytes.try_into().unwrap());
            for calls in [&profiled, &traced] {
                // One more may have been recorded and not yet counted by the program.
                let [found] = calls[&(rank, "MPI_Sendrecv".into())];
                assert!(found == returned || found == returned + 1, "{found} calls of {returned}");
            }
        }
        assert_every_command_reads(&scratch, "Sendrecv");
    }
}
