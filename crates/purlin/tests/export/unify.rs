//! `<prefix>.otf` at a job's end, and `vtunify`.

use std::fs;

use super::otf::{Printed, build, number};
use crate::cli_run::assert_one_message;
use crate::support::{Mpi, PURLIN, Scratch, wait_until};
use crate::words;

fn with_family() -> Scratch {
    let scratch = Scratch::new();
    build(&scratch, "export/family.c", &[]);
    scratch
}

fn anchors(scratch: &Scratch) -> Vec<String> {
    scratch.names().into_iter().filter(|name| name.ends_with(".otf")).collect()
}

#[test]
fn a_program_leaves_its_trace_with_its_child_and_behaves_as_it_does_alone() {
    let scratch = with_family();
    for (command, prefix) in [(words!["./app"], "a"), (words![PURLIN, "vtrun", "./app"], "b")] {
        let job = scratch.job(command).env("VT_PFORM_GDIR", "out").env("VT_FILE_PREFIX", prefix);
        let output = job.run().expect_code(3);
        assert_eq!([output.stdout, output.stderr], ["ok\n", ""]);
        let trace = Printed::of(&scratch, &format!("out/{prefix}.otf"));
        assert_eq!(number(trace.of_function("Enter", "in_child")[0], "process"), 2);
        assert!(!trace.of_function("Leave", "last")[0].contains("KeyValue"));
    }
    scratch.purlin(["run", "-q", "--trace", "./app"]).run().expect_code(3);
    assert_eq!(anchors(&scratch), [""; 0]);
}

#[test]
fn a_child_that_outlives_the_program_is_added_when_it_ends() {
    let scratch = with_family();
    let mut job = scratch.job(["sh", "-c", "./app orphan; echo ended; sleep 60"]).start();
    job.await_output("ended", 1);
    assert!(!Printed::of(&scratch, "app.otf").texts("DefFunction").contains(&"in_child"));
    fs::write(scratch.join("go"), "").unwrap();
    wait_until("the trace has the child's end", || {
        fs::read_to_string(scratch.join("app.0.def")).is_ok_and(|text| text.contains("in_child"))
            && !scratch.names().iter().any(|name| name.starts_with('.'))
    });
    assert_eq!(Printed::of(&scratch, "app.otf").of_function("Enter", "in_child").len(), 1);
}

#[test]
fn a_job_leaves_one_trace_however_it_starts_and_no_part_of_an_earlier_one() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    build(&scratch, "ring.c", &["-vt:cc", "mpicc.openmpi"]);
    let starts = [
        (4, mpi.launch(4, "./app")),
        (3, [mpi.launch(3, PURLIN), words!["vtrun", "./app"]].concat()),
        (2, [words![PURLIN, "vtrun"], mpi.launch(2, "./app")].concat()),
    ];
    for (ranks, command) in starts {
        let output = scratch.job(command).succeed();
        assert_eq!(output.stdout, format!("ok {}\n", 10 * ranks));
        assert_eq!(Printed::of(&scratch, "app.otf").records("SendMessage").len(), 10 * ranks);
        let names = scratch.names();
        assert_eq!(names.iter().filter(|name| name.ends_with(".events")).count(), ranks);
        assert!(!names.iter().any(|name| name.ends_with(".z")));
        fs::write(scratch.join("app.1.snaps.z"), "").unwrap();
    }
}

#[test]
fn stat_leaves_summaries_and_unique_runs_are_numbered() {
    let scratch = with_family();
    for _ in 0..2 {
        let job = scratch.job(["./app"]).env("VT_MODE", "STAT").env("VT_FILE_UNIQUE", "yes");
        job.run().expect_code(3);
    }
    assert_eq!(anchors(&scratch), ["app.otf", "app_1.otf"]);
    let trace = Printed::of(&scratch, "app_1.otf");
    assert_eq!(trace.records("Enter"), [""; 0]);
    assert_eq!(number(trace.of_function("StatFunction", "tiny")[0], "invocations"), 150_000);
}

#[test]
fn vtunify_writes_the_newest_run_later_also_a_killed_one() {
    let scratch = with_family();
    scratch.purlin(["install", "tools"]).succeed();
    let vtunify =
        |line: &str| scratch.job([scratch.join("tools/bin/vtunify")]).args(line.split(' '));
    let is_killed =
        |anchor| Printed::of(&scratch, anchor).of_function("Leave", "last")[0].contains("2:1");
    scratch.job(["./app"]).env("VT_UNIFY", "no").run().expect_code(3);
    // File times are coarse.
    std::thread::sleep(std::time::Duration::from_millis(20));
    scratch.job(["./app", "killed"]).run();
    assert_eq!(anchors(&scratch), [""; 0]);
    let output = vtunify("--nocompress -k app").succeed();
    assert!(output.stderr.ends_with("wrote app.otf from app.2.purlin\n"), "{output}");
    assert!(is_killed("app.otf"));
    let output = vtunify("-q -o new/first -f flat app.purlin").succeed();
    assert!(output.stdout.is_empty() && !output.stderr.contains("wrote"), "{output}");
    assert!(!is_killed("new/first.otf"));
    assert!(fs::read_to_string(scratch.join("flat")).unwrap().contains("in_child"));
    vtunify("--stats 2 app.otf").succeed();
    assert_eq!(Printed::of(&scratch, "app.otf").records("Enter"), [""; 0]);
    for (line, code, word) in [("other", 1, "other"), ("-x app", 2, "-x"), ("app -o", 2, "value")] {
        assert_one_message(&vtunify(line).run().expect_code(code), &[word]);
    }
}

#[test]
fn another_tools_trace_is_kept_and_a_failure_is_only_a_warning() {
    let scratch = with_family();
    for name in ["app.otf", "app.0.def.z", "app.1.events.z", "app.1.notes"] {
        fs::write(scratch.join(name), name).unwrap();
    }
    assert_one_message(&scratch.job(["./app"]).run().expect_code(3), &["app.earlier.1"]);
    assert_eq!(fs::read_dir(scratch.join("app.earlier.1")).unwrap().count(), 3);
    assert!(scratch.join("app.1.notes").exists());
    assert_eq!(Printed::of(&scratch, "app.otf").of_function("Enter", "last").len(), 1);

    let job = scratch.job(["./app"]).env("PURLIN_OUTPUT", "run").env("VT_FILE_PREFIX", "app/x");
    let output = job.run().expect_code(3);
    assert_one_message(&output, &["app/x.otf", "vtunify"]);
    assert_eq!(output.stdout, "ok\n");
}
