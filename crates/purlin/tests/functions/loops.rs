//! `--loops`: each entry of a loop is one call of its region, and every way out ends that.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{LOOPS, paths};
use crate::support::{Row, Scratch, Table, compile, compile_with, source};
use crate::words;

const WAYS_OUT: &str = "functions/ways_out.c";
const HOT: &str = "functions/hot_loops.c";

/// A loop as `@NAME`, by the last comment `loop: NAME` up to its line; `@` without one.
fn short_name(region: &str, program: &str) -> String {
    let Some((_, place)) = region.split_once(": loop at ") else { return region.into() };
    let line = place.rsplit_once(':').map_or(0, |(_, line)| line.parse().unwrap());
    let names = program.lines().take(line).filter_map(|line| line.split_once("// loop: "));
    format!("@{}", names.last().map_or("", |(_, name)| name))
}

/// `expected` has a path of [`short_name`]s and its calls on each line.
#[track_caller]
fn assert_tree(tree: &Table, file: &str, expected: &str, context: &str) {
    let (program, mut found) = (fs::read_to_string(source(file)).unwrap(), BTreeMap::new());
    for (path, calls) in paths(tree) {
        let names = Vec::from_iter(path.split(';').map(|name| short_name(name, &program)));
        *found.entry(names.join(";")).or_insert(0) += calls;
    }
    let found = Vec::from_iter(found.iter().map(|(path, calls)| format!("{path} {calls}")));
    let mut expected = Vec::from_iter(expected.trim().lines().map(str::trim));
    expected.sort_unstable();
    assert!(found == expected, "{context}:\n{}", found.join("\n"));
}

#[track_caller]
fn the_loop(regions: &Table, file: &str, name: &str) -> Row {
    let program = fs::read_to_string(source(file)).unwrap();
    regions.filter(|row| short_name(row.text("region"), &program) == name).only()
}

fn count(scratch: &Scratch, name: &str, options: &[&str], program: &Path) {
    let always = ["roofline", "-q", "--peak-gflops", "100", "--peak-bw", "50", "-o", name];
    scratch.purlin(always).args(options).args(words!["--", program]).succeed();
}

const WAYS_OUT_TREE: &str = "
    main 1
    main;@all 1
    main;@all;breaks 3
    main;@all;breaks;@broken 3
    main;@all;breaks;@broken;inside 9
    main;@all;breaks;after 3
    main;@all;goes_to 3
    main;@all;goes_to;@rows 3
    main;@all;goes_to;@rows;@columns 9
    main;@all;goes_to;@rows;@columns;inside 36
    main;@all;goes_to;after 3
    main;@all;returns 3
    main;@all;returns;@returning 3
    main;@all;returns;@returning;inside 9
    main;@all;ends_with_call 3
    main;@all;ends_with_call;@tail 3
    main;@all;ends_with_call;@tail;inside 9
    main;@all;ends_with_call;after 3
    main;@all;has_cold_part 3
    main;@all;has_cold_part;@warm 3
    main;@all;has_cold_part;@warm;inside 12
    main;@all;has_cold_part;@warm;seldom 3
    main;@all;has_cold_part;after 3
    main;@all;switches 3
    main;@all;switches;@switching 3
    main;@all;switches;@switching;inside 21
    main;@all;switches;after 3
    main;@all;jumps_out 3
    main;@all;jumps_out;@left 3
    main;@all;jumps_out;@left;inside 9
    main;@all;jumps_out;@left;jump_if 9
    main;@all;jumps_out;after 3
    main;@all;jumps_within 3
    main;@all;jumps_within;@kept 3
    main;@all;jumps_within;@kept;@skipped 12
    main;@all;jumps_within;@kept;@skipped;jump_if 24
    main;@all;jumps_within;@kept;inside 12
    main;@all;jumps_within;after 3
    main;@all;recurses 3
    main;@all;recurses;@recursive 3
    main;@all;recurses;@recursive;inside 12
    main;@all;recurses;@recursive;recurses 6
    main;@all;recurses;@recursive;recurses;@recursive 6
    main;@all;recurses;@recursive;recurses;@recursive;inside 12
    main;@all;recurses;@recursive;recurses;after 6
    main;@all;recurses;after 3
    main;@all;is_interrupted 3
    main;@all;is_interrupted;@raising 3
    main;@all;is_interrupted;@raising;handler 12
    main;@all;is_interrupted;@raising;handler;@handling 12
    main;@all;is_interrupted;@raising;handler;@handling;inside 48
    main;@all;is_interrupted;after 3
    main;resumes 1
    main;resumes;@resuming 1
    main;resumes;after 1
    yields 1
    yields;@yielding 1
    yields;@yielding;@resumed 4
    yields;@yielding;@resumed;inside 16
    yields;after 1";

