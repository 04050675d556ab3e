//! Many ranks, and what the library asks of the hosts that load it.

use purlin_generate::{Plan, Solver};

use crate::support::{Mpi, PURLIN, Scratch, require_program};
use crate::words;

#[test]
fn a_real_job_of_64_ranks_is_whole() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let job = [mpi.launch(64, PURLIN), words!["run", "--trace", "-o", "run", "--"]].concat();
    scratch.job(job).args(words![mpi.compile("ring.c", &[]), "20"]).alone().succeed();
    let messages = scratch.table("run", "messages");
    assert!(messages.len() == 64 && messages.iter().all(|row| row["messages"] == 20));
    let warnings = scratch.table("run", "warnings");
    assert!(warnings.iter().all(|row| row["kind"] == "no-debug-info"), "{warnings:?}");
}

#[test]
fn hundreds_of_ranks_need_few_descriptors_and_few_lines() {
    let scratch = Scratch::new();
    let solver = Solver { ranks: 300, steps: 10, step: 100_000_000 };
    let plan = Plan { solver, hosts: 20, wanders: false, trace: true };
    plan.write(&scratch.join("run")).unwrap();
    let limited = |command: &str| {
        let script = format!("ulimit -n 64; exec {PURLIN} {command}");
        scratch.job(["sh", "-c", &script]).succeed().stdout
    };
    let report = limited("report run");
    let slowest = format!("Rank {} ", plan.solver.slowest());
    assert!(report.contains(&slowest) && report.lines().count() < 150, "{report}");
    for format in ["otf2", "otf", "perfetto", "folded"] {
        limited(&format!("export run --format {format} -o {format}"));
    }
    for command in ["report run -o page.html", "table run events", "status run", "diff run run"] {
        limited(command);
    }
}

#[test]
fn the_library_needs_no_function_that_glibc_2_28_lacks() {
    /// These have newer versions only because they moved into libc.so.6, from libraries that the
    /// build names too.
    const MOVED: &str = "dlerror dlopen dlsym dlvsym pthread_key_create pthread_mutex_trylock \
        pthread_setspecific _pthread_cleanup_pop _pthread_cleanup_push";
    let (scratch, objdump) = (Scratch::new(), require_program("objdump", "binutils"));
    let symbols = scratch.job(words![objdump, "-T", scratch.runtime_library()]).succeed().stdout;
    let needed = symbols.lines().filter(|line| line.contains("*UND*")).filter_map(|line| {
        let (version, name) = line.split_once("(GLIBC_2.")?.1.split_once(')')?;
        Some((version.split('.').next()?.parse::<u32>().ok()?, name.trim()))
    });
    let needed = Vec::from_iter(needed);
    let is_newer =
        |(minor, name): &&(u32, &str)| *minor > 28 && !MOVED.split(' ').any(|it| it == *name);
    let newer = Vec::from_iter(needed.iter().filter(is_newer));
    assert!(needed.len() > 5 && newer.is_empty(), "{newer:?}");
}
