//! `vt_user.h` and `vt_user.inc`.

use std::fs;

use purlin_format::event::Event;
use purlin_format::read::Process;

use super::{assert_paths, build_by_hand, config, events, lines, processes};
use crate::support::{Mpi, Scratch, line_of, require_program, source};
use crate::words;

const API_PATHS: [(&str, u64); 7] = [
    ("outer", 1),
    ("outer;old form", 1),
    ("outer;solve", 1),
    ("outer;step 0", 3),
    ("outer;step 0;solve", 3),
    ("outer;step 1", 3),
    ("outer;step 1;solve", 3),
];

fn messages(process: &Process) -> Vec<String> {
    let messages = events(process).into_iter().filter_map(|event| {
        let Event::UserMessage(message) = event else { return None };
        let comm = process.user_comms[&message.comm].name.escape_ascii();
        let side = if message.received { "receive" } else { "send" };
        Some(format!("{side} {comm} {} {}", message.tag, message.bytes))
    });
    messages.collect()
}

#[test]
fn the_whole_api_records_from_c() {
    let scratch = Scratch::new();
    build_by_hand(&scratch, "vtcc", "user/api.c", &["-Wall", "-Wextra", "-DVTRACE_PTHREAD"]);
    let output = scratch.job(["./app"]).succeed();
    assert_eq!((&*output.stdout, &*output.stderr), ("off: 0\non: 1\n", ""));
    let table = |name| scratch.table("app.purlin", name);
    assert_paths(&table("calltree"), &API_PATHS);

    let regions = table("regions");
    let place = |name| lines(&regions.with("region", name), &["process", "group", "file", "line"]);
    assert_eq!(place("solve"), ["0|Numerics|solver.c|42", "1|Numerics|solver.c|42"]);
    let (file, line) = (source("user/api.c"), line_of("user/api.c", "START(\"outer\")"));
    assert_eq!(place("outer"), [format!("0|Application|{}|{line}", file.display())]);
    assert_eq!(
        lines(&table("counters"), &["counter", "value"]),
        [
            "signed|-9223372036854775808",
            "unsigned|18446744073709551615",
            "float|1.5",
            "double|0.1",
            "double|-7.0"
        ]
    );
    assert_eq!(lines(&table("markers"), &["text"]), ["100%s %n", "about the run", "the end"]);
    assert_eq!(table("markers").with("name", "diverged").only().text("kind"), "warning");

    let [parent, child] = &processes(&scratch.join("app.purlin"))[..] else { panic!() };
    assert_eq!(messages(parent), ["send pipeline 7 1024", "receive User 8 16"]);
    assert_eq!(messages(child), ["receive pipeline 7 1024"]);
}

#[test]
fn it_records_the_same_without_a_trace_and_under_the_translator() {
    let scratch = Scratch::new();
    build_by_hand(&scratch, "vtcc", "user/api.c", &[]);
    for command in ["run", "roofline"] {
        scratch.purlin([command, "-q", "-o", command, "./app"]).succeed();
        assert_paths(&scratch.table(command, "calltree"), &API_PATHS);
        assert_eq!(
            scratch.table(command, "counters").with("counter", "float").only()["value"],
            1.5
        );
        assert_eq!(scratch.table(command, "markers").len(), 3);
        assert!(!processes(&scratch.join(command))[0].image.trace);
    }
}

#[test]
fn update_counter_reads_the_sampled_counters() {
    let scratch = Scratch::new();
    let readings = |flags: &[&str]| {
        build_by_hand(&scratch, "vtcc", "user/api.c", flags);
        let job = scratch.job(["./app"]).env("PURLIN_OUTPUT", flags.len().to_string());
        job.env("VT_RUSAGE", "ru_minflt").env("VT_RUSAGE_INTV", "1000000").succeed();
        let counters = scratch.table(flags.len().to_string(), "counters");
        counters.with("process", 0).with("counter", "ru_minflt").len()
    };
    assert_eq!(readings(&[]), readings(&["-DVTRACE_NO_CONTROL"]) + 1);
}

