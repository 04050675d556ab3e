//! OpenMP, with GCC's runtime and with LLVM's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::events::{self, all};
use super::{assert_waited, of_thread, run_ok};
use crate::support::{Scratch, Table, compile, line_of, require_file, require_program, source};
use crate::words;

const LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Build {
    Gcc,
    Clang,
    GccOnLibomp,
}

const BUILDS: [Build; 3] = [Build::Gcc, Build::Clang, Build::GccOnLibomp];

fn clang(scratch: &Scratch, name: &str, flags: &[&str]) -> PathBuf {
    let compiler = if name.ends_with(".cc") { "clang++" } else { "clang" };
    let compiler = require_program(compiler, "clang libclang-rt-dev libomp-dev");
    let built = scratch.join(Path::new(name).file_stem().unwrap());
    scratch
        .job(words![compiler, "-g", "-O1", "-fopenmp", source(name), "-o", built])
        .args(flags)
        .succeed();
    built
}

fn build(scratch: &Scratch, build: Build, name: &str) -> PathBuf {
    let libomp = require_file(&format!("{LIBRARIES}/libomp.so.5"), "libomp-dev");
    match build {
        Build::Gcc => compile(name, &["-fopenmp", "-O2"]),
        Build::Clang => clang(scratch, name, &[]),
        Build::GccOnLibomp => compile(name, &["-fopenmp", libomp.to_str().unwrap()]),
    }
}

fn starting(regions: &Table, prefix: &str) -> Table {
    regions.filter(|row| row.text("region").starts_with(prefix))
}

fn named(construct: &str, program: &str, mark: &str) -> String {
    let line = line_of(&format!("threads/{program}"), &format!("/* {mark} */"));
    format!("!$omp {construct} @{program}:{line}")
}

fn check_waits(build: Build, mode: &str) {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &[mode], words![self::build(&scratch, build, "threads/openmp.c")]);
    let threads = [0, 1].map(|thread| of_thread(&run, thread));
    let [first, second] = &threads;
    let only = |regions: &Table, name| regions.with("region", name).only();
    for regions in &threads {
        let teams = starting(regions, "!$omp parallel").with("group", "OMP-PREG");
        assert_eq!((teams.len(), teams.sum("calls")), (2, 4), "{build:?}: {regions:?}");
        assert_eq!(
            regions
                .with("group", "OMP-SYNC")
                .filter(|row| row.text("region").contains("barrier"))
                .sum("calls"),
            6
        );
        assert_eq!(regions.filter(|row| row.text("region").contains("cond")).len(), 0);
    }
    assert_waited(&starting(second, "!$omp critical @").only());
    assert_waited(&starting(first, "!$omp critical sblock @").only());
    assert_waited(&only(second, "omp_set_lock".to_owned()));
    assert_eq!(first.with("region", "omp_set_lock").len(), 0);
    for row in second.iter().filter(|row| row.text("region").contains("barrier")) {
        assert!(row.real("inclusive_s") < 0.68, "{build:?}: idling is no waiting: {row:?}");
    }
    if build == Build::GccOnLibomp {
        // Its places are those that GCC gives to the calls.
        return;
    }
    let at = |construct, mark| named(construct, "openmp.c", mark);
    assert_eq!(
        threads.each_ref().map(|regions| only(regions, at("parallel", "repeated")).int("calls")),
        [3, 3]
    );
    assert_waited(&only(second, at("barrier", "explicit")));
    assert_waited(&only(first, at("ibarrier", "all")));
    assert!(only(second, at("ibarrier", "repeated")).real("exclusive_s") > 0.15);
    let implicit = starting(first, "!$omp ibarrier");
    assert_waited(
        &implicit
            .filter(|row| {
                ![at("ibarrier", "all"), at("ibarrier", "repeated")]
                    .contains(&row.text("region").into())
            })
            .only(),
    );
}

#[test]
fn waits_with_libgomp() {
    check_waits(Build::Gcc, "run");
}

#[test]
fn waits_with_libomp() {
    check_waits(Build::Clang, "run");
}

#[test]
fn gcc_code_on_libomp_is_recorded_once() {
    check_waits(Build::GccOnLibomp, "run");
}

#[test]
fn waits_under_the_translator() {
    check_waits(Build::Gcc, "roofline");
    check_waits(Build::Clang, "roofline");
}

#[test]
fn an_idle_worker_of_a_killed_job_was_not_waiting() {
    let scratch = Scratch::new();
    let program = build(&scratch, Build::Clang, "threads/openmp.c");
    scratch.purlin(words!["run", "-q", "-o", "run", "--", program, "killed"]).run();
    assert_eq!(scratch.table("run", "processes").only()["ending"], "signal 9");
    let barrier = named("ibarrier", "openmp.c", "repeated");
    let row = scratch.table("run", "regions").with("thread", 1).with("region", barrier).only();
    assert!((0.15..0.68).contains(&row.real("inclusive_s")), "{row:?}");
}

