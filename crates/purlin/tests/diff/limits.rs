//! `--fail-over`, and runs that cannot be compared.

use std::path::{Path, PathBuf};

use super::{diff, rows, text};
use crate::support::{Mpi, Output, Scratch, compile};
use crate::words;

const COUNTS: [&str; 5] = ["messages", "bytes_sent", "flops", "instructions", "allocations"];

fn count(scratch: &Scratch, mpi: &Mpi, name: &str, flags: &[&str]) -> PathBuf {
    let command = mpi.launch(2, mpi.compile("diff/counts.c", flags));
    // The name also moves the stack, and lengthens the search of the environment.
    let job = scratch.purlin(["roofline", "-q", "--heap", "-o", name, "--"]).env(name, name);
    job.args(command).succeed();
    scratch.join(name)
}

fn gate(scratch: &Scratch, a: impl AsRef<Path>, b: impl AsRef<Path>, limits: &[&str]) -> Output {
    diff(scratch, a, b).args(limits.iter().flat_map(|limit| ["--fail-over", limit])).run()
}

#[track_caller]
fn assert_fails(output: Output, code: i32, words: &str) {
    assert!(output.stderr.contains(words), "{output}");
    output.expect_code(code);
}

#[test]
fn a_deterministic_programs_counts_are_equal_however_long_its_ranks_wait() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let [a, b] = ["a", "a_much_longer_name"].map(|name| count(&scratch, &mpi, name, &[]));
        let totals = rows(&scratch, &a, &b).with("scope", "total");
        let counts = COUNTS.map(|metric| totals.with("metric", metric).only());
        assert!(counts.iter().all(|row| row["status"] == "same"), "{}: {counts:?}", mpi.name);
        let [messages, bytes, flops, instructions, blocks] = counts.map(|row| row.int("a"));
        assert_eq!([messages, bytes, flops, blocks], [100, 6400, 200_000, 2000], "{}", mpi.name);
        assert!(instructions > 3 * flops);
    }
}

#[test]
fn each_count_passes_up_to_its_limit_and_fails_beyond() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let a = count(&scratch, &mpi, "a", &[]);
    let b = count(&scratch, &mpi, "b", &["-DMESSAGES=110", "-DSUMS=150000", "-DBLOCKS=2001"]);
    let within =
        ["messages=10", "bytes_sent=10%", "flops=50", "instructions=60", "allocations=100.1"];
    gate(&scratch, &a, &b, &within).expect_code(0);
    let beyond =
        ["messages=9.9", "bytes_sent=9%", "flops=49.9", "instructions=40", "allocations=100"];
    let output = gate(&scratch, &a, &b, &[within, beyond].concat()).expect_code(3);
    assert!(COUNTS.iter().all(|it| output.stderr.contains(&format!("{it} grew from"))), "{output}");
    assert!(output.stderr.contains("from 100 to 110 (+10.0%), over the limit of 9.9%"), "{output}");
    gate(&scratch, &b, &a, &["messages=0", "flops=0"]).expect_code(0);

    let functions = rows(&scratch, &a, &b).with("scope", "function");
    let change =
        |name, metric| functions.with("name", name).with("metric", metric).only().int("change");
    assert_eq!((change("add", "flops"), change("churn", "allocations")), (100_000, 2002));

    let silent =
        scratch.measure(&[], mpi.launch(2, mpi.compile("diff/counts.c", &["-DMESSAGES=0"])));
    assert_fails(gate(&scratch, &silent, &a, &["messages=1e9"]), 3, "from 0 to 100");
    assert_fails(gate(&scratch, &a, &silent, &["flops=1"]), 1, "record it with `purlin roofline`");
    assert_fails(gate(&scratch, &silent, &a, &["allocations=1", "messages=0"]), 1, "--heap");
    assert_fails(gate(&scratch, &a, &silent, &["time=1000"]), 1, "only A was recorded with");
    assert!(text(&scratch, &silent, &a).contains("Not comparable: only B was recorded with"));
}

#[test]
fn a_filter_keeps_messages_from_being_judged_only_if_it_hides_calls_of_mpi() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let program = mpi.compile("diff/counts.c", &["-finstrument-functions"]);
    let [function, send] = ["churn", "MPI_Send"].map(|name| {
        std::fs::write(scratch.join(name), format!("{name} -- 0\n")).unwrap();
        scratch.measure(&["--filter", name], mpi.launch(2, &program))
    });
    gate(&scratch, &function, &function, &["messages=0"]).expect_code(0);
    assert_fails(gate(&scratch, &function, &send, &["messages=0"]), 1, "only a part");
}

#[test]
fn time_is_judged_only_between_runs_that_ended_alike() {
    let (scratch, nap) = (Scratch::new(), compile("diff/nap.c", &[]));
    let run = |name, arguments: &[&str]| {
        scratch.purlin(words!["run", "-q", "-o", name, "--", nap]).args(arguments)
    };
    run("short", &["1", "0"]).succeed();
    run("long", &["1000", "0"]).succeed();
    run("failed", &["1", "0", "4"]).run();
    run("killed", &["1", "0", "-9"]).run();
    let mut running = run("running", &["60000", "0"]).start();
    running.await_output("napping", 1);

    assert_fails(gate(&scratch, "short", "long", &["time=10%"]), 3, "time grew from");
    gate(&scratch, "long", "short", &["time=0"]).expect_code(0);
    for (b, why) in
        [("failed", "B with status 4"), ("killed", "signal 9"), ("running", "still running")]
    {
        assert_fails(gate(&scratch, "long", b, &["time=1000"]), 1, why);
        let text = text(&scratch, "long", b);
        assert!(text.contains("Not comparable") && text.contains(why), "{text}");
    }
    assert_fails(gate(&scratch, "long", "short", &["messages=0"]), 1, "started MPI");
    assert_fails(gate(&scratch, "long", "missing", &[]), 1, "cannot read missing");
    assert_fails(gate(&scratch, "long", "short", &["tim=1"]), 2, "one of time, messages");
    assert_fails(gate(&scratch, "long", "short", &["time"]), 2, "METRIC=PERCENT");

    let script =
        "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; \"$0\" diff short long --fail-over time=1 >&4";
    scratch.job(["sh", "-c", script, crate::support::PURLIN]).run().expect_code(3);
}