#[test]
fn the_macros_vanish_whole_or_by_family() {
    let scratch = Scratch::new();
    let families = ["REGION", "CONTROL", "COUNT", "MARKER", "COMMENT", "MSG"];
    let none = families.map(|family| format!("-DVTRACE_NO_{family}"));
    for flags in [&[][..], &[&none[..], &["-DVTRACE".into()]].concat()] {
        let compile = words!["gcc", "-Wall", "-Werror", source("user/api.c")];
        scratch.job(compile).args(config(&scratch, &["--cflags"])).args(flags).succeed();
        assert_eq!(scratch.job(["./a.out"]).succeed().stdout, "off: 1\non: 1\n");
    }
    let compile = words!["gfortran", "-DVTRACE_5_11", source("user/fixed_form.F")];
    scratch.job(compile).args(config(&scratch, &["--fflags"])).succeed();
    assert_eq!(scratch.names(), ["a.out"]);
}

#[test]
fn each_mistake_gets_one_warning_and_later_regions_are_right() {
    let scratch = Scratch::new();
    build_by_hand(&scratch, "vtcc", "user/mistakes.c", &[]);
    for (mistake, word) in [
        ("stray", "\"never?[31m\" was ended but was not open"),
        ("crossed", "\"a\" was ended before"),
        ("null", "null pointer"),
        ("region-id", "123456 did not come from VT_USER_DEF"),
        ("counter-id", "-1 did not come from VT_COUNT_DEF"),
        ("group-id", "VT_COUNT_GROUP_DEF"),
        ("marker-id", "VT_MARKER_DEF"),
        ("comm-id", "VT_MSG_COMM_DEF"),
        ("counter-type", "the type 5"),
        ("marker-type", "the type 0"),
        ("value", "cannot hold"),
        ("off-twice", "VT_OFF"),
        ("rewind", "VT_SET_REWIND_MARK"),
    ] {
        let output = scratch.job(["./app", mistake]).env("PURLIN_OUTPUT", mistake).succeed();
        let is_one = output.stderr.lines().count() == 1 && output.stderr.contains(word);
        assert!(is_one && output.stdout == "ok\n", "{output}");
        let noted =
            scratch.table(mistake, "warnings").filter(|row| row.text("text").contains(word));
        assert_eq!(noted.len(), 1, "{mistake}");
        assert_eq!(scratch.table(mistake, "calltree").with("path", "all;later").sum("calls"), 1);
    }
    assert_eq!(scratch.table("value", "counters").len(), 0);
    assert_eq!(scratch.table("marker-id", "markers").with("text", "kept").len(), 3);
}

#[test]
fn the_scope_guard_ends_with_its_scope_and_is_not_itself_a_region() {
    require_program("clang++", "clang");
    let scratch = Scratch::new();
    for (compiler, standard) in [("g++", "-std=c++98"), ("clang++", "-std=c++17")] {
        let flags = ["-vt:cxx", compiler, standard, "-pedantic", "-vt:inst", "compinst"];
        build_by_hand(&scratch, "vtcxx", "user/tracer.cc", &flags);
        assert_eq!(scratch.job(["./app"]).env("PURLIN_OUTPUT", compiler).succeed().stderr, "");
        let tree = scratch.table(compiler, "calltree");
        let calls = |path| tree.with("path", path).sum("calls");
        assert_eq!(calls("main;whole;by id;second;fail(int);fail late"), 4, "{tree:?}");
        assert_eq!(calls("main;whole;after"), 1, "{tree:?}");
        assert_eq!(tree.filter(|row| row.text("path").contains("VT_Tracer")).len(), 0);
    }
}