#[test]
fn every_form_of_parallel_region_works_and_is_recorded() {
    for kind in [Build::Gcc, Build::Clang] {
        let scratch = Scratch::new();
        let program = build(&scratch, kind, "threads/constructs.cc");
        let run = run_ok(&scratch, &["run"], words!["env", "OMP_CANCELLATION=true", program]);
        let regions = run.table("regions");
        for thread in 0..3 {
            let own = regions.with("thread", thread);
            let teams = starting(&own, "!$omp parallel @constructs.cc:");
            assert_eq!((teams.len(), teams.sum("calls")), (12, 12), "{kind:?}: {own:?}");
        }
        assert_eq!(starting(&regions, "!$omp ordered").sum("calls"), 30);
    }
}

#[test]
fn the_entry_points_of_old_gcc_are_recorded() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run"], words![compile("threads/old_gcc.c", &["-fopenmp"])]);
    for construct in ["!$omp parallel", "!$omp ibarrier"] {
        let rows = starting(&run.table("regions"), construct);
        assert_eq!((rows.len(), rows.sum("calls")), (3, 12));
    }
}

#[test]
fn tasks_are_not_waiting_and_teams_nest() {
    for kind in [Build::Gcc, Build::Clang] {
        let scratch = Scratch::new();
        let run = run_ok(&scratch, &["run"], words![build(&scratch, kind, "threads/tasks.c")]);
        let regions = run.table("regions");
        let tasks = regions.with("region", "!$omp task");
        assert_eq!(tasks.sum("calls"), 6, "{regions:?}");
        assert!(tasks.iter().map(|row| row.real("exclusive_s")).sum::<f64>() >= 0.3);
        assert_eq!(regions.with("region", "!$omp taskwait").only().int("calls"), 1);

        let [outer, inner] = ["outer", "inner"].map(|mark| named("parallel", "tasks.c", mark));
        assert_eq!(regions.with("region", outer.clone()).sum("calls"), 10, "{regions:?}");
        let paths = run.table("calltree");
        assert_eq!(paths.with("path", format!("{outer};{inner}")).sum("calls"), 10);
        let workers = paths.with("path", inner);
        assert_eq!(workers.sum("calls"), 20);
        assert!(workers.iter().all(|row| row.real("inclusive_s") < 0.48), "{workers:?}");
    }
}

#[test]
fn a_trace_tells_who_met_at_a_barrier_and_who_held_a_lock() {
    for kind in BUILDS {
        let scratch = Scratch::new();
        let program = build(&scratch, kind, "threads/openmp.c");
        let run = run_ok(&scratch, &["run", "--trace"], words![program]);
        let [first, second] = &events::read(&run)[..] else { panic!("expected two threads") };
        assert!(
            all!(first, Fork)
                .iter()
                .map(|fork| (fork.team, fork.requested))
                .eq((1..=4).zip([2; 4]))
        );
        assert!(all!(first, Join).iter().map(|join| join.team).eq(1..=4));
        for (index, thread) in (0..).zip([first, second]) {
            let parts =
                all!(thread, TeamBegin).into_iter().map(|part| (part.team, part.index, part.size));
            assert!(parts.eq((1..=4).map(|team| (team, index, 2))));
            let unfinished = usize::from(thread.is_idle);
            assert_eq!(
                (all!(thread, TeamEnd).len(), thread.open),
                (4 - unfinished, 2 * unfinished)
            );
            let barriers = all!(thread, Barrier).into_iter().map(|it| (it.object, it.instance));
            assert!(barriers.eq([(1, 1), (1, 2), (1, 3), (2, 1), (3, 1), (4, 1)]), "{kind:?}");
        }

        let locks = |thread: &events::Thread| {
            Vec::from_iter(all!(thread, Acquire).iter().map(|it| it.lock))
        };
        let shared = locks(second);
        assert_eq!((shared.len(), &locks(first)[..2]), (2, &shared[..]));
        assert_eq!(BTreeSet::from_iter(locks(first)).len(), 3);
        assert_eq!((locks(first).len(), all!(first, Release).len()), (102, 102));
    }
}

#[test]
fn constructs_without_debug_information_have_names_of_their_own() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run"], words![clang(&scratch, "threads/tasks.c", &["-g0"])]);
    let teams = starting(&of_thread(&run, 0), "!$omp parallel main@0x");
    assert_eq!(BTreeSet::from_iter(teams.iter().map(|row| row.text("region"))).len(), 2);
}

#[test]
fn fortran_is_recorded() {
    let scratch = Scratch::new();
    let run = run_ok(&scratch, &["run"], words![compile("threads/openmp.f90", &["-fopenmp"])]);
    let regions = of_thread(&run, 1);
    assert_eq!(starting(&regions, "!$omp parallel @openmp.f90:").only().int("calls"), 1);
    assert_eq!(starting(&regions, "!$omp critical @openmp.f90:").only().int("calls"), 10);
    assert!(regions.with("region", "omp_set_lock").only().real("inclusive_s") > 0.5);
}

