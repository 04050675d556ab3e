//! `purlin run`: its options, its directory, and what it says when something is in the way.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use crate::support::{Mpi, Output, PURLIN, Scratch, compile};
use crate::words;

/// Fails unless standard error is one line, which holds all of `parts`.
#[track_caller]
pub fn assert_one_message(output: &Output, parts: &[&str]) {
    assert_eq!(output.stderr.lines().count(), 1, "{output}");
    for part in parts {
        assert!(output.stderr.contains(part), "no {part:?} in {output}");
    }
}

#[test]
fn input_and_output_are_the_programs_and_the_summary_goes_to_standard_error() {
    let scratch = Scratch::new();
    let output = scratch.purlin(["run", "--", "cat"]).input("one\ntwo").succeed();
    assert_eq!(output.stdout, "one\ntwo");
    assert!(output.stderr.contains("cat.purlin") && !output.stderr.contains('\x1b'), "{output}");

    assert_eq!(scratch.purlin(["run", "-q", "cat"]).succeed().stderr, "");
    assert_eq!(scratch.purlin(["run", "cat"]).env("PURLIN_QUIET", "yes").succeed().stderr, "");
    assert_eq!(scratch.names(), ["cat.2.purlin", "cat.3.purlin", "cat.purlin"]);
}

#[test]
fn flags_win_over_variables() {
    let scratch = Scratch::new();
    let show = "echo $PURLIN_DEPTH $PURLIN_CLOCK $PURLIN_TRACE $PURLIN_NO_THROTTLE";
    let run = |flags: &str| {
        let job = scratch.purlin(flags.split(' ')).args(["sh", "-c", show]);
        let job = job.env("PURLIN_DEPTH", "5").env("PURLIN_CLOCK", "tsc").env("PURLIN_TRACE", "0");
        job.env("PURLIN_OUTPUT", "by-variable").succeed().stdout
    };
    assert_eq!(run("run"), "5 tsc 0\n");
    let flags = "run -o by-flag --depth 2 --clock monotonic --trace --no-throttle";
    assert_eq!(run(flags), "2 monotonic 1 1\n");
    assert_eq!(scratch.names(), ["by-flag", "by-variable"]);
}

#[test]
fn bad_values_are_refused_before_the_program_starts() {
    let scratch = Scratch::new();
    for flag in ["--depth=33", "--depth=-1", "--clock=sundial", "--output=", "--tracer"] {
        scratch.purlin(["run", flag, "--", "touch", "ran"]).run().expect_code(2);
    }
    for name in ["DEPTH", "CLOCK", "TRACE", "NO_THROTTLE", "QUIET"] {
        let name = format!("PURLIN_{name}");
        let output = scratch.purlin(["run", "touch", "ran"]).env(&name, "lots").run();
        assert_one_message(&output.expect_code(2), &[&name, "lots"]);
    }
    assert_eq!(scratch.names(), [""; 0]);
}

#[test]
fn a_program_that_cannot_start_gets_the_shells_exit_code_and_advice() {
    let scratch = Scratch::new();
    fs::write(scratch.join("plain"), "").unwrap();
    fs::write(scratch.join("script"), "#!/no/such/shell\n").unwrap();
    fs::set_permissions(scratch.join("script"), Permissions::from_mode(0o755)).unwrap();
    for (program, code, advice) in [
        ("no-such-program", 127, "not found in PATH"),
        ("./missing", 127, "Check the path"),
        ("plain", 127, "write ./plain"),
        ("./plain", 126, "chmod +x ./plain"),
        ("/usr", 126, "is a directory"),
        ("./script", 127, "interpreter"),
    ] {
        let output = scratch.purlin(["run", "--", program]).run().expect_code(code);
        assert_one_message(&output, &[program, advice]);
    }
    assert_eq!(scratch.names(), ["plain", "script"]);
}

#[test]
fn an_unwritable_directory_costs_the_measurement_and_not_the_job() {
    let scratch = Scratch::new();
    let output = scratch.purlin(["run", "-o", "/proc/no/run", "touch", "ran"]).run();
    assert_one_message(&output.expect_code(0), &["unmeasured", "/proc/no/run", "-o DIR"]);
    assert_eq!(scratch.names(), ["ran"]);

    let inside = ["run", "-o", "/proc/no/run", "echo", "ran"];
    let output = scratch.job(Mpi::mpich().launch(3, PURLIN)).args(inside).succeed();
    assert_eq!(output.stdout, "ran\n".repeat(3));
    assert_one_message(&output, &["unmeasured"]);
}

#[test]
fn a_static_program_runs_with_a_warning_also_behind_mpirun() {
    let scratch = Scratch::new();
    for flag in ["-static", "-static-pie"] {
        let program = compile("hello.c", &[flag]);
        for command in [words![program], Mpi::mpich().launch(1, &program)] {
            let output = scratch.purlin(["run", "--"]).args(command).succeed();
            assert_eq!(output.stdout, "hello\n");
            assert_one_message(&output, &["hello is statically linked", "without -static"]);
        }
    }
}

