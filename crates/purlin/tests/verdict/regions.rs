//! The roofline's rows for the user's regions, whose FLOPs are known in units of 2,000.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;

use super::limits::{assert_near, cache_bytes, openblas};
use super::*;
use crate::support::{Mpi, Output, Row, Table, line_of, require_file, source};
use crate::words;

const REGIONS: &str = "verdict/regions.c";
const MODES: [&str; 3] = ["off", "sampled", "full"];

/// Calls `build` with the flags for the user API, and then `more`.
fn built(more: &[&str], build: impl Fn(&[&str]) -> PathBuf) -> PathBuf {
    let printed = Scratch::new().purlin(["config", "--cflags", "--libs"]).succeed().stdout;
    let own = ["-DVTRACE", "-O2", "-fopenmp", "-pthread"].into_iter();
    build(&Vec::from_iter(own.chain(printed.split_whitespace()).chain(more.iter().copied())))
}

fn program(arguments: &[&str]) -> Vec<OsString> {
    let program = built(&[], |flags| compile(REGIONS, flags));
    words![program].into_iter().chain(arguments.iter().map(Into::into)).collect()
}

struct Marked {
    scratch: Scratch,
    summary: String,
    rows: Table,
}

impl Marked {
    fn of(mode: &str, command: Vec<OsString>) -> Marked {
        Marked::ending(None, &["--cache-sim", mode], command)
    }

    fn ending(signal: Option<i32>, options: &[&str], command: Vec<OsString>) -> Marked {
        let (scratch, cache) = (Scratch::new(), cache_with_all_roofs());
        let job = roofline(&scratch, options, command).env("PURLIN_CACHE", cache.path());
        let Output { status, stderr: summary, .. } = job.env("OPENBLAS_NUM_THREADS", "2").run();
        assert!(status.success() == signal.is_none() && status.signal() == signal, "{summary}");
        Marked { rows: scratch.table("run", "roofline"), scratch, summary }
    }

    fn region(&self, name: &str) -> Row {
        self.rows.with("scope", "region").with("name", name).only()
    }

    /// These are all the regions that have a row.
    #[track_caller]
    fn assert_units(&self, units: &[(&str, u64)]) {
        let rows = self.rows.with("scope", "region");
        let found =
            BTreeMap::from_iter(rows.iter().map(|row| (row.text("name"), row.int("flops"))));
        assert_eq!(found, units.iter().map(|&(name, units)| (name, 2000 * units)).collect());
    }

    fn warning(&self) -> String {
        let warnings = self.scratch.table("run", "warnings");
        warnings.with("kind", "uncounted-region").only().text("text").into()
    }
}

#[test]
fn recording_functions_leaves_a_regions_counts_right_or_gives_it_no_row() {
    Marked::of("off", program(&["detours"])).assert_units(&[("wrapped", 10), ("switching", 10)]);
    let run = Marked::ending(None, &["--cache-sim=off", "--functions=*"], program(&["detours"]));
    run.assert_units(&[("switching", 10)]);
    assert!(run.warning().contains("returned before its end"), "{}", run.warning());
}

#[test]
fn bursts_end_although_each_mark_takes_the_accesses() {
    let run = Marked::of("sampled", program(&["steps"]));
    let program = &run.rows[0];
    assert!(program.real("time_s") > 0.1 && program.real("dram_bytes") < 1e7, "{program:?}");
}

#[test]
fn a_region_has_its_outermost_calls_work_and_not_the_same_functions_set_up() {
    for mode in MODES {
        let run = Marked::of(mode, program(&["nested"]));
        let closed_together = [("outer", 4), ("unended", 4)];
        let nested = [("solver", 1012), ("step", 1000), ("recursive", 8)];
        run.assert_units(&[&nested[..], &closed_together].concat());
        let solver = run.region("solver");
        assert_near((solver.int("bytes") - solver.int("stack_bytes")) as f64, 1012.0 * 24e3, 0.002);
        let line = line_of(REGIONS, "the solver's start");
        assert_eq!(solver.int("line"), line);
        let words = ["region solver", &format!("regions.c:{line}")];
        assert!(has_line(&run.summary, &words), "{}", run.summary);
        let report = run.scratch.purlin(["report", "run"]).succeed().stdout;
        assert!(report.contains("Work by region") && report.contains("region unended"), "{report}");
    }
}

#[test]
fn a_team_counts_once_whether_it_is_marked_from_without_or_within() {
    for mode in MODES {
        let run = Marked::of(mode, program(&["team"]));
        run.assert_units(&[("around", 300 + 3 * 20 * 9), ("each", 3 * 20 * 3), ("master", 9)]);
        assert_eq!(run.region("master").int("total_threads"), 1);
    }
}

#[test]
fn a_thread_that_marks_a_region_itself_does_not_follow_the_first_into_it() {
    let run = Marked::of("off", program(&["threads"]));
    run.assert_units(&[("around", 2 * 21), ("each", 2 * 6), ("other", 2 * 5)]);
}

