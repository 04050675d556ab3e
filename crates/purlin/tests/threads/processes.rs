//! Starting and awaiting processes.

use super::events::{self, all};
use super::{of_thread, run_ok};
use crate::support::{Scratch, Table, compile};
use crate::words;

fn calls(regions: &Table) -> String {
    let mut calls: Vec<_> =
        regions.iter().map(|row| format!("{} {}", row.text("region"), row.int("calls"))).collect();
    calls.sort();
    calls.join(", ")
}

#[test]
fn every_way_to_start_a_child_is_a_region_and_gives_a_process() {
    let program = compile("threads/processes.c", &[]);
    for mode in [&["run", "--trace"][..], &["roofline"]] {
        let scratch = Scratch::new();
        let run = run_ok(&scratch, mode, words![program]);
        let expected = "_Fork 1, execl 1, execle 1, execlp 1, execv 1, execve 1, execvp 1, \
            execvpe 1, fexecve 1, fork 4, pclose 1, popen 1, posix_spawn 1, posix_spawnp 1, \
            system 2, vfork 3, wait 1, waitid 1, waitpid 8";
        assert_eq!(calls(&of_thread(&run, 0).with("group", "LIBC-EXEC")), expected);

        let (processes, regions) = (run.table("processes"), run.table("regions"));
        let ended = |ending: &str| processes.with("ending", ending).only();
        let regions_of = |process: u64| calls(&regions.with("process", process));
        for code in [10, 150, 14, 16, 17, 18, 19] {
            assert_eq!(ended(&format!("exit {code}"))["parent"], 0, "{processes:?}");
        }
        assert_eq!([ended("signal 9").int("parent"), ended("signal 10").int("parent")], [0, 0]);
        assert!(ended("exit 10").real("wall_s") >= 0.05);
        assert_eq!(regions_of(ended("exit 10").int("process")), "");
        assert_eq!(regions_of(ended("exit 16").int("process")), "wait 1");
        for ending in ["exit 11", "exit 15"] {
            let forked = processes.with("process", ended(ending).int("parent")).only();
            assert_eq!((forked.int("parent"), forked.text("ending")), (0, "exec"));
            assert_eq!(regions_of(forked.int("process")), "execl 1");
        }
        assert_eq!(processes.len(), 14, "{processes:?}");

        if mode.contains(&"--trace") {
            let parent = &events::read(&run)[0];
            let started = all!(parent, Spawn);
            assert_eq!((started.len(), parent.open), (9, 0));
            assert_eq!(u64::from(started[0].pid), ended("exit 10").int("pid"));
        }
    }
}

#[test]
fn the_regions_can_be_switched_off_and_the_children_stay() {
    let scratch = Scratch::new();
    let command = words!["run", "-q", "-o", "run", "--", compile("threads/processes.c", &[])];
    scratch.purlin(command).env("VT_EXECTRACE", "no").succeed();
    assert_eq!(scratch.table("run", "regions").len(), 0);
    assert_eq!(scratch.table("run", "processes").len(), 14);
}

#[test]
fn an_emptied_environment_gains_only_our_variables() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], ["env", "-i", "OWN=1", "/usr/bin/env"]);
    let is_ours = |line: &&str| {
        ["PURLIN_", "LD_PRELOAD=", "ASAN_OPTIONS="].iter().any(|start| line.starts_with(start))
    };
    let others: Vec<_> = run.output.stdout.lines().filter(|line| !is_ours(line)).collect();
    assert_eq!(others, ["OWN=1"]);
    assert_eq!(run.table("processes").with("command", "/usr/bin/env").only()["parent"], 0);

    let run = scratch.measure(&[], ["env", "-u", "LD_PRELOAD", "/usr/bin/env"]);
    assert!(!run.output.stdout.contains("LD_PRELOAD"), "{}", run.output);
    assert_eq!(run.table("processes").len(), 1);
}

#[test]
fn a_program_may_fork_among_threads_and_reap_in_a_handler() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run", "--trace"], words![compile("threads/reaper.c", &[])]);
    assert_eq!(run.table("processes").with("ending", "exit 3").with("parent", 0).len(), 100);
    let in_children = run.table("regions").filter(|row| row["process"] != 0);
    assert_eq!(in_children.sum("calls"), 200, "each creates and joins one thread");
    assert_eq!(of_thread(&run, 0).with("region", "fork").sum("calls"), 100);
}

#[test]
fn a_handler_that_forks_needs_little_more_stack_than_alone() {
    let (scratch, program) = (Scratch::new(), compile("threads/handler_stack.c", &["-Wl,-z,now"]));
    let most = |text: &str| text.lines().filter_map(|line| line.parse::<u32>().ok()).max().unwrap();
    let alone = most(&scratch.job([&program]).succeed().stdout);
    for mode in [&["run"][..], &["run", "--trace", "--heap", "--io"]] {
        let run = run_ok(&scratch, mode, words![program]);
        assert!(most(&run.output.stdout) < alone + 4096, "alone {alone}: {}", run.output);
        assert_eq!(run.table("regions").with("region", "execv").sum("calls"), 1);
    }
}

#[test]
fn without_regions_of_the_programs_own_the_report_gives_its_waits_no_share() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run", "--no-sample"], words![compile("threads/reaper.c", &[])]);
    let report = scratch.purlin(words!["report", run.directory]).succeed().stdout;
    assert!(report.contains("Starting and awaiting processes"), "{report}");
    let has_share = |line: &str| line.contains('%') && !line.starts_with("No findings");
    assert!(report.contains(" 100  fork\n") && !report.lines().any(has_share), "{report}");
}

/// Launchers write no files, so no later image tells when the `exec` was over.
#[test]
fn an_image_ends_at_its_exec_of_a_program_that_is_not_recorded() {
    let scratch = Scratch::new();
    std::fs::copy("/bin/sleep", scratch.join("mpirun")).unwrap();
    let run = scratch.measure(&[], ["env", "./mpirun", "1"]);
    let process = run.table("processes").only();
    assert_eq!(process.text("ending"), "exec");
    let call = run.table("regions").with("region", "execvp").only();
    assert!(process.real("wall_s").max(call.real("inclusive_s")) < 0.9, "{process:?} {call:?}");
}