#[test]
fn it_can_be_switched_off() {
    for kind in [Build::Gcc, Build::Clang] {
        let scratch = Scratch::new();
        let command =
            words!["run", "-q", "-o", "run", "--", build(&scratch, kind, "threads/tasks.c")];
        scratch.purlin(command).env("VT_OMPTRACE", "no").succeed();
        assert_eq!(
            scratch.table("run", "regions").filter(|row| row["group"] != "PTHREAD").len(),
            0
        );
    }
}

/// Replaces a name within a binary by another of the same length.
fn copy_renaming(from: &Path, to: &Path, new: &str) {
    let (mut bytes, old) = (fs::read(from).unwrap(), b"libgomp.so.1\0");
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
    fs::write(to, bytes).unwrap();
}

#[test]
fn each_plugin_keeps_its_own_copy_of_libgomp() {
    let scratch = Scratch::new();
    let flags = ["-O2", "-fopenmp", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN"];
    let plugin = compile("threads/plugin.c", &flags);
    let libgomp = require_file(&format!("{LIBRARIES}/libgomp.so.1"), "libgomp1");
    let plugins = ["libaaaa.so.1", "libbbbb.so.1"].map(|name| {
        let copy = scratch.join(format!("plugin-{name}"));
        copy_renaming(&libgomp, &scratch.join(name), name);
        copy_renaming(&plugin, &copy, name);
        copy
    });
    let host = compile("threads/plugin_host.c", &[]);
    let regions = run_ok(&scratch, &["run"], words![host, plugins[0], plugins[1]]).table("regions");
    for construct in ["!$omp parallel @plugin.c", "!$omp critical @", "!$omp barrier @"] {
        assert_eq!(starting(&regions, construct).sum("calls"), 18, "{regions:?}");
    }
    let threads = BTreeSet::from_iter(regions.iter().map(|row| row.int("thread")));
    assert_eq!(threads.len(), 5, "each runtime has two workers");
}

#[test]
fn a_linked_program_gets_the_runtime_that_the_linker_left_out() {
    let scratch = Scratch::new();
    let library = scratch.runtime_library();
    let rpath = format!("-Wl,--as-needed,-rpath,{}", library.parent().unwrap().display());
    let program = compile("threads/old_gcc.c", &["-fopenmp", &rpath, library.to_str().unwrap()]);
    assert_eq!(scratch.job([program]).env("PURLIN_OUTPUT", "run").succeed().stdout, "ok\n");
    assert_eq!(starting(&scratch.table("run", "regions"), "!$omp parallel").sum("calls"), 12);
}

#[test]
fn a_tool_of_the_users_keeps_working() {
    let scratch = Scratch::new();
    let tool = clang(&scratch, "threads/tool.c", &["-shared", "-fPIC"]);
    let program = clang(&scratch, "threads/tasks.c", &[]);
    for variable in ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"] {
        let job = scratch.purlin(words!["run", "-q", "-o", variable, "--", program]);
        let output = job.env(variable, &tool).succeed();
        assert_eq!(output.stdout.matches("the tool saw a region").count(), 16, "{output}");
        assert_eq!(scratch.table(variable, "warnings").with("kind", "openmp").len(), 1);
    }
}

#[test]
fn archer_keeps_working() {
    let scratch = Scratch::new();
    let program = clang(&scratch, "threads/tasks.c", &["-fsanitize=thread"]);
    let job = scratch.purlin(words!["run", "-q", "-o", "run", "--", program]);
    let job = job.env("ARCHER_OPTIONS", "verbose=1");
    let output = job.env("TSAN_OPTIONS", "ignore_noninstrumented_modules=1").succeed();
    assert!(output.stdout.contains("Archer detected") && output.stdout.contains("ok"), "{output}");
    assert_eq!(scratch.table("run", "warnings").with("kind", "openmp").len(), 1);
}

#[test]
fn a_first_catch_or_parallel_region_neither_waits_for_the_loader_nor_takes_its_message() {
    let with_libraries = ["-Wl,--no-as-needed", "-lstdc++", "-lgomp"];
    let hosts = [&[][..], &with_libraries].map(|flags| compile("threads/runner.c", flags));
    for (variant, parts) in [("-DAWAITED", 4), ("-O2", 2), ("-static-libstdc++", 2)] {
        let plugin = compile("threads/busy_loader.cc", &["-fopenmp", "-shared", "-fPIC", variant]);
        for host in &hosts {
            let scratch = Scratch::new();
            let regions = run_ok(&scratch, &["run"], words![host, plugin]).table("regions");
            assert_eq!(starting(&regions, "!$omp parallel").sum("calls"), parts);
        }
    }
}