#[test]
fn a_setuid_program_runs_with_a_warning() {
    let scratch = Scratch::new();
    let program = scratch.join("hello");
    scratch.job(words!["cp", compile("hello.c", &[]), program]).succeed();
    let mount = rustix::fs::statvfs(&program).unwrap().f_flag;
    if chown(&program, Some(65534), None).is_err()
        || mount.contains(rustix::fs::StatVfsMountFlags::NOSUID)
    {
        return eprintln!("skipped: needs root, and a file system that honours setuid");
    }
    fs::set_permissions(&program, Permissions::from_mode(0o4755)).unwrap();
    let output = scratch.purlin(["run", "./hello"]).succeed();
    assert_eq!(output.stdout, "hello\n");
    assert_one_message(&output, &["./hello is setuid", "plain copy"]);
}

#[test]
fn a_run_with_nothing_recorded_says_what_to_do() {
    let scratch = Scratch::new();
    let command = Mpi::mpich().launch(2, "-env");
    let output =
        scratch.purlin(["run", "--"]).args(command).args(["LD_PRELOAD", "", "true"]).succeed();
    assert_one_message(&output, &["nothing was recorded", "mpirun -n 4 purlin run"]);
}

#[test]
fn the_users_own_preload_still_works() {
    let scratch = Scratch::new();
    let preload = compile("preloaded.c", &["-shared", "-fPIC"]);
    let job = scratch.purlin(["run", "-q", "id", "-u"]).env("LD_PRELOAD", preload);
    assert_eq!(job.succeed().stdout, "4242\n");
    assert_eq!(scratch.table("id.purlin", "processes").only().text("ending"), "exit 0");
}

#[test]
fn an_address_sanitizer_build_starts() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [compile("hello.c", &["-fsanitize=address"])]);
    assert_eq!((&*run.output.stdout, &*run.output.stderr), ("hello\n", ""));
    assert_eq!(run.table("processes").with("ending", "exit 0").len(), 1);
}

#[test]
fn the_directory_is_named_after_the_real_program_however_it_is_started() {
    for mpi in Mpi::debian() {
        let ring = mpi.compile("ring.c", &[]);
        let run = words![PURLIN, "run"];
        let outside = [run.clone(), mpi.launch(2, "env"), words!["A=1", ring]].concat();
        let inside = [mpi.launch(2, PURLIN), words!["run", ring]].concat();
        for command in [outside, inside.clone(), [run, inside].concat()] {
            let scratch = Scratch::new();
            let output = scratch.job(command).succeed();
            assert_eq!(scratch.names(), ["ring.purlin"], "{output}");
            let sends = scratch.table("ring.purlin", "mpi-sites").with("call", "MPI_Send");
            assert_eq!(sends.sum("calls"), 20, "{output}");
        }
    }
}

#[test]
fn under_a_launcher_only_rank_0_speaks() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let arguments = words!["run", "-o", "my run", mpi.compile("ring.c", &[])];
        let output = scratch.job(mpi.launch(3, PURLIN)).args(arguments).succeed();
        assert_eq!(output.stdout, "ok 30\n");
        assert_one_message(&output, &["purlin report 'my run'"]);
    }
}

#[test]
fn the_heartbeat_goes_on_while_the_program_runs() {
    let scratch = Scratch::new();
    let script = "cd \"$PURLIN_OUTPUT\"; until [ -s heartbeat ]; do sleep 0.05; done; \
        first=$(cksum <heartbeat); while [ \"$(cksum <heartbeat)\" = \"$first\" ]; do sleep 0.05; done";
    scratch.measure(&[], ["sh", "-c", script]);
}

#[test]
fn an_output_file_in_a_missing_folder_names_the_folder() {
    let scratch = Scratch::new();
    scratch.purlin(["run", "-q", "true"]).succeed();
    let output = scratch.purlin(["report", "-o", "missing/report"]).run().expect_code(1);
    assert_one_message(&output, &["cannot write missing/report: there is no folder missing"]);
}

#[test]
fn an_omitted_directory_is_the_newest_run() {
    let scratch = Scratch::new();
    assert_one_message(&scratch.purlin(["report"]).run().expect_code(1), &["no run"]);
    scratch.purlin(["run", "-o", "zebra.purlin", "sleep", "0.1"]).succeed();
    scratch.purlin(["run", "-o", "later", "true"]).succeed();
    fs::create_dir(scratch.join("empty.purlin")).unwrap();
    let output = scratch.purlin(["report"]).succeed();
    assert_eq!(output.stdout, scratch.purlin(["report", "later"]).succeed().stdout);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let scratch = Scratch::new();
    scratch.purlin(["run", "true"]).succeed();
    for arguments in ["--help", "config --libs", "report", "table true.purlin processes"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(PURLIN);
        command.args(arguments.split(' ')).current_dir(scratch.path()).stdout(writer);
        let output = command.env("PURLIN_CACHE", scratch.join("cache")).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
}

#[test]
fn a_summary_that_cannot_be_written_leaves_the_exit_status_alone() {
    let scratch = Scratch::new();
    for redirection in ["2>&-", "2>/dev/full"] {
        let script = format!("exec \"$0\" run sh -c 'exit 3' {redirection}");
        scratch.job(["sh", "-c", &script, PURLIN]).run().expect_code(3);
    }
}

#[test]
fn a_program_missing_behind_mpirun_leaves_advice_and_no_run() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let alone = scratch.job(mpi.launch(1, "./missing")).run();
        let output = scratch.purlin(["run", "--"]).args(mpi.launch(1, "./missing")).run();
        assert!(!alone.status.success() && output.status == alone.status, "{output}");
        assert!(output.stderr.contains("Check the program's path"), "{output}");
        assert_eq!(scratch.names(), [""; 0]);
    }
}