#[test]
fn every_way_out_ends_a_loop() {
    let position_dependent = ["-O2", "-fno-pie", "-no-pie"];
    for compiler in ["gcc", "clang"] {
        for flags in [&["-O0"][..], &["-O2"], &position_dependent] {
            let scratch = Scratch::new();
            let run = scratch.measure(LOOPS, [compile_with(compiler, WAYS_OUT, flags)]);
            let context = format!("{compiler} {flags:?}");
            assert_tree(&run.table("calltree"), WAYS_OUT, WAYS_OUT_TREE, &context);
        }
    }
}

#[test]
fn an_exception_ends_the_loops_that_it_leaves() {
    const FILE: &str = "functions/thrown.cc";
    let expected = "
        main 1
        main;catches_inside 1
        main;catches_inside;@kept 1
        main;catches_inside;@kept;@skipped 4
        main;catches_inside;@kept;@skipped;throws 7
        main;catches_inside;@kept;@skipped;throws;@throwing 7
        main;catches_inside;@kept;inside 4
        main;catches_inside;after 1
        main;catches_outside 1
        main;catches_outside;@left 1
        main;catches_outside;@left;throws 3
        main;catches_outside;@left;throws;@throwing 3
        main;catches_outside;after 1";
    for (compiler, level) in
        [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0"), ("clang++", "-O2")]
    {
        let scratch = Scratch::new();
        let run = scratch.measure(LOOPS, [compile_with(compiler, FILE, &[level, "-std=c++17"])]);
        assert_tree(&run.table("calltree"), FILE, expected, &format!("{compiler} {level}"));
    }
}

#[test]
fn odd_edges_and_a_graph_that_cannot_be_known() {
    const FILE: &str = "functions/loop_edges.S";
    let scratch = Scratch::new();
    let run = scratch.measure(LOOPS, [compile_with("gcc", FILE, &[])]);
    let expected = "
        main 1
        main;tail_call 1
        main;tail_call;@ 1
        main;tail_call;leaf 1
        main;after_calls 1
        main;after_calls;leaf 1
        main;after_calls;@ 2
        main;after_calls;@;leaf 6
        main;computed 1
        main;divided 1
        main;divided;@ 1
        main;divided;@;@ 2
        main;divided;@;@;leaf 6";
    assert_tree(&run.table("calltree"), FILE, expected, "");
    let warning = run.table("warnings").with("kind", "missed-loops").only();
    assert!(warning.text("text").contains(" of computed,"), "{warning:?}");
}

#[test]
fn a_loop_has_its_own_time_in_tables_and_traces() {
    let (scratch, program) = (Scratch::new(), compile(WAYS_OUT, &[]));
    let run = scratch.measure(&[LOOPS, &["--trace"]].concat(), words![program, "sleep"]);
    let regions = run.table("regions");
    assert!(regions.with("region", "sleeps").only().real("exclusive_s") >= 0.15, "{regions:?}");
    let events = run.table("events");
    for (name, planted) in [("@short", 0.02), ("@long", 0.04)] {
        let row = the_loop(&regions, WAYS_OUT, name);
        assert!(row.real("inclusive_s") >= planted && row.text("group") == "LOOP", "{row:?}");
        let own = events.with("region", row.text("region"));
        let [enter, leave] = &own[..] else { panic!("{own:?}") };
        let traced = leave.real("time_s") - enter.real("time_s");
        assert!((traced - row.real("inclusive_s")).abs() < 1e-4, "{own:?}");
    }
}

#[test]
fn a_tiny_loop_is_muted_and_counted_exactly_among_signals() {
    let scratch = Scratch::new();
    let run = scratch.measure(LOOPS, [compile(HOT, &["-pthread"])]);
    let regions = run.table("regions");
    let [outer, tiny, handling] =
        ["@outer", "@tiny", "@handling"].map(|name| the_loop(&regions, HOT, name));
    let signals = run.output.stdout.trim().parse().unwrap();
    assert_eq!([&outer, &tiny, &handling].map(|row| row.int("calls")), [1, 1_000_000, signals]);
    assert!(tiny["muted"] == true && outer["muted"] == false, "{regions:?}");
}

#[test]
fn a_depth_leaves_inner_loops_out() {
    let scratch = Scratch::new();
    let options = ["--functions", "goes_to", "--loop-depth", "1"];
    let run = scratch.measure(&options, [compile(WAYS_OUT, &[])]);
    assert_tree(&run.table("calltree"), WAYS_OUT, "goes_to 3\ngoes_to;@rows 3", "");

    let refused = scratch.purlin(["run", "--loops", "--", "true"]).run().expect_code(2);
    assert!(refused.stderr.contains("needs --functions"), "{refused}");
}

#[test]
fn regions_marked_by_hand_keep_their_ends() {
    const FILE: &str = "functions/marked_loops.c";
    let scratch = Scratch::new();
    let flags = ["-vt:inst", "manual", "-DVTRACE", "-g", "-o", "app"];
    scratch.purlin(words!["vtcc", source(FILE)]).args(flags).succeed();
    let run = scratch.measure(LOOPS, ["./app"]);
    let expected = "
        main 1
        main;@left 1
        main;@left;round 5
        main;@left;round;step 1
        main;step 1
        main;first 1
        main;first;@entered 1";
    assert_tree(&run.table("calltree"), FILE, expected, "");
    assert!(run.table("warnings").with("kind", "bad-nesting").is_empty());
}

fn shapes() -> PathBuf {
    compile("loops/shapes.c", &[source("loops/shapes.S").to_str().unwrap()])
}

#[test]
fn names_and_calls_are_those_of_the_table_loops_whose_counts_stay() {
    let nests = |compiler, level| {
        let flags = [level, "-fno-tree-vectorize", "-fno-unroll-loops"];
        (compile_with(compiler, "loops/nests.c", &flags), "off")
    };
    let sweep = |flags: &[&str]| (compile("loops/sweep.f90", flags), "sampled");
    for (program, simulation) in [
        nests("gcc", "-O0"),
        nests("gcc", "-O2"),
        nests("clang", "-O0"),
        nests("clang", "-O2"),
        sweep(&["-O0"]),
        sweep(&["-O2", "-fno-inline", "-fvect-cost-model=dynamic"]),
        (shapes(), "full"),
    ] {
        let scratch = Scratch::new();
        count(&scratch, "with", &[LOOPS, &["--cache-sim", simulation]].concat(), &program);
        count(&scratch, "without", &["--cache-sim", simulation], &program);
        let own = |run, table| scratch.table(run, table).with("module", program.to_str().unwrap());
        assert_eq!(own("with", "work"), own("without", "work"));
        let loops = own("with", "loops");
        let figures = |loops: &Table| {
            let columns = ["address", "line", "entries", "iterations", "instructions", "bytes"];
            Vec::from_iter(loops.iter().map(|row| columns.map(|column| row[column].clone())))
        };
        assert_eq!(figures(&loops), figures(&own("without", "loops")));

        let mut expected = BTreeMap::new();
        for row in loops.iter() {
            let file = row.text("file").rsplit('/').next().unwrap();
            // Regions have the source's names, and the table has Fortran's symbols.
            let function = row.text("function").replace("sweep_", "sweep");
            let name = format!("{function}: loop at {file}:{}", row.int("line"));
            // Counts cannot tell that `ambiguous` is entered in two of its three calls.
            *expected.entry(name).or_insert(0) += row["entries"].as_u64().unwrap_or(2);
        }
        let regions = scratch.table("with", "regions").with("group", "LOOP");
        let found = regions.iter().map(|row| (row.text("region").to_owned(), row.int("calls")));
        assert!(expected.len() >= 2, "{loops:?}");
        assert_eq!(BTreeMap::from_iter(found), expected, "{program:?}");
    }
}

#[test]
fn bursts_of_the_cache_model_change_no_count() {
    let (scratch, program) = (Scratch::new(), compile(HOT, &["-pthread"]));
    count(&scratch, "with", &[LOOPS, &["--sample-rate", "10000"]].concat(), &program);
    assert_eq!(the_loop(&scratch.table("with", "regions"), HOT, "@tiny").int("calls"), 1_000_000);
    let tiny = scratch.table("with", "loops").with("function", "entering").with("depth", 2).only();
    assert_eq!([tiny.int("entries"), tiny.int("iterations")], [1_000_000, 3_000_000]);
}

#[test]
fn names_outlast_the_binary_and_are_addresses_without_lines() {
    let scratch = Scratch::new();
    let program = scratch.join("shapes");
    fs::copy(shapes(), &program).unwrap();
    let run = scratch.measure(LOOPS, [&program]);
    let regions = run.table("regions");
    fs::remove_file(&program).unwrap();
    assert_eq!(run.table("regions"), regions);

    let bare = compile("loops/nests.c", &["-g0"]);
    count(&scratch, "bare", &["--functions", "mixed", "--loops"], &bare);
    let header = scratch.table("bare", "loops").with("function", "mixed").only().int("address");
    let found = scratch.table("bare", "regions").with("group", "LOOP").only();
    assert_eq!(found.text("region"), format!("mixed: loop at {header:#x}"));
}
