//! The runtime is a guest: the program behaves as it does alone.

use std::path::Path;

use super::expected::{Expected, check_program};
use super::timeline::Timeline;
use crate::support::{Mpi, Run, Scratch, compile, line_of};
use crate::words;

on_both_mpis!(
    errno,
    descriptors,
    children,
    threads_that_exit,
    namesakes_of_fortran_entries,
    weak_references
);

const LIBRARY: [&str; 3] = ["-shared", "-fPIC", "-DLIBRARY"];

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Runs a command alone and measured, and expects the same output from both.
#[track_caller]
fn assert_unchanged(scratch: &Scratch, command: Vec<std::ffi::OsString>) -> Run {
    let alone = scratch.job(&command).succeed();
    let run = scratch.measure(&["--trace"], &command);
    assert!(!alone.stdout.is_empty(), "{alone}");
    assert_eq!(run.output.stdout, alone.stdout, "{}", run.output);
    run
}

fn errno(mpi: &Mpi) {
    check_program(mpi, 1, "guest/errno.c", &[]);
}

fn descriptors(mpi: &Mpi) {
    check_program(mpi, 1, "guest/descriptors.c", &[]);
}

fn threads_that_exit(mpi: &Mpi) {
    check_program(mpi, 1, "guest/thread_exits.c", &[]);
}

fn children(mpi: &Mpi) {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--trace"], mpi.launch(1, mpi.compile("guest/children.c", &[])));
    assert_eq!(run.output.stdout, "replaced\n");
    Expected::take(&scratch, 1).assert_sites(&run.table("mpi-sites").with("rank", 0));
    Timeline::read(&run.directory).assert_whole(&run);
    assert_eq!(run.table("processes").with("rank", 0).only().text("ending"), "exec");
}

#[test]
fn a_process_starts_as_it_does_alone() {
    assert_unchanged(&Scratch::new(), words![compile("guest/surroundings.c", &["-lm"])]);
}

#[test]
fn shells_keep_their_input_output_and_status() {
    let script = "read word; echo \"$word\" | tr a-z A-Z; (exit 3); echo $?; exec 3>three; echo kept >&3; \
        cat three 2>&-; exec sh -c 'exit 42'";
    for shell in ["sh", "bash"] {
        let scratch = Scratch::new();
        let job =
            scratch.purlin(["run", "-q", "--trace", "--", shell, "-c", script]).input("quiet\n");
        assert_eq!(job.run().expect_code(42).stdout, "QUIET\n3\nkept\n");
    }
}

#[test]
fn serial_stubs_still_work() {
    for name in ["guest/serial_stubs.c", "guest/serial_stubs.F90"] {
        let program = compile(name, &[text(&compile(name, &LIBRARY))]);
        assert_eq!(assert_unchanged(&Scratch::new(), words![program]).output.stdout, "ok\n");
    }
}

#[test]
fn weak_references_stay_null_without_mpi() {
    let run = assert_unchanged(&Scratch::new(), words![compile("guest/weak_references.c", &[])]);
    assert!(run.output.stdout.contains("MPI_Barrier 0"), "{}", run.output);
}

fn weak_references(mpi: &Mpi) {
    let program = mpi.compile("guest/weak_references.c", &["-DSTART_MPI"]);
    assert_unchanged(&Scratch::new(), mpi.launch(1, program));
}

fn namesakes_of_fortran_entries(mpi: &Mpi) {
    let (name, scratch) = ("guest/namesakes.c", Scratch::new());
    let program = mpi.compile(name, &[text(&mpi.compile(name, &LIBRARY))]);
    let run = assert_unchanged(&scratch, mpi.launch(1, program));
    assert_eq!(run.output.stdout, "ok\n");
    let sites = run.table("mpi-sites");
    assert_eq!(sites.len(), 3, "{sites:?}");
    assert_eq!(sites.with("call", "MPI_Init").only().int("line"), line_of(name, "the real start"));
    let barrier = sites.with("call", "MPI_Barrier").only();
    assert_eq!((barrier.int("calls"), barrier.int("line")), (3, line_of(name, "the real barrier")));
}

#[test]
fn a_file_size_limit_ends_the_recording_and_not_the_program() {
    let mpi = Mpi::mpich();
    for (kib, profile_fits) in [("2048", true), ("64", false)] {
        let scratch = Scratch::new();
        let mut command = mpi.launch(1, mpi.compile("guest/file_size_limit.c", &[]));
        command.push(kib.into());
        let run = scratch.measure(&["--trace"], command);
        let expected = Expected::take(&scratch, 1);
        if profile_fits {
            expected.assert_profile(&run);
        }
        assert!(!run.table("warnings").is_empty());
        assert_eq!(run.output.stderr.lines().count(), 1, "it says so once: {}", run.output);
    }
}