#[test]
fn a_threaded_library_counts_for_the_region_that_calls_it() {
    let [library, path] = openblas();
    let program = built(&["-Wl,--no-as-needed", &library, &path], |it| compile(REGIONS, it));
    let run = Marked::of("sampled", words![program, "blas", "600"]);
    let working = run.rows.with("scope", "thread").filter(|row| row.real("flops_share") > 0.2);
    assert_eq!(working.len(), 2, "OpenBLAS needs two CPUs");
    assert_near(run.region("solver").int("flops") as f64, 2.0 * 600_f64.powi(3), 0.01);
    assert_eq!(3 * run.region("solver").int("flops"), run.rows[0].int("flops"));
}

#[test]
fn ranks_add_up_without_their_waiting() {
    let mpi = Mpi::open_mpi();
    let program = built(&["-DRANKS"], |flags| mpi.compile(REGIONS, flags));
    let run = Marked::of("sampled", mpi.launch(2, program));
    run.assert_units(&[("solver", 21), ("alone", 3)]);
    assert!(run.region("solver").int("instructions") < 21 * 10_000, "{:?}", run.region("solver"));
}

#[test]
fn python_marks_regions_too() {
    let python = require_file("/usr/bin/python3", "python3");
    let run = Marked::of("off", words![python, source("verdict/regions.py")]);
    assert_near(run.region("solver").int("flops") as f64, 1000.0, 0.02);
}

/// The bytes at DRAM for each FLOP, of which a triad from memory has 16.
fn dram_per_flop(row: &Row) -> f64 {
    row.int("dram_bytes") as f64 / row.int("flops") as f64
}

#[test]
fn one_function_has_each_regions_own_traffic_time_and_verdict() {
    let caches = cache_bytes();
    let [small, large] = [caches[1] / 2, 4 * caches.last().unwrap()].map(|it| it.to_string());
    let run = Marked::of("sampled", program(&["sizes", &small, &large, "300"]));
    let [small, large] = ["small", "large"].map(|name| run.region(name));
    assert!(dram_per_flop(&small) < 0.5 && small["verdict"] == "cache-bound", "{small:?}");
    assert!(large["verdict"] == "memory-bound" && large["roof"] == "dram", "{large:?}");
    assert_near(dram_per_flop(&large), 16.0, 0.1);
    assert!(small["judged_by"] == "time" && large["judged_by"] == "time", "{small:?} {large:?}");
    // The large sweeps go on for twice as long, and are slower.
    assert!(large.real("time_s") > 1.3 * small.real("time_s"), "{small:?} {large:?}");
    assert!(large.real("gflops") < small.real("gflops"), "{small:?} {large:?}");
    let function = run.rows.with("scope", "function").with("name", "triad").only();
    assert_near(small.real("time_s") + large.real("time_s"), function.real("time_s"), 0.15);
}

#[test]
fn the_full_model_divides_a_functions_traffic_exactly() {
    let options = ["--cache-sim", "full", "--caches", "L1=8K:8,L2=64K:8,L3=256K:16"];
    let run = Marked::ending(None, &options, program(&["sizes", "24000", "2400000", "0"]));
    let [small, large] = ["small", "large"].map(|name| run.region(name));
    assert!(dram_per_flop(&small) < 0.05 && small["verdict"] != "memory-bound", "{small:?}");
    assert_near(small.int("l2_bytes") as f64 / small.int("flops") as f64, 16.0, 0.02);
    assert_near(dram_per_flop(&large), 16.0, 0.005);
    assert!(large["verdict"] == "memory-bound" && large["time_s"].is_null(), "{large:?}");
    assert_eq!([&small, &large].map(|row| row.int("dram_bytes_error")), [0, 0]);
}

#[test]
fn a_tiny_region_is_given_up_with_a_reason_and_the_others_stay_exact() {
    let run = Marked::of("sampled", program(&["tiny"]));
    run.assert_units(&[("solver", 3000), ("later", 1)]);
    assert!(run.warning().contains("\"tiny\": counting so many short calls"), "{}", run.warning());
    assert_eq!(run.scratch.table("run", "regions").with("region", "tiny").sum("calls"), 3_000_000);
}

#[test]
fn regions_beyond_the_thousandth_are_given_up_with_a_reason() {
    let run = Marked::of("off", program(&["many"]));
    let rows = run.rows.with("scope", "region");
    assert!(rows.len() == 1000 && rows.iter().all(|row| row.int("flops") == 2000));
    assert!(run.warning().contains("\"step 1002\" and 7 more"), "{}", run.warning());
}

#[test]
fn a_kill_keeps_the_open_calls_and_children_stay_in_their_places() {
    for mode in MODES {
        let run = Marked::ending(Some(9), &["--cache-sim", mode], program(&["killed"]));
        run.assert_units(&[("solver", 60), ("step", 50), ("spawning", 6), ("forked", 8)]);
    }
}
