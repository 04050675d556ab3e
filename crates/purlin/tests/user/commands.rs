//! `vtcc`, its siblings, and `vtrun`.

use std::fs;

use super::{assert_paths, processes, wrapper};
use crate::cli_run::assert_one_message;
use crate::support::{Scratch, compile, require_program, source};
use crate::words;

#[test]
fn an_installation_builds_in_steps_and_serves_makefiles_that_say_lvt() {
    let scratch = Scratch::new();
    scratch.purlin(["install", "."]).succeed();
    let installed = |name: &str| scratch.job([scratch.join("bin").join(name)]);
    for name in ["vtcc", "vtcxx", "vtc++", "vtCC", "vtfort", "vtf77", "vtf90"] {
        assert!(installed(name).args(["-vt:version"]).succeed().stdout.starts_with(name));
    }
    // Clang warns of every flag that a step does not use.
    require_program("clang", "clang");
    let vtcc = || installed("vtcc").env("VT_CC", "clang -Werror");
    vtcc().args(words!["-c", source("user/plain.c")]).succeed();
    vtcc().args(["plain.o", "-o", "stepwise"]).succeed();
    installed("vtcc").args(["-v"]).succeed();
    scratch.job(["gcc", "plain.o", "-o", "by-hand", "-Llib", "-lvt-mpi"]).succeed();
    for program in ["stepwise", "by-hand"] {
        scratch.job([format!("./{program}")]).env("LD_LIBRARY_PATH", scratch.join("lib")).succeed();
        let run = format!("{program}.purlin");
        assert_paths(&scratch.table(&run, "calltree"), &[("main", 1), ("main;rest", 5)]);
        assert!(processes(&scratch.join(run))[0].image.vampirtrace);
    }
}

#[test]
fn options_and_variables_shape_the_command() {
    let scratch = Scratch::new();
    fs::write(scratch.join("list"), "# old code\r\nlegacy/*.c\r\n").unwrap();
    let shown = |variables: &[(&str, &str)], line: &str| {
        let job = scratch.purlin(["vtcc", "-vt:showme"]).args(line.split(' '));
        let job = variables.iter().fold(job, |job, (name, value)| job.env(name, value));
        let printed = job.succeed().stdout;
        let words = printed.split_whitespace().filter(|word| !word.contains("/cache/"));
        let word =
            |word: &str| if word.contains("-lpurlin") { "PURLIN".into() } else { word.into() };
        words.map(word).collect::<Vec<String>>().join(" ")
    };
    let manual =
        [("VT_INST", "manual"), ("VT_CC", "my cc"), ("VT_CFLAGS", "-O2"), ("VT_LIBS", "-lm")];
    assert_eq!(shown(&[], "-vt:seq -vt:opari -x -c a.c"), "cc -g -finstrument-functions -c a.c");
    assert_eq!(shown(&manual, "a.c"), "my cc -O2 a.c -lm PURLIN");
    assert_eq!(
        shown(&manual, "-vt:cc nvc -vt:inst compinst -c a.c"),
        "nvc -g -Minstrument=functions -O2 -c a.c"
    );
    assert_eq!(
        shown(&[], "-vt:inst manual -vt:mpi -static a.o -lmpi_stubs -lmpi -lm"),
        "mpicc a.o -lmpi_stubs PURLIN -lmpi -lm"
    );
    assert_eq!(shown(&[], "-vt:inst-exclude-file list -c src/legacy/a.c"), "cc -c src/legacy/a.c");
}

#[test]
fn excluded_files_stay_out_of_a_command_that_compiles_others_too() {
    let scratch = Scratch::new();
    fs::write(scratch.join("main.c"), "void other(void); int main(void) { other(); }").unwrap();
    fs::write(scratch.join("skipped.c"), "void other(void) {}").unwrap();
    let line = ["vtcc", "-vt:inst-exclude-file-list", "x.c,sk*ed.c", "main.c", "skipped.c"];
    scratch.purlin(line).succeed();
    scratch.job(["./a.out"]).succeed();
    assert_paths(&scratch.table("a.out.purlin", "calltree"), &[("main", 1)]);
}

#[test]
fn mistakes_get_one_message_and_the_compilers_status_is_passed_on() {
    let scratch = Scratch::new();
    for (line, code, word) in [
        ("vtcc -vt:fast a.c", 2, "-vt:fast"),
        ("vtcc a.c -vt:inst", 2, "needs a value"),
        ("vtcxx -vt:inst all a.cc", 2, "compinst or manual"),
        ("vtfort -vt:fc no-such-compiler a.f", 127, "no-such-compiler"),
        ("vtcc -vt:inst-exclude-file missing a.c", 1, "missing"),
        ("vtrun -fast true", 2, "-fast"),
        ("vtrun -mpi", 2, "needs a program"),
    ] {
        assert_one_message(&scratch.purlin(line.split(' ')).run().expect_code(code), &[word]);
    }
    wrapper(&scratch, "vtcc", "user/plain.c", &["-include", "missing.h"]).run().expect_code(1);
    assert_eq!(scratch.names(), [""; 0]);
}

#[test]
fn vtrun_ends_as_the_program_did_and_can_find_its_functions() {
    let scratch = Scratch::new();
    let script = "echo $LD_PRELOAD; exit 3";
    let output = scratch.purlin(["vtrun", "--extra-libs=libm.so.6", "sh", "-c", script]).run();
    assert!(output.stdout.ends_with("libpurlin.so:libm.so.6\n"), "{output}");
    assert_eq!(output.expect_code(3).stderr, "");

    scratch.purlin(words!["vtrun", "--dyninst", compile("user/plain.c", &[])]).succeed();
    assert_eq!(scratch.table("plain.purlin", "regions").with("region", "rest").sum("calls"), 5);
}