#[test]
fn fortran_has_the_whole_api_under_each_mangling() {
    for mangling in ["-funderscoring", "-fno-underscoring", "-fsecond-underscore"] {
        let scratch = Scratch::new();
        build_by_hand(&scratch, "vtfort", "user/free_form.F90", &[mangling]);
        let output = scratch.job(["./app"]).succeed();
        assert_eq!((&*output.stdout, &*output.stderr), ("0\n1\n", ""));
        let table = |name| scratch.table("app.purlin", name);
        assert_paths(&table("calltree"), &[("outer", 1), ("outer;solve", 1)]);
        let solve = table("regions").with("region", "solve");
        assert_eq!(lines(&solve, &["group", "file", "line"]), ["Numerics|solver.f90|42"]);
        assert_eq!(
            lines(&table("counters"), &["counter", "unit", "value"]),
            ["whole|m|-3", "long|bytes|-5000000000", "single|s|1.5", "double|J|0.1"]
        );
        let texts = lines(&table("markers"), &["text"]);
        assert_eq!(texts, ["at step 3", "with a C ending", "about the run"]);
        let sent = messages(&processes(&scratch.join("app.purlin"))[0]);
        assert_eq!(sent, ["send pipeline 7 1024", "receive User 8 16"]);
    }
}

#[test]
fn fixed_form_and_the_older_def_work() {
    let scratch = Scratch::new();
    // A short path, because the macros put it on a line of 72 columns.
    fs::copy(source("user/fixed_form.F"), scratch.join("fixed.F")).unwrap();
    scratch
        .purlin(["vtf77", "-vt:inst", "manual", "-DVTRACE", "-DVTRACE_5_11", "fixed.F"])
        .succeed();
    assert_eq!(scratch.job(["./a.out"]).succeed().stderr, "");
    let expected = [("loop", 1), ("loop;by id", 3), ("loop;by id;old", 3)];
    assert_paths(&scratch.table("a.out.purlin", "calltree"), &expected);
    let old = scratch.table("a.out.purlin", "regions").with("region", "old");
    assert_eq!(lines(&old, &["group", "file", "line"]), ["Application|old.f|7"]);
}

#[test]
fn names_that_gfortran_does_not_make_are_exported_too() {
    let scratch = Scratch::new();
    let listed = scratch.job(words!["nm", "-D", scratch.runtime_library()]).succeed().stdout;
    let lower_case = listed.lines().filter_map(|line| line.split_once(" T vt_user_"));
    let stems: Vec<_> = lower_case.filter_map(|(_, name)| name.strip_suffix("____")).collect();
    assert_eq!(stems.len(), 30);
    let names = stems.iter().flat_map(|stem| {
        [format!("VT_USER_{}__", stem.to_uppercase()), format!("VT_User_{stem}___f")]
    });
    for name in names.chain(["real", "double"].map(|kind| format!("VT_USER_COUNT_{kind}_VAL__"))) {
        assert!(listed.contains(&format!(" T {name}\n")), "{name}");
    }
}

#[test]
fn timesync_brackets_the_peers_clock_and_leaves_the_programs_messages_alone() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let compiler = mpi.compilers[0].to_str().unwrap();
        build_by_hand(&scratch, "vtcc", "user/ranks.c", &["-vt:cc", compiler]);
        scratch.job(mpi.launch(4, "./app")).succeed();
        let ranks = processes(&scratch.join("app.purlin"));
        let pairs = |rank: &Process| rank.time_syncs.iter().map(|s| (s.round, s.peer)).collect();
        let pairs: Vec<Vec<_>> = ranks.iter().map(pairs).collect();
        assert_eq!(pairs, [&[][..], &[(1, 0), (2, 0)], &[(1, 0), (2, 0)], &[(1, 2), (2, 2)]]);
        // All ranks are on this host, and so have one clock.
        let mut readings = ranks.iter().flat_map(|rank| &rank.time_syncs);
        assert!(readings.all(|one| one.asked < one.answer && one.answer < one.answered));
        let tree = scratch.table("app.purlin", "calltree");
        assert_eq!(tree.with("path", "phase;sync time").sum("calls"), 8);
        assert_eq!(scratch.table("app.purlin", "messages").sum("messages"), 4);
    }
}

#[test]
fn a_rank_that_cannot_record_still_answers_timesync() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    build_by_hand(&scratch, "vtcc", "user/ranks.c", &["-vt:cc", "mpicc.openmpi"]);
    let unmeasured = [":", "-n", "1", "env", "PURLIN_OUTPUT=/proc/no", "./app"];
    let output = scratch.job(mpi.launch(1, "./app")).args(unmeasured).succeed();
    assert!(output.stderr.contains("cannot record"), "{output}");
}