#[test]
fn a_lack_of_memory_ends_the_recording_and_not_the_program() {
    let program = Mpi::mpich().compile("guest/no_memory_left.c", &[]);
    let command = words!["env", "UCX_TLS=self,sm", program];
    let scratch = Scratch::new();
    let run = scratch.measure(&["--depth", "32"], command);
    assert_eq!(run.output.stdout, "ok\n");
    assert!(run.output.stderr.contains("has stopped"), "{}", run.output);
    assert!(run.table("regions").with("region", "MPI_Error_class").sum("calls") >= 1);
}

/// Standard error is a file here, so even a warning can raise SIGXFSZ.
#[test]
fn a_program_starts_under_any_file_size_limit() {
    let stubs = compile("guest/serial_stubs.c", &LIBRARY);
    let program = compile("guest/serial_stubs.c", &[text(&stubs)]);
    for blocks in ["0", "1", "16", "128"] {
        let script = "ulimit -f $1 && exec \"$0\" >/dev/null";
        Scratch::new().measure(&["--trace"], words!["sh", "-c", script, program, blocks]);
    }
}

/// Runs with the deepest stacks, whose walk must survive anything.
fn deep(scratch: &Scratch, name: &str) -> Run {
    let mpi = Mpi::mpich();
    let run = scratch.measure(&["--trace", "--depth", "32"], mpi.launch(1, mpi.compile(name, &[])));
    Expected::take(scratch, 1).assert_sites(&run.table("mpi-sites"));
    Timeline::read(&run.directory).assert_whole(&run);
    run
}

#[test]
fn exceptions_and_longjmp_leave_no_frames_behind() {
    let scratch = Scratch::new();
    let sites = deep(&scratch, "guest/jumps.cc").table("mpi-sites");
    let landed = sites.filter(|row| row.text("function").contains("landed")).only();
    let frames: Vec<_> = landed.text("stack").rsplit(';').collect();
    assert!(landed.int("calls") == 200 && frames[1].starts_with("main"), "{landed:?}");
}

#[test]
fn coroutines_have_stacks_of_their_own() {
    let scratch = Scratch::new();
    let give =
        deep(&scratch, "guest/coroutines.c").table("mpi-sites").with("function", "give").only();
    assert!(
        give.text("stack").contains("produce") && !give.text("stack").contains("main"),
        "{give:?}"
    );
}

#[test]
fn plugins_that_share_addresses_keep_their_names() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    std::fs::create_dir(scratch.join("plugins")).unwrap();
    for name in ["alpha", "omega"] {
        let plugin =
            mpi.compile("guest/plugin.c", &["-shared", "-fPIC", &format!("-DNAME={name}")]);
        std::fs::copy(plugin, scratch.join(format!("plugins/lib{name}.so"))).unwrap();
    }
    let host =
        mpi.compile("guest/plugin_host.c", &["-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins"]);
    std::fs::copy(host, scratch.join("host")).unwrap();
    for depth in ["1", "2"] {
        let sites =
            scratch.measure(&["--depth", depth], mpi.launch(1, "./host")).table("mpi-sites");
        let calls = ["alpha", "omega"].map(|name| sites.with("function", name).sum("calls"));
        assert_eq!(calls, [5, 2], "{sites:?}");
    }
}

#[test]
fn another_preloaded_pmpi_tool_still_sees_its_calls() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let counter = mpi.compile("call_counter.c", &["-shared", "-fPIC"]);
    let job = scratch.purlin(["run", "-q", "-o", "run", "--"]).env("LD_PRELOAD", counter);
    job.args(mpi.launch(2, mpi.compile("ring.c", &[]))).succeed();
    let counted = std::fs::read_to_string(scratch.join("counted.0")).unwrap();
    assert!(counted.starts_with("MPI_Send 10 8000\n"), "{counted}");
    let send = scratch.table("run", "mpi-sites").with("call", "MPI_Send").with("rank", 0).only();
    assert_eq!((send.int("calls"), send.int("line")), (10, line_of("ring.c", "MPI_Send")));
}

#[test]
fn address_sanitizer_builds_run() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let command = mpi.launch(2, mpi.compile("ring.c", &["-fsanitize=address"]));
    // MPI itself leaks.
    scratch
        .purlin(["run", "-q", "-o", "run", "--"])
        .args(command)
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .succeed();
    assert_eq!(scratch.table("run", "mpi-sites").with("call", "MPI_Send").sum("calls"), 20);
}
