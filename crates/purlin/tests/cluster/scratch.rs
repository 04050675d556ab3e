//! The files in a shared directory, and recording on a host's own disk instead.

use std::fs;

use super::is_root_or_skips;
use crate::support::{Mpi, PURLIN, Scratch, compile, require_program, wait_until};
use crate::words;

const SENDS: u64 = 40_000;

fn ring() -> Vec<std::ffi::OsString> {
    let mpi = Mpi::open_mpi();
    [mpi.launch(2, mpi.compile("ring.c", &[])), words![(SENDS / 2).to_string()]].concat()
}

/// The names in the run's `processes`, and whether any is a link.
fn files(scratch: &Scratch, run: &str) -> (Vec<String>, bool) {
    let entries = scratch.join(run).join("processes").read_dir().unwrap();
    let entries = Vec::from_iter(entries.map(Result::unwrap));
    let has_link = entries.iter().any(|entry| entry.file_type().unwrap().is_symlink());
    (entries.iter().map(|entry| entry.file_name().into_string().unwrap()).collect(), has_link)
}

#[track_caller]
fn assert_moved(scratch: &Scratch, run: &str) {
    assert!(!files(scratch, run).1, "{:?}", files(scratch, run));
    assert_eq!(scratch.join("local").read_dir().unwrap().count(), 0);
}

#[track_caller]
fn assert_whole_ring(scratch: &Scratch, run: &str) {
    assert_eq!(scratch.table(run, "mpi-sites").with("call", "MPI_Send").sum("calls"), SENDS);
    let warnings = scratch.table(run, "warnings");
    assert!(warnings.iter().all(|row| row["kind"] == "no-debug-info"), "{warnings:?}");
}

#[test]
fn a_process_has_two_files_large_appends_and_no_lock() {
    let scratch = Scratch::new();
    let calls = "trace=pwrite64,write,flock,fcntl";
    let strace = words![require_program("strace", "strace"), "-ffy", "-e", calls, "-o", "log"];
    let purlin = words![PURLIN, "run", "-q", "--trace", "--heap", "--io", "-o", "run", "--"];
    scratch.job([strace, purlin, ring()].concat()).succeed();
    assert_eq!(files(&scratch, "run").0.len(), 2 * scratch.table("run", "processes").len());
    let logs = scratch.names().into_iter().filter(|name| name.starts_with("log."));
    let log = String::from_iter(logs.map(|name| fs::read_to_string(scratch.join(name)).unwrap()));
    let run = scratch.join("run").display().to_string();
    let ours = Vec::from_iter(log.lines().filter(|line| line.contains(&format!("<{run}"))));
    assert!(!ours.iter().any(|line| line.starts_with("flock") || line.contains("LK")), "{ours:?}");
    let appends = ours.iter().filter(|line| line.contains(".events>"));
    let sizes =
        Vec::from_iter(appends.map(|it| it.rsplit("= ").next().unwrap().parse::<u64>().unwrap()));
    let written: u64 = sizes.iter().sum();
    let large: u64 = sizes.iter().filter(|&&size| size > 200_000).sum();
    assert!(written > 1 << 20 && large > written / 4 * 3, "{sizes:?}");
}

#[test]
fn each_process_moves_its_data_at_exit_in_time_for_mpips_report() {
    for variable in ["PURLIN_SCRATCH", "VT_PFORM_LDIR"] {
        let scratch = Scratch::new();
        let mut job = ring();
        let preload = format!("LD_PRELOAD={}", scratch.runtime_library().display());
        job.splice(job.len() - 2..job.len() - 2, words!["env", preload]);
        let job = scratch.job(job).env(variable, "local").env("MPIP", "");
        let output = job.env("PURLIN_OUTPUT", "run").env("PURLIN_TRACE", "1").succeed();
        assert!(!output.stderr.contains("purlin:"), "{output}");
        assert_moved(&scratch, "run");
        assert_whole_ring(&scratch, "run");
        assert_eq!(scratch.names().iter().filter(|name| name.ends_with(".mpiP")).count(), 1);
    }
}

#[test]
fn every_mode_moves_its_data_also_after_exec_fork_and_a_crash() {
    let script = format!("{}; sh -c 'kill -SEGV $$'; exec true", compile("hello.c", &[]).display());
    for mode in [&["run"][..], &["run", "--trace", "--heap", "--io"], &["roofline"]] {
        let scratch = Scratch::new();
        let endings = ["direct", "moved"].map(|run| {
            let options = if run == "moved" { &["--scratch", "local"][..] } else { &[] };
            let job = scratch.purlin(mode).args(options);
            let output = job.args(["-q", "-o", run, "--", "sh", "-c", &script]).succeed();
            assert!(!output.stderr.contains("purlin:"), "{output}");
            let processes = scratch.table(run, "processes");
            Vec::from_iter(processes.iter().map(|row| row.text("ending").to_owned()))
        });
        assert!(
            endings[0] == endings[1] && endings[0].contains(&"signal 11".into()),
            "{endings:?}"
        );
        assert_moved(&scratch, "moved");
        assert!(scratch.table("moved", "warnings").with("kind", "damage").is_empty());
    }
}

