//! Every thread's time is there, whatever the machine allows and however the job ends.

use super::*;
use crate::support::{PURLIN, require_program, source};
use purlin_format::read::ThreadUsage;

#[test]
fn every_thread_and_process_is_sampled() {
    let scratch = Scratch::new();
    for options in sources() {
        let run = scratch.measure(options, [program("everyone.c", &["-fopenmp"])]);
        let hotspots = run.table("hotspots");
        for (process, thread, function) in [
            (0, 1, "in_thread"),
            (0, 0, "in_team"),
            (0, 2, "in_team"),
            (1, 0, "in_child"),
            (2, 0, "after_exec"),
        ] {
            expect_seconds(
                &hotspots.with("process", process).with("thread", thread),
                function,
                0.1,
            );
        }
        // The kernel's clock also holds what the earlier image used.
        let usage = processes(&run.directory)[2].samples.threads.values().next().unwrap().clone();
        assert!((100_000_000..150_000_000).contains(&usage.cpu_ns), "{usage:?}");
    }
}

#[test]
fn cpu_time_and_the_wait_for_a_cpu_are_kept_for_each_thread() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [program("one_cpu.c", &[])]);
    let (cpu, short_s) = run.output.stdout.trim().split_once(' ').unwrap();
    let process = &processes(&run.directory)[0];
    let usage: Vec<&ThreadUsage> =
        process.threads.iter().map(|thread| &process.samples.threads[&thread.record.id]).collect();
    assert_eq!(usage.len(), 803);
    for long in &usage[1..3] {
        assert!((200_000_000..220_000_000).contains(&long.cpu_ns), "{long:?}");
        assert!(long.unsampled_ns() < 30_000_000, "{long:?}");
        assert_eq!(Vec::from_iter(long.cpus.keys()), [&cpu.parse::<u32>().unwrap()]);
        if Path::new("/proc/self/schedstat").exists() {
            assert!(long.run_queue.unwrap().wait_ns > 120_000_000, "{long:?}");
        }
    }
    let found_s = usage[3..].iter().map(|short| short.cpu_ns).sum::<u64>() as f64 / 1e9;
    assert!((1.0..1.5).contains(&(found_s / short_s.parse::<f64>().unwrap())), "{found_s}");
    assert_ne!(warnings(&run, "unsampled"), "");
}

#[test]
fn it_can_be_switched_off() {
    let (scratch, busy) = (Scratch::new(), program("busy.c", &[]));
    let by_flag = scratch.measure(&["--no-sample"], words![busy, "0.05"]).directory;
    let job = scratch.purlin(words!["run", "-q", "-o", "variable", "--", busy, "0.05"]);
    job.env("PURLIN_NO_SAMPLE", "1").succeed();
    for directory in [by_flag, scratch.join("variable")] {
        assert!(processes(&directory)[0].samples.threads.is_empty());
    }
    scratch.purlin(["run", "--sample-rate", "0", "--", "true"]).run().expect_code(2);
}

/// Measures a tenth of a second under `wrappers`.
fn busy_under(scratch: &Scratch, wrappers: &[PathBuf], options: &[&str]) -> Run {
    let directory = scratch.join(format!("{}-{}", wrappers.len(), options.len()));
    let job = scratch.job(wrappers).args(words![PURLIN, "run", "-q", "-o", directory]);
    let output = job.args(options).args(words!["--", program("busy.c", &[]), "0.1"]).succeed();
    Run { directory, output }
}

#[test]
fn it_does_without_perf_event_open() {
    let (scratch, denied) = (Scratch::new(), [program("denied.c", &[])]);
    let usual = busy_under(&scratch, &denied, &[]);
    expect_seconds(&usual.table("hotspots"), "busy", 0.1);
    assert!(!warnings(&usual, "unsampled").contains("perf_event_open"));
    let fast = busy_under(&scratch, &denied, &FAST);
    expect_seconds(&fast.table("hotspots"), "busy", 0.1);
    assert!(warnings(&fast, "unsampled").contains("--sample-rate is held"));
}

#[test]
fn an_old_kernels_timers_are_not_used() {
    let scratch = Scratch::new();
    let old = [require_program("setarch", "util-linux"), "--uname-2.6".into()];
    if has_task_clock() {
        expect_seconds(&busy_under(&scratch, &old, &[]).table("hotspots"), "busy", 0.1);
    }
    let run = busy_under(&scratch, &[&old[..], &[program("denied.c", &[])]].concat(), &[]);
    assert_eq!(run.table("hotspots").sum("samples"), 0);
    assert!(warnings(&run, "unsampled").contains("before Linux 5.10"));
}

#[test]
fn samples_survive_a_kill() {
    let (scratch, busy) = (Scratch::new(), program("busy.c", &[]));
    let command = words!["run", "--trace", "-o", "run", "--", busy, "0.2", "wait"];
    let mut job = scratch.purlin(command).start();
    job.await_output("done", 1);
    job.kill_all();
    let hotspots = scratch.table("run", "hotspots");
    expect_seconds(&hotspots, "busy", 0.2);
    let events = scratch.table("run", "events").with("kind", "sample");
    assert_eq!(events.iter().count() as u64, hotspots.sum("samples"));
}

#[test]
fn a_full_table_keeps_the_time_by_line() {
    if !has_task_clock() {
        return;
    }
    let scratch = Scratch::new();
    let run = scratch.measure(&FAST, [program("ever_new.c", &[])]);
    let process = &processes(&run.directory)[0];
    assert!(process.notes.iter().any(|note| *note.kind == *b"samples-full"), "{:?}", process.notes);
    assert!(process.path.metadata().unwrap().len() < 22 << 20);
    let stacks = || process.samples.stacks.values();
    assert!(
        stacks().filter(|stack| stack.frames.len() == 1).map(|it| it.samples).sum::<u64>() > 1000
    );
    let named = stacks().filter(|stack| !stack.frames.is_empty());
    let named_ns: u64 = named.map(|stack| stack.cpu_ns).sum();
    assert!((2_600_000_000..3_050_000_000).contains(&named_ns), "{named_ns}");
}

#[test]
fn a_thread_that_is_switched_off_has_no_samples() {
    let scratch = Scratch::new();
    let (library, include) = (scratch.runtime_library(), source("../../include"));
    let flags = ["-DVTRACE", "-I", include.to_str().unwrap(), library.to_str().unwrap()];
    let run = scratch.measure(&[], [program("switched_off.c", &flags)]);
    let hotspots = run.table("hotspots");
    assert_eq!(seconds(&hotspots, "unseen"), 0.0);
    expect_seconds(&hotspots, "seen", 0.1);
}
