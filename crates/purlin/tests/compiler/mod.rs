//! Functions that a compiler instrumented: programs whose call trees are known beforehand.

mod budgets;
mod control_flow;
mod events;
mod filters;
mod functions;
mod muting;
mod tree;
mod vendors;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::support::{Mpi, Run, Scratch, compile_with};
use crate::words;
use events::Events;
use tree::assert_tree;

/// What the runtime exports for instrumented programs.
pub const EXPORTS: &str = "__cyg_profile_func_enter __cyg_profile_func_exit __pat_tp_func_entry \
    __pat_tp_func_return longjmp _longjmp siglongjmp __longjmp_chk __cxa_begin_catch makecontext \
    ___rouent2 ___rouret2 ___linent2 __rouinit __rouexit phat_enter phat_exit __func_trace_enter \
    __func_trace_exit _ftrace_enter2_ _ftrace_exit2_ _ftrace_stop2_ __profile_init \
    __profile_finish __profile_invoke __profile_invoke_exit __profile_loop __profile_loop_exit \
    __profile_branch __profile_loop_iter __profile_call_entry __profile_call_exit \
    __profile_icall_entry __profile_icall_exit __profile_compgoto __profile_switch \
    __profile_switch_exit __profile_short_circuit __profile_value VT_Dyn_start VT_Dyn_end \
    VT_Dyn_attach VT_Dyn_finalize vt_dyn_start vt_dyn_end vt_dyn_attach";

const INSTRUMENT: &str = "-finstrument-functions";

/// A program of `tests/programs/compiler/`, instrumented by `compiler`.
fn build(compiler: &str, name: &str, flags: &[&str]) -> PathBuf {
    let compiler = match (compiler, name.ends_with(".cc")) {
        ("gcc", true) => "g++",
        ("clang", true) => "clang++",
        _ => compiler,
    };
    compile_with(compiler, &format!("compiler/{name}"), &[&[INSTRUMENT], flags].concat())
}

fn optimised(name: &str) -> PathBuf {
    build("gcc", name, &["-O2"])
}

/// By GCC and by Clang, with and without optimisation.
fn every_build(name: &str) -> [PathBuf; 4] {
    [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0")]
        .map(|(compiler, level)| build(compiler, name, &[level]))
}

/// `library.c` as `lib<name>.so` in the test's folder, with a function of that name.
fn add_plugin(scratch: &Scratch, name: &str, flags: &[&str]) {
    let entry = format!("-DENTRY={name}");
    let built = build("gcc", "library.c", &[&["-shared", "-fPIC", &entry], flags].concat());
    std::fs::copy(built, scratch.join(format!("lib{name}.so"))).unwrap();
}

fn solver_on(ranks: usize) -> Vec<OsString> {
    let mpi = Mpi::mpich();
    mpi.launch(ranks, mpi.compile("compiler/solver.c", &[INSTRUMENT, "-DWITH_MPI"]))
}

/// Runs a program with a trace, which must be whole and agree with the totals.
#[track_caller]
fn traced(scratch: &Scratch, options: &[&str], command: &[OsString]) -> Run {
    let run = scratch.measure(&[&["--trace"], options].concat(), command);
    Events::read(&run).assert_whole();
    run
}

/// The program must give this call tree in every mode, and no mode may have anything to say.
#[track_caller]
fn check_every_mode(scratch: &Scratch, command: &[OsString], tree: &str) {
    let directory = tempfile::tempdir_in(scratch.path()).unwrap().keep();
    let roofline = scratch.purlin(words!["roofline", "-q", "-o", directory, "--"]).args(command);
    let runs = [
        scratch.measure(&[], command),
        traced(scratch, &[], command),
        traced(scratch, &["--no-throttle", "--heap", "--io"], command),
        Run { output: roofline.succeed(), directory },
    ];
    for run in runs {
        assert_eq!((&*run.output.stdout, &*run.output.stderr), ("ok\n", ""), "{}", run.output);
        assert_tree(&run, tree);
    }
}

/// The first build is tried in every mode, the others with a trace.
#[track_caller]
fn check_builds(builds: &[PathBuf], arguments: &[&str], tree: &str) {
    let scratch = Scratch::new();
    let command = |program: &PathBuf| {
        let arguments = arguments.iter().map(OsString::from);
        words![program].into_iter().chain(arguments).collect::<Vec<_>>()
    };
    check_every_mode(&scratch, &command(&builds[0]), tree);
    for program in &builds[1..] {
        assert_tree(&traced(&scratch, &[], &command(program)), tree);
    }
}