#[test]
fn collect_leaves_a_running_process_alone_and_fetches_a_killed_one() {
    let scratch = Scratch::new();
    let job = scratch.purlin(["run", "--scratch", "local", "-o", "run", "--", "sleep", "100"]);
    let mut job = job.start();
    let has_started = || scratch.join("run/processes").exists() && files(&scratch, "run").1;
    wait_until("it has started", || has_started() && scratch.table("run", "processes").len() == 1);
    assert!(scratch.purlin(["collect"]).succeed().stderr.contains("no ended process"));
    assert_eq!(scratch.table("run", "processes").only()["ending"], "running");
    job.signal(libc::SIGSTOP);
    job.kill_all();

    fs::rename(scratch.join("local"), scratch.join("elsewhere")).unwrap();
    assert_eq!(scratch.table("run", "warnings").only()["kind"], "uncollected");
    scratch.purlin(["collect"]).run().expect_code(1);
    fs::rename(scratch.join("elsewhere"), scratch.join("local")).unwrap();
    assert!(scratch.purlin(["collect"]).succeed().stderr.contains("collected 1 recording"));
    assert_moved(&scratch, "run");
    assert_eq!(scratch.table("run", "processes").only()["command"], "sleep 100");
}

#[test]
fn the_first_of_two_threads_to_end_the_process_has_its_way() {
    let (scratch, program) = (Scratch::new(), compile("cluster/two_exits.c", &["-pthread"]));
    let job = scratch.job([program]).env("LD_PRELOAD", scratch.runtime_library());
    let job = job.env("PURLIN_OUTPUT", "run").env("PURLIN_TRACE", "1").env("PURLIN_IO", "1");
    assert_eq!(job.env("PURLIN_SCRATCH", "local").run().expect_code(3).stderr, "");
    assert_moved(&scratch, "run");
    assert_eq!(files(&scratch, "run").0.len(), 2);
    assert_eq!(scratch.table("run", "traces").only()["lost_chunks"], 0);
}

#[test]
fn a_child_that_starts_elsewhere_has_the_same_scratch() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--scratch", "local"], ["sh", "-c", "mkdir sub; cd sub; ls; true"]);
    assert_eq!(run.output.stdout, "");
    scratch.measure(&["--scratch", "$UNSET_NAME"], ["true"]);
    assert!(!scratch.join("$UNSET_NAME").exists());
}

#[test]
fn collect_leaves_the_users_own_links_alone() {
    let scratch = Scratch::new();
    scratch.purlin(["run", "-q", "-o", "run", "--", "true"]).succeed();
    let live = scratch.join("run/processes").join(&files(&scratch, "run").0[0]);
    fs::rename(&live, scratch.join("image.live")).unwrap();
    std::os::unix::fs::symlink(scratch.join("image.live"), &live).unwrap();
    scratch.purlin(["collect"]).succeed();
    assert!(live.is_symlink() && live.exists());
}

#[test]
fn a_scratch_that_cannot_be_used_costs_no_data() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--scratch", "/proc/none"], ["true"]);
    let warning = run.table("warnings").only();
    assert!(warning.text("text").starts_with("cannot record in /proc/none"), "{warning:?}");
    assert_eq!(run.table("processes").only()["ending"], "exit 0");
}

#[test]
fn a_file_system_without_shared_mappings_gets_the_data_at_exit() {
    if !is_root_or_skips() {
        return;
    }
    if !fs::exists("/dev/fuse").unwrap() {
        return eprintln!("skipped: this kernel has no FUSE");
    }
    let (scratch, bindfs) = (Scratch::new(), require_program("bindfs", "bindfs"));
    let script = format!(
        "mkdir disk shared local; {} -o direct_io disk shared
        export TMPDIR=$PWD/local
        {PURLIN} run -q -o shared/listing -- ls local
        \"$@\"",
        bindfs.display()
    );
    let private = words!["unshare", "--mount", "--pid", "--mount-proc", "--kill-child"];
    let purlin = words![PURLIN, "run", "-q", "--trace", "-o", "shared/run", "--"];
    let output = scratch
        .job([private, words!["sh", "-ec", script, "sh"], purlin, ring()].concat())
        .succeed();
    assert!(output.stdout.starts_with("purlin-scratch."), "{output}");
    assert_moved(&scratch, "disk/run");
    assert_whole_ring(&scratch, "disk/run");
}
